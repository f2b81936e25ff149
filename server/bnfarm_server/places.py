"""Which unfinished jobs run, and which wait on disk. It has no I/O and no clock.

Jobs take the regular places in order, and keep them to the end. When long jobs hold them all, one
spare place opens, so that a short job need not wait for them. Nobody knows which jobs are short,
so it goes to the one that has had the least of it, and turns grow longer as jobs prove long.
"""

from collections import defaultdict
from collections.abc import Iterable

# Long enough for a small job, and for a large one's inputs not to be sent round too often.
TURN_SECONDS = 5.0


class Places:
    def __init__(self, count: int) -> None:
        self._count = count
        self._regular: set[str] = set()
        self._filled_at = 0.0
        self._guest: str | None = None
        self._guest_since = 0.0
        self._had: dict[str, float] = defaultdict(float)

    def admit(self, unfinished: Iterable[str], now: float) -> set[str]:
        """The jobs that should run now, of these, which are oldest first."""
        jobs = dict.fromkeys(unfinished)
        self._regular &= jobs.keys()
        for ended in self._had.keys() - jobs.keys():
            del self._had[ended]
        waiting = [job for job in jobs if job not in self._regular]
        while waiting and len(self._regular) < self._count:
            self._regular.add(waiting.pop(0))
            self._filled_at = now
        if self._guest not in waiting:
            self._guest = None
        if waiting and now - self._filled_at >= TURN_SECONDS:
            self._lend_spare(waiting, now)
        return self._regular | ({self._guest} if self._guest else set())

    def _lend_spare(self, waiting: list[str], now: float) -> None:
        # The newest of equals, since somebody is more likely to be waiting for it.
        others = [job for job in reversed(waiting) if job != self._guest]
        successor = min(others, key=self._had.__getitem__, default=None)
        if successor is None:
            return
        if self._guest is not None:
            turn = now - self._guest_since
            # A job that returns replays its journal, so each turn must dwarf the earlier ones.
            if turn < TURN_SECONDS + max(self._had[self._guest], 2 * self._had[successor]):
                return
            self._had[self._guest] += turn
        self._guest, self._guest_since = successor, now

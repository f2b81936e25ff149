"""Cutting a batch into blocks by measured time, and putting the answers back in order."""

import math
from dataclasses import dataclass, field

from bnfarm.jobs.tasks import Answer, Batch

# Long enough to hide a round trip, short enough to stop, share and requeue promptly.
BLOCK_SECONDS = 0.1
_MOST_BLOCK_BYTES = 2**20
_MOST_GROWTH = 8


@dataclass
class Pace:
    """How fast one operation of one job has been running."""

    shortest_block: float
    """The seconds of work below which a block is not worth sending on its own."""
    row_seconds: float | None = None
    _most_rows: int = 1

    def record(self, rows: int, seconds: float) -> None:
        measured = max(seconds / rows, 1e-9)
        earlier = measured if self.row_seconds is None else self.row_seconds
        self.row_seconds = (earlier + measured) / 2
        # A few cheap rows say little about the rest, so blocks grow by steps.
        self._most_rows = max(self._most_rows, rows * _MOST_GROWTH)

    def block_rows(self, left: int, slots: int) -> int:
        """The size of the next block. Blocks shrink near the end, so that slots end together."""
        if self.row_seconds is None:
            return 1
        share = left if slots <= 1 else left / (2 * slots)
        wanted = max(share, self.shortest_block / self.row_seconds)
        return math.ceil(min(wanted, BLOCK_SECONDS / self.row_seconds, self._most_rows, left))


@dataclass
class SplitBatch:
    """One batch on its way. Blocks are cut from the front, so the cut rows are always a prefix."""

    batch: Batch
    cut_rows: int = 0
    done_rows: int = 0
    _answers: dict[int, Answer] = field(default_factory=dict)

    @property
    def left(self) -> int:
        """The rows that are in no block yet."""
        return len(self.batch.rows) - self.cut_rows

    def cut(self, rows: int) -> tuple[int, Batch]:
        """The next block, of at most so many rows, and the index of its first row."""
        fitting = max(1, _MOST_BLOCK_BYTES // max(1, self.batch.rows[0].nbytes))
        start = self.cut_rows
        self.cut_rows += min(rows, fitting)
        return start, self.batch.block(start, self.cut_rows)

    def place(self, start: int, answer: Answer) -> None:
        self._answers[start] = answer
        self.done_rows += len(answer.values)

    def answer(self) -> Answer:
        """The answer for the cut rows, once all their blocks have been placed."""
        return Answer.join([self._answers[start] for start in sorted(self._answers)])

"""A job's answers so far. Plans are deterministic, so replaying them restores the population."""

import hashlib
from collections.abc import Callable
from time import monotonic
from typing import NamedTuple

import structlog

from bnfarm.jobs.tasks import Answer, Batch
from bnfarm.wire import farm_pb2 as pb
from bnfarm.wire.codec import answer_message, read_answer
from bnfarm_server.store import Entry, Store, StoreError

# The most work that a killed coordinator loses, beside the blocks in flight.
_SAVE_SECONDS = 0.5

log = structlog.get_logger()


class Step(NamedTuple):
    """A batch's place in the journal."""

    number: int
    digest: bytes


class Journal:
    """Used by the job's own thread. A failed write costs work at a restart, and never a result."""

    def __init__(self, store: Store, job: str) -> None:
        self._store, self._job = store, job
        self._step, self._last_stored = 0, store.last_step(job)
        self._unsaved: list[Entry] = []
        self._saved_at = monotonic()
        self._broken = False

    @property
    def replaying(self) -> bool:
        """Whether stored answers lie beyond the present batch."""
        return self._step < self._last_stored

    def begin(self, batch: Batch) -> tuple[Step, dict[int, Answer], float]:
        """The next batch's step, its stored blocks by first row, and the job's time by then."""
        self._step += 1
        step = Step(self._step, batch_digest(batch))
        if self._step > self._last_stored:
            return step, {}, 0.0
        entries = self._store.entries(self._job, self._step)
        if any(entry.digest != step.digest for entry in entries):
            log.info("the job now asks for other work than its journal holds", job=self._job)
            entries = []
            self._drop_from(self._step)
        known = {entry.start: read_answer(pb.Answer.FromString(entry.answer)) for entry in entries}
        # The job was stopped here, and what it did next depends on how far it had come.
        if self.replaying and sum(len(part.values) for part in known.values()) < len(batch.rows):
            self._drop_from(self._step + 1)
        return step, known, max((entry.seconds for entry in entries), default=0.0)

    def add(self, step: Step, start: int, answer: Answer, seconds: float) -> None:
        encoded = answer_message(answer).SerializeToString()
        self._unsaved.append(Entry(*step, start, encoded, seconds))

    def save_if_due(self) -> None:
        if monotonic() - self._saved_at >= _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            entries, self._unsaved, self._saved_at = self._unsaved, [], monotonic()
            self._write(lambda: self._store.append(self._job, entries))

    def _drop_from(self, step: int) -> None:
        self._last_stored = step - 1
        self._write(lambda: self._store.truncate(self._job, step))

    def _write(self, change: Callable[[], None]) -> None:
        """Nothing is written after a failure, so what is on disk has no gap and no overlap."""
        if not self._broken:
            try:
                change()
            except StoreError as error:
                self._broken = True
                log.warning("the job runs on without a journal", job=self._job, reason=str(error))


def batch_digest(batch: Batch) -> bytes:
    rows = batch.rows
    digest = hashlib.sha256(f"{batch.operation} {rows.dtype.str} {rows.shape}".encode())
    digest.update(rows.tobytes())
    digest.update(batch.shared)
    return digest.digest()[:16]

"""The events that the scheduler is told, and the commands that it returns."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bnfarm.errors import BnfarmError
from bnfarm.executors.blocks import SplitBatch
from bnfarm.jobs.tasks import Answer, Batch


class Joined(NamedTuple):
    worker: str
    name: str
    slots: int
    plugins: frozenset[str] = frozenset()


class Left(NamedTuple):
    """Unless it left on purpose, it may come back with the tasks that it holds."""

    worker: str
    on_purpose: bool


class Returned(NamedTuple):
    """A worker that was lost or evicted, and is not yet forgotten, is connected again."""

    worker: str


class Answered(NamedTuple):
    task: int
    answer: Answer
    seconds: float
    warmed_up: bool = False
    cut_short: bool = False


class Failed(NamedTuple):
    task: int
    reason: str


class Rejected(NamedTuple):
    """The task found a fault in the job's input."""

    task: int
    error: BnfarmError


class Dropped(NamedTuple):
    task: int


Outcome = Answered | Failed | Rejected | Dropped


class Reported(NamedTuple):
    """Any message from a worker. With no outcomes it is a heartbeat."""

    worker: str
    outcomes: Sequence[Outcome] = ()
    warming: Sequence[int] = ()


class Opened(NamedTuple):
    """A job's next batch, with the blocks that the journal has answered, by their first row.

    A job may have several open. Their blocks are cut in order, and `step` tells them apart.
    """

    job: str
    batch: Batch
    known: Mapping[int, Answer]
    plugins: frozenset[str] = frozenset()
    step: int = 0


class Withdrawn(NamedTuple):
    """The job's open batches are no longer wanted."""

    job: str


class Stopped(NamedTuple):
    """Cut no more blocks from this job's oldest batch, and drop the others."""

    job: str


class Hurried(NamedTuple):
    """From now on this job's tasks may answer with their best so far."""

    job: str


class Closed(NamedTuple):
    job: str


class Tick(NamedTuple):
    pass


OfPlan = Opened | Withdrawn | Stopped | Hurried
Event = Joined | Left | Returned | Reported | OfPlan | Closed | Tick


class Send(NamedTuple):
    worker: str
    task: int
    job: str
    block: Batch
    timeout: float


class Check(NamedTuple):
    worker: str
    task: int
    timeout: float


class Abort(NamedTuple):
    worker: str
    task: int


class Hurry(NamedTuple):
    worker: str
    task: int


class SetAside(NamedTuple):
    worker: str
    reason: str


class Evict(NamedTuple):
    worker: str


class Forget(NamedTuple):
    """This worker can no longer return. It may join afresh."""

    worker: str


class Commit(NamedTuple):
    """The one answer that counts for a block."""

    job: str
    start: int
    answer: Answer
    cut_short: bool
    step: int


class Finish(NamedTuple):
    job: str
    round: SplitBatch
    step: int


class Fail(NamedTuple):
    """All the job's batches are dropped."""

    job: str
    error: BnfarmError
    step: int


Command = Send | Check | Abort | Hurry | SetAside | Evict | Forget | Commit | Finish | Fail

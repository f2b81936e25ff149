"""The loop that runs every job, in the calling process and in the coordinator alike."""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from bnfarm.arrays import Genes
from bnfarm.clock import stopwatch
from bnfarm.jobs.base import Inputs, JobResult, Stats
from bnfarm.jobs.course import Course, S
from bnfarm.jobs.job import Job
from bnfarm.jobs.kinds import part_of_each_kind
from bnfarm.jobs.operation import (
    Evaluated,
    FitnessOperation,
    Operation,
    Reply,
    Request,
    Shared,
)
from bnfarm.jobs.tasks import Answer, Batch, Operations
from bnfarm.registry import Registry
from bnfarm.stopping import stopping_when


class Progress(NamedTuple):
    phase: str
    done: int = 0
    total: int | None = None
    best: float | None = None
    """The best finite fitness so far in this phase."""


class Conditions(NamedTuple):
    """What an executor has to offer at one moment."""

    slots: int = 1
    trip: float | None = None
    """The seconds that a task loses on its way to a farm's worker and back. None off a farm."""
    row_seconds: float | None = None
    """Of the operation that was asked about, if it has run."""
    longest_task: float = math.inf
    """The seconds for which a task that can choose its length may run."""


class Executor(Protocol):
    def run(self, batch: Batch, go_on: Callable[[int], bool]) -> Answer:
        """The answer for a batch of at least one row.

        `go_on` hears how many rows are done, between blocks. Once it returns False no more blocks
        are cut, and the answer is for the first rows only: at least one.
        """
        ...

    def announce(self, batch: Batch) -> None:
        """This batch will be run next, after any that were announced before it."""
        return

    def conditions(self, operation: str) -> Conditions:
        """A farm keeps each answer in its journal, so a plan that is replayed hears the same."""
        return Conditions()


class InlineExecutor(Executor):
    """Runs each batch whole. A task uses it to run a search of its own."""

    def __init__(self, operations: Operations) -> None:
        self._operations = operations

    def run(self, batch: Batch, go_on: Callable[[int], bool]) -> Answer:
        return self._operations[batch.operation](batch)


class Runner:
    """A plan's only way to get work done, learn that it should stop, or show progress."""

    def __init__(
        self,
        executor: Executor,
        should_stop: Callable[[], bool] = lambda: False,
        report: Callable[[Progress], None] = lambda progress: None,
        timed: bool = False,
    ) -> None:
        self._executor, self._should_stop, self.report = executor, should_stop, report
        self._timed, self._announced = timed, 0
        self.stopped_early = False

    def slots(self) -> int:
        """How many tasks to keep going at once, at the least. It can change at any time.

        It is 1 unless the job has a time limit, since the seed alone must then fix the result.
        """
        return self.conditions("").slots if self._timed else 1

    def conditions(self, operation: str) -> Conditions:
        """These may decide where work is done, but never what it finds."""
        return self._executor.conditions(operation)

    def stopping(self) -> bool:
        """Whether time is up or the user has asked for the best so far. Once true, it stays so."""
        if not self.stopped_early and self._should_stop():
            self.stopped_early = True
        return self.stopped_early

    def run(
        self,
        operation: Operation[Shared, Request, Reply],
        requests: Iterable[Request],
        shared: Shared,
    ) -> list[Reply]:
        """The reply to every request, even after time is up: for setting up and finishing."""
        return operation.replies(self._answer(operation.batch(requests, shared)))

    def run_one(
        self, operation: Operation[Shared, Request, Reply], request: Request, shared: Shared
    ) -> Reply:
        return self.run(operation, [request], shared)[0]

    def run_for(
        self,
        seconds: float,
        operation: Operation[Shared, Request, Reply],
        request: Request,
        shared: Shared,
    ) -> Reply:
        """`run_one` for a request that says how long to run, so that nobody takes it for late."""
        batch = operation.batch([request], shared)._replace(row_seconds=seconds or None)
        return operation.replies(self._answer(batch))[0]

    def run_some(
        self,
        operation: Operation[Shared, Request, Reply],
        requests: Iterable[Request],
        shared: Shared,
        progress: Progress,
        per_row: int = 1,
    ) -> list[Reply]:
        """The reply to every request or, if the job must stop, to the first: at least one.

        `progress` is where the job stands before the batch; each request adds `per_row` to it.
        """
        batch = operation.batch(requests, shared)
        return operation.replies(self._answer_some(batch, progress, per_row))

    def evaluate(
        self, operation: FitnessOperation[Shared], genes: Genes, shared: Shared
    ) -> Evaluated:
        """The fitness of every chromosome, even after time is up."""
        return operation.evaluated(self._answer(operation.batch(genes, shared)))

    def search(
        self,
        search: S,
        operation: FitnessOperation[Shared],
        shared: Shared,
        budget: int | None,
        phase: str,
    ) -> Course[S]:
        """Ask and tell in this process, until the search, the budget or the time ends.

        A plan runs its searches through a `Handover`, which calls this unless it is on a farm.
        """
        course, encoded = Course(search, budget), operation.encode(shared)

        def go_on(done: int) -> bool:
            self.report(Progress(phase, course.spent + done, budget, course.best))
            return not self.stopping()

        course.ask(self.slots())
        # A generation can cost under 0.1 ms, so what `stream` sets up for each is set up once.
        with stopping_when(self.stopping):
            while course.asked:
                answer = self._executor.run(Batch(operation.name, course.asked[0], encoded), go_on)
                course.tell(operation.evaluated(answer))
                self.report(Progress(phase, course.spent, budget, course.best))
                if course.spent == budget or self.stopping():
                    break
                course.ask(self.slots())
        return course

    def stream(self, batches: Sequence[Batch], progress: Progress) -> Evaluated:
        """The fitness of the first batch or, if the job must stop, of its first rows.

        The others come next, so slots that the first leaves idle may start on them.
        """
        if len(batches) > 1:
            for batch in batches[self._announced :]:
                self._executor.announce(batch)
        answer = self._answer_some(batches[0], progress)
        self._announced = len(batches) - 1
        return FitnessOperation.evaluated(answer)

    @property
    def has_announced(self) -> bool:
        """Whether slots may be at work on the next batch. Running any other drops their work."""
        return self._announced > 0

    def _answer(self, batch: Batch, go_on: Callable[[int], bool] = lambda done: True) -> Answer:
        self._announced = 0
        with stopping_when(self.stopping):
            return self._executor.run(batch, go_on)

    def _answer_some(self, batch: Batch, progress: Progress, per_row: int = 1) -> Answer:
        def report(done: int) -> None:
            reached = min(progress.done + done * per_row, progress.total or sys.maxsize)
            self.report(Progress(progress.phase, reached, progress.total, progress.best))

        def go_on(done: int) -> bool:
            report(done)
            return not self.stopping()

        answer = self._answer(batch, go_on)
        report(len(answer.values))
        return answer


PLANS: Registry[Callable[[Any, Inputs, Runner], JobResult]] = part_of_each_kind("plan:plan")


def run_job(
    job: Job,
    executor: Executor,
    *,
    report: Callable[[Progress], None] = lambda progress: None,
    interrupted: Callable[[], bool] = lambda: False,
    elapsed: Callable[[], float] | None = None,
) -> JobResult:
    """Run a job to its end. Given the same answers and conditions, it sends the same batches."""
    plan, limit = PLANS[job.spec.kind], job.spec.time
    seconds = elapsed or stopwatch()
    runner = Runner(
        executor,
        lambda: interrupted() or (limit is not None and seconds() >= limit),
        report,
        timed=limit is not None,
    )
    result = plan(job.spec, job.inputs, runner)
    stats = Stats(seconds=seconds(), stopped_early=runner.stopped_early)
    return result.model_copy(update={"stats": stats})

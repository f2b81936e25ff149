"""The loop that runs every job, in the calling process and in the coordinator alike."""

import sys
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol

import numpy as np

from bnfarm.arrays import Genes
from bnfarm.clock import stopwatch
from bnfarm.jobs.base import Inputs, JobResult, Stats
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
from bnfarm.search.base import Search
from bnfarm.stopping import stopping_when


class Progress(NamedTuple):
    phase: str
    done: int = 0
    total: int | None = None
    best: float | None = None
    """The best finite fitness so far in this phase."""


class Executor(Protocol):
    def run(self, batch: Batch, go_on: Callable[[int], bool]) -> Answer:
        """The answer for a batch of at least one row.

        `go_on` hears how many rows are done, between blocks. Once it returns False no more blocks
        are cut, and the answer is for the first rows only: at least one.
        """
        ...


class InlineExecutor:
    """Runs each batch whole. A task uses it to run a search of its own."""

    def __init__(self, operations: Operations) -> None:
        self._operations = operations

    def run(self, batch: Batch, go_on: Callable[[int], bool]) -> Answer:
        return self._operations[batch.operation](batch)


class Searched(NamedTuple):
    evaluations: int
    sampled: int
    """Those whose fitness had to be estimated by sampling."""


class Runner:
    """A plan's only way to get work done, learn that it should stop, or show progress."""

    def __init__(
        self,
        executor: Executor,
        should_stop: Callable[[], bool] = lambda: False,
        report: Callable[[Progress], None] = lambda progress: None,
    ) -> None:
        self._executor, self._should_stop, self.report = executor, should_stop, report
        self.stopped_early = False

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
        search: Search,
        operation: FitnessOperation[Shared],
        shared: Shared,
        budget: int | None,
        phase: str,
    ) -> Searched:
        """Ask and tell until the search, the budget or the time ends."""
        spent, sampled, best = 0, 0, None
        while spent != budget and not (spent and self.stopping()):
            genes = search.ask()[: None if budget is None else budget - spent]
            if not len(genes):
                break
            progress = Progress(phase, spent, budget, best)
            answer = self._answer_some(operation.batch(genes, shared), progress)
            fitness, improved, were_sampled = operation.evaluated(answer)
            search.tell(genes[: len(fitness)] if improved is None else improved, fitness)
            spent += len(fitness)
            sampled += sum(were_sampled)
            top = float(fitness.max())
            if top > (-np.inf if best is None else best):
                best = top
            self.report(Progress(phase, spent, budget, best))
        return Searched(spent, sampled)

    def _answer(self, batch: Batch, go_on: Callable[[int], bool] = lambda done: True) -> Answer:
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
    """Run a job to its end. Given the same answers, it sends the same batches in the same order."""
    plan, limit = PLANS[job.spec.kind], job.spec.time
    seconds = elapsed or stopwatch()
    runner = Runner(
        executor, lambda: interrupted() or (limit is not None and seconds() >= limit), report
    )
    result = plan(job.spec, job.inputs, runner)
    stats = Stats(seconds=seconds(), stopped_early=runner.stopped_early)
    return result.model_copy(update={"stats": stats})

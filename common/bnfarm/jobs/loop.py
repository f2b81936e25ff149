"""The loop that runs every job, in the calling process and in the coordinator alike."""

import sys
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from bnfarm.clock import stopwatch
from bnfarm.jobs.base import Stats, TimedResult
from bnfarm.jobs.job import PLANS, Job
from bnfarm.jobs.tasks import Answer, Batch
from bnfarm.search.base import Search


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
        self.stopped_early = self.stopped_early or self._should_stop()
        return self.stopped_early

    def run(self, batch: Batch) -> Answer:
        """The answer for every row, even after time is up: for setting up and finishing."""
        return self._executor.run(batch, lambda done: True)

    def run_some(self, batch: Batch, progress: Progress, per_row: int = 1) -> Answer:
        """The answer for every row or, if the job must stop, for the first rows.

        `progress` is where the job stands before the batch; each row adds `per_row` to it.
        """

        def report(done: int) -> None:
            reached = min(progress.done + done * per_row, progress.total or sys.maxsize)
            self.report(Progress(progress.phase, reached, progress.total, progress.best))

        def go_on(done: int) -> bool:
            report(done)
            return not self.stopping()

        answer = self._executor.run(batch, go_on)
        report(len(answer.values))
        return answer

    def search(
        self, search: Search, operation: str, budget: int | None, phase: str, shared: bytes = b""
    ) -> int:
        """Ask and tell until the search, the budget or the time ends. Returns the evaluations."""
        spent, best = 0, None
        while spent != budget and not (spent and self.stopping()):
            genes = search.ask()[: None if budget is None else budget - spent]
            if not len(genes):
                break
            batch = Batch(operation, genes, shared)
            values, improved, _ = self.run_some(batch, Progress(phase, spent, budget, best))
            search.tell(genes[: len(values)] if improved is None else improved, values)
            spent += len(values)
            top = float(values.max())
            if top > (-np.inf if best is None else best):
                best = top
            self.report(Progress(phase, spent, budget, best))
        return spent


def run_job(
    job: Job,
    executor: Executor,
    *,
    report: Callable[[Progress], None] = lambda progress: None,
    interrupted: Callable[[], bool] = lambda: False,
    elapsed: Callable[[], float] | None = None,
) -> TimedResult:
    """Run a job to its end. Given the same answers, it sends the same batches in the same order."""
    plan, limit = PLANS[job.spec.kind], job.spec.time
    seconds = elapsed or stopwatch()
    runner = Runner(
        executor, lambda: interrupted() or (limit is not None and seconds() >= limit), report
    )
    result = plan(job.spec, job.inputs, runner)
    stats = Stats(seconds=seconds(), stopped_early=runner.stopped_early)
    return result.model_copy(update={"stats": stats})

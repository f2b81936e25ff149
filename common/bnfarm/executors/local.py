"""Executors for the calling process: one thread, or several."""

import os
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from time import perf_counter, process_time

from bnfarm.clock import stopwatch
from bnfarm.executors.blocks import Pace, SplitBatch
from bnfarm.jobs.job import Job
from bnfarm.jobs.loop import Conditions, Executor
from bnfarm.jobs.tasks import Answer, Batch, Operations

Timed = tuple[Answer, float]
"""An answer, and the seconds of work that it took."""

# Waking another thread costs about a tenth of this.
_SHORTEST_THREAD_BLOCK = 0.001
# How often the number of slots is looked at again.
_REVIEW_SECONDS = 0.03


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def perform(operations: Operations, block: Batch) -> Timed:
    """Run one block in this thread."""
    seconds = stopwatch()
    return operations[block.operation](block), seconds()


class LoadedJob:
    """Runs one job's blocks for any number of threads, lending each operations of its own."""

    def __init__(self, job: Job) -> None:
        self._job = job
        # Last in, first out, so that the warmest caches get the work.
        self._idle = deque([job.operations()])

    def perform(self, block: Batch) -> Timed:
        try:
            operations = self._idle.pop()
        except IndexError:
            operations = self._job.operations()
        try:
            return perform(operations, block)
        finally:
            self._idle.append(operations)


class BlockExecutor(Executor):
    """Keeps one block running in each slot of whatever returns futures."""

    def __init__(self, shortest_block: float) -> None:
        self._paces: dict[str, Pace] = defaultdict(lambda: Pace(shortest_block))

    def slots(self) -> int:
        raise NotImplementedError

    def conditions(self, operation: str) -> Conditions:
        return Conditions(self.slots())

    def submit(self, block: Batch, alone: bool) -> Timed | Future[Timed | None]:
        """Start a block, or run it at once. `alone` says that no other will run beside it."""
        raise NotImplementedError

    def resubmit(self, block: Batch) -> Future[Timed | None]:
        """Start a block again after its future gave None."""
        raise NotImplementedError

    def close(self) -> None:
        """Release whatever the job held."""

    def run(self, batch: Batch, go_on: Callable[[int], bool]) -> Answer:
        pace, work, slots = self._paces[batch.operation], SplitBatch(batch), self.slots()
        running: dict[Future[Timed | None], tuple[int, Batch]] = {}

        def take(start: int, block: Batch, outcome: Timed | Future[Timed | None] | None) -> None:
            if not isinstance(outcome, tuple):
                running[outcome or self.resubmit(block)] = start, block
                return
            answer, seconds = outcome
            pace.record(len(block.rows), seconds)
            work.place(start, answer.checked(block))

        while True:
            if work.left and len(running) < slots and (not work.cut_rows or go_on(work.done_rows)):
                start, block = work.cut(pace.block_rows(work.left, slots))
                take(start, block, self.submit(block, slots == 1 or not (running or work.left)))
            elif running:
                for future in wait(running, _REVIEW_SECONDS, FIRST_COMPLETED).done:
                    take(*running.pop(future), future.result())
                slots = self.slots()
            else:
                return work.answer()


class LocalExecutor(BlockExecutor):
    """Threads of this process; kernels release the GIL.

    It runs twice as many threads as it lately kept cores busy. Where a task is largely Python,
    more would only queue for the GIL, each with cold caches of its own.
    """

    def __init__(self, job: Job, threads: int) -> None:
        super().__init__(_SHORTEST_THREAD_BLOCK)
        self._perform, self._threads = LoadedJob(job).perform, threads
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="bnfarm")
        self._busy_cores, self._reviewed = 1.0, (perf_counter(), process_time())

    def slots(self) -> int:
        then, cpu_then = self._reviewed
        if (passed := perf_counter() - then) >= _REVIEW_SECONDS:
            self._busy_cores = (process_time() - cpu_then) / passed
            self._reviewed = perf_counter(), process_time()
        return min(self._threads, max(2, round(2 * self._busy_cores)))

    def conditions(self, operation: str) -> Conditions:
        return Conditions(self._threads)

    def submit(self, block: Batch, alone: bool) -> Timed | Future[Timed | None]:
        if alone:
            return self._perform(block)
        # The context lets the operation ask `should_stop`.
        return self._pool.submit(copy_context().run, self._perform, block)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

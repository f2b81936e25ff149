"""A worker's slots, the tasks that wait for them, and the jobs that they need."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Container, Sequence
from dataclasses import dataclass
from typing import NoReturn

import structlog

from bnfarm.errors import BnfarmError
from bnfarm.wire import farm_pb2 as pb
from bnfarm.wire.limits import WARMING_SECONDS
from bnfarm_worker.slot import Slot

Fetch = Callable[[str], Awaitable[list[bytes]]]

_TICK_SECONDS = 0.25

log = structlog.get_logger()


@dataclass(eq=False)
class Assignment:
    """A task, and the session that it came from."""

    task: pb.Task
    report: Callable[[pb.Report], None]
    hurried: bool = False
    aborted: bool = False

    def say_warming(self) -> None:
        self.report(pb.Report(warming=[self.task.id]))

    def dropped(self) -> pb.Outcome:
        return pb.Outcome(task=self.task.id, dropped=pb.Empty())


class Crew:
    """It outlasts sessions, so a worker that reconnects keeps its data and its caches."""

    def __init__(self, slots: int, fetch: Fetch, plugins: Sequence[str]) -> None:
        self._fetch = fetch
        self.slots = [Slot(plugins) for _ in range(slots)]
        # Only active jobs are here, and the coordinator bounds their number.
        self.jobs: dict[str, asyncio.Future[list[bytes]]] = {}
        self._waiting: deque[Assignment] = deque()
        self._running: dict[Slot, Assignment] = {}
        # Last in, first out, so that the warmest caches get the work.
        self._idle: list[tuple[Slot, asyncio.Future[Assignment]]] = []

    async def work(self) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._keep_time())
                for slot in self.slots:
                    await slot.start()
                    group.create_task(self._drive(slot))
        finally:
            await asyncio.gather(*(slot.close() for slot in self.slots))

    def assign(self, assignment: Assignment) -> None:
        if self._idle:
            slot, wanted = self._idle.pop()
            self._running[slot] = assignment
            wanted.set_result(assignment)
        else:
            self._waiting.append(assignment)

    def hurry(self, tasks: Container[int]) -> None:
        for assignment in self._waiting:
            assignment.hurried |= assignment.task.id in tasks
        for slot, assignment in self._running.items():
            if assignment.task.id in tasks:
                assignment.hurried = True
                slot.hurry()

    def abort(self, unwanted: Callable[[Assignment], bool]) -> None:
        for assignment in list(filter(unwanted, self._waiting)):
            self._waiting.remove(assignment)
            assignment.report(pb.Report(outcomes=[assignment.dropped()]))
        for slot, assignment in self._running.items():
            if unwanted(assignment) and not assignment.aborted:
                assignment.aborted = True
                slot.abort()

    def forget(self, digest: str) -> None:
        if fetching := self.jobs.pop(digest, None):
            fetching.cancel()
        for slot, _ in self._idle:
            slot.keep_only(self.jobs)

    async def _keep_time(self) -> NoReturn:
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            for slot in self._running:
                slot.tick(_TICK_SECONDS)

    async def _drive(self, slot: Slot) -> NoReturn:
        while True:
            if self._waiting:
                assignment = self._running[slot] = self._waiting.popleft()
            else:
                wanted: asyncio.Future[Assignment] = asyncio.Future()
                self._idle.append((slot, wanted))
                assignment = await wanted
            outcome = await self._outcome(slot, assignment)
            del self._running[slot]
            if outcome.failure and not assignment.aborted:
                log.warning("task failed", reason=outcome.failure)
            assignment.report(pb.Report(outcomes=[outcome]))
            slot.keep_only(self.jobs)

    async def _outcome(self, slot: Slot, assignment: Assignment) -> pb.Outcome:
        task = assignment.task
        try:
            job = await self._job(assignment) if task.job else []
        except BnfarmError as error:
            return pb.Outcome(task=task.id, failure=f"its job cannot be fetched: {error}")
        if job is None or assignment.aborted:
            return assignment.dropped()
        return await slot.run(task, job, assignment.hurried, assignment.say_warming)

    async def _job(self, assignment: Assignment) -> list[bytes] | None:
        """Fetched once for all the slots. None if the job has ended meanwhile."""
        digest = assignment.task.job
        if digest not in self.jobs:
            self.jobs[digest] = asyncio.ensure_future(self._fetch(digest))
        fetching = self.jobs[digest]
        while not fetching.done():
            if assignment.aborted:
                return None
            assignment.say_warming()
            await asyncio.wait([fetching], timeout=WARMING_SECONDS)
        if (fetching.cancelled() or fetching.exception()) and self.jobs.get(digest) is fetching:
            del self.jobs[digest]
        return None if fetching.cancelled() else fetching.result()

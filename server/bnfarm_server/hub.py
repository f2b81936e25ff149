"""Joins the scheduler to the world: workers' streams, jobs' threads and the clock.

All of it runs on the event loop.
"""

import asyncio
import math
import secrets
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from queue import SimpleQueue
from time import monotonic
from typing import NoReturn, assert_never

import structlog

from bnfarm.errors import FarmError
from bnfarm.jobs.loop import Conditions
from bnfarm.wire import farm_pb2 as pb
from bnfarm.wire.codec import read_answer, task_message
from bnfarm.wire.daemon import VERSION
from bnfarm.wire.limits import MAX_SLOTS
from bnfarm.wire.link import Link
from bnfarm.wire.status import WorkerState, WorkerStatus, error_named
from bnfarm_server.scheduler import messages as m
from bnfarm_server.scheduler.machine import Scheduler
from bnfarm_server.scheduler.state import Worker

_BUSY_TICK, _IDLE_TICK = 0.05, 0.2
# Any longer gap between two readings of the clock is a pause of the coordinator, not of workers.
_LONGEST_STEP = 0.5
_MOST_DEPARTED, _DEPARTED_SECONDS = 100, 600.0
_MOST_REASON = 2000

log = structlog.get_logger()


@dataclass(eq=False)
class Session:
    """A worker's dealings with this coordinator. It outlasts a broken connection."""

    worker: Worker
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    link: Link[pb.Orders, pb.Report] = field(default_factory=lambda: Link(pb.Orders))
    hung_up: asyncio.Event = field(default_factory=asyncio.Event)
    """Each connection has its own."""


@dataclass
class Line:
    """From the event loop to a job's thread. Only the end of a batch wakes the thread."""

    digest: str
    plugins: frozenset[str]
    commits: deque[m.Commit] = field(default_factory=deque)
    endings: SimpleQueue[m.Finish | m.Fail] = field(default_factory=SimpleQueue)
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    """Set with each ending, for one who waits on the loop itself."""
    lack: str = ""
    """What it waits for, if the farm has no worker for it."""
    stalled: bool = False
    """Its batch has no slot, or only slots that are compiling."""


class Hub:
    def __init__(self, scheduler: Scheduler) -> None:
        self.scheduler = scheduler
        self._loop = asyncio.get_running_loop()
        self._sessions: dict[str, Session] = {}
        self._lines: dict[str, Line] = {}
        self._departed: dict[str, tuple[WorkerStatus, float]] = {}
        self._now, self._read_at = 0.0, monotonic()

    def _clock(self) -> float:
        earlier, self._read_at = self._read_at, monotonic()
        self._now += min(self._read_at - earlier, _LONGEST_STEP)
        return self._now

    async def keep_time(self) -> NoReturn:
        while True:
            await asyncio.sleep(_BUSY_TICK if self._lines else _IDLE_TICK)
            self._step(m.Tick())
            for job, line in self._lines.items():
                line.lack = self.lack(line.plugins)
                line.stalled = bool(line.lack) or self.scheduler.stalled(job, self._now)

    @property
    def has_workers(self) -> bool:
        return bool(self.scheduler.usable_workers(self._now))

    def lack(self, plugins: Collection[str]) -> str:
        """Why no worker can take a job that needs these, or nothing if one can."""
        offers = [worker.plugins for worker in self.scheduler.usable_workers(self._now)]
        if any(offer.issuperset(plugins) for offer in offers):
            return ""
        if not plugins:
            return "waiting for workers"
        lacking = set(plugins).difference(*offers) or plugins
        return f"waiting for a worker that has the {' and the '.join(sorted(lacking))}"

    def open_line(self, job: str, digest: str, plugins: Collection[str]) -> Line:
        lack = self.lack(plugins)
        self._lines[job] = Line(digest, frozenset(plugins), lack=lack, stalled=bool(lack))
        return self._lines[job]

    def close_line(self, job: str) -> None:
        digest = self._lines.pop(job).digest
        self._step(m.Closed(job))
        if self.job_with(digest) is None:
            for session in self._sessions.values():
                session.link.put(pb.Orders(forget=[digest]))

    def job_with(self, digest: str) -> str | None:
        return next((job for job, line in self._lines.items() if line.digest == digest), None)

    def conditions(self, job: str, line: Line, operation: str) -> Conditions:
        """For a job's thread."""
        return self.scheduler.conditions(job, line.plugins, operation, self._now)

    def post(self, event: m.OfPlan) -> None:
        """For a job's thread."""
        self._loop.call_soon_threadsafe(self._step_if_open, event)

    def _step_if_open(self, event: m.OfPlan) -> None:
        if event.job in self._lines:
            self._step(event)

    def join(self, hello: pb.Hello) -> tuple[Session, pb.Welcome]:
        if refusal := _refusal(hello):
            status = WorkerStatus(id=hello.id, name=hello.name, state="refused", slots=hello.slots)
            self._note_departure(status, "refused", refusal)
            raise FarmError(f"the coordinator refuses this worker: {refusal}")
        earlier = self._sessions.get(hello.id)
        if earlier is not None:
            self.leave(earlier, "lost", "it has connected again")
        if earlier is not None and earlier.id == hello.session:
            session = self._resume(earlier, hello)
        else:
            session = self._begin(hello)
        self._departed.pop(hello.id, None)
        timeout = self.scheduler.worker_timeout
        return session, pb.Welcome(
            session=session.id, received=session.link.received, timeout=timeout
        )

    def _begin(self, hello: pb.Hello) -> Session:
        joined = m.Joined(hello.id, hello.name, hello.slots, frozenset(hello.plugins))
        commands = self.scheduler.step(joined, self._clock())
        session = self._sessions[hello.id] = Session(self.scheduler.workers[hello.id])
        if earlier := self._departed.get(hello.id):
            session.worker.rows, session.worker.requeues = earlier[0].rows, earlier[0].requeues
        session.link.put(pb.Orders(forget=[d for d in hello.jobs if self.job_with(d) is None]))
        self._obey(commands)
        log.info("worker joined", worker=hello.name, slots=hello.slots)
        return session

    def _resume(self, session: Session, hello: pb.Hello) -> Session:
        session.hung_up = asyncio.Event()
        log.info("worker returned", worker=hello.name, tasks=len(session.worker.leases))
        self._step(m.Returned(hello.id))
        return session

    def hear(self, session: Session, message: pb.Report) -> None:
        report = session.link.take(message)
        outcomes = [_outcome(outcome) for outcome in report.outcomes]
        self._step(m.Reported(session.worker.id, outcomes, report.warming))
        if report.leaving:
            self.leave(session, "left")

    def leave(self, session: Session, state: WorkerState, reason: str = "") -> None:
        if not session.hung_up.is_set():
            self._step(m.Left(session.worker.id, on_purpose=state == "left"))
            self._hang_up(session, state, reason)

    def workers(self) -> list[WorkerStatus]:
        """Safe in any thread."""
        now = self._now
        connected = [worker.status(now) for worker in list(self.scheduler.workers.values())]
        return connected + [
            status.model_copy(update={"heartbeat_age": round(status.heartbeat_age + now - went, 2)})
            for status, went in list(self._departed.values())
            if now - went < _DEPARTED_SECONDS
        ]

    def _hang_up(self, session: Session, state: WorkerState, reason: str) -> None:
        session.hung_up.set()
        self._note_departure(session.worker.status(self._now), state, reason)

    def _note_departure(self, status: WorkerStatus, state: WorkerState, reason: str) -> None:
        gone = {"state": state, "reason": reason, "tasks": 0, "rows_per_second": 0.0}
        self._departed[status.id] = status.model_copy(update=gone), self._now
        if len(self._departed) > _MOST_DEPARTED:
            del self._departed[next(iter(self._departed))]
        if reason:
            log.warning(f"worker {state}", worker=status.name, reason=reason)
        else:
            log.info(f"worker {state}", worker=status.name)

    def _step(self, event: m.Event) -> None:
        self._obey(self.scheduler.step(event, self._clock()))

    def _obey(self, commands: list[m.Command]) -> None:
        for command in commands:
            match command:
                case m.Send(worker, task, job, block, timeout):
                    message = task_message(task, self._lines[job].digest, block, timeout)
                    self._order(worker, pb.Orders(tasks=[message]))
                case m.Commit():
                    self._lines[command.job].commits.append(command)
                case m.Finish() | m.Fail():
                    self._lines[command.job].endings.put(command)
                    self._lines[command.job].ended.set()
                case m.Abort(worker, task):
                    self._order(worker, pb.Orders(abort=[task]))
                case m.Hurry(worker, task):
                    self._order(worker, pb.Orders(hurry=[task]))
                case m.Check(worker, task, timeout):
                    self._order(worker, pb.Orders(tasks=[pb.Task(id=task, timeout=timeout)]))
                case m.SetAside(worker, reason):
                    name = self._sessions[worker].worker.name
                    log.warning("worker set aside", worker=name, reason=reason)
                    self._order(worker, pb.Orders(set_aside=reason))
                case m.Evict(worker):
                    reason = f"it sent no heartbeat for {self.scheduler.worker_timeout:g} s"
                    self._hang_up(self._sessions[worker], "lost", reason)
                case m.Forget(worker):
                    del self._sessions[worker]
                case _:
                    assert_never(command)

    def _order(self, worker: str, orders: pb.Orders) -> None:
        self._sessions[worker].link.put(orders)


def _refusal(hello: pb.Hello) -> str | None:
    if hello.version != VERSION:
        return f"it runs bnfarm {hello.version}, and the coordinator runs {VERSION}"
    if not 1 <= hello.slots <= MAX_SLOTS:
        return f"it offers {hello.slots} slots, and a worker has from 1 to {MAX_SLOTS}"
    return None


def _outcome(message: pb.Outcome) -> m.Outcome:
    match message.WhichOneof("kind"):
        case "answer" if 0 <= message.seconds < math.inf:
            try:
                answer = read_answer(message.answer)
            except ValueError as error:
                return m.Failed(message.task, f"its answer cannot be read ({error})")
            return m.Answered(
                message.task, answer, message.seconds, message.warmed_up, message.cut_short
            )
        case "input_error":
            fault = message.input_error
            return m.Rejected(message.task, error_named(fault.type, fault.message))
        case "dropped":
            return m.Dropped(message.task)
        case _:
            return m.Failed(message.task, message.failure[:_MOST_REASON] or "it gave no answer")

"""A whole farm on a simulated clock: the real scheduler, with made-up workers, jobs and faults."""

import heapq
import itertools
import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from bnfarm.jobs.tasks import Answer, Batch
from bnfarm_server.scheduler import messages as m
from bnfarm_server.scheduler.machine import Scheduler

RIGHT_CHECK = Answer(np.log([0.288, 0.144, 0.024, 0.0198]))
ROUND_TRIP = 0.001


def truth(block):
    return Answer(block.rows[:, 0] * 0.5 + 1)


@dataclass
class Job:
    name: str
    sizes: list[int]
    row_seconds: float
    poison: int | None = None
    hangs: bool = False
    """Whether the poisoned row never returns, or crashes."""
    lookahead: int = 0
    """The batches that it opens beyond the one that it waits for."""
    step: int = 0
    opened: int = 0
    finished: set = field(default_factory=set)
    known: dict = field(default_factory=dict)
    """By step and first row."""
    error: str | None = None
    ended_at: float | None = None
    worked: float = 0.0
    pause: float = ROUND_TRIP / 2
    """What its plan takes between two batches."""
    clock: float = 0.0
    """The seconds that count against its `--time`."""

    def batch(self, step):
        first = sum(self.sizes[:step])
        return Batch("evaluate", np.arange(first, first + self.sizes[step]).reshape(-1, 1))

    def known_of(self, step):
        return {start: answer for (of, start), answer in self.known.items() if of == step}


@dataclass(eq=False)
class Worker:
    name: str
    slots: int = 1
    slowness: float = 1.0
    defect: str | None = None
    frozen_until: float = 0.0
    waiting: deque = field(default_factory=deque)
    running: set = field(default_factory=set)
    connected: bool = True
    forgotten: bool = False
    """The scheduler no longer knows it, so it must join afresh."""
    unsent: list = field(default_factory=list)


class Simulation:
    """It checks every command as it goes: no row is counted twice, and none is wrong or missing."""

    def __init__(self, task_timeout=5.0, tick=0.05):
        self.now, self._events, self._order = 0.0, [], itertools.count()
        self._task_timeout, self._tick = task_timeout, tick
        self.scheduler = Scheduler(task_timeout)
        self.jobs, self.workers, self.away, self.set_aside = {}, {}, {}, set()
        self.returns = 0
        self.after(0, self._keep_time)

    def after(self, seconds, action, *arguments):
        heapq.heappush(self._events, (self.now + seconds, next(self._order), action, arguments))

    def run(self, until=3000.0):
        """Until every job has ended, or the time is up."""
        while any(job.ended_at is None for job in self.jobs.values()) and self.now < until:
            self.now, _, action, arguments = heapq.heappop(self._events)
            action(*arguments)

    def submit(self, job):
        self.jobs[job.name] = job
        self.after(0, self._open, job, self.scheduler)

    def join(self, worker):
        self.workers[worker.name] = worker
        self._step(m.Joined(worker.name, worker.name, worker.slots))
        self.after(1, self._beat, worker)

    def disconnect(self, name, on_purpose, back_after):
        """Its process ends, and another takes its name."""
        if (worker := self.workers.get(name)) is not None:
            self._drop(worker, back_after)
            worker.forgotten = True
            self._step(m.Left(name, on_purpose))

    def cut_link(self, name, back_after):
        """Its tasks run on."""
        if (worker := self.workers.get(name)) is not None:
            self._drop(worker, back_after)
            self._step(m.Left(name, on_purpose=False))

    def freeze(self, name, seconds):
        if name in self.workers:
            self.workers[name].frozen_until = self.now + seconds

    def restart(self, keep):
        """A new scheduler, and only those answers of each open batch that `keep` picks."""
        self.scheduler = Scheduler(self._task_timeout)
        for worker in list(self.workers.values()):
            self._drop(worker, back_after=0.3)
        for worker in self.away.values():
            worker.forgotten = True
        for job in self.jobs.values():
            job.known = {place: answer for place, answer in job.known.items() if keep()}
            job.opened, job.finished = job.step, set()
            self.after(0, self._open, job, self.scheduler)

    def _drop(self, worker, back_after):
        self.away[worker.name], worker.connected = self.workers.pop(worker.name), False
        self.after(max(back_after, worker.frozen_until - self.now), self._dial, worker)

    def _dial(self, worker):
        del self.away[worker.name]
        if worker.forgotten:
            return self.join(Worker(worker.name, worker.slots, worker.slowness, worker.defect))
        self.workers[worker.name], worker.connected = worker, True
        self.returns += 1
        self._step(m.Returned(worker.name))
        while worker.unsent:
            self._deliver(worker, worker.unsent.pop(0))

    def _open(self, job, scheduler):
        while job.ended_at is None and scheduler is self.scheduler:
            step = job.opened
            if step > job.step + job.lookahead or step == len(job.sizes):
                break
            job.opened += 1
            self._step(m.Opened(job.name, job.batch(step), job.known_of(step), step=step))

    def _keep_time(self):
        self._step(m.Tick())
        for job in self.jobs.values():
            job.clock += self._tick * (not self.scheduler.stalled(job.name, self.now))
        self.after(self._tick, self._keep_time)

    def _beat(self, worker):
        if worker.connected and worker.frozen_until <= self.now:
            self._step(m.Reported(worker.name))
        if not worker.forgotten:
            self.after(1, self._beat, worker)

    def _step(self, event):
        for command in self.scheduler.step(event, self.now):
            match command:
                case m.Send() | m.Check():
                    worker = self.workers[command.worker]
                    worker.waiting.append(command)
                    assert len(worker.waiting) + len(worker.running) <= 2 * worker.slots + 1
                    self._start(worker)
                case m.Abort(name, task):
                    self._abort(self.workers[name], task)
                case m.Evict(name):
                    self._drop(self.workers[name], back_after=0.1)
                case m.Forget(name):
                    self.away[name].forgotten = True
                case m.SetAside(name, _):
                    self.set_aside.add(name)
                case m.Commit(name, start, answer, _, step):
                    self._commit(self.jobs[name], step, start, answer)
                case m.Finish(name, finished, step):
                    self._finish(self.jobs[name], step, finished.answer())
                case m.Fail(name, error):
                    self._fail(self.jobs[name], str(error))

    def _commit(self, job, step, start, answer):
        assert job.ended_at is None
        stop = start + len(answer.values)
        for other, earlier in job.known_of(step).items():
            assert stop <= other or other + len(earlier.values) <= start, "counted twice"
        job.known[step, start] = answer

    def _finish(self, job, step, answer):
        assert answer.values.tolist() == truth(job.batch(step)).values.tolist()
        assert sum(len(part.values) for part in job.known_of(step).values()) == job.sizes[step]
        assert step not in job.finished
        job.finished.add(step)
        while job.step in job.finished:
            job.step += 1
        job.known = {place: part for place, part in job.known.items() if place[0] >= job.step}
        if job.step == len(job.sizes):
            self._end(job)
        else:
            self.after(job.pause, self._open, job, self.scheduler)

    def _fail(self, job, error):
        # With no sound worker to compare with, a broken one looks just like a poisoned row.
        if any(worker.defect is None for worker in self.workers.values()):
            assert f"[{job.poison}]" in error
        job.error = error
        self._end(job)

    def _end(self, job):
        job.ended_at = self.now
        self.after(0, self._step, m.Closed(job.name))

    def _start(self, worker):
        while worker.waiting and len(worker.running) < worker.slots:
            order = worker.waiting.popleft()
            worker.running.add(order.task)
            seconds, outcome = self._perform(worker, order)
            if seconds > order.timeout:
                seconds, outcome = order.timeout, m.Failed(order.task, "it did not return")
            self.after(seconds, self._report, worker, outcome)

    def _perform(self, worker, order):
        if isinstance(order, m.Check):
            wrong = worker.defect == "wrong"
            return 0.01, m.Answered(order.task, Answer(RIGHT_CHECK.values + wrong), 0)
        assert worker.defect != "wrong", "a worker that failed the check got work"
        job, answer = self.jobs[order.job], truth(order.block)
        seconds = len(answer.values) * job.row_seconds * worker.slowness
        job.worked += seconds
        if job.poison is not None and job.poison in order.block.rows:
            return math.inf if job.hangs else seconds, m.Failed(order.task, "it crashed")
        if worker.defect == "fails":
            return 0, m.Failed(order.task, "it raised")
        if worker.defect == "nan":
            answer = Answer(answer.values * np.nan)
        if worker.defect == "short":
            answer = Answer(answer.values[1:])
        return seconds, m.Answered(order.task, answer, seconds)

    def _abort(self, worker, task):
        queued = [order for order in worker.waiting if order.task == task]
        for order in queued:
            worker.waiting.remove(order)
            self.after(ROUND_TRIP, self._deliver, worker, m.Dropped(task))
        if not queued:
            # Some operations ask whether to stop, and answer with what they have.
            poorer = m.Answered(task, Answer(np.zeros(1)), 0.1, cut_short=True)
            seconds, outcome = (0.1, poorer) if task % 2 else (3, m.Failed(task, "it was killed"))
            self.after(seconds, self._report, worker, outcome)

    def _report(self, worker, outcome):
        if worker.frozen_until > self.now:
            self.after(worker.frozen_until - self.now, self._report, worker, outcome)
        elif outcome.task in worker.running:
            worker.running.remove(outcome.task)
            self._start(worker)
            self.after(ROUND_TRIP, self._deliver, worker, outcome)

    def _deliver(self, worker, outcome):
        if worker.frozen_until > self.now:
            self.after(worker.frozen_until - self.now, self._deliver, worker, outcome)
        elif worker.connected:
            # Some outcomes arrive twice, which no real stream does.
            self._step(m.Reported(worker.name, [outcome] * (1 + (outcome.task % 7 == 0))))
        else:
            worker.unsent.append(outcome)

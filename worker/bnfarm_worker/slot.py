"""One slot of a worker: a child process that runs one task at a time, under a deadline."""

import asyncio
import signal
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable, Container, Sequence

from bnfarm.wire import farm_pb2 as pb
from bnfarm.wire.daemon import KILL, kill_child, start_child
from bnfarm_worker.frames import HEADER, Frame, frame

# An unwanted task may still end by itself, which keeps the child's caches.
_ABORT_SECONDS = 3.0
_LONGEST_WARM_UP = 3600.0


class Slot:
    """Time reaches it as ticks, so a pause of the whole machine counts against no task."""

    def __init__(self, plugins: Sequence[str]) -> None:
        self._plugins = plugins
        self._child: Process | None = None
        self._jobs: set[str] = set()
        self._task: pb.Task | None = None
        self._verdict = ""
        self._age = self._working = 0.0
        self._timeout = 0.0
        self._task_sent = self._hurried = False

    async def start(self) -> Process:
        if self._child is None or self._child.returncode is not None:
            self._jobs.clear()
            self._child = await start_child("bnfarm_worker.compute", *self._plugins, stdout=PIPE)
        return self._child

    async def close(self) -> None:
        self._kill()
        if self._child is not None:
            await self._child.communicate()

    async def run(
        self, task: pb.Task, job: Sequence[bytes], hurried: bool, on_warming: Callable[[], None]
    ) -> pb.Outcome:
        """`job` is the bytes of the task's job, in chunks."""
        self._task, self._verdict, self._timeout = task, "", task.timeout
        self._age = self._working = 0.0
        self._hurried = hurried
        try:
            outcome = await self._exchange(await self.start(), task, job, on_warming)
            if not self._verdict:
                return outcome
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        except OSError as error:
            self._verdict = f"its process cannot be started ({error.strerror})"
        finally:
            self._task, self._task_sent = None, False
        await self.close()
        return pb.Outcome(task=task.id, failure=self._verdict or self._cause_of_death())

    async def _exchange(
        self, child: Process, task: pb.Task, job: Sequence[bytes], on_warming: Callable[[], None]
    ) -> pb.Outcome:
        assert child.stdin is not None and child.stdout is not None
        warmed_up = bool(task.job) and task.job not in self._jobs
        if warmed_up:
            self._jobs.add(task.job)
            digest = task.job.encode()
            child.stdin.write(HEADER.pack(Frame.JOB, len(digest) + sum(map(len, job))) + digest)
            for chunk in job:
                child.stdin.write(chunk)
                await child.stdin.drain()
        child.stdin.write(frame(Frame.TASK, task.SerializeToString()))
        self._task_sent = True
        if self._hurried:
            self.hurry()
        while True:
            kind, length = HEADER.unpack(await child.stdout.readexactly(HEADER.size))
            if kind == Frame.OUTCOME:
                outcome = pb.Outcome.FromString(await child.stdout.readexactly(length))
                outcome.warmed_up = warmed_up
                return outcome
            warmed_up, self._working = True, 0.0
            on_warming()

    def keep_only(self, jobs: Container[str]) -> None:
        """For a slot that runs no task."""
        for digest in [digest for digest in self._jobs if digest not in jobs]:
            self._jobs.remove(digest)
            self._tell(frame(Frame.FORGET, digest.encode()))

    def _tell(self, order: bytes) -> None:
        if self._child and self._child.stdin and self._child.returncode is None:
            self._child.stdin.write(order)

    def hurry(self) -> None:
        self._hurried = True
        if self._task_sent:
            self._tell(frame(Frame.HURRY))

    def abort(self) -> None:
        self.hurry()
        self._timeout, self._working = min(self._timeout, _ABORT_SECONDS), 0.0

    def tick(self, seconds: float) -> None:
        if self._task is None:
            return
        self._age += seconds
        self._working += seconds
        if self._working > self._timeout or self._age > self._timeout + _LONGEST_WARM_UP:
            self._verdict = f"it did not return within {self._timeout:g} s (see --task-timeout)"
            self._kill()

    def _kill(self) -> None:
        if self._child is not None:
            kill_child(self._child)

    def _cause_of_death(self) -> str:
        status = self._child and self._child.returncode
        if status == -KILL:
            return "its process was killed, perhaps for lack of memory"
        if status and status < 0:
            return f"its process crashed ({signal.strsignal(-status)})"
        return f"its process ended with the status {status}"

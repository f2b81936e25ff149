"""Sending jobs to a coordinator, and following them. Nothing here imports Numba."""

import asyncio
import math
import os
import secrets
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import bnfarm.wire  # noqa: F401  # isort: skip  # It quietens gRPC, so it comes first.
import grpc
from pydantic import BaseModel

from bnfarm.errors import FarmError, InputError
from bnfarm.wire import farm_pb2 as pb
from bnfarm.wire.channel import UnreachableError, dialling, explained, metadata
from bnfarm.wire.discovery import locate
from bnfarm.wire.farm_pb2_grpc import FarmStub
from bnfarm.wire.limits import CHUNK_BYTES, check_job_size
from bnfarm.wire.status import CurvePoint, JobStatus, WorkerStatus, error_named

if TYPE_CHECKING:
    from bnfarm.jobs.job import Job
    from bnfarm.jobs.loop import Progress

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)
OnProgress = Callable[["Progress"], None]

# How long a call tries again: at first, for a coordinator that is starting; and once the
# coordinator has answered, for one that is restarting.
_FIRST_PATIENCE, _PATIENCE = 3.0, 30.0
_PING_SECONDS = 5.0
_RETRY_SECONDS = 0.25


class Farm:
    """A coordinator. With no arguments, the one that you run on this machine.

    The variables BNFARM_FARM and BNFARM_TOKEN_FILE stand in for the arguments.
    """

    def __init__(
        self, address: str | None = None, token_file: str | os.PathLike[str] | None = None
    ) -> None:
        self.address = address or os.environ.get("BNFARM_FARM")
        self._token_file = token_file or os.environ.get("BNFARM_TOKEN_FILE")
        self._has_answered = False

    def submit(self, job: "Job") -> "JobHandle":
        """Returns once the job is safe on the coordinator's disk."""
        job.spec.check_plugins(self.plugins)
        packed, job_id = job.to_bytes(), secrets.token_hex(6)
        check_job_size(len(packed))

        def uploads() -> Iterator[pb.Upload]:
            for start in range(0, len(packed), CHUNK_BYTES):
                data = packed[start : start + CHUNK_BYTES]
                yield pb.Upload(id=job_id, size=len(packed), data=data)

        self._call(lambda call: call("Submit", uploads()), bulk=True)
        return JobHandle(self, job_id)

    def job(self, job_id: str) -> "JobHandle":
        return JobHandle(self, job_id.strip())

    def jobs(self) -> list[JobStatus]:
        """Every stored job, newest first."""
        return self._list("ListJobs", pb.Empty(), JobStatus)

    def workers(self, departed: bool = False) -> list[WorkerStatus]:
        """The connected workers, and with `departed` those that went in the last ten minutes."""
        workers = self._list("ListWorkers", pb.Empty(), WorkerStatus)
        return [worker for worker in workers if departed or worker.connected]

    def plugins(self) -> set[str]:
        """Those that some connected worker has."""
        return {plugin for worker in self.workers() for plugin in worker.plugins}

    def ping(self) -> None:
        """Raises `FarmError` unless the coordinator answers at the first try."""
        with self.connected():
            pass

    def _list(self, method: str, request: object, model: type[Model]) -> list[Model]:
        return self._call(lambda call: list(_parsed(call(method, request), model)))

    @contextmanager
    def connected(self, bulk: bool = False) -> Iterator[Callable[..., Any]]:
        """Each use has a new connection, so none is left open and none has silently died."""
        try:
            address, token = locate(self.address, self._token_file)
        except FarmError as error:
            raise UnreachableError(error) from None
        with grpc.secure_channel(**dialling(address, token, bulk)) as channel:
            stub = FarmStub(channel)

            def call(method: str, request: object, timeout: float | None = None) -> Any:
                return getattr(stub, method)(request, timeout, metadata(token))

            try:
                call("Ping", pb.Empty(), _PING_SECONDS)
                self.address, self._has_answered = str(address), True
                yield call
            except grpc.RpcError as error:
                raise explained(error, address) from None

    def _call(self, work: Callable[[Callable[..., Any]], T], bulk: bool = False) -> T:
        def attempt() -> T:
            with self.connected(bulk) as call:
                return work(call)

        return self.patiently(attempt)

    def patiently(self, attempt: Callable[[], T]) -> T:
        """Every call is safe to repeat, so a broken one is."""
        start, broken_at = time.monotonic(), None
        while True:
            try:
                return attempt()
            except UnreachableError:
                now = time.monotonic()
                broken_at = broken_at or now
                if now > (broken_at + _PATIENCE if self._has_answered else start + _FIRST_PATIENCE):
                    raise
            time.sleep(_RETRY_SECONDS)

    def __repr__(self) -> str:
        return f"Farm({self.address!r})"


class JobHandle:
    """A job on a farm. Poll it with `done()`, block on `result()`, or await it."""

    def __init__(self, farm: Farm, job_id: str) -> None:
        self.farm, self.id = farm, job_id
        self._request = pb.JobId(id=job_id)

    def status(self) -> JobStatus:
        return self.farm._call(lambda call: next(_parsed(call("Watch", self._request), JobStatus)))

    def done(self) -> bool:
        """Whether it has ended, with or without a result."""
        return self.status().ended

    def wait(self, report: OnProgress | None = None, timeout: float | None = None) -> JobStatus:
        """The job's last status. The wait outlasts any restart of the coordinator.

        After `timeout` seconds it raises `TimeoutError`, and the job runs on.
        """
        if report is not None and not callable(report):
            raise InputError(f"report cannot be {report!r}", "Give a time limit as timeout=.")
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        # A farm that has never answered is an error, and is not waited for.
        if (timeout == 0 or not self.farm._has_answered) and (status := self.status()).ended:
            return status
        while time.monotonic() < deadline:
            try:
                with self.farm.connected() as call:
                    left = None if timeout is None else deadline - time.monotonic()
                    for status in _parsed(call("Watch", self._request, left), JobStatus):
                        if report is not None:
                            report(progress_of(status))
                        if status.ended:
                            return status
            except UnreachableError:
                if report is not None and time.monotonic() < deadline:
                    report(_note("waiting for the coordinator"))
            time.sleep(max(0, min(_RETRY_SECONDS, deadline - time.monotonic())))
        raise TimeoutError(f"the job {self.id} has not ended after {timeout} s")

    def result(self, report: OnProgress | None = None, timeout: float | None = None) -> Any:
        """Wait, and return what the job would have returned in this process, or raise its error."""
        from bnfarm.jobs.job import RESULTS

        status = self.wait(report, timeout)
        raise_unless_done(status)
        text = self.farm._call(
            lambda call: b"".join(chunk.data for chunk in call("Result", self._request)), bulk=True
        )
        return RESULTS[status.kind].model_validate_json(text)

    def curve(self) -> list[CurvePoint]:
        """The best fitness over time, thinned to a few hundred points."""
        return self.farm._list("Curve", self._request, CurvePoint)

    def stop(self) -> None:
        """End the job early, with the best so far as its result."""
        self.farm._call(lambda call: call("Stop", self._request))

    def cancel(self) -> None:
        """End the job with no result. One that has ended stays as it is."""
        self.farm._call(lambda call: call("Cancel", self._request))

    def resume(self) -> None:
        """Go on with a job that has failed, from the work that it had finished."""
        self.farm._call(lambda call: call("Resume", self._request))

    def delete(self) -> None:
        """Remove a job that has ended, with its inputs and its result."""
        self.farm._call(lambda call: call("Delete", self._request))

    def __await__(self) -> Generator[Any, None, Any]:
        return self._awaited().__await__()

    async def _awaited(self) -> Any:
        # Polled, so that any number of jobs can be awaited and a cancelled wait holds no thread.
        delay = 0.02
        while True:
            try:
                if await asyncio.to_thread(self.done):
                    return await asyncio.to_thread(self.result)
            except UnreachableError:
                if not self.farm._has_answered:
                    raise
            await asyncio.sleep(delay := min(1.5 * delay, 1.0))

    def __repr__(self) -> str:
        return f"<JobHandle {self.id} on {self.farm.address}>"


def raise_unless_done(status: JobStatus) -> None:
    if status.state != "done":
        raise error_named(status.error, status.reason)


def _parsed(messages: Iterable[pb.Json], model: type[Model]) -> Iterator[Model]:
    return (model.model_validate_json(message.text) for message in messages)


def _note(text: str) -> "Progress":
    from bnfarm.jobs.loop import Progress

    return Progress(text)


def progress_of(status: JobStatus) -> "Progress":
    if status.state in ("queued", "waiting"):
        return _note(status.reason)
    return _note(status.phase)._replace(done=status.done, total=status.total, best=status.best)

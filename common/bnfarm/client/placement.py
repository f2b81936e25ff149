"""Where a job runs: in this process, on a farm, or on somebody's pool. The result is the same."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, model_validator

from bnfarm.errors import InputError
from bnfarm.executors.local import BlockExecutor, LocalExecutor, available_cores
from bnfarm.jobs.base import JobResult
from bnfarm.jobs.job import Job
from bnfarm.jobs.loop import Progress, run_job
from bnfarm.options import Options

if TYPE_CHECKING:
    from bnfarm.client.farm import JobHandle

MAX_WORKERS = 4096

OnProgress = Callable[[Progress], None]


class Cores(Options):
    workers: int | None = Field(
        default=None,
        ge=1,
        le=MAX_WORKERS,
        description="Cores to use when the work runs in this process. [default: all]",
    )

    @property
    def threads(self) -> int:
        return self.workers or available_cores()


class Placement(Cores):
    farm: str | None = Field(
        default=None, title="HOST:PORT", description="Send the job to this coordinator."
    )
    token_file: Path | None = Field(
        default=None, title="FILE", description="The farm's join token, if it is not your own farm."
    )
    detach: bool = Field(
        default=False, description="Give the job's id at once, and leave it running on the farm."
    )
    dask: str | None = Field(
        default=None, title="ADDRESS", description="Run the tasks on this Dask scheduler's cluster."
    )
    executor: Any = None
    """A Dask client or any `concurrent.futures.Executor`."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        places = (self.on_farm, self.dask is not None, self.executor is not None)
        if sum(places) > 1:
            raise InputError("a job runs in one place", "Give one of farm, dask and executor.")
        return self

    @property
    def on_farm(self) -> bool:
        return self.farm is not None or self.detach

    def submit(self, job: Job) -> "JobHandle":
        from bnfarm.client.farm import Farm

        return Farm(self.farm, self.token_file).submit(job)

    def run(
        self,
        job: Job,
        report: OnProgress,
        interrupted: Callable[[], bool] = lambda: False,
    ) -> JobResult:
        """Run a job whose population stays in this process."""
        with closing(self._executor(job)) as executor:
            return run_job(job, executor, report=report, interrupted=interrupted)

    def outcome(self, job: Job, report: OnProgress | None) -> Any:
        """What a Python call returns: the result, or the handle of a detached job."""
        if not self.on_farm:
            return self.run(job, report or (lambda _: None))
        handle = self.submit(job)
        if self.detach:
            return handle
        try:
            return handle.result(report)
        except KeyboardInterrupt:
            # The caller has no handle, so nobody could ever collect this job.
            handle.cancel()
            raise

    def _executor(self, job: Job) -> BlockExecutor:
        if self.dask is None and self.executor is None:
            return LocalExecutor(job, self.threads)
        if self.dask is not None or hasattr(self.executor, "register_plugin"):
            from bnfarm.executors.dask import DaskExecutor

            return DaskExecutor(job, self.dask or self.executor)
        from bnfarm.executors.pool import PoolExecutor

        return PoolExecutor(job, self.executor, self.threads)

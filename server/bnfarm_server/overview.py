"""The read-only view of a coordinator, which is all that the dashboard and the metrics see."""

from typing import Protocol

from bnfarm.jobs.base import JobResult
from bnfarm.wire.status import CurvePoint, JobStatus, WorkerStatus

__all__ = ["CurvePoint", "JobStatus", "Overview", "WorkerStatus"]


class Overview(Protocol):
    """Safe to call from any thread. The id of a job that is not there raises `InputError`.

    `result` decodes stored data, so an event loop calls it in a thread.
    """

    def jobs(self) -> list[JobStatus]:
        """Every unfinished job and the latest finished ones, newest first."""
        ...

    def workers(self) -> list[WorkerStatus]:
        """The connected workers, then those that went in the last few minutes."""
        ...

    def curve(self, job_id: str) -> list[CurvePoint]:
        """The best fitness over time, thinned to a few hundred points."""
        ...

    def result(self, job_id: str) -> JobResult | None:
        """None unless the job is done."""
        ...

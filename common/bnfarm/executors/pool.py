"""A job's tasks on any `concurrent.futures.Executor`, whose processes keep the job's data."""

import threading
import uuid
from collections.abc import Sequence
from concurrent.futures import Executor, Future
from contextvars import Context
from typing import NamedTuple

from bnfarm import plugins
from bnfarm.executors.local import BlockExecutor, LoadedJob, Timed
from bnfarm.jobs.job import Job
from bnfarm.jobs.tasks import Batch

# A pool's round trip takes milliseconds.
_SHORTEST_POOL_BLOCK = 0.02
# A pool does not say when a job has ended, so each of its processes keeps the latest few.
_MOST_KEPT = 4

_kept: dict[str, LoadedJob] = {}
_kept_lock = threading.Lock()


def install(key: str, packed: bytes) -> LoadedJob:
    """Keep a job in this process."""
    with _kept_lock:
        if key not in _kept:
            if len(_kept) == _MOST_KEPT:
                del _kept[next(iter(_kept))]
            _kept[key] = LoadedJob(Job.from_bytes(packed))
        return _kept[key]


def forget(key: str) -> None:
    with _kept_lock:
        _kept.pop(key, None)


class Carried(NamedTuple):
    packed: bytes
    plugin_sources: Sequence[str]


def bnfarm_task(key: str, job: Carried | None, block: Batch) -> Timed | None:
    """What the pool runs. None asks for the block to be sent again, with the job."""
    if job is not None:
        plugins.load(job.plugin_sources)
    loaded = _kept.get(key) if job is None else install(key, job.packed)
    # A forked process would otherwise ask `should_stop` of the job that was running at the fork.
    return None if loaded is None else Context().run(loaded.perform, block)


class PoolExecutor(BlockExecutor):
    def __init__(self, job: Job, pool: Executor, slots: int) -> None:
        super().__init__(_SHORTEST_POOL_BLOCK)
        self.key, self.packed = f"bnfarm-{uuid.uuid4().hex}", job.to_bytes()
        self._pool, self._slots = pool, slots
        self.plugins = {plugin: plugins.available()[plugin] for plugin in job.spec.plugins()}

    def slots(self) -> int:
        return self._slots

    def submit(self, block: Batch, alone: bool) -> Future[Timed | None]:
        return self._pool.submit(bnfarm_task, self.key, None, block)

    def resubmit(self, block: Batch) -> Future[Timed | None]:
        return self._pool.submit(
            bnfarm_task, self.key, Carried(self.packed, self.plugin_sources()), block
        )

    def plugin_sources(self) -> list[str]:
        """What a process must load. One that is forked or spawned has the main script already."""
        sources = (str(plugins.file_of(code) or code.__module__) for code in self.plugins.values())
        return [source for source in sources if source != "__main__"]

    def close(self) -> None:
        forget(self.key)

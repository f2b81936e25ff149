"""A job's tasks on a Dask cluster, and so on whatever dask-jobqueue can start one on."""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from time import monotonic
from typing import Any

from bnfarm import plugins
from bnfarm.errors import FarmError, InputError, JobFailedError
from bnfarm.executors.pool import PoolExecutor, forget, install
from bnfarm.jobs.job import Job
from bnfarm.jobs.tasks import Answer, Batch

try:
    import cloudpickle
    from distributed import Client, KilledWorker, SchedulerPlugin, WorkerPlugin
except ImportError:
    raise InputError("Dask is not installed", "Install bnfarm with its `dask` extra.") from None

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 1.0


class _JobPlugin(WorkerPlugin):  # type: ignore[misc]
    """Dask gives a plugin to each worker once, late joiners too. Scattered data can be dropped."""

    def __init__(self, key: str, packed: bytes, users_code: dict[plugins.Plugin, Any]) -> None:
        self.key, self.packed = key, packed
        # Dask ships code as it does for any task. Its workers could not import a lone file.
        for code in filter(plugins.file_of, users_code.values()):
            cloudpickle.register_pickle_by_value(sys.modules[code.__module__])
        self.users_code = cloudpickle.dumps(users_code)

    def setup(self, worker: Any) -> None:
        for plugin, code in cloudpickle.loads(self.users_code).items():
            plugins.register(plugin, code)
        install(self.key, self.packed)

    def teardown(self, worker: Any) -> None:
        forget(self.key)


def _cleaner(key: str, owner: str) -> Any:
    """Drops the job from the scheduler when its client goes, even if that is killed."""

    # A local class is pickled whole, so the scheduler needs no bnfarm.
    class Cleaner(SchedulerPlugin):  # type: ignore[misc]
        def remove_client(self, scheduler: Any, client: str) -> None:
            if client == owner:
                scheduler.remove_plugin(key)
                if key in scheduler.worker_plugins:
                    self.removal = asyncio.create_task(
                        scheduler.unregister_worker_plugin(None, key)
                    )

    return Cleaner()


class DaskExecutor(PoolExecutor):
    def __init__(self, job: Job, cluster: Any) -> None:
        """`cluster` is a scheduler's address, or a client, which is left open."""
        with ExitStack() as opened:
            self._client = cluster
            if isinstance(cluster, str):
                self._client = opened.enter_context(_connect(cluster))
            super().__init__(job, self._client.get_executor(pure=False), slots=1)
            self._client.register_plugin(_cleaner(self.key, self._client.id), name=self.key)
            carrier = _JobPlugin(self.key, self.packed, self.plugins)
            self._client.register_plugin(carrier, name=self.key)
            opened.callback(self._unregister)
            self._opened = opened.pop_all()
        self._counted_at = -_RECOUNT_SECONDS

    def slots(self) -> int:
        if monotonic() - self._counted_at >= _RECOUNT_SECONDS:
            # Two for each thread, so that its next block is there when it ends one.
            self._slots = 2 * max(1, sum(self._client.nthreads().values()))
            self._counted_at = monotonic()
        return self._slots

    def run(self, batch: Batch, go_on: Callable[[int], bool]) -> Answer:
        try:
            return super().run(batch, go_on)
        except KilledWorker as error:
            raise JobFailedError(f"a task killed every Dask worker it ran on: {error}") from None
        except (OSError, CancelledError) as error:
            raise FarmError(f"the Dask cluster was lost: {error}") from None

    def plugin_sources(self) -> list[str]:
        return []

    def close(self) -> None:
        self._opened.close()

    def _unregister(self) -> None:
        if self._client.status == "running":
            with suppress(OSError):
                self._client.unregister_worker_plugin(self.key)
                self._client.unregister_scheduler_plugin(self.key)


def _connect(address: str) -> Any:
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise InputError(f"{address!r} is not a Dask address ({error})") from None
    except OSError:
        raise FarmError(f"no Dask scheduler answers at {address}") from None

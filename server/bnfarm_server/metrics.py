"""Prometheus metrics. They are counts only, so they need no token."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import get_args
from wsgiref.simple_server import WSGIServer

from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from bnfarm.wire.address import Address
from bnfarm.wire.status import WorkerState
from bnfarm_server.coordinator import Coordinator


class _FarmCollector(Collector):
    def __init__(self, coordinator: Coordinator) -> None:
        self._coordinator = coordinator

    def collect(self) -> Iterator[Metric]:
        scheduler, workers = self._coordinator.hub.scheduler, self._coordinator.workers()
        jobs = (job.state for job in self._coordinator.unfinished())
        yield _by_state("bnfarm_jobs", "Unfinished jobs.", ("queued", "waiting", "running"), jobs)
        yield _by_state(
            "bnfarm_workers",
            "Workers that are connected or went lately.",
            get_args(WorkerState),
            (worker.state for worker in workers),
        )
        slots = sum(worker.slots for worker in workers if worker.state in ("idle", "busy"))
        yield GaugeMetricFamily("bnfarm_slots", "Slots that can take work.", slots)
        backlog = sum(job.backlog for job in list(scheduler.jobs.values()))
        text = "Expected work in open batches that no worker has yet."
        yield GaugeMetricFamily("bnfarm_backlog_seconds", text, backlog)
        for name, text, value in (
            ("rows", "Rows answered.", scheduler.rows),
            ("requeues", "Tasks taken back from a worker.", scheduler.requeues),
            ("backups", "Copies made of overdue tasks.", scheduler.backups),
            ("task_failures", "Tasks that raised, crashed or ran out of time.", scheduler.failures),
        ):
            yield CounterMetricFamily(f"bnfarm_{name}", text, value)


def _by_state(name: str, text: str, states: Iterable[str], seen: Iterable[str]) -> Metric:
    gauge, counts = GaugeMetricFamily(name, text, labels=["state"]), Counter(seen)
    for state in states:
        gauge.add_metric([state], counts[state])
    return gauge


def start_metrics(coordinator: Coordinator, address: Address) -> WSGIServer:
    registry = CollectorRegistry()
    registry.register(_FarmCollector(coordinator))
    ProcessCollector(registry=registry)
    server, _ = start_http_server(address.port, address.host, registry)
    return server

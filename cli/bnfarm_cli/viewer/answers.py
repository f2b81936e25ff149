"""Inference for the page, in threads, so that editing and saving never wait for it."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from bnfarm.client.placement import Placement
from bnfarm.client.sources import explain_job
from bnfarm.direct.query import QuerySpec, run_query
from bnfarm.errors import InputError, TooLargeError
from bnfarm.jobs.base import JobResult
from bnfarm.model.network import Network

EXPLAIN_SECONDS = 10
SAMPLES = 50_000

T = TypeVar("T")


class _LatestOnly:
    """Runs one piece of work at a time. Quick clicks leave no queue of stale questions behind."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._latest: object = None

    async def run(self, work: Callable[[Callable[[], bool]], T]) -> T:
        """`work` gets a function that says whether its answer is still wanted."""
        self._latest = mine = object()
        async with self._turn:
            if self._latest is not mine:
                raise InputError("a newer question took the place of this one")
            return await asyncio.to_thread(work, lambda: self._latest is mine)

    def abandon(self) -> None:
        self._latest = None


class Answers:
    def __init__(self) -> None:
        self._posteriors, self._explanations = _LatestOnly(), _LatestOnly()

    async def posterior(self, network: Network, evidence: dict[str, str]) -> dict[str, Any]:
        return await self._posteriors.run(lambda _: _posterior(network, evidence))

    async def explain(self, network: Network, options: dict[str, Any]) -> JobResult:
        job = explain_job(network, options | {"time": EXPLAIN_SECONDS})
        # One core, so that the others are free for the bars.
        here = Placement(workers=1)
        return await self._explanations.run(
            lambda wanted: here.run(job, lambda progress: None, lambda: not wanted())
        )

    def abandon(self) -> None:
        self._posteriors.abandon()
        self._explanations.abandon()


def _posterior(network: Network, evidence: dict[str, str]) -> dict[str, Any]:
    try:
        result = run_query(network, QuerySpec(evidence=evidence))
    except TooLargeError:
        result = run_query(network, QuerySpec(evidence=evidence, method="ais", samples=SAMPLES))
    return {
        "log_p_evidence": result.log_p_evidence,
        "effective_samples": result.effective_samples,
        # Lists, because JavaScript reorders the keys of an object that look like numbers.
        "marginals": [
            [result.marginals[name][state] for state in states]
            for name, states in zip(network.names, network.labels, strict=True)
        ],
    }

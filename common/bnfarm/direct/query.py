"""The posterior of every variable."""

import warnings
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from bnfarm.clock import stopwatch
from bnfarm.errors import InputWarning
from bnfarm.inference.posterior import Posterior
from bnfarm.jobs.base import Stats, TimedResult
from bnfarm.model.evidence import Evidence
from bnfarm.model.markov import Model
from bnfarm.options import OneOf, OnlyWith, Options, Seed
from bnfarm.registry import Registry
from bnfarm.results import Report, ReportTable

MAX_SAMPLES = 10**9
_FEW_EFFECTIVE_SAMPLES = 100

Method = Callable[[Model, Evidence, int, int, int], Posterior]
"""Takes the network, the evidence, and the numbers of samples, the seed and the threads."""

METHODS: Registry[Method] = Registry(
    "method",
    {
        "ls": "bnfarm.inference.exact_query:exact_posterior",
        "ais": "bnfarm.inference.ais:adaptive_posterior",
        "lw": "bnfarm.inference.importance:weighted_posterior",
        "forward": "bnfarm.inference.importance:forward_posterior",
    },
)

_WITH_SAMPLING = OnlyWith("the methods ais, lw and forward", lambda spec: spec.method != "ls")


class QuerySpec(Options):
    evidence: dict[str, str] = Field(
        default_factory=dict, title="VAR=STATE", description="A finding. Repeatable."
    )
    method: Annotated[str, OneOf("method", METHODS)] = Field(
        default="ls",
        description="ls is exact. For networks too dense for it: ais (adaptive importance "
        "sampling), lw (likelihood weighting) or forward sampling.",
    )
    samples: Annotated[int, _WITH_SAMPLING] = Field(
        default=100_000, ge=1, le=MAX_SAMPLES, description="Cases that a sampling method draws."
    )
    seed: Seed = 0


class QueryResult(TimedResult, frozen=True):
    method: str
    evidence: dict[str, str]
    log_p_evidence: float
    marginals: dict[str, dict[str, float]]
    effective_samples: float | None = None
    """How many cases drawn from the posterior itself a sampled answer is worth. None if exact."""

    def report(self) -> Report:
        yield ReportTable(
            ["variable", "posterior"],
            [
                (name, f"{self.evidence[name]} (observed)")
                if name in self.evidence
                else (name, "   ".join(f"{state}: {p:.4g}" for state, p in marginal.items()))
                for name, marginal in self.marginals.items()
            ],
        )
        yield ""
        yield f"ln p(e) = {self.log_p_evidence:.6g}."
        if self.effective_samples is not None:
            yield f"Sampled, with an effective sample size of {self.effective_samples:,.0f}."

    def records(self) -> list[dict[str, Any]]:
        return [
            {"variable": variable, "state": state, "probability": probability}
            for variable, marginal in self.marginals.items()
            for state, probability in marginal.items()
        ]


def run_query(network: Model, spec: QuerySpec, threads: int = 1) -> QueryResult:
    evidence, method = Evidence.named(network, spec.evidence), METHODS[spec.method]
    seconds = stopwatch()
    posterior = method(network, evidence, spec.samples, spec.seed, threads)
    effective = posterior.effective_samples
    if effective is not None and effective < _FEW_EFFECTIVE_SAMPLES:
        warnings.warn(
            f"the {spec.samples:,} samples are worth only {effective:.0f}, so the answer may be "
            "far off. Draw more, or change method: ls is exact, and ais suits unlikely evidence.",
            InputWarning,
            stacklevel=2,
        )
    names, labels = network.names, network.labels
    return QueryResult(
        method=spec.method,
        evidence={
            names[variable]: labels[variable][state]
            for variable, state in evidence.observed.items()
        },
        log_p_evidence=posterior.log_p_evidence,
        marginals={
            name: dict(zip(states, marginal.tolist(), strict=True))
            for name, states, marginal in zip(names, labels, posterior.marginals, strict=True)
        },
        effective_samples=effective,
        stats=Stats(seconds=seconds()),
    )

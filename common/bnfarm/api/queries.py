"""Asking a network for posteriors and for cases."""

from typing import Any

from bnfarm.api.keywords import keywords
from bnfarm.client.placement import Cores
from bnfarm.client.sources import (
    Findings,
    ModelSource,
    NetworkSource,
    as_findings,
    as_model,
    as_network,
)
from bnfarm.direct.query import QueryResult, QuerySpec, run_query
from bnfarm.direct.sample import SampleSpec
from bnfarm.model.dataset import Dataset


@keywords(QuerySpec, Cores)
def query(network: ModelSource, evidence: Findings | None = None, **options: Any) -> QueryResult:
    """The posterior of every variable. Queries on one `Network` reuse its clique tree."""
    threads = Cores.take(options).threads
    spec = QuerySpec(evidence=as_findings(evidence), **options)
    spec.warn_of_unused()
    return run_query(as_model(network), spec, threads)


@keywords(SampleSpec)
def sample(network: NetworkSource, rows: int, **options: Any) -> Dataset:
    """Cases drawn from a network."""
    from bnfarm.inference import sampling

    spec = SampleSpec(rows=rows, **options)
    return sampling.sample(as_network(network), spec.rows, spec.seed)

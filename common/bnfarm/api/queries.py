"""Asking a network for posteriors and for cases."""

from typing import Any

from bnfarm.api.keywords import keywords
from bnfarm.client.placement import Cores
from bnfarm.client.sources import (
    ModelSource,
    NetworkSource,
    as_model,
    as_network,
)
from bnfarm.direct.query import QueryResult, QuerySpec, run_query
from bnfarm.direct.sample import SampleSpec
from bnfarm.model.dataset import Dataset
from bnfarm.model.evidence_spec import Findings


@keywords(QuerySpec, Cores)
def query(
    network: ModelSource,
    evidence: Findings | None = None,
    *,
    encoding: str | None = None,
    **options: Any,
) -> QueryResult:
    """The posterior of every variable, or of a `target` and what bears on it.

    Queries on one `Network` reuse its clique tree.
    """
    threads = Cores.take(options).threads
    options["evidence"] = evidence
    spec = QuerySpec(**options)
    spec.warn_of_unused()
    return run_query(as_model(network, encoding), spec, threads)


@keywords(SampleSpec)
def sample(
    network: NetworkSource, rows: int, *, encoding: str | None = None, **options: Any
) -> Dataset:
    """Independent cases drawn from a network, given any evidence."""
    from bnfarm.inference import sampling

    network, spec = as_network(network, encoding), SampleSpec(rows=rows, **options)
    return sampling.sample(network, spec.rows, spec.seed, spec.entered(network))

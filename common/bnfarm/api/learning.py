"""Learning a network from data, and scoring one."""

from typing import TYPE_CHECKING, Any

from bnfarm.api.keywords import keywords
from bnfarm.client.placement import OnProgress, Placement
from bnfarm.client.sources import (
    DataSource,
    NetworkSource,
    as_dataset,
    as_network,
    learn_job,
    with_comparison,
)
from bnfarm.direct.score import ScoreResult, ScoreSpec, run_score
from bnfarm.formats.tables import TableOptions
from bnfarm.jobs.learn.spec import LearnResult, LearnSpec

if TYPE_CHECKING:
    from bnfarm.client.farm import JobHandle


@keywords(LearnSpec, TableOptions, Placement)
def learn(
    data: DataSource,
    *,
    reference: NetworkSource | None = None,
    progress: OnProgress | None = None,
    **options: Any,
) -> "LearnResult | JobHandle":
    """Learn a network from a `Dataset`, a file, or a pandas or polars DataFrame.

    With a `reference` network, the result has a `comparison` with it.
    """
    placement = Placement.take(options)
    truth = None if reference is None else as_network(reference)
    job = learn_job(data, options, truth, placement.detach)
    outcome = placement.outcome(job, LearnResult, progress)
    return with_comparison(outcome, truth) if isinstance(outcome, LearnResult) else outcome


@keywords(ScoreSpec, TableOptions)
def score(network: NetworkSource, data: DataSource, **options: Any) -> ScoreResult:
    """How well the graph of a network fits a table."""
    network, spec = as_network(network), ScoreSpec.take(options)
    spec.warn_of_unused()
    return run_score(network, as_dataset(data, TableOptions(**options), like=network), spec)

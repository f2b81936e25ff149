"""The Python API on tables. It stands apart because it loads Arrow."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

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
from bnfarm.formats.files import PathLike
from bnfarm.formats.tables import TableOptions, to_pandas, to_polars, write_table
from bnfarm.jobs.learn.spec import LearnResult, LearnSpec
from bnfarm.model.dataset import Dataset
from bnfarm.options import refuse_unknown

if TYPE_CHECKING:
    from bnfarm.client.farm import JobHandle

__all__ = [
    "LearnResult",
    "ScoreResult",
    "learn",
    "read_data",
    "score",
    "to_pandas",
    "to_polars",
    "write_data",
]


def read_data(source: DataSource, **options: Any) -> Dataset:
    """Cases from a CSV, xlsx or Parquet file, or from a pandas or polars DataFrame."""
    return as_dataset(source, TableOptions(**options))


def write_data(data: Dataset, path: PathLike) -> None:
    write_table(data, Path(path))


@overload
def learn(data: DataSource, *, detach: Literal[True], **options: Any) -> "JobHandle": ...
@overload
def learn(
    data: DataSource,
    *,
    reference: NetworkSource | None = None,
    progress: OnProgress | None = None,
    **options: Any,
) -> LearnResult: ...
def learn(
    data: DataSource,
    *,
    reference: NetworkSource | None = None,
    progress: OnProgress | None = None,
    **options: Any,
) -> Any:
    """Learn a network from a table. `bnfarm learn --help` lists the options.

    With `detach=True` the job goes to the farm, and its handle is returned at once.
    """
    refuse_unknown(options, LearnSpec, TableOptions, Placement)
    placement = Placement.take(options)
    truth = None if reference is None else as_network(reference)
    job = learn_job(data, options, truth, placement.detach)
    return with_comparison(placement.outcome(job, progress), truth)


def score(network: NetworkSource, data: DataSource, **options: Any) -> ScoreResult:
    """How well the graph of a network fits a table."""
    refuse_unknown(options, ScoreSpec, TableOptions)
    network, spec = as_network(network), ScoreSpec.take(options)
    return run_score(network, as_dataset(data, TableOptions(**options), like=network), spec)

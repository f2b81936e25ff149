"""The Python API on networks. Each function takes its command's options as keywords."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from bnfarm.client.placement import Cores, OnProgress, Placement
from bnfarm.client.sources import (
    NetworkSource,
    as_network,
    explain_job,
)
from bnfarm.direct.query import QueryResult, QuerySpec, run_query
from bnfarm.direct.sample import SampleSpec
from bnfarm.errors import (
    BnfarmError,
    FarmError,
    InputError,
    InputWarning,
    JobFailedError,
    TooLargeError,
)
from bnfarm.formats.files import PathLike
from bnfarm.formats.networks import read_network
from bnfarm.interop import (
    from_networkx,
    from_pgmpy,
    from_pyagrum,
    to_networkx,
    to_pgmpy,
    to_pyagrum,
)
from bnfarm.jobs.explain.spec import ExplainResult, ExplainSpec
from bnfarm.jobs.loop import Progress
from bnfarm.jobs.study.file import read_study
from bnfarm.jobs.study.spec import StudyResult
from bnfarm.model import comparison
from bnfarm.model import generate as recipes
from bnfarm.model.comparison import Comparison
from bnfarm.model.dataset import Dataset
from bnfarm.model.network import Network, Node
from bnfarm.options import refuse_unknown
from bnfarm.saving import write_network

if TYPE_CHECKING:
    from bnfarm.client.farm import JobHandle

__all__ = [
    "BnfarmError",
    "Comparison",
    "Dataset",
    "ExplainResult",
    "FarmError",
    "InputError",
    "InputWarning",
    "JobFailedError",
    "Network",
    "Node",
    "Progress",
    "QueryResult",
    "StudyResult",
    "TooLargeError",
    "compare",
    "explain",
    "from_networkx",
    "from_pgmpy",
    "from_pyagrum",
    "generate",
    "query",
    "read_network",
    "sample",
    "study",
    "to_networkx",
    "to_pgmpy",
    "to_pyagrum",
    "write_network",
]

Findings = Mapping[str, Any]


@overload
def explain(
    network: NetworkSource,
    evidence: Findings | None = None,
    over: Sequence[str] | None = None,
    *,
    detach: Literal[True],
    **options: Any,
) -> "JobHandle": ...
@overload
def explain(
    network: NetworkSource,
    evidence: Findings | None = None,
    over: Sequence[str] | None = None,
    *,
    progress: OnProgress | None = None,
    **options: Any,
) -> ExplainResult: ...
def explain(
    network: NetworkSource,
    evidence: Findings | None = None,
    over: Sequence[str] | None = None,
    *,
    progress: OnProgress | None = None,
    **options: Any,
) -> Any:
    """The `k` most probable joint states of `over`, by default of all that is not observed."""
    refuse_unknown(options, ExplainSpec, Placement)
    placement = Placement.take(options)
    job = explain_job(network, options | {"evidence": _as_text(evidence), "over": over})
    return placement.outcome(job, progress)


@overload
def study(path: PathLike, *, detach: Literal[True], **options: Any) -> "JobHandle": ...
@overload
def study(path: PathLike, *, progress: OnProgress | None = None, **options: Any) -> StudyResult: ...
def study(path: PathLike, *, progress: OnProgress | None = None, **options: Any) -> Any:
    """Run the grid of searches, population sizes and repeats that a TOML file describes."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a study is a TOML file, not a {type(path).__name__}", "Give its path.")
    return Placement(**options).outcome(read_study(Path(path)), progress)


def query(network: NetworkSource, evidence: Findings | None = None, **options: Any) -> QueryResult:
    """The posterior of every variable. Queries on one `Network` reuse its clique tree."""
    threads = Cores.take(options).threads
    spec = QuerySpec(evidence=_as_text(evidence), **options)
    return run_query(as_network(network), spec, threads)


def sample(network: NetworkSource, rows: int, **options: Any) -> Dataset:
    """Cases drawn from a network."""
    from bnfarm.inference import sampling

    spec = SampleSpec(rows=rows, **options)
    return sampling.sample(as_network(network), spec.rows, spec.seed)


def compare(network: NetworkSource, reference: NetworkSource) -> Comparison:
    """Missing, added and reversed arcs, and the SHD between the equivalence classes."""
    return comparison.compare(as_network(network), as_network(reference))


def generate(**options: Any) -> Network:
    """A random network."""
    return recipes.generate(recipes.GenerateSpec(**options))


def _as_text(evidence: Findings | None) -> dict[str, str]:
    if evidence is None:
        return {}
    if not hasattr(evidence, "items"):
        raise InputError("the evidence must map variables to states", "Give {'smoke': 'yes'}.")
    return {str(name): str(state) for name, state in evidence.items()}

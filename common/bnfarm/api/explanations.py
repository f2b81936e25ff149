"""The most probable explanations, and studies of the searches for them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bnfarm.api.keywords import keywords
from bnfarm.client.placement import OnProgress, Placement
from bnfarm.client.sources import Findings, ModelSource, as_findings, explain_job
from bnfarm.errors import InputError
from bnfarm.formats.files import PathLike
from bnfarm.jobs.explain.spec import ExplainResult, ExplainSpec
from bnfarm.jobs.study.file import read_study
from bnfarm.jobs.study.spec import StudyResult

if TYPE_CHECKING:
    from bnfarm.client.farm import JobHandle


@keywords(ExplainSpec, Placement)
def explain(
    network: ModelSource,
    evidence: Findings | None = None,
    over: Sequence[str] | None = None,
    *,
    progress: OnProgress | None = None,
    **options: Any,
) -> "ExplainResult | JobHandle":
    """The `k` most probable joint states of `over`, by default of all that is not observed."""
    placement = Placement.take(options)
    job = explain_job(network, options | {"evidence": as_findings(evidence), "over": over})
    return placement.outcome(job, ExplainResult, progress)


@keywords(Placement)
def study(
    path: PathLike, *, progress: OnProgress | None = None, **options: Any
) -> "StudyResult | JobHandle":
    """Run the grid of searches, population sizes and repeats that a TOML file describes."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a study is a TOML file, not a {type(path).__name__}", "Give its path.")
    return Placement(**options).outcome(read_study(Path(path)), StudyResult, progress)

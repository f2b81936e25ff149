"""Scoring a given network's graph on a table."""

import math
from functools import partial
from typing import Any

from bnfarm.jobs.learn.spec import Ess, Score
from bnfarm.learning.incomplete import run_em
from bnfarm.learning.scores import family_scores
from bnfarm.model.dataset import Dataset
from bnfarm.model.network import Network
from bnfarm.options import Options
from bnfarm.results import Report, ReportTable, Result


class ScoreSpec(Options):
    score: Score = "bic"
    ess: Ess = 1.0


class ScoreResult(Result, frozen=True):
    score: float
    families: dict[str, float]

    def report(self) -> Report:
        yield ReportTable(["variable", "score"], self.families.items())
        yield ""
        yield f"Score {self.score:,.4f}."

    def records(self) -> list[dict[str, Any]]:
        return [{"variable": name, "score": score} for name, score in self.families.items()]


def run_score(network: Network, data: Dataset, spec: ScoreSpec) -> ScoreResult:
    data = data.aligned(network)
    if data.complete:
        scores = family_scores(data, network.graph, spec.score, spec.ess)
    else:
        from bnfarm.inference.missing import expected_counts  # Loads Numba.

        fitted = run_em(data, network.graph, partial(expected_counts, data=data))
        scores = fitted.scores(data, spec.score, spec.ess)
    families = dict(zip(network.names, scores.tolist(), strict=True))
    return ScoreResult(score=math.fsum(scores), families=families)

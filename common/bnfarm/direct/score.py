"""Scoring a given graph on a table."""

import math
from functools import partial
from typing import Any

from bnfarm.arrays import Floats
from bnfarm.jobs.learn.spec import Ess, Score
from bnfarm.learning.incomplete import run_em
from bnfarm.learning.scores import family_scores
from bnfarm.model.dataset import Dataset
from bnfarm.model.graph import Graph
from bnfarm.model.named_graph import GraphLike, graph_over
from bnfarm.options import Options
from bnfarm.results import Report, ReportTable, Result


class ScoreSpec(Options):
    score: Score = "bic"
    ess: Ess = 1.0


class ScoreResult(Result, frozen=True):
    name: str
    """Of the score: bic, k2 or bdeu."""
    score: float
    families: dict[str, float]

    def report(self) -> Report:
        yield ReportTable(["variable", "score"], self.families.items())
        yield ""
        yield f"{self.name.upper()} score {self.score:,.4f}."
        yield (
            "It judges the graph alone, with probabilities fitted to these rows. "
            "To judge a network's own probabilities, use `bnfarm validate`."
        )

    def records(self) -> list[dict[str, Any]]:
        return [{"variable": name, "score": score} for name, score in self.families.items()]


def run_score(given: GraphLike, data: Dataset, spec: ScoreSpec) -> ScoreResult:
    scores = family_scores_with_gaps(data, graph_over(given, data), spec)
    families = dict(zip(data.names, scores.tolist(), strict=True))
    return ScoreResult(name=spec.score, score=math.fsum(scores), families=families)


def family_scores_with_gaps(data: Dataset, graph: Graph, spec: ScoreSpec) -> Floats:
    if data.complete:
        return family_scores(data, graph, spec.score, spec.ess)
    from bnfarm.inference.missing import expected_counts  # Loads Numba.

    fitted = run_em(data, graph, partial(expected_counts, data=data))
    return fitted.scores(data, spec.score, spec.ess)

"""Scoring a given graph on a table."""

from functools import partial
from typing import Any

from bnfarm.jobs.learn.spec import Ess, Score
from bnfarm.learning.arc_scores import ArcScore, GraphScores, arc_scores, describe_arcs
from bnfarm.learning.counts import graph_counts
from bnfarm.learning.incomplete import run_em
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
    arc_scores: list[ArcScore]

    def report(self) -> Report:
        yield ReportTable(["variable", "score"], self.families.items())
        yield ""
        yield from describe_arcs(self.arc_scores)
        yield f"{self.name.upper()} score {self.score:,.4f}."
        yield (
            "It judges the graph alone, with probabilities fitted to these rows. "
            "To judge a network's own probabilities, use `bnfarm validate`."
        )

    def records(self) -> list[dict[str, Any]]:
        return [{"variable": name, "score": score} for name, score in self.families.items()]


def run_score(given: GraphLike, data: Dataset, spec: ScoreSpec) -> ScoreResult:
    graph = graph_over(given, data)
    scores = graph_scores(data, graph, spec)
    return ScoreResult(
        name=spec.score,
        score=scores.total,
        families=dict(zip(data.names, scores.families, strict=True)),
        arc_scores=arc_scores(graph, data.names, scores),
    )


def graph_scores(data: Dataset, graph: Graph, spec: ScoreSpec) -> GraphScores:
    if data.complete:
        return GraphScores.of(graph_counts(data, graph), spec.score, spec.ess)
    from bnfarm.inference.missing import expected_counts  # Loads Numba.

    fitted = run_em(data, graph, partial(expected_counts, data=data))
    return fitted.graph_scores(data, spec.score, spec.ess)

"""An arc's strength, as the score that its graph would lose without it."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from bnfarm.arrays import Array
from bnfarm.learning.scores import score_from_counts
from bnfarm.model.graph import Arc, Graph
from bnfarm.results import Report, ReportTable

# More would push the rest of a report off the screen.
_MOST_REPORTED = 60


class GraphScores(NamedTuple):
    families: list[float]
    losses: list[list[float]]
    """For each child, what its family loses without each of its parents."""

    @staticmethod
    def of(counts: Iterable[Array], score: str, ess: float) -> "GraphScores":
        scores = GraphScores([], [])
        for family in counts:
            whole = score_from_counts(family, score, ess)
            smaller = (family.sum(axis=parent) for parent in range(family.ndim - 1))
            scores.families.append(whole)
            scores.losses.append([whole - score_from_counts(each, score, ess) for each in smaller])
        return scores

    @property
    def total(self) -> float:
        return math.fsum(self.families)


class ArcScore(BaseModel, frozen=True, defer_build=True):
    parent: str
    child: str
    score_lost: float
    """Without this arc. Below 0, the graph would be better without it."""


def arc_scores(graph: Graph, names: Sequence[str], scores: GraphScores) -> list[ArcScore]:
    """Strongest first."""
    arcs = sorted(
        (-loss, names[parent], names[child])
        for child, (parents, losses) in enumerate(zip(graph, scores.losses, strict=True))
        for parent, loss in zip(parents, losses, strict=True)
    )
    return [ArcScore(parent=parent, child=child, score_lost=-gain) for gain, parent, child in arcs]


def describe_arcs(arcs: Sequence[ArcScore], undirected: Collection[Arc] = ()) -> Report:
    if not arcs:
        return
    loose, half = set(map(frozenset, undirected)), _MOST_REPORTED // 2
    shown = arcs if len(arcs) <= _MOST_REPORTED else [*arcs[:half], *arcs[-half:]]
    rows = []
    for arc in shown:
        arrow = "--" if {arc.parent, arc.child} in loose else "->"
        rows.append((f"{arc.parent} {arrow} {arc.child}", round(arc.score_lost, 2)))
    yield ReportTable(["arc", "score lost without it"], rows)
    if len(shown) < len(arcs):
        yield f"These are the {half} strongest and the {half} weakest arcs; --json has all."
    yield ""

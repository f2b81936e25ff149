"""The scores of a given graph, as natural logarithms. Higher is better."""

import math
from collections.abc import Callable

import numpy as np

from bnfarm.arrays import Array, Floats
from bnfarm.errors import InputError, suggestion
from bnfarm.learning.counts import check_complete, graph_counts
from bnfarm.model.dataset import Dataset
from bnfarm.model.graph import Graph

SCORES = ("bic", "k2", "bdeu")
LEAST_ESS, MOST_ESS = 1e-6, 1e6


def family_scores(data: Dataset, graph: Graph, score: str = "bic", ess: float = 1.0) -> Floats:
    """The local score of each variable given its parents."""
    check_score(score, ess)
    check_complete(data)
    counts = graph_counts(data, graph)
    return np.array([score_from_counts(family, score, ess) for family in counts])


def score_from_counts(counts: Array, score: str, ess: float) -> float:
    """One family's score. The counts have the axes of its table, and need not be whole."""
    margins = counts.sum(axis=-1, keepdims=True)
    if score == "bic":
        penalty: float = (counts.size - margins.size) * math.log(margins.sum()) / 2
        return _total(counts, _n_log_n) - _total(margins, _n_log_n) - penalty
    prior = 1.0 if score == "k2" else ess / counts.size
    return _log_rising(counts, prior) - _log_rising(margins, prior * counts.shape[-1])


def check_score(score: str, ess: float) -> None:
    if score not in SCORES:
        raise InputError(f"there is no score {score!r}", suggestion(str(score), SCORES))
    if not LEAST_ESS <= ess <= MOST_ESS:
        raise InputError(f"ess cannot be {ess!r}", f"Use {LEAST_ESS:g} to {MOST_ESS:g}.")


def _n_log_n(count: float) -> float:
    return count * math.log(count)


def _log_rising(counts: Array, prior: float) -> float:
    return _total(counts, lambda count: math.lgamma(prior + count) - math.lgamma(prior))


def _total(counts: Array, term: Callable[[float], float]) -> float:
    # NumPy's own logarithm differs in the last bit between CPUs.
    return math.fsum(map(term, counts[counts > 0].tolist()))

"""The scores of a given graph, as natural logarithms. Higher is better.

Each score of a family has the form

    the sum over the cells of its table of   term(prior + count) - term(prior)
    less the same sum over the table's rows
    less parameter_cost * free_parameters

The K2 kernels compile these same functions, so they are plain arithmetic.
"""

import math

import numpy as np

from bnfarm.arrays import Array, Floats
from bnfarm.errors import InputError, suggestion
from bnfarm.learning.counts import check_complete, graph_counts
from bnfarm.model.dataset import Dataset
from bnfarm.model.graph import Graph

SCORES = ("bic", "k2", "bdeu")
BIC, K2, BDEU = range(len(SCORES))
LEAST_ESS, MOST_ESS = 1e-6, 1e6


def term(kind: int, cases: float) -> float:
    if cases == 0:
        return 0.0
    # NumPy's own logarithm differs in the last bit between CPUs.
    return cases * math.log(cases) if kind == BIC else math.lgamma(cases)


def prior(kind: int, ess: float, cells: int, span: int) -> float:
    """The imaginary cases in `span` cells of a table that has `cells`."""
    if kind == BDEU:
        # Rounded just as for a cell of the parents' own table, so that equivalent graphs tie.
        return ess / (cells // span)
    return float(span) if kind == K2 else 0.0


def parameter_cost(kind: int, cases: float) -> float:
    return math.log(cases) / 2 if kind == BIC and cases > 1 else 0.0


def free_parameters(cells: int, arity: int) -> int:
    return cells - cells // arity


def family_scores(data: Dataset, graph: Graph, score: str = "bic", ess: float = 1.0) -> Floats:
    """The local score of each variable given its parents."""
    check_score(score, ess)
    check_complete(data)
    counts = graph_counts(data, graph)
    return np.array([score_from_counts(family, score, ess) for family in counts])


def score_from_counts(counts: Array, score: str, ess: float) -> float:
    """One family's score. The counts have the axes of its table, and need not be whole."""
    kind, cells, arity = SCORES.index(score), counts.size, counts.shape[-1]
    row_counts = counts.sum(axis=-1, keepdims=True)
    return (
        _sum_of_terms(kind, counts, prior(kind, ess, cells, 1))
        - _sum_of_terms(kind, row_counts, prior(kind, ess, cells, arity))
        - parameter_cost(kind, row_counts.sum()) * free_parameters(cells, arity)
    )


def check_score(score: str, ess: float) -> None:
    if score not in SCORES:
        raise InputError(f"there is no score {score!r}", suggestion(str(score), SCORES))
    if not LEAST_ESS <= ess <= MOST_ESS:
        raise InputError(f"ess cannot be {ess!r}", f"Use {LEAST_ESS:g} to {MOST_ESS:g}.")


def _sum_of_terms(kind: int, counts: Array, imaginary: float) -> float:
    if_empty = term(kind, imaginary)
    return math.fsum([term(kind, imaginary + n) - if_empty for n in counts[counts > 0].tolist()])

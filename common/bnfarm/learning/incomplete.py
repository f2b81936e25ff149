"""Tables and scores from cases with missing cells, by EM (Lauritzen 1995).

The expectation step is an argument, so a plan can have it run as tasks without importing Numba.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Floats
from bnfarm.inference.factors import Estimate, joined_tables
from bnfarm.learning.arc_scores import GraphScores
from bnfarm.learning.fit import tables_from_counts
from bnfarm.learning.scores import score_from_counts
from bnfarm.model.dataset import MISSING, Dataset
from bnfarm.model.graph import Graph
from bnfarm.model.network import table_shape

FILLING_PRIOR = 1.0
"""The prior of tables that only serve to fill gaps, so that no score depends on the user's."""
MOST_STEPS = 200
_LEAST_GAIN_PER_ROW = 1e-5

Expect = Callable[[Estimate], tuple[list[Floats], float]]
"""The expected counts of a network's families, and the log likelihood of the known cells."""


class Expectation(NamedTuple):
    """What some distribution over the missing cells makes of a graph's families."""

    counts: list[Floats]
    entropy: float
    """Of that distribution."""

    @staticmethod
    def under(estimate: Estimate, expect: Expect) -> "Expectation":
        counts, log_likelihood = expect(estimate)
        return Expectation(counts, log_likelihood - _log_likelihood(estimate.tables, counts))

    def scores(self, data: Dataset, score: str, ess: float) -> Floats:
        """A score for each family. They share the entropy by their child's missing cells.

        The entropy turns a score of the expected counts into one of the known cells alone: their
        BIC, or for K2 and BDeu the approximation of Cheeseman and Stutz (1996).
        """
        gaps = np.count_nonzero(data.codes == MISSING, axis=1)
        expected = np.array([score_from_counts(counts, score, ess) for counts in self.counts])
        scores: Floats = expected + self.entropy * gaps / gaps.sum()
        return scores

    def graph_scores(self, data: Dataset, score: str, ess: float) -> GraphScores:
        """An arc is judged on these counts, as if the gaps were filled alike without it."""
        of_counts = GraphScores.of(self.counts, score, ess)
        return of_counts._replace(families=self.scores(data, score, ess).tolist())


def run_em(
    data: Dataset,
    graph: Graph,
    expect: Expect,
    prior: float = FILLING_PRIOR,
    stopping: Callable[[], bool] = lambda: False,
    remembered: Sequence[Floats] = (),
) -> Expectation:
    """Step until a step gains next to nothing, or a few after `stopping`.

    `remembered` are counts from before these cases. Without any, it starts from uniform tables.
    """
    remembered = remembered or list(map(np.zeros, family_shapes(data, graph)))
    tables = tables_from_counts(remembered, prior or FILLING_PRIOR)
    height = -math.inf
    for step in range(MOST_STEPS):
        found = Expectation.under(Estimate(graph, tables), expect)
        seen = list(map(np.add, found.counts, remembered))
        tables = tables_from_counts(seen, prior)
        # The likelihood alone may fall: what EM climbs includes the prior's imaginary cases.
        weights = [counts + prior / counts.size for counts in seen]
        before, height = height, _log_likelihood(tables, weights) + found.entropy
        if height - before < _LEAST_GAIN_PER_ROW * data.rows or (step >= 2 and stopping()):
            break
    return found


def family_shapes(data: Dataset, graph: Graph) -> list[tuple[int, ...]]:
    arities = data.arities.tolist()
    return [
        table_shape(data.names[child], [arities[variable] for variable in (*parents, child)])
        for child, parents in enumerate(graph)
    ]


def _log_likelihood(tables: Sequence[Floats], counts: Sequence[Floats]) -> float:
    probabilities, weights = joined_tables(tables), joined_tables(counts)
    seen = (weights != 0) & (probabilities != 0)
    # NumPy's own logarithm differs in the last bit between CPUs.
    logs = np.fromiter(map(math.log, probabilities[seen].tolist()), np.float64)
    return math.fsum((weights[seen] * logs).tolist())

"""MIMIC (De Bonet et al. 1997): the EDA whose genes form a chain."""

import math

import numpy as np

from bnfarm.arrays import Floats, Genes, Ints
from bnfarm.kernel import kernel
from bnfarm.search.explanations.eda import Eda, Model
from bnfarm.search.explanations.urns import urn_model

_TIE = 1e-9


class Mimic(Eda):
    default_population = 150

    def _learn(self, selected: Genes) -> Model:
        order = greedy_chain(selected, self._arities)
        return urn_model(selected, self._arities, order, chained=True, rng=self.rng)


def greedy_chain(selected: Genes, arities: Ints) -> Ints:
    """The gene of least entropy, then each time the one of least entropy given the last."""
    size, length = selected.shape
    order = np.arange(length)
    counts = np.zeros((length, arities.max()), dtype=np.int64)
    _order_chain(selected, arities, order, counts, np.empty(length), np.empty(size + 1))
    return order


@kernel
def _order_chain(
    selected: Genes, arities: Ints, order: Ints, counts: Ints, purity: Floats, n_log_n: Floats
) -> None:
    size, length = selected.shape
    for count in range(size + 1):
        n_log_n[count] = count * math.log(max(count, 1))
    for position in range(length - 1):
        # The conditional entropy falls as the sum of n log n over the joint counts rises.
        last = order[position - 1]
        for place in range(position, length):
            purity[place] = 0.0
        for given in range(arities[last] if position else 1):
            matches = 0
            for row in range(size):
                if not position or selected[row, last] == given:
                    matches += 1
                    for place in range(position, length):
                        counts[place, selected[row, order[place]]] += 1
            for place in range(position, length if matches else 0):
                for state in range(arities[order[place]]):
                    purity[place] += n_log_n[counts[place, state]]
                    counts[place, state] = 0
        best = position
        for place in range(position + 1, length):
            if purity[place] > purity[best] + _TIE:
                best = place
        order[position], order[best] = order[best], order[position]

"""The elitist GA over K2's orderings of Perry and Stilson (2002), without its clones."""

import numpy as np

from bnfarm.arrays import Genes
from bnfarm.search.orderings.base import OrderingSearch


class OrderingGa(OrderingSearch):
    """The best members survive the cull, and their children fill the population again."""

    def survivors(self) -> int:
        return min(max(round(self.size * self.settings.cull_rate), 2), self.size - 1)

    def breed(self) -> Genes:
        mates = self.pairs(self.size - self.survivors(), among=max(self.survivors(), 2))
        children = order_crossover(*mates, self.rng)
        self.swap(children, self.settings.mutation_rate)
        return children


def order_crossover(first: Genes, second: Genes, rng: np.random.Generator) -> Genes:
    """Keep a stretch of each first parent in place, and the other variables in the second's order.

    The gaps are filled from the left: K2 reads an ordering as a line, not as a tour.
    """
    count, variables = first.shape
    cuts = np.sort(rng.integers(variables + 1, size=(count, 2)), axis=1)
    places = np.arange(variables)
    in_stretch = (cuts[:, :1] <= places) & (places < cuts[:, 1:])
    kept = np.empty_like(in_stretch)
    np.put_along_axis(kept, first, in_stretch, axis=1)
    children = first.copy()
    children[~in_stretch] = second[~np.take_along_axis(kept, second, axis=1)]
    return children

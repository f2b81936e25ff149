"""A GA whose every chromosome is improved by local search, on a worker."""

import numpy as np

from bnfarm.arrays import Floats, Genes
from bnfarm.search.orderings.base import OrderingSearch
from bnfarm.search.orderings.ga import order_crossover
from bnfarm.search.orderings.settings import OrderingSettings

# With more variables, one local search ends far from its optimum, and going on beats mixing.
_MOST_VARIABLES_TO_CROSS = 250


class Memetic(OrderingSearch):
    """Members have distinct scores, since many orderings lead to equivalent graphs."""

    default_population = 8
    patience = 3
    most_generations = 20
    members_a_slot = 1

    def __init__(self, settings: OrderingSettings) -> None:
        super().__init__(settings)
        self._wide = settings.variables > _MOST_VARIABLES_TO_CROSS
        self._polishing = settings.starts is not None
        if self._wide or self._polishing:
            self.size = self.least_size = settings.population or 2

    def finished(self) -> bool:
        return super().finished() or (self._polishing and self.idle_generations > 0)

    def breed(self) -> Genes:
        stalled = self.idle_generations >= self.patience
        if self._wide or (self._polishing and not stalled):
            return self._copies_of_the_best()
        children = order_crossover(*self.pairs(self.size, among=self.size), self.rng)
        if stalled:
            # It goes on only under a budget or a time limit, and then needs new material.
            children[::2] = self.random_orderings(len(children[::2]))
        return children

    def tell(self, genes: Genes, fitness: Floats) -> None:
        super().tell(genes, fitness)
        distinct = np.diff(self.fitness, prepend=np.inf) < 0
        self.members, self.fitness = self.members[distinct], self.fitness[distinct]

    def _copies_of_the_best(self) -> Genes:
        """Two neighbours change places in each, which sends its local search a different way."""
        children, rows = self.members[:1].repeat(self.size, axis=0), np.arange(self.size)
        right = self.rng.integers(self.settings.variables, size=self.size)
        left = np.maximum(right - 1, 0)
        children[rows, left], children[rows, right] = children[0, right], children[0, left]
        return children

"""The generations that the papers' searches share: breed, evaluate what is new, keep the best.

The papers do not say what a converged search does with the rest of its budget. Here it starts
again from random chromosomes or, if it has seen half of the space, lists the other half.
"""

import math

import numpy as np

from bnfarm.arrays import Bools, Floats, Genes, Ints
from bnfarm.search.explanations.base import ExplanationSettings
from bnfarm.search.population import PopulationSearch, best_first

_LISTED_AT_ONCE = 4096


class Evolution(PopulationSearch):
    """The members are the elite: the best half of a population. The first generation is random."""

    default_population = 100

    def __init__(self, settings: ExplanationSettings) -> None:
        self.settings, self._arities = settings, settings.arities
        space = math.prod(self._arities.tolist())
        super().__init__(len(settings.over), space, settings.k, settings.seed, settings.population)
        self._patience = _patience(self.size, self._arities)
        self._listing = False

    def ask(self) -> Genes:
        while not self._listing:
            self._brood = self.next_generation()
            fitness, self._new = self.archive.recall(self._brood)
            new: Genes = self._brood.compress(self._new, axis=0)
            if len(new):
                return new
            self._end_generation(fitness)
        return self.next_unseen()

    def tell(self, genes: Genes, fitness: Floats) -> None:
        self.archive.add(genes, fitness)
        if not self._listing:
            self._end_generation(self.archive.fitness(self._brood))

    def best(self) -> tuple[Genes, Floats]:
        return self.archive.best()

    def _candidates(self, pool: Genes, ranking: Ints, new: Bools) -> Ints:
        """The part of `ranking` from which the next elite is taken.

        `pool` is the elite and then the children; `new` marks the children not seen before.
        """
        return ranking

    def start_again(self) -> None:
        super().start_again()
        self._losers_in_a_row = 0

    def first_generation(self) -> Genes:
        return self.rng.integers(0, self._arities, (self.size, len(self._arities)), np.int16)

    def in_order(self, rank: int) -> Genes:
        ranks = np.arange(rank, min(rank + _LISTED_AT_ONCE, self.space))
        strides = self.space // np.cumprod(self._arities)
        return (ranks[:, None] // strides % self._arities).astype(np.int16)

    def _end_generation(self, fitness: Floats) -> None:
        if self._keep_best(fitness):
            self._losers_in_a_row = 0
            return
        self._losers_in_a_row += len(fitness)
        if self._losers_in_a_row >= self._patience:
            self.start_again()
            self._listing = 2 * len(self.archive) >= self.space

    def _keep_best(self, brood_fitness: Floats) -> bool:
        """Whether a child has entered the elite."""
        elders = len(self.members)
        pool = np.concatenate((self.members, self._brood))
        fitness = np.concatenate((self.fitness, brood_fitness))
        # The elders come first, so a child must be strictly better to take the place of one.
        ranking = best_first(fitness)
        best = self._candidates(pool, ranking, self._new)[: self.size // 2]
        self.members, self.fitness = pool.take(best, axis=0), fitness[best]
        # Elders keep their order, so the last of them is in its old place unless one came in.
        return len(best) > elders or (elders > 0 and bool(best[-1] != elders - 1))


def _patience(population: int, arities: Ints) -> int:
    """A search has converged when so many children in a row have failed to enter the elite.

    A long chromosome has more neighbours to try, and more to lose by starting again.
    """
    neighbours, free_genes = int((arities - 1).sum()), int(np.count_nonzero(arities > 1))
    return max(2 * population, neighbours * free_genes // 6)

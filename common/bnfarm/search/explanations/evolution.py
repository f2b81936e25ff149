"""The generations that the papers' searches share: breed, evaluate what is new, keep the best.

The papers do not say what a converged search does with the rest of its budget. Here it starts
again from random chromosomes or, if it has seen half of the space, lists the other half.
"""

import math
from typing import ClassVar

import numpy as np

from bnfarm.arrays import Bools, Floats, Genes, Ints
from bnfarm.search.archive import Archive
from bnfarm.search.explanations.base import Setting

_LISTED_AT_ONCE = 4096


class Evolution:
    """The first generation is random. A subclass breeds the others, and selects the elite."""

    default_population: ClassVar[int]

    def __init__(self, setting: Setting) -> None:
        self._size = setting.population or self.default_population
        self._arities = setting.arities
        self._rng = np.random.default_rng(setting.seed)
        self._archive = Archive(len(setting.over), setting.k)
        self._space = math.prod(self._arities.tolist())
        self._patience = _patience(self._size, self._arities)
        self._next_rank: int | None = None
        self._start_again()

    def ask(self) -> Genes:
        while self._next_rank is None:
            self._brood = self._breed() if len(self._elite) else self._random_brood()
            fitness, self._new = self._archive.recall(self._brood)
            new: Genes = self._brood.compress(self._new, axis=0)
            if len(new):
                return new
            self._end_generation(fitness)
        return self._list_from(self._next_rank)

    def tell(self, genes: Genes, fitness: Floats) -> None:
        self._archive.add(genes, fitness)
        if self._next_rank is None:
            self._end_generation(self._archive.fitness(self._brood))

    def best(self) -> tuple[Genes, Floats]:
        return self._archive.best()

    def _breed(self) -> Genes:
        """The next children. They may repeat each other and earlier chromosomes."""
        raise NotImplementedError

    def _candidates(self, pool: Genes, ranking: Ints, new: Bools) -> Ints:
        """The part of `ranking` from which the next elite is taken.

        `pool` is the elite and then the children; `new` marks the children not seen before.
        """
        return ranking

    def _start_again(self) -> None:
        self._elite: Genes = np.empty((0, len(self._arities)), dtype=np.int16)
        self._elite_fitness: Floats = np.empty(0)
        self._losers_in_a_row = 0

    def _random_brood(self) -> Genes:
        return self._rng.integers(0, self._arities, (self._size, len(self._arities)), np.int16)

    def _end_generation(self, fitness: Floats) -> None:
        if self._keep_best(fitness):
            self._losers_in_a_row = 0
            return
        self._losers_in_a_row += len(fitness)
        if self._losers_in_a_row >= self._patience:
            self._start_again()
            if 2 * len(self._archive) >= self._space:
                self._next_rank = 0

    def _keep_best(self, brood_fitness: Floats) -> bool:
        """Whether a child has entered the elite."""
        elders = len(self._elite)
        pool = np.concatenate((self._elite, self._brood))
        fitness = np.concatenate((self._elite_fitness, brood_fitness))
        # Stable, so that a child must be strictly better to take the place of an elder.
        ranking = (-fitness).argsort(kind="stable")
        best = self._candidates(pool, ranking, self._new)[: self._size // 2]
        self._elite, self._elite_fitness = pool.take(best, axis=0), fitness[best]
        # Elders keep their order, so the last of them is in its old place unless one came in.
        return len(best) > elders or (elders > 0 and bool(best[-1] != elders - 1))

    def _list_from(self, rank: int) -> Genes:
        """The next unseen configurations in counting order, or no rows once all are seen."""
        strides = self._space // np.cumprod(self._arities)
        for start in range(rank, self._space, _LISTED_AT_ONCE):
            self._next_rank = min(start + _LISTED_AT_ONCE, self._space)
            ranks = np.arange(start, self._next_rank)
            genes = (ranks[:, None] // strides % self._arities).astype(np.int16)
            new: Genes = genes[self._archive.unseen(genes)]
            if len(new):
                return new
        return self._elite[:0]


def _patience(population: int, arities: Ints) -> int:
    """A search has converged when so many children in a row have failed to enter the elite.

    A long chromosome has more neighbours to try, and more to lose by starting again.
    """
    neighbours, free_genes = int((arities - 1).sum()), int(np.count_nonzero(arities > 1))
    return max(2 * population, neighbours * free_genes // 6)

"""What the two genetic algorithms share: selection, parents drawn by rank, and mutation."""

import math

import numpy as np

from bnfarm.arrays import Bools, Floats, Genes, Ints
from bnfarm.kernel import kernel
from bnfarm.search.explanations.base import ExplanationSettings
from bnfarm.search.explanations.evolution import Evolution


class Genetic(Evolution):
    """A population is the best half of the last one, all distinct, and children for the rest."""

    def __init__(self, settings: ExplanationSettings) -> None:
        super().__init__(settings)
        self._children = self.size - self.size // 2
        self._population = self.members
        """Best first."""
        self._all_elite = np.ones(self.size // 2, dtype=np.bool_)

    def _candidates(self, pool: Genes, ranking: Ints, new: Bools) -> Ints:
        self._population = pool.take(ranking, axis=0)
        # A child seen before is a clone of one of the elite, has lost to them already, or belongs
        # to a start that has converged. It may be a parent, but it does not live on.
        eligible = np.concatenate((self._all_elite[: len(self.members)], new))
        return ranking.compress(eligible[ranking])

    def _by_rank(self, count: int) -> Ints:
        """Parents, each drawn with a probability proportional to its rank; the worst has rank 1."""
        parents = np.empty(count, dtype=np.int64)
        _draw_by_rank(len(self._population), self.rng.random(count), parents)
        return parents

    def _mutate(self, mutants: Genes) -> None:
        """Move one random gene of each row round to a random other state, in place."""
        _rotate(mutants, self._arities, self.rng.random((len(mutants), 2)))


@kernel
def _draw_by_rank(size: int, draws: Floats, parents: Ints) -> None:
    for parent in range(len(parents)):
        # Of the tickets 0, 1, 2, ..., rank 1 holds the first, rank 2 the next two, and so on.
        ticket = int(draws[parent] * (size * (size + 1) // 2))
        parents[parent] = size - int((math.sqrt(8 * ticket + 1) + 1) / 2)


@kernel
def _rotate(mutants: Genes, arities: Ints, draws: Floats) -> None:
    for row in range(len(mutants)):
        gene = int(draws[row, 0] * len(arities))
        places = 1 + int(draws[row, 1] * (arities[gene] - 1))
        mutants[row, gene] = (mutants[row, gene] + places) % arities[gene]

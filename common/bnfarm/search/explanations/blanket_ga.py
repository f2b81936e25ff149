"""The GA for the most probable explanation in BN-Tools (Perry and Stilson 2002).

The paper names its two operators and leaves the rates to its GA library, so the rates are ours.
"""

import math

import numpy as np

from bnfarm.arrays import Genes, Ints
from bnfarm.kernel import kernel
from bnfarm.model.markov import Model
from bnfarm.search.explanations.base import ExplanationSettings
from bnfarm.search.explanations.genetic import Genetic

_MUTATION_RATE = 0.5


class BlanketGa(Genetic):
    """Two parents exchange the Markov blanket of a random gene; a mutation rotates a gene."""

    default_population = 150
    constants = ("_over", "_starts", "_members")

    def __init__(self, settings: ExplanationSettings) -> None:
        super().__init__(settings)
        self._radius = min(settings.radius, len(settings.network.names))
        self._over = np.array(settings.over, dtype=np.int64)
        blankets = _blankets(settings.network)
        self._starts = np.cumsum([0, *map(len, blankets)])
        self._members = np.array([v for blanket in blankets for v in blanket], dtype=np.int64)

    def breed(self) -> Genes:
        pairs = (self._children + 1) // 2
        first, second = self._by_rank(2 * pairs).reshape(2, pairs)
        second = np.where(first == second, (second + 1) % len(self._population), second)
        brood = self._population.take(np.stack((first, second), axis=1).ravel(), axis=0)
        centres = self.rng.integers(0, len(self._over), pairs)
        _exchange(brood, centres, self._over, self._starts, self._members, self._radius)
        self._mutate(brood[: math.ceil(_MUTATION_RATE * self._children)])
        return brood[: self._children]


@kernel
def _exchange(
    brood: Genes, centres: Ints, over: Ints, starts: Ints, members: Ints, radius: int
) -> None:
    """Rows 2i and 2i + 1 exchange the genes within `radius` blankets of the gene `centres[i]`."""
    reached_by, queue = np.zeros(len(starts), np.int64), np.zeros(len(starts), np.int64)
    for pair in range(len(centres)):
        queue[0] = over[centres[pair]]
        reached_by[queue[0]] = pair + 1
        done, reached = 0, 1
        for _ in range(radius):
            rim, done = range(done, reached), reached
            for place in rim:
                for link in range(starts[queue[place]], starts[queue[place] + 1]):
                    if reached_by[members[link]] != pair + 1:
                        reached_by[members[link]] = pair + 1
                        queue[reached] = members[link]
                        reached += 1
        one, other = brood[2 * pair], brood[2 * pair + 1]
        for gene in range(len(over)):
            if reached_by[over[gene]] == pair + 1:
                one[gene], other[gene] = other[gene], one[gene]


def _blankets(model: Model) -> list[set[int]]:
    """Each variable with all that share a table with it: parents, children and their parents."""
    blankets: list[set[int]] = [set() for _ in model.names]
    for scope in model.scopes:
        for member in scope:
            blankets[member].update(scope)
    return blankets

"""A GA and an EDA in one, guided by the network, with a local search that remembers its moves.

Each child is one of the elite with a small change, which comes from one of four sources: a move
that has paid elsewhere, a mutation, a block of linked genes drawn from the network's model (the
EDA), or the same block from another of the elite (the GA). The last three discover moves, and the
first tries each on the whole elite.
"""

from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Bools, Floats, Genes, Ints
from bnfarm.portable import power
from bnfarm.search.explanations.base import ExplanationSettings
from bnfarm.search.explanations.evolution import Evolution
from bnfarm.search.explanations.hybrid_model import NetworkModel
from bnfarm.search.explanations.hybrid_moves import Moves

# Children of a generation, as shares of the population. Small generations learn sooner.
_REMEMBERED, _MUTATED, _SAMPLED, _CROSSED = 0.2, 0.1, 0.08, 0.04
# So many are bred for each that is wanted, because some have been seen.
_SPARES = 4
_MEAN_BLOCK = 12
# Half of the parents are drawn evenly, and half at this power of a random number, near the top.
_GREED = 5


class _Children(NamedTuple):
    parents: Ints
    """Places in the elite."""
    genes: Genes


class Hybrid(Evolution):
    default_population = 250

    def __init__(self, settings: ExplanationSettings) -> None:
        super().__init__(settings)
        self._model, self._moves = NetworkModel(settings, self.rng), Moves()
        self._last: tuple[Genes, Floats, Genes] | None = None
        """The parents of the last children, their fitness, and the children."""

    def first_generation(self) -> Genes:
        # A few uniform rows reach what the model never draws.
        uniform = super().first_generation()[: self._wanted(_CROSSED)]
        return np.concatenate((self._model.draw(self.size - len(uniform)), uniform))

    def breed(self) -> Genes:
        if self._last:
            self._moves.learn(*self._last, self.archive.fitness(self._last[2]))
        fitness = self.fitness
        wanted = self._wanted(_REMEMBERED)
        mates = self.rng.integers(0, len(self.members), _SPARES * self._wanted(_CROSSED))
        broods = (
            self._moves.promising(self.members, fitness, self.archive.unseen, wanted),
            self._unseen_first(self._mutants(_SPARES * self._wanted(_MUTATED))),
            self._unseen_first(self._crossed(self._model.draw(_SPARES * self._wanted(_SAMPLED)))),
            self._unseen_first(self._crossed(self.members[mates])),
        )
        parents: Ints = np.concatenate([brood[0] for brood in broods])
        children: Genes = np.concatenate([brood[1] for brood in broods])
        self._last = self.members[parents], fitness[parents], children
        return children

    def _candidates(self, pool: Genes, ranking: Ints, new: Bools) -> Ints:
        eligible = np.concatenate((np.ones(len(self.members), dtype=np.bool_), new))
        return ranking[eligible[ranking]]

    def _wanted(self, share: float) -> int:
        return max(1, round(share * self.size))

    def _unseen_first(self, children: _Children) -> _Children:
        order = np.argsort(~self.archive.unseen(children.genes), kind="stable")
        chosen = order[: len(order) // _SPARES]
        return _Children(children.parents[chosen], children.genes[chosen])

    def _copies(self, count: int) -> _Children:
        place = self.rng.random(count)
        place[::2] = power(place[::2], _GREED)
        parents = (place * len(self.members)).astype(np.int64)
        return _Children(parents, self.members[parents])

    def _mutants(self, count: int) -> _Children:
        """Each has one gene changed, and every such neighbour of its parent is as likely."""
        children, ends = self._copies(count), np.cumsum(self._arities - 1)
        neighbours = self.rng.integers(0, max(ends[-1], 1), count)
        genes = ends[:-1].searchsorted(neighbours, side="right")
        cells = np.arange(count), genes
        shifted = children.genes[cells] + ends[genes] - neighbours
        children.genes[cells] = shifted % self._arities[genes]
        return children

    def _crossed(self, donors: Genes) -> _Children:
        """Each takes from its donor the genes around one in which the two differ."""
        children = self._copies(len(donors))
        centres = ((children.genes != donors) * self.rng.random(donors.shape)).argmax(axis=1)
        sizes = self.rng.geometric(1 / _MEAN_BLOCK, len(donors)) + 1
        blocks = self._model.nearest(centres)
        blocks = np.where(np.arange(blocks.shape[1]) < sizes[:, None], blocks, centres[:, None])
        rows = np.arange(len(donors))[:, None]
        children.genes[rows, blocks] = donors[rows, blocks]
        return children

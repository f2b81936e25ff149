"""What the searches over orderings share: a population, no repeats, and a rule for stopping."""

import math
from typing import ClassVar

import numpy as np

from bnfarm.arrays import Floats, Genes
from bnfarm.k_best import TIE
from bnfarm.search.orderings.exhaustive import orderings_in_range
from bnfarm.search.orderings.settings import OrderingSettings
from bnfarm.search.population import PopulationSearch, best_first

# A child that is still a repeat after so many swaps is in a part of the space that is used up.
_ATTEMPTS = 4
# A factorial, as `orderings_in_range` needs, and about the size of a generation.
_LISTED_AT_ONCE = 24
# With fewer members than this for each slot, much of a generation's time is its ragged end.
_WAVES = 4


class OrderingSearch(PopulationSearch):
    """A subclass breeds. A child that has been seen is mutated until it is new."""

    default_population = 100
    patience: ClassVar[int] = 40
    """The generations without a better ordering after which it stops."""
    most_generations: ClassVar[int] = 500
    members_a_slot: ClassVar[int] = 2
    """Under a time limit: enough for a generation's children to fill every slot."""

    def __init__(self, settings: OrderingSettings) -> None:
        variables = settings.variables
        super().__init__(
            variables, math.factorial(variables), 1, settings.seed, settings.population
        )
        self.settings = settings
        self.generations = self.idle_generations = 0
        self.lookahead = int(settings.costly)
        self.least_size = self.size

    def widen(self, slots: int) -> None:
        if self.settings.population is None:
            self.size = max(self.least_size, self.members_a_slot * slots)
        self.lookahead = int(self.settings.costly or (slots > 1 and self.size < _WAVES * slots))

    def survivors(self) -> int:
        """How many of the best members stay when a generation is told."""
        return self.size

    def finished(self) -> bool:
        return self.idle_generations >= self.patience or self.generations >= self.most_generations

    def ask(self) -> Genes:
        if self.finished() and not self.settings.endless:
            return self.members[:0]
        orderings = self._made_new(self.next_generation())
        # Only that they were asked for matters, and the next may be bred before these are told.
        self.archive.add(orderings, np.full(len(orderings), -np.inf))
        return orderings

    def tell(self, genes: Genes, fitness: Floats) -> None:
        improved = not self.generations or fitness.max() > self.fitness[0] + TIE
        self.idle_generations = 0 if improved else self.idle_generations + 1
        self.generations += 1
        # New orderings go ahead of their equals, so that the population drifts across plateaus.
        kept = self.survivors()
        members = np.concatenate([genes, self.members[:kept]])
        values = np.concatenate([fitness, self.fitness[:kept]])
        ranks = best_first(values)
        self.members, self.fitness = members[ranks], values[ranks]

    def best(self) -> tuple[Genes, Floats]:
        """The members and their fitness, best first."""
        return self.members, self.fitness

    def random_orderings(self, count: int) -> Genes:
        identity = np.arange(self.length, dtype=np.int16)
        return self.rng.permuted(np.tile(identity, (count, 1)), axis=1)

    def pairs(self, count: int, among: int) -> tuple[Genes, Genes]:
        """Mates from the best `among` members. None is paired with itself, unless it is alone."""
        among = min(among, len(self.members))
        first = self.rng.integers(among, size=(2, count)).min(axis=0)
        second = (first + self.rng.integers(1, max(among, 2), size=count)) % among
        return self.members[first], self.members[second]

    def swap(self, orderings: Genes, rate: float) -> None:
        """Swap two variables, in place, in a share `rate` of the orderings."""
        count, variables = orderings.shape
        rows = np.flatnonzero(self.rng.random(count) < rate)
        one = self.rng.integers(variables, size=len(rows))
        other = (one + self.rng.integers(1, max(variables, 2), size=len(rows))) % variables
        orderings[rows, one], orderings[rows, other] = orderings[rows, other], orderings[rows, one]

    def first_generation(self) -> Genes:
        if self.settings.starts is None:
            return self.random_orderings(self.size)
        return np.resize(self.settings.starts, (self.size, self.length))

    def in_order(self, rank: int) -> Genes:
        return orderings_in_range(self.length, rank, min(rank + _LISTED_AT_ONCE, self.space))

    def _made_new(self, orderings: Genes) -> Genes:
        for _ in range(_ATTEMPTS):
            repeats = ~self.archive.unseen(orderings)
            if not repeats.any():
                return orderings
            again = orderings[repeats]
            self.swap(again, rate=1.0)
            orderings[repeats] = again
        orderings = orderings[self.archive.unseen(orderings)]
        return orderings if len(orderings) else self.next_unseen()

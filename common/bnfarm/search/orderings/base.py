"""What the searches over orderings share: a population, no repeats, and a rule for stopping."""

import itertools
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bnfarm.arrays import Floats, Genes
from bnfarm.search.archive import Archive

_ATTEMPTS = 4
_TIE = 1e-9


@dataclass(frozen=True)
class Setting:
    variables: int
    seed: int
    cull_rate: float
    mutation_rate: float
    population: int | None = None
    """None leaves the choice to the search."""
    endless: bool = False
    """Whether a budget or a time limit ends the search, in place of its own rule."""
    starts: Genes | None = None
    """The first generation is these orderings, and mutants of them."""


class OrderingSearch:
    """A subclass breeds. Its members are kept best first, and no ordering is asked for twice."""

    local_search: ClassVar[bool] = False
    """Whether workers improve each chromosome, and revise K2's choice of parents."""
    default_population: ClassVar[int] = 100
    patience: ClassVar[int] = 40
    """The generations without a better ordering after which it stops."""
    most_generations: ClassVar[int] = 500

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.size = setting.population or self.default_population
        self.rng = np.random.default_rng(setting.seed)
        self.members: Genes = np.empty((0, setting.variables), dtype=np.int16)
        self.fitness: Floats = np.empty(0)
        self.generations = self.idle_generations = 0
        self._seen = Archive(setting.variables, k=1)
        self._asked = self.members
        self._in_order = itertools.permutations(range(setting.variables))

    def breed(self) -> Genes:
        """The next generation's new orderings. Repeats are mutated until they are new."""
        raise NotImplementedError

    def survivors(self) -> int:
        """How many of the best members stay when a generation is told."""
        return self.size

    def finished(self) -> bool:
        return self.idle_generations >= self.patience or self.generations >= self.most_generations

    def ask(self) -> Genes:
        if self.finished() and not self.setting.endless:
            return self.members[:0]
        self._asked = self._made_new(self.breed() if self.generations else self._first_generation())
        return self._asked

    def tell(self, genes: Genes, fitness: Floats) -> None:
        self._seen.add(self._asked[: len(fitness)], fitness)
        improved = not self.generations or fitness.max() > self.fitness[0] + _TIE
        self.idle_generations = 0 if improved else self.idle_generations + 1
        self.generations += 1
        # New orderings go ahead of their equals, so that the population drifts across plateaus.
        kept = self.survivors()
        members = np.concatenate([genes, self.members[:kept]])
        values = np.concatenate([fitness, self.fitness[:kept]])
        ranks = np.argsort(-values, kind="stable")
        self.members, self.fitness = members[ranks], values[ranks]

    def best(self) -> tuple[Genes, Floats]:
        """The members and their fitness, best first."""
        return self.members, self.fitness

    def random_orderings(self, count: int) -> Genes:
        identity = np.arange(self.setting.variables, dtype=np.int16)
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

    def _first_generation(self) -> Genes:
        if self.setting.starts is None:
            return self.random_orderings(self.size)
        return np.resize(self.setting.starts, (self.size, self.setting.variables))

    def _made_new(self, orderings: Genes) -> Genes:
        wanted = len(orderings)
        for _ in range(_ATTEMPTS):
            repeats = ~self._seen.unseen(orderings)
            if not repeats.any():
                return orderings
            again = orderings[repeats]
            self.swap(again, rate=1.0)
            orderings[repeats] = again
        orderings = orderings[self._seen.unseen(orderings)]
        # In a space that is nearly used up, only counting through it finds what is left.
        while not len(orderings) and (more := list(itertools.islice(self._in_order, wanted))):
            orderings = np.array(more, dtype=np.int16)
            orderings = orderings[self._seen.unseen(orderings)]
        return orderings

"""What every evolutionary search has, whether its chromosomes are orderings or explanations."""

from typing import ClassVar

import numpy as np

from bnfarm.arrays import Floats, Genes, Ints
from bnfarm.search.archive import Archive


class PopulationSearch:
    """Members that breed, an archive of all that was evaluated, and a way to list the rest."""

    default_population: ClassVar[int]
    constants: ClassVar[tuple[str, ...]] = ("settings", "space")
    """The attributes that `__init__` makes and that never change; a subclass lists only its own.

    All others travel with the search from worker to worker, so they must be plain data.
    """

    def __init__(self, length: int, space: int, k: int, seed: int, population: int | None) -> None:
        """There are `space` chromosomes of `length` genes, and the archive keeps the `k` best."""
        self.length, self.space = length, space
        self.size = population or self.default_population
        self.rng = np.random.default_rng(seed)
        self.archive = Archive(length, k)
        self._listed = 0
        self.start_again()

    def first_generation(self) -> Genes:
        raise NotImplementedError

    def breed(self) -> Genes:
        """The members' children. They may repeat each other and earlier chromosomes."""
        raise NotImplementedError

    def in_order(self, rank: int) -> Genes:
        """Some chromosomes in counting order, from 0 or from where the last call ended."""
        raise NotImplementedError

    def start_again(self) -> None:
        self.members: Genes = np.empty((0, self.length), dtype=np.int16)
        """Best first."""
        self.fitness: Floats = np.empty(0)

    def next_generation(self) -> Genes:
        return self.breed() if len(self.members) else self.first_generation()

    def next_unseen(self) -> Genes:
        """Counting is all that finds the last of a space. No rows means that none is left."""
        while self._listed < self.space:
            genes = self.in_order(self._listed)
            self._listed += len(genes)
            unseen: Genes = genes[self.archive.unseen(genes)]
            if len(unseen):
                return unseen
        return self.members[:0]


def best_first(fitness: Floats) -> Ints:
    """Equals keep their order, which the default sort does differently on different CPUs."""
    return (-fitness).argsort(kind="stable")

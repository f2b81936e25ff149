"""A search under way. Whoever evaluates for it, it is asked and told in the same order."""

import sys
from typing import Generic, TypeVar

import numpy as np

from bnfarm.arrays import Genes
from bnfarm.jobs.operation import Evaluated
from bnfarm.search.base import Elastic, Search

S = TypeVar("S", bound=Search)


class Course(Generic[S]):
    constants = ("budget", "_elastic")

    def __init__(self, search: S, budget: int | None) -> None:
        self.search, self.budget = search, budget
        self._elastic = search if isinstance(search, Elastic) else None
        self.asked: list[Genes] = []
        """The generations that wait for their fitness, oldest first. With none, it has ended."""
        self.spent = self.sampled = 0
        self.best: float | None = None
        """The best finite fitness so far."""

    def ask(self, slots: int) -> None:
        """Once at the start, and once after each `tell`."""
        most = 1
        if self._elastic is not None:
            self._elastic.widen(slots)
            most += self._elastic.lookahead
        while len(self.asked) < most and (room := self._room()):
            if not len(genes := self.search.ask()[:room]):
                break
            self.asked.append(genes)

    def tell(self, evaluated: Evaluated) -> None:
        """For the oldest generation. Only the last to be told may lack some rows."""
        genes, (fitness, improved, sampled) = self.asked.pop(0), evaluated
        self.search.tell(genes[: len(fitness)] if improved is None else improved, fitness)
        self.spent += len(fitness)
        self.sampled += sum(sampled)
        top = float(fitness[fitness.argmax()])
        if top > (-np.inf if self.best is None else self.best):
            self.best = top

    def _room(self) -> int:
        return (self.budget or sys.maxsize) - self.spent - sum(map(len, self.asked))

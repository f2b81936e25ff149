"""Searches of your own, whose mutations shrink as they go on.

bnfarm learn cases.csv --plugin examples/annealing_search.py --search annealing
bnfarm explain examples/asia.bif --plugin examples/annealing_search.py --search annealing
"""

import numpy as np

import bnfarm

COOLING = 0.9


@bnfarm.ordering_search("annealing")
class AnnealedOrderings(bnfarm.OrderingSearch):
    """A child is one of the best orderings, with some of its variables swapped."""

    def __init__(self, settings):
        super().__init__(settings)
        self.swaps = self.length / 4

    def breed(self):
        children = self.members[self.rng.integers(min(5, len(self.members)), size=self.size)]
        for _ in range(1 + int(self.swaps)):
            self.swap(children, rate=1.0)
        self.swaps *= COOLING
        return children


@bnfarm.explanation_search("annealing")
class AnnealedExplanations(bnfarm.Evolution):
    """A child is one of the elite, with some of its states drawn again."""

    def start_again(self):
        super().start_again()
        self.heat = 0.5

    def breed(self):
        parents = self.members[self.rng.integers(len(self.members), size=self.size)]
        redrawn = self.rng.random(parents.shape) < max(self.heat, 1 / self.length)
        self.heat *= COOLING
        return np.where(redrawn, self.first_generation(), parents)

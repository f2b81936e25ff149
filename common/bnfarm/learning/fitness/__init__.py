"""Fitnesses that rank a graph by how well inference on it predicts held-out rows.

Importing this package imports no Numba.
"""

from collections.abc import Sequence
from typing import Protocol

from bnfarm.model.dataset import Dataset
from bnfarm.model.graph import Graph
from bnfarm.registry import Registry


class Fitness(Protocol):
    """One thread uses it at a time."""

    training: Dataset
    """The rows that a graph may be learned from."""

    def evaluate(self, graph: Graph) -> tuple[float, bool]:
        """The fitness, of which more is better, and whether it was estimated by sampling."""


class FitnessFactory(Protocol):
    def __call__(
        self, data: Dataset, *, seed: int, prior: float, observe: Sequence[int]
    ) -> Fitness: ...


FITNESSES: Registry[FitnessFactory] = Registry(
    "fitness",
    {
        "ls": f"{__name__}.ls:LsFitness",
        "ais": f"{__name__}.ais:AisFitness",
        "forward": f"{__name__}.forward:ForwardFitness",
    },
)

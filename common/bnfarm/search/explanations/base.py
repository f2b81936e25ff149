"""What an explanation search is given, and what it gives back."""

from dataclasses import dataclass
from typing import Protocol

from bnfarm.arrays import Floats, Genes, Ints
from bnfarm.model.evidence import Evidence
from bnfarm.model.markov import Model
from bnfarm.search.base import Movable


@dataclass(frozen=True)
class ExplanationSettings:
    network: Model
    evidence: Evidence
    over: tuple[int, ...]
    """The explanation set. Gene `i` of a chromosome is the state of the variable `over[i]`."""
    k: int
    seed: int
    population: int | None = None
    """None leaves the choice to the search."""
    radius: int = 1

    @property
    def arities(self) -> Ints:
        return self.network.arities[list(self.over)]


class ExplanationSearch(Movable, Protocol):
    """It goes on asking until the space is exhausted; the budget ends it sooner."""

    def best(self) -> tuple[Genes, Floats]:
        """Up to K distinct possible configurations and their ln p(x, e), best first."""
        ...

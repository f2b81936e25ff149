"""What a search over orderings is built from."""

from typing import NamedTuple

from bnfarm.arrays import Genes


class OrderingSettings(NamedTuple):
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
    costly: bool = False
    """Whether the fitness is slow, so that slots should not wait for the end of a generation."""

"""What every search over chromosomes provides."""

from typing import Protocol

from bnfarm.arrays import Floats, Genes


class Search(Protocol):
    """Plain data with no I/O and no clock: its seed and what it is told fix all that it asks."""

    def ask(self) -> Genes:
        """Distinct chromosomes that it has not asked for before. No rows means it has finished."""
        ...

    def tell(self, genes: Genes, fitness: Floats) -> None:
        """The fitness of the rows last asked for; higher is better, and -inf is impossible.

        With local search `genes` are the improved rows. When the budget or the time runs out,
        they are only the first rows, and nothing more is asked.
        """
        ...

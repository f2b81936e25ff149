"""What the plan of a proof and its tasks tell each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Floats, Genes
from bnfarm.inference.explanations.frontier import Branch, from_arrays, to_arrays
from bnfarm.jobs.codec import pack, unpack
from bnfarm.jobs.operation import FitnessOperation

EVALUATE = FitnessOperation("evaluate", shared=None)


class Shape(NamedTuple):
    """Fixes a search tree, so that any worker can build the same one."""

    soft_limit: int
    """The most cells spent on a clique to put off a maximum. More gives tighter bounds."""
    large_first: int
    memory: int


class Share(NamedTuple):
    """With a shape, a row of the operation "branch": every `hands`-th branch from `hand` on."""

    hand: int
    hands: int
    split: int


class Effort(NamedTuple):
    work: int = 0
    """In table look-ups, of which a core makes about a billion a second."""
    nodes: int = 0
    cells: int = 0
    """Of all the cliques of the tree."""
    exact: int = 0
    """Whether its bounds are the true maxima."""


class Request(NamedTuple):
    """What the rows of a batch share."""

    floor: float
    """Only leaves above this are of interest."""
    branches: Sequence[Branch] = ()

    def to_bytes(self) -> bytes:
        priorities, paths = to_arrays(self.branches)
        return pack(floats=np.append(priorities, self.floor), paths=paths)

    @staticmethod
    def from_bytes(packed: bytes) -> "Request":
        floats, paths = unpack(packed).values()
        return Request(float(floats[-1]), from_arrays(floats[:-1], paths))


class Report(NamedTuple):
    """The leaves that a task found, and the branches that it left open."""

    genes: Genes
    values: Floats
    branches: Sequence[Branch] = ()
    effort: Effort = Effort()

    def to_bytes(self) -> bytes:
        priorities, paths = to_arrays(self.branches)
        effort = np.array(self.effort)
        return pack(
            genes=self.genes, values=self.values, priorities=priorities, paths=paths, effort=effort
        )

    @staticmethod
    def from_bytes(packed: bytes) -> "Report":
        genes, values, priorities, paths, effort = unpack(packed).values()
        return Report(genes, values, from_arrays(priorities, paths), Effort(*effort.tolist()))

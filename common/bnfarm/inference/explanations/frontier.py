"""The open parts of a search tree. Imports no Numba, so that a coordinator can hold them."""

import heapq
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Floats, Genes, Ints


class Branch(NamedTuple):
    """The subtrees of all siblings that come after `path`, at the levels `first` to `end`.

    One branch stands for a whole stack of a depth-first search, so a search can stop, travel and go
    on anywhere at the cost of one path.
    """

    priority: float
    """Minus the upper bound of all that is in it."""
    first: int
    end: int
    path: bytes


class Frontier:
    def __init__(self, branches: Iterable[Branch] = ()) -> None:
        self.branches = sorted(branches)
        """A heap, with the highest bound first."""

    @property
    def bound(self) -> float:
        return -self.branches[0].priority if self.branches else -math.inf

    def add(self, branches: Iterable[Branch], floor: float) -> None:
        for branch in branches:
            if -branch.priority > floor:
                heapq.heappush(self.branches, branch)

    def pop(self) -> Branch:
        return heapq.heappop(self.branches)


class Branches(NamedTuple):
    """Branches as they travel, with a row of `paths` for each."""

    priorities: Floats
    firsts: Ints
    ends: Ints
    paths: Genes

    @staticmethod
    def of(branches: Sequence[Branch]) -> "Branches":
        paths = np.frombuffer(b"".join(branch.path for branch in branches), dtype=np.int16)
        return Branches(
            np.array([branch.priority for branch in branches], dtype=np.float64),
            np.array([branch.first for branch in branches], dtype=np.int64),
            np.array([branch.end for branch in branches], dtype=np.int64),
            paths.reshape(len(branches), -1 if branches else 0),
        )

    def unpacked(self) -> list[Branch]:
        columns = self.priorities.tolist(), self.firsts.tolist(), self.ends.tolist()
        return list(map(Branch, *columns, map(np.ndarray.tobytes, self.paths)))

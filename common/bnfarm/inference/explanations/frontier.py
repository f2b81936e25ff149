"""The open parts of a search tree. Imports no Numba, so that a coordinator can hold them."""

import heapq
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Floats, Genes


class Branch(NamedTuple):
    """The subtrees of all siblings that come after `path`, at the levels `first` to `last`.

    One branch stands for a whole stack of a depth-first search, so a search can stop, travel and go
    on anywhere at the cost of one path.
    """

    priority: float
    """Minus the upper bound of all that is in it."""
    first: int
    last: int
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


def to_arrays(branches: Sequence[Branch]) -> tuple[Floats, Genes]:
    """Their priorities, and a row of first, last and path for each."""
    paths = np.frombuffer(b"".join(branch.path for branch in branches), dtype=np.int16)
    spans = np.array([branch[1:3] for branch in branches], dtype=np.int16).reshape(-1, 2)
    rows = np.hstack([spans, paths.reshape(len(branches), -1 if branches else 0)])
    return np.array([branch.priority for branch in branches]), rows


def from_arrays(priorities: Floats, rows: Genes) -> list[Branch]:
    paths = (row.tobytes() for row in rows[:, 2:])
    return list(map(Branch, priorities.tolist(), rows[:, 0].tolist(), rows[:, 1].tolist(), paths))

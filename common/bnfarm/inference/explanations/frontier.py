"""The open parts of a search. Imports no Numba, so that a coordinator can hold them."""

import heapq
import math
from collections.abc import Iterable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from bnfarm.arrays import Bools

# A frontier that outgrows this is searched depth first, which keeps it from growing further.
_MOST_BYTES = 2**26
_BYTES_OF_AN_ENTRY = 200


class Branch(NamedTuple):
    """In a bucket tree, the siblings that come after `path` at the levels `first` to `end`.

    One branch stands for a whole stack of a depth-first search, so a search can stop, travel and go
    on anywhere at the cost of one path.
    """

    priority: float
    """Minus the upper bound of all that is in it."""
    first: int
    end: int
    path: bytes


class Region(NamedTuple):
    """The configurations whose states are all allowed."""

    priority: float
    """Minus the upper bound of all that is in it."""
    bits: bytes

    @staticmethod
    def of(bound: float, allowed: Bools) -> "Region":
        return Region(-bound, np.packbits(allowed).tobytes())

    def allowed(self, states: int) -> Bools:
        return np.unpackbits(np.frombuffer(self.bits, np.uint8), count=states).astype(np.bool_)


Open = TypeVar("Open", Branch, Region)


class Frontier(Generic[Open]):
    def __init__(self, entries: Iterable[Open] = ()) -> None:
        self.entries: list[Open] = sorted(entries)
        """A heap, with the highest bound first."""

    @property
    def bound(self) -> float:
        return -self.entries[0].priority if self.entries else -math.inf

    @property
    def full(self) -> bool:
        size = _BYTES_OF_AN_ENTRY + len(self.entries[0][-1]) if self.entries else 0
        return len(self.entries) * size >= _MOST_BYTES

    def add(self, entries: Iterable[Open], floor: float) -> None:
        for entry in entries:
            if -entry.priority > floor:
                heapq.heappush(self.entries, entry)

    def pop(self) -> Open:
        return heapq.heappop(self.entries)

    def deal(self, tasks: int, each: int, floor: float, lowest: bool = False) -> list[list[Open]]:
        """Take out the best entries above `floor`, or the `lowest`, and share them among tasks."""
        dealt: list[Open] = []
        if lowest:
            self.entries = sorted(entry for entry in self.entries if -entry.priority > floor)
            dealt, self.entries = self.entries[-tasks * each :], self.entries[: -tasks * each]
        while self.bound > floor and len(dealt) < tasks * each:
            dealt.append(self.pop())
        return [dealt[task::tasks] for task in range(min(tasks, len(dealt)))]

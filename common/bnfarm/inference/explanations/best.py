"""The K best of the configurations offered so far. Imports no Numba."""

import heapq

import numpy as np

from bnfarm.arrays import Floats, Genes
from bnfarm.inference.explanations import TIE


class Best:
    """Unlike a search's archive it keeps no trace of what it has dropped."""

    def __init__(self, k: int, length: int, floor: float = -np.inf) -> None:
        self._k, self._length = k, length
        self.floor = floor
        """Only a value above this is of interest. It rises once there are K."""
        self._heap: list[tuple[float, bytes]] = []
        self._held: set[bytes] = set()

    def __len__(self) -> int:
        return len(self._heap)

    @property
    def top(self) -> float | None:
        return max(self._heap)[0] if self._heap else None

    def offer(self, genes: Genes, values: Floats) -> None:
        for row, value in enumerate(values.tolist()):
            if value > self.floor and (key := genes[row].tobytes()) not in self._held:
                self._held.add(key)
                heapq.heappush(self._heap, (value, key))
                if len(self._heap) > self._k:
                    self._held.remove(heapq.heappop(self._heap)[1])
                if len(self._heap) == self._k:
                    self.floor = self._heap[0][0] + TIE

    def rows(self) -> tuple[Genes, Floats]:
        """Best first, and equals in the order of their states."""
        ranked = sorted(self._heap, reverse=True)
        values = np.array([value for value, _ in ranked])
        genes = np.frombuffer(b"".join(key for _, key in ranked), dtype=np.int16)
        genes = genes.reshape(len(ranked), self._length)
        order: list[tuple[float, bytes, int]] = []
        leader = np.inf
        for row, (value, _) in enumerate(ranked):
            leader = leader if leader - value < TIE else value
            order.append((-leader, genes[row].astype(">i2").tobytes(), row))
        rows = [row for _, _, row in sorted(order)]
        # Equals differ by rounding alone, so their values can stay in descending order.
        return genes[rows], values

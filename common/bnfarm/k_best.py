"""The K best of the chromosomes offered so far, for proofs and searches alike. Imports no Numba."""

import heapq

import numpy as np

from bnfarm.arrays import Floats, Genes

TIE = 1e-9
"""Log probabilities or scores that are closer than this count as equal."""

# Offers wait until the list is read or they fill half a megabyte. Most are beaten by then, and
# never cost a step in Python.
_MOST_WAITING_GENES = 2**18
# So few rows cost less one by one than the calls to NumPy that would sift them.
_FEW = 32


class KBest:
    """Distinct rows. Higher is better, -inf is impossible, and of equals the first offered stays.

    >>> best = KBest(k=2, length=1)
    >>> best.offer(np.array([[7], [8], [9]], dtype=np.int16), np.array([-3.0, -1.0, -2.0]))
    >>> best.rows()[0].tolist()
    [[8], [9]]
    """

    constants = ()
    """With this, a search that moves to another worker takes its list along."""

    def __init__(self, k: int, length: int, floor: float = -np.inf, tie: float = TIE) -> None:
        self._k, self._length, self._floor, self._tie = k, length, floor, tie
        self._heap: list[tuple[float, int, bytes]] = []
        """The value, the negated turn and the genes of each row, so that the worst is on top."""
        self._held: set[bytes] = set()
        self._turns = 0
        self._waiting: list[tuple[Genes, Floats]] = []
        self._waiting_genes = 0

    def __len__(self) -> int:
        self._admit_waiting()
        return len(self._heap)

    @property
    def floor(self) -> float:
        """Only a value above this is of interest. It rises once there are K."""
        self._admit_waiting()
        return self._floor

    @property
    def top(self) -> float | None:
        return max(self._heap)[0] if len(self) else None

    def empty_copy(self, length: int) -> "KBest":
        """A list with the same floor, for rows of another length."""
        return KBest(self._k, length, self.floor, self._tie)

    def offer(self, genes: Genes, values: Floats) -> None:
        """Both are copied, so the caller may reuse them."""
        if len(values) <= _FEW and not self._waiting:
            listed = values.tolist()
            for row in sorted(range(len(listed)), key=listed.__getitem__, reverse=True):
                if listed[row] <= self._floor:
                    break
                self._admit(genes[row].tobytes(), listed[row])
        elif len(values):
            self._waiting.append((genes.copy(), values.copy()))
            self._waiting_genes += genes.size
        if self._waiting_genes > _MOST_WAITING_GENES:
            self._admit_waiting()

    def rows(self) -> tuple[Genes, Floats]:
        """Best first, and equals in the order of their genes."""
        self._admit_waiting()
        ranked = sorted(self._heap, reverse=True)
        values = np.array([value for value, _, _ in ranked])
        genes = np.frombuffer(b"".join(key for _, _, key in ranked), dtype=np.int16)
        genes = genes.reshape(len(ranked), self._length)
        order: list[tuple[float, bytes, int]] = []
        leader, big_endian = np.inf, genes.astype(">i2")
        for row, value in enumerate(values.tolist()):
            leader = leader if leader - value < self._tie else value
            order.append((-leader, big_endian[row].tobytes(), row))
        rows = [row for _, _, row in sorted(order)]
        # Equals differ by rounding alone, so their values can stay in descending order.
        return genes[rows], values

    def _admit_waiting(self) -> None:
        if not self._waiting:
            return
        genes, values = map(np.concatenate, zip(*self._waiting, strict=True))
        self._waiting, self._waiting_genes = [], 0
        # Sorting the K highest is enough, unless some of them turn out to be repeats.
        while len(contenders := values[values > self._floor]):
            place = max(len(contenders) - self._k, 0)
            leaders = np.flatnonzero(values >= np.partition(contenders, place)[place])
            for row in leaders[np.argsort(-values[leaders], kind="stable")].tolist():
                if values[row] <= self._floor:
                    break
                self._admit(genes[row].tobytes(), float(values[row]))
            values[leaders] = -np.inf

    def _admit(self, key: bytes, value: float) -> None:
        if key in self._held:
            return
        self._held.add(key)
        self._turns += 1
        heapq.heappush(self._heap, (value, -self._turns, key))
        if len(self._heap) > self._k:
            self._held.remove(heapq.heappop(self._heap)[2])
        if len(self._heap) == self._k:
            self._floor = self._heap[0][0] + self._tie

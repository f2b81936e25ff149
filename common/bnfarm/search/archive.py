"""The table of seen chromosomes and the K best of them.

A seen chromosome is kept as a 64-bit fingerprint and a fitness, whatever its length. Among 50
million, two share a fingerprint in about one run of 10,000; the later one is then taken as seen.
The K best are kept whole, each with its own fitness, so a clash cannot put a wrong value there.
"""

from collections.abc import Sequence

import numpy as np

from bnfarm.arrays import Array, Bools, Floats, Genes
from bnfarm.k_best import KBest
from bnfarm.kernel import inner_kernel, kernel
from bnfarm.search.base import Seen

_FIRST_SLOTS = 2**13
# Past this, linear probing for an unseen chromosome takes more than 8 steps on average.
_MOST_LOAD = 0.75
_EMPTY = np.uint64(0)


class Archive:
    """Higher fitness is better, -inf is impossible, and of equals the first added stays.

    >>> archive = Archive(length=2, k=1)
    >>> archive.add(np.array([[0, 1], [1, 1]]), np.array([-2.0, -1.0]))
    >>> archive.unseen(np.array([[1, 1], [1, 0], [1, 0]])).tolist()
    [False, True, False]
    >>> archive.best()[0].tolist()
    [[1, 1]]
    """

    # The table is saved through `news`, a part at a time.
    constants = ("_weights", "_prints", "_values", "_news")

    def __init__(self, length: int, k: int) -> None:
        self._length = length
        self._weights = np.random.PCG64(0).random_raw(length)
        self._prints = np.zeros(_FIRST_SLOTS, dtype=np.uint64)
        self._values = np.empty(_FIRST_SLOTS)
        self._seen = 0
        self._best = KBest(k, length)
        self._news: list[Seen] | None = None

    def __len__(self) -> int:
        """The number of distinct chromosomes added."""
        return self._seen

    def recall(self, genes: Genes) -> tuple[Floats, Bools]:
        """`fitness` and `unseen` in one pass."""
        genes = self._checked(genes)
        fitness, unseen = np.empty(len(genes)), np.empty(len(genes), dtype=np.bool_)
        met = np.zeros(2 << len(genes).bit_length(), dtype=np.uint64)
        _recall(genes, self._weights, self._prints, self._values, met, fitness, unseen)
        return fitness, unseen

    def unseen(self, genes: Genes) -> Bools:
        """True for the first copy of each row that has not been added."""
        return self.recall(genes)[1]

    def fitness(self, genes: Genes) -> Floats:
        """The fitness that each row was added with, or NaN."""
        return self.recall(genes)[0]

    def add(self, genes: Genes, fitness: Floats) -> None:
        """A row that has been added before keeps its first fitness."""
        genes, fitness = self._checked(genes), np.array(fitness, dtype=np.float64)
        if fitness.shape != (len(genes),):
            raise ValueError(f"{fitness.size} values were given for {len(genes)} chromosomes")
        if self._seen + len(genes) > _MOST_LOAD * len(self._prints):
            self._grow_table(self._seen + len(genes))
        added = np.zeros(len(genes), dtype=np.uint64)
        self._seen += _add(genes, fitness, self._weights, self._prints, self._values, added)
        self._best.offer(genes, fitness)
        if self._news is not None:
            self._news.append(Seen(added, fitness))

    def news(self) -> Seen:
        """The entries since the last call, or since `take_in`."""
        parts, self._news = self._news, []
        if parts is None:
            parts = [Seen(self._prints, self._values)]
        prints = np.concatenate([self._prints[:0], *(part.fingerprints for part in parts)])
        values = np.concatenate([self._values[:0], *(part.fitness for part in parts)])
        return Seen(prints[prints != _EMPTY], values[prints != _EMPTY])

    def take_in(self, parts: Sequence[Seen]) -> None:
        """Fill the table with all the news of the archive whose attributes this one has got."""
        if self._seen > _MOST_LOAD * len(self._prints):
            self._grow_table(self._seen)
        if sum(len(part.fingerprints) for part in parts) != self._seen or any(
            part.fingerprints.shape != part.fitness.shape for part in parts
        ):
            raise ValueError("these are the entries of another archive")
        for part in parts:
            _move(*part, self._prints, self._values)
        self._news = []

    def best(self) -> tuple[Genes, Floats]:
        """Up to K possible chromosomes and their fitness, best first."""
        return self._best.rows()

    def _checked(self, genes: Genes) -> Genes:
        genes = np.ascontiguousarray(genes, dtype=np.int16)
        if genes.shape[1:] != (self._length,):
            raise ValueError(f"expected rows of {self._length} genes, not the shape {genes.shape}")
        # Numba would compile each kernel a second time for a read-only array.
        return genes if genes.flags.writeable else genes.copy()

    def _grow_table(self, entries: int) -> None:
        slots = 1 << int(entries / _MOST_LOAD).bit_length()
        prints, values = np.zeros(slots, dtype=np.uint64), np.empty(slots)
        _move(self._prints, self._values, prints, values)
        self._prints, self._values = prints, values


@inner_kernel
def _fingerprint(genes: Genes, row: int, weights: Array) -> np.uint64:
    total = np.uint64(1)
    for gene in range(len(weights)):
        total += weights[gene] * np.uint64(genes[row, gene])
    # The slot comes from the low bits, which in a sum of products depend on low bits alone.
    total = (total ^ (total >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return (total ^ (total >> np.uint64(32))) or np.uint64(1)


@inner_kernel
def _slot(prints: Array, fingerprint: np.uint64) -> np.uint64:
    """Where the fingerprint is, or else the empty slot where it belongs."""
    last = np.uint64(len(prints) - 1)
    slot = fingerprint & last
    while prints[slot] != _EMPTY and prints[slot] != fingerprint:
        slot = (slot + np.uint64(1)) & last
    return slot


@kernel
def _recall(
    genes: Genes,
    weights: Array,
    prints: Array,
    values: Floats,
    met: Array,
    fitness: Floats,
    unseen: Bools,
) -> None:
    for row in range(len(genes)):
        fingerprint = _fingerprint(genes, row, weights)
        slot = _slot(prints, fingerprint)
        if prints[slot] == _EMPTY:
            slot = _slot(met, fingerprint)
            fitness[row], unseen[row] = np.nan, met[slot] == _EMPTY
            met[slot] = fingerprint
        else:
            fitness[row], unseen[row] = values[slot], False


@kernel
def _add(
    genes: Genes, fitness: Floats, weights: Array, prints: Array, values: Floats, new: Array
) -> int:
    """Counts the new rows, whose fingerprints go in `new`. The others' fitness becomes -inf."""
    added = 0
    for row in range(len(genes)):
        fingerprint = _fingerprint(genes, row, weights)
        slot = _slot(prints, fingerprint)
        if prints[slot] == _EMPTY:
            prints[slot], values[slot] = fingerprint, fitness[row]
            new[row] = fingerprint
            added += 1
        else:
            fitness[row] = -np.inf
    return added


@kernel
def _move(old_prints: Array, old_values: Floats, prints: Array, values: Floats) -> None:
    for old in range(len(old_prints)):
        if old_prints[old] != _EMPTY:
            slot = _slot(prints, old_prints[old])
            prints[slot], values[slot] = old_prints[old], old_values[old]

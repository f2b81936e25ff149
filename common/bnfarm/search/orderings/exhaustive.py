"""All orderings by rank, and summaries of them that can be merged in any grouping."""

import itertools
import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Floats, Genes, Ints

BEST_KEPT = 10
ANY_HASH = 2**63 - 1
_MOST_BINS = 64
_FINEST_BIN = 2.0**-20
# These take 32 MB, and estimate any larger number of graphs to about 0.1%.
_MOST_HASHES = 2**22


def orderings_in_range(variables: int, start: int, stop: int) -> Genes:
    """By lexicographic rank. `start` is a multiple of the least factorial that covers the range."""
    tail = next(size for size in range(1, variables + 1) if math.factorial(size) >= stop - start)
    left, head, rank = list(range(variables)), [], start
    while len(left) > tail:
        index, rank = divmod(rank, math.factorial(len(left) - 1))
        head.append(left.pop(index))
    orderings = np.empty((stop - start, variables), dtype=np.int16)
    orderings[:, : len(head)] = head
    orderings[:, len(head) :] = np.array(left, dtype=np.int16)[_permutations(tail)[: stop - start]]
    return orderings


@cache
def _permutations(size: int) -> Ints:
    return np.array(list(itertools.permutations(range(size))))


class EnumerationSummary(NamedTuple):
    """What some orderings led to."""

    orderings: Genes
    """The first ordering to reach each of the best graphs, best first."""
    fitness: Floats
    graphs: Ints
    hashes: Ints
    """The lowest hashes of all the graphs, sorted."""
    bins: Floats
    """The lower edges of a histogram of fitness, and the last upper one."""
    counts: Ints

    @staticmethod
    def of(
        orderings: Genes, fitness: Floats, graphs: Ints, highest_hash: int
    ) -> "EnumerationSummary":
        # Neighbours in rank mostly share a graph, and dropping them spares most of the sorting.
        changes = np.flatnonzero(np.diff(graphs, prepend=graphs[0] ^ 1))
        runs = np.diff(changes, append=len(graphs))
        fitness, graphs = fitness[changes], graphs[changes]
        hashes = _distinct(graphs[graphs <= highest_hash])
        histogram = _histogram(fitness, runs, _FINEST_BIN)
        return EnumerationSummary(
            *_best_graphs(orderings[changes], fitness, graphs), hashes, *histogram
        )

    @staticmethod
    def merged(parts: Sequence["EnumerationSummary"]) -> "EnumerationSummary":
        orderings, fitness, graphs, hashes, _, counts = map(
            np.concatenate, zip(*parts, strict=True)
        )
        edges = np.concatenate([part.bins[:-1] for part in parts])
        histogram = _histogram(edges, counts, max(part.bins[1] - part.bins[0] for part in parts))
        return EnumerationSummary(
            *_best_graphs(orderings, fitness, graphs), _distinct(hashes)[:_MOST_HASHES], *histogram
        )

    @property
    def highest_hash(self) -> int:
        """Above this, a hash would not be kept."""
        return ANY_HASH if len(self.hashes) < _MOST_HASHES else int(self.hashes[-1])

    @property
    def distinct_graphs(self) -> int:
        """Exact while all hashes are kept, and then estimated from how densely they lie."""
        return len(self.hashes) * 2**64 // (self.highest_hash + 2**63 + 1)


def _distinct(hashes: Ints) -> Ints:
    hashes = np.sort(hashes)
    return np.extract(np.diff(hashes, prepend=hashes[:1] ^ 1), hashes)


def _best_graphs(orderings: Genes, fitness: Floats, graphs: Ints) -> tuple[Genes, Floats, Ints]:
    """The first ordering for each of the best graphs. `KBest` would list one graph many times."""
    contenders = np.flatnonzero(fitness >= np.unique(fitness)[-BEST_KEPT:][0])
    firsts = contenders[np.sort(np.unique(graphs[contenders], return_index=True)[1])]
    best = firsts[np.argsort(-fitness[firsts], kind="stable")[:BEST_KEPT]]
    return orderings[best], fitness[best], graphs[best]


def _histogram(values: Floats, counts: Ints, width: float) -> tuple[Floats, Ints]:
    """Widths are powers of two and edges their multiples, so finer bins nest in coarser ones."""
    low, high = float(values.min()), float(values.max())
    while high // width - low // width >= _MOST_BINS:
        width *= 2
    totals = np.bincount((np.floor(values / width) - low // width).astype(np.int64), counts)
    return (low // width + np.arange(len(totals) + 1)) * width, totals.astype(np.int64)

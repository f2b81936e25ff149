"""The arrays that the kernels of structure learning work in, and how they are laid out."""

import math
from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Array, Bools, Genes, Ints
from bnfarm.kernel import kernel
from bnfarm.learning.counts import varying
from bnfarm.learning.tally import UNSCORED, Tally, extend_address
from bnfarm.model.constraints import Constraints
from bnfarm.model.dataset import Dataset

FORBIDDEN, PERMITTED, REQUIRED = range(3)

# A node of the tree is one family: these fields, then its required parents, then the rest, sorted.
KEY, NEXT, SCORE, CHILD, SIZE, ADDITIONS, REVISIONS, PARENTS = range(8)
# A list of steps from a node is best first, and ends in a lone END. Offset 0 means not yet known.
NEEDS, REACHES, TARGET, STEP = range(4)
END = -1
# The first words of the heap: the offset of its free part, and a list without steps.
FREE, NO_STEPS = range(2)

_TIE = 1e-9


class Tree(NamedTuple):
    """The families met so far, each with the steps that improve it. It is emptied when full."""

    tally: Tally
    extend: int
    """The address of the kernel that scores families."""
    heap: Ints
    buckets: Ints
    roots: Ints
    """Each variable's family of required parents, and then where the other nodes begin."""
    salts: Ints
    """Random words, whose exclusive or over a family is its key."""
    arcs: Array
    """`arcs[child, parent]` is FORBIDDEN, PERMITTED or REQUIRED."""
    max_parents: int
    tie: int
    reserve: int
    """The most words that working out one list of steps can take."""


class Layout(NamedTuple):
    """One ordering and its graph, with what local search keeps between moves."""

    order: Ints
    positions: Ints
    scores: Ints
    keys: Ints
    parents: Genes
    """A row for each variable, ended by END."""
    watched: Array
    """`watched[u, v] == stamps[v]` if v's family may change when u passes v."""
    stamps: Array
    awake: Bools
    dragged: Bools
    journal: Ints
    """The number of moves that can be undone, then each one's variable and former position."""
    random: Array


def new_tree(
    data: Dataset, constraints: Constraints, max_parents: int, tally: Tally, cache_bytes: int
) -> Tree:
    variables = len(data.names)
    varies = varying(data)
    arcs = (constraints.permitted & varies & varies[:, None]).astype(np.int8)
    salts = np.random.default_rng(0).integers(2**63, size=2 * variables)
    words, roots = [0, END], []
    for child, parents in enumerate(constraints.required):
        roots.append(len(words))
        words += [int(salts[variables + child]), 0, UNSCORED, child, len(parents), 0, 0, *parents]
        for parent in parents:
            arcs[child, parent] = REQUIRED
    words[FREE] = len(words)
    reserve = (max_parents + 1) * (variables + 2) * (2 * STEP + PARENTS + max_parents)
    # One walk down the tree must fit, however small the cache.
    heap = np.empty(max(cache_bytes // 8, 16 * reserve) + len(words), dtype=np.int64)
    heap[: len(words)] = words
    buckets = np.zeros(2 ** (len(heap) // 256).bit_length(), dtype=np.int64)
    tie = math.ceil(_TIE * tally.scale)
    return Tree(
        tally,
        extend_address(),
        heap,
        buckets,
        np.array([*roots, len(words)]),
        salts,
        arcs,
        max_parents,
        tie,
        reserve,
    )


def new_layout(variables: int, most_parents: int) -> Layout:
    return Layout(
        order=np.zeros(variables, dtype=np.int64),
        # The added variable precedes all others, so a step that needs it can always be taken.
        positions=np.full(variables + 1, -1, dtype=np.int64),
        scores=np.zeros(variables, dtype=np.int64),
        keys=np.zeros(variables, dtype=np.int64),
        parents=np.full((variables, most_parents + 1), END, dtype=np.int16),
        # Two more columns, for trial walks.
        watched=np.zeros((variables + 1, variables + 2), dtype=np.uint8),
        stamps=np.zeros(variables + 2, dtype=np.uint8),
        awake=np.zeros(variables, dtype=np.bool_),
        dragged=np.zeros(variables, dtype=np.bool_),
        journal=np.zeros(16 * variables + 256, dtype=np.int64),
        random=np.ones(1, dtype=np.uint64),
    )


@kernel
def first_stray_row(orderings: Ints, last_seen: Ints) -> int:
    """The first row that is not a permutation, or -1. `last_seen` starts as a zero a column."""
    for row in range(len(orderings)):
        for variable in orderings[row]:
            if not 0 <= variable < len(last_seen) or last_seen[variable] > row:
                return row
            last_seen[variable] = row + 1
    return -1

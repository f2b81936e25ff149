"""Depth-first branch and bound. Each level of the search fixes one explained variable."""

from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Array, Floats, Genes
from bnfarm.inference.explanations.program import Code
from bnfarm.inference.explanations.steps import Memory, run_step
from bnfarm.kernel import borrowing, borrowing_kernel, inlined_kernel, kernel

LEVEL = np.dtype(
    [
        ("gene", np.int64),  # its variable's place in the explanation set
        ("arity", np.int64),
        ("first_step", np.int64),  # its steps write an upper bound for each state
        ("end_step", np.int64),
        ("work", np.int64),  # of those steps
        ("first_bound", np.int64),  # in `Memory.own`
    ]
)
UNTRIED = -1
"""In a path, the state of a level none of whose children has been tried."""


class Leaves(NamedTuple):
    """Room for the explanations that a dive finds."""

    genes: Genes
    values: Floats


class Dive(NamedTuple):
    first_level: int
    """The dive kept to the subtrees from this level down."""
    last_level: int
    """Where it stopped."""
    leaves: int
    bounded: int
    """The children that it worked out a bound for."""
    work: int
    bound_above: float
    """The best that is left on the old path, above `first_level`."""
    bound_below: float
    """The best that is left on the old path, below `first_level`."""
    bound_onward: float
    """The best that is left on the new path."""


@borrowing
@kernel
def dive(
    code: Code,
    levels: Array,
    memory: Memory,
    path: Genes,
    first: int,
    end: int,
    split: bool,
    floor: float,
    budget: int,
    leaves: Leaves,
) -> Dive:
    """Search the later siblings of `path` at the levels `first` to `end`, and change `path`.

    With `split` it takes only those at the level of the best one. It stops when `budget` is spent
    or `leaves` is full.
    """
    work = bounded = found = 0
    for depth in range(end):
        work += _expand(code, levels, depth, path, memory)
    start, depth, above, below = first, end - 1, -np.inf, -np.inf
    if split:
        start = depth = _best_level(levels, memory.own, path, first, end)[0]
        above = _best_level(levels, memory.own, path, first, start)[1]
        below = _best_level(levels, memory.own, path, start + 1, end)[1]
    budget += work
    while depth >= start:
        state, bound = _next_child(levels, depth, memory.own, path[depth])
        if bound <= floor:
            depth -= 1
        elif work >= budget or found == len(leaves.values):
            break
        elif depth + 1 < len(path):
            path[depth], path[depth + 1] = state, UNTRIED
            depth += 1
            work += _expand(code, levels, depth, path, memory)
            bounded += levels[depth].arity
        else:
            path[depth], leaves.values[found] = state, bound
            for level in range(len(path)):
                leaves.genes[found, levels[level].gene] = path[level]
            found += 1
    onward = _best_level(levels, memory.own, path, start, depth + 1)[1]
    return Dive(start, depth, found, bounded, work, above, below, onward)


@inlined_kernel
def _expand(code: Code, levels: Array, depth: int, path: Genes, memory: Memory) -> int:
    """Bound the children of the node that `path` leads to. Returns the work."""
    for step in range(levels[depth].first_step, levels[depth].end_step):
        run_step(code, step, path, memory)
    return levels[depth].work  # type: ignore[no-any-return]


@borrowing_kernel
def _next_child(levels: Array, depth: int, bounds: Floats, after: int) -> tuple[int, float]:
    """Children are taken from the highest bound down, and equals in the order of their states."""
    level = levels[depth]
    ceiling = np.inf if after == UNTRIED else bounds[level.first_bound + after]
    best, top = UNTRIED, -np.inf
    for state in range(level.arity):
        bound = bounds[level.first_bound + state]
        if bound > top and (bound < ceiling or (bound == ceiling and state > after)):
            best, top = state, bound
    return best, top


@borrowing_kernel
def _best_level(
    levels: Array, bounds: Floats, path: Genes, first: int, end: int
) -> tuple[int, float]:
    """Where the best later sibling is, and its bound. Of equals the deepest, which ends soonest."""
    best, top = first, -np.inf
    for depth in range(first, end):
        bound = _next_child(levels, depth, bounds, path[depth])[1]
        if bound >= top:
            best, top = depth, bound
    return best, top

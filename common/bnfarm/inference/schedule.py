"""An elimination order, compiled into a clique tree and the index maps that propagation follows.

Step `i` of the order becomes clique `i`. Its axes are sorted by when they go, so the first is the
variable that it sums out, and the rest are its separator. Its parent is the clique of the second
axis. The inputs of a clique are its children and the factors that no earlier clique holds; each
of them has the clique's own variable as the first axis of what it sends. Everything about a clique
can therefore be done for one state of that variable at a time, on one contiguous *slice*.
"""

from typing import Any, NamedTuple, cast

import numpy as np

from bnfarm.arrays import Array, Ints
from bnfarm.inference.elimination import Elimination
from bnfarm.inference.factors import Factors
from bnfarm.kernel import inner_kernel, kernel

CLIQUE = np.dtype(
    [
        ("variable", np.int64),
        ("arity", np.int64),
        ("first_state", np.int64),  # among the states of all variables
        ("first_cell", np.int64),  # among the cells of all cliques
        ("width", np.int64),  # the cells of one slice
        ("root", np.int64),  # its number among the roots, or -1
        ("first_input", np.int64),  # or -1
    ]
)

# A clique's slice is a sequence of runs of cells. Each run meets the run of the input's slice that
# starts at an entry of the outer map plus one of the inner map, which changes faster. Each such
# start serves `repeats` runs in a row. The maps lie end to end, in the order given here.
INPUT = np.dtype(
    [
        ("next", np.int64),  # the next input of the same clique, or -1
        ("child", np.int64),  # or -1 for a factor
        ("width", np.int64),
        ("run", np.int64),
        ("repeats", np.int64),
        ("outer_map", np.int64),
        ("inner_map", np.int64),
        ("value_map", np.int64),  # where each cell of a factor is among the values
    ]
)

# A shorter tail of cells costs more as a vector than cell by cell.
_SHORTEST_TAIL = 8
# The inner map stays in the first-level cache, and is long enough to hide the outer loop.
_INNER_CELLS = 128

ZERO = cast(int, np.int64(0))
"""For a literal 0 as an argument, Numba would compile an inner kernel a second time."""


class Schedule(NamedTuple):
    cliques: Array
    inputs: Array
    maps: Array
    axis_starts: Ints
    axes: Ints
    cells: int
    widest: int
    roots: int
    states: int


def compile_schedule(factors: Factors, elimination: Elimination) -> Schedule:
    """`elimination` is of these factors, or of those that they were simplified from."""
    count = len(factors.arities)
    if len(elimination.sizes) != count:
        raise ValueError("a variable is in no factor")
    starts, axes = elimination.cliques.starts, elimination.cliques.members.copy()
    cliques = np.empty(count, CLIQUE)
    inputs = np.empty(count + len(factors.starts) - 1, INPUT)
    maps, *sizes = _compile(factors, starts, axes, cliques, inputs)
    return Schedule(cliques, inputs, maps, starts, axes, *sizes)


@inner_kernel
def _sort_axes(axes: Ints, start: int, stop: int, ranks: Ints, arities: Ints) -> int:
    """Sort by rank, and return the cells of one slice."""
    cells = 1
    for place in range(start, stop):
        variable = axes[place]
        cells *= arities[variable]
        while place > start and ranks[axes[place - 1]] > ranks[variable]:
            axes[place] = axes[place - 1]
            place -= 1
        axes[place] = variable
    return cells // arities[axes[start]]  # type: ignore[no-any-return]


@inner_kernel
def _write_map(
    maps: Array, first: int, axes: Ints, start: int, stop: int, arities: Ints, strides: Ints
) -> int:
    """From `maps[first]` on, write the place of each combination of some axes. Return the end."""
    length = 1
    for axis in range(stop - 1, start - 1, -1):
        stride, longer = strides[axes[axis]], length * arities[axes[axis]]
        for place in range(first + length, first + longer):
            maps[np.uint64(place)] = maps[np.uint64(place - length)] + stride
        length = longer
    return first + length


@inner_kernel
def _write_slice_maps(
    entry: Any, maps: Array, axes: Ints, start: int, stop: int, arities: Ints, strides: Ints
) -> None:
    """Relate a slice with the given axes to an input, which has strides for those it shares."""
    # The last axes need no map as long as the input has all of them, or none.
    shared, tail, mapped = True, 1, stop
    while mapped > start:
        variable = axes[mapped - 1]
        if tail == 1:
            shared = strides[variable] > 0
        elif shared != (strides[variable] > 0) and arities[variable] > 1:
            break
        mapped -= 1
        tail *= arities[variable]
    if tail < _SHORTEST_TAIL and mapped > start:
        tail, mapped = 1, stop
    entry.run, entry.repeats = (tail, 1) if shared else (1, tail)
    inner, middle = 1, mapped
    while middle > start and inner < _INNER_CELLS:
        middle -= 1
        inner *= arities[axes[middle]]
    maps[entry.outer_map] = 0
    entry.inner_map = _write_map(maps, entry.outer_map, axes, start, middle, arities, strides)
    maps[entry.inner_map] = 0
    entry.value_map = _write_map(maps, entry.inner_map, axes, middle, mapped, arities, strides)


@inner_kernel
def _lay_out(
    arities: Ints, starts: Ints, axes: Ints, ranks: Ints, cliques: Array
) -> tuple[int, int, int, int]:
    """Fill in the cliques, and return the sizes that a schedule lists."""
    cells = widest = roots = states = 0
    for step in range(len(cliques)):
        ranks[axes[starts[step]]] = step
    for variable, arity in enumerate(arities):
        step = ranks[variable]
        clique = cliques[step]
        clique.variable, clique.arity, clique.first_state = variable, arity, states
        clique.width = _sort_axes(axes, starts[step], starts[step + 1], ranks, arities)
        clique.first_cell, clique.first_input, clique.root = cells, -1, -1
        if starts[step + 1] - starts[step] == 1:
            clique.root = roots
            roots += 1
        cells += arity * clique.width
        widest = max(widest, clique.width)
        states += arity
    return cells, widest, roots, states


@kernel
def _compile(
    factors: Factors, starts: Ints, axes: Ints, cliques: Array, inputs: Array
) -> tuple[Array, int, int, int, int]:
    arities, count = factors.arities, len(cliques)
    ranks, strides = np.empty(count, np.int64), np.zeros(count, np.int64)
    scope = np.empty(count, np.int64)
    cells, widest, roots, states = _lay_out(arities, starts, axes, ranks, cliques)
    maps, end = np.empty(64 * len(inputs), np.uint32), ZERO

    for number in range(len(inputs)):
        entry, factor = inputs[number], number - count
        entry.child = number if factor < 0 else -1
        if factor < 0:
            source, start, stop = axes, starts[number] + 1, starts[number + 1]
        else:
            source, start, stop = (
                factors.members,
                factors.starts[factor],
                factors.starts[factor + 1],
            )
        length = stop - start
        if not length:
            continue
        for axis in range(length):
            scope[axis] = source[start + axis]
        entry.width = _sort_axes(scope, ZERO, length, ranks, arities)
        step = ranks[scope[0]]
        clique = cliques[step]
        entry.next, clique.first_input = clique.first_input, number

        needed = end + clique.width + 1 + (factor >= 0) * entry.width * clique.arity
        if needed > len(maps):
            full, maps = maps, np.empty(2 * needed, np.uint32)
            for place in range(end):
                maps[place] = full[place]

        stride = 1
        for axis in range(length - 1, 0, -1):
            strides[scope[axis]] = stride
            stride *= arities[scope[axis]]
        entry.outer_map = end
        _write_slice_maps(entry, maps, axes, starts[step] + 1, starts[step + 1], arities, strides)
        end = entry.value_map
        if factor >= 0:
            for axis in range(start, stop):
                strides[factors.members[axis]] = factors.strides[axis]
            maps[end] = factors.offsets[factor]
            end = _write_map(maps, end, scope, ZERO, length, arities, strides)
        for axis in range(length):
            strides[scope[axis]] = 0
    return maps[:end], cells, widest, roots, states

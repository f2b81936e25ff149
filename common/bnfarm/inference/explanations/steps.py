"""Kernels that run the steps of a `Program` in logarithms, where nothing can underflow.

The flat array comes in two parts: `shared`, which is only read, and then `values`.
"""

import math
from typing import Any

import numpy as np

from bnfarm.arrays import Floats, Genes, Ints
from bnfarm.inference.explanations.program import Factors, Program
from bnfarm.kernel import inner_kernel, kernel

_HEADER = 7
_BLOCK = 128
# Columns of the scratch array. The counter is an axis's; the rest are a factor's.
_COUNTER, _PLACE, _STRIDES, _OFFSETS = range(4)
# A term this far below the largest changes no bit of a sum.
_NEGLIGIBLE = -40.0

# A level of a search tree fixes one gene. Its steps, which lie from START to STOP in the code and
# cost WORK, write an upper bound for each of its ARITY states, from `values[BOUNDS]` on.
GENE, ARITY, START, STOP, WORK, BOUNDS = range(6)
UNTRIED = -1


def tabulate(factors: Factors, program: Program) -> Floats:
    """The flat array of the factors and of all that `program` makes of them."""
    values = np.empty(program.size)
    _take_logs(factors.probabilities, values)
    run(program.code(), np.empty(0), values, np.empty(0, np.int16), *workspace(program.widest))
    return values


def workspace(widest: int) -> tuple[Ints, Floats]:
    """What a kernel needs for steps of up to `widest` axes and factors."""
    return np.empty((widest, _OFFSETS + _BLOCK), dtype=np.int64), np.empty(_BLOCK)


@kernel
def _take_logs(probabilities: Floats, values: Floats) -> None:
    # NumPy's logarithm differs in the last bit from one CPU to another.
    for cell in range(len(probabilities)):
        values[cell] = math.log(probabilities[cell])


@kernel
def run(
    code: Ints, shared: Floats, values: Floats, states: Genes, scratch: Ints, terms: Floats
) -> None:
    at: Any = np.int64(0)  # A literal would compile the callee a second time.
    while at < len(code):
        _step(code, at, shared, values, states, scratch, terms)
        at += code[at]


@inner_kernel
def _step(
    code: Ints, at: int, shared: Floats, values: Floats, states: Genes, scratch: Ints, terms: Floats
) -> None:
    """The last axes form a block, whose offsets are listed once; an odometer turns the rest."""
    target, folded, maximise = code[at + 1] - len(shared), code[at + 3], code[at + 4]
    axes, factors, sizes = code[at + 5], code[at + 6], at + _HEADER
    outer, block, blocks = axes, 1, code[at + 2] * folded
    while outer and block * code[sizes + outer - 1] <= len(terms) and block < blocks * 4:
        outer -= 1
        block *= code[sizes + outer]
        blocks //= code[sizes + outer]
    for axis in range(outer):
        scratch[axis, _COUNTER] = 0
    word = sizes + axes
    for factor in range(factors):
        word = _locate(code, word, sizes, axes, outer, states, scratch, factor)

    top, total, left = -np.inf, 1.0, folded
    for _ in range(blocks):
        for cell in range(block):
            terms[cell] = 0.0
        for factor in range(factors):
            place, power = scratch[factor, _PLACE], code[scratch[factor, _STRIDES] - 2]
            if place < len(shared):
                for cell in range(block):
                    offset = scratch[factor, _OFFSETS + cell]
                    terms[cell] += power * shared[np.uint64(place + offset)]
            else:
                for cell in range(block):
                    offset = scratch[factor, _OFFSETS + cell] - len(shared)
                    terms[cell] += power * values[np.uint64(place + offset)]
        for cell in range(block):
            term = terms[cell]
            gap = -abs(term - top)
            if not maximise and gap > _NEGLIGIBLE:
                share = math.exp(gap)
                total = total * share + 1.0 if term > top else total + share
            elif term > top:
                total = 1.0
            top = max(top, term)
            left -= 1
            if not left:
                values[target] = top if total == 1.0 else top + math.log(total)
                top, total, left = -np.inf, 1.0, folded
                target += 1
        for axis in range(outer - 1, -1, -1):
            scratch[axis, _COUNTER] += 1
            wraps = scratch[axis, _COUNTER] == code[sizes + axis]
            move = 1 - code[sizes + axis] if wraps else 1
            for factor in range(factors):
                scratch[factor, _PLACE] += move * code[scratch[factor, _STRIDES] + axis]
            if not wraps:
                break
            scratch[axis, _COUNTER] = 0


@inner_kernel
def _locate(
    code: Ints,
    word: int,
    sizes: int,
    axes: int,
    outer: int,
    states: Genes,
    scratch: Ints,
    factor: int,
) -> int:
    """Fill the row of `scratch` for the factor at `word`, and return where the next one is."""
    start, strides = code[word], word + 3
    end = strides + axes + 2 * code[word + 2]
    for pair in range(strides + axes, end, 2):
        start += states[code[pair]] * code[pair + 1]
    scratch[factor, _PLACE], scratch[factor, _STRIDES], scratch[factor, _OFFSETS] = (
        start,
        strides,
        0,
    )
    listed = 1
    for axis in range(axes - 1, outer - 1, -1):
        stride = code[strides + axis]
        for cell in range(listed * (code[sizes + axis] - 1)):
            later = np.uint64(_OFFSETS + listed + cell)
            scratch[factor, later] = scratch[factor, _OFFSETS + cell] + stride
        listed *= code[sizes + axis]
    return int(end)


@kernel
def dive(
    code: Ints,
    levels: Ints,
    shared: Floats,
    values: Floats,
    scratch: Ints,
    terms: Floats,
    path: Genes,
    first: int,
    last: int,
    floor: float,
    budget: int,
    split: bool,
    leaves: Genes,
    leaf_values: Floats,
) -> tuple[int, int, int, int, int, float, float, float]:
    """Depth-first branch and bound on the later siblings of `path` at levels `first` to `last`.

    With `split` it keeps to the level `start` of the best sibling; without, `start` is `first`.
    It ends at the level `depth`, with `path` changed, when `budget` is spent or `leaves` is full.
    Returns start, depth, leaves found, children bounded, work, and the best bounds that are left:
    on the old path above `start`, on the old path below it, and on the new path.
    """
    work = bounded = found = 0
    for level in range(last):
        work += _expand(code, levels, level, shared, values, path, scratch, terms)
    start, depth, above, below = first, last - 1, -np.inf, -np.inf
    if split:
        start = depth = _best_level(levels, values, path, first, last)[0]
        above = _best_level(levels, values, path, first, start)[1]
        below = _best_level(levels, values, path, start + 1, last)[1]
    budget += work
    while depth >= start:
        state, bound = _next_child(levels, depth, values, path[depth])
        if bound <= floor:
            depth -= 1
        elif work >= budget or found == len(leaves):
            break
        elif depth + 1 < len(path):
            path[depth], path[depth + 1] = state, UNTRIED
            depth += 1
            work += _expand(code, levels, depth, shared, values, path, scratch, terms)
            bounded += levels[depth, ARITY]
        else:
            path[depth], leaf_values[found] = state, bound
            for level in range(len(path)):
                leaves[found, levels[level, GENE]] = path[level]
            found += 1
    onward = _best_level(levels, values, path, start, depth + 1)[1]
    return start, depth, found, bounded, work, above, below, onward


@inner_kernel
def _expand(
    code: Ints,
    levels: Ints,
    level: int,
    shared: Floats,
    values: Floats,
    path: Genes,
    scratch: Ints,
    terms: Floats,
) -> int:
    at = levels[level, START]
    while at < levels[level, STOP]:
        _step(code, at, shared, values, path, scratch, terms)
        at += code[at]
    return int(levels[level, WORK])


@inner_kernel
def _next_child(levels: Ints, level: int, values: Floats, after: int) -> tuple[int, float]:
    """Children are taken from the highest bound down, and equals in the order of their states."""
    bounds = levels[level, BOUNDS]
    ceiling = np.inf if after == UNTRIED else values[bounds + after]
    best, top = UNTRIED, -np.inf
    for state in range(levels[level, ARITY]):
        bound = values[bounds + state]
        if bound > top and (bound < ceiling or (bound == ceiling and state > after)):
            best, top = state, bound
    return best, top


@inner_kernel
def _best_level(
    levels: Ints, values: Floats, path: Genes, first: int, last: int
) -> tuple[int, float]:
    """Where the best later sibling is, and its bound. Of equals the deepest, which ends soonest."""
    best, top = first, -np.inf
    for level in range(first, last):
        bound = _next_child(levels, level, values, path[level])[1]
        if bound >= top:
            best, top = level, bound
    return best, top

"""The kernel that runs a `Program` for many chromosomes at once, as vector lanes.

It multiplies plain probabilities and never rescales. A product that is not zero is held at or above
`_FLOOR`, so zero always means impossible. All that follows a product multiplies it by at most one,
because the tables are conditional probabilities, so each use of the floor moves the result by at
most the floor. A result above `_TRUSTED` is therefore exact to rounding; one below is reported as
NaN, for the caller to work out in logarithms.
"""

import math
from typing import Any

import numpy as np

from bnfarm.arrays import Array, Bools, Floats, Genes, Ints
from bnfarm.kernel import inner_kernel, kernel

_HEADER = 7
_FLOOR, _TRUSTED = 1e-300, 1e-270
_PLACE, _STRIDES, _FIXED, _COUNTER = range(4)
OUT_OF_RANGE = -1
SPARE_ROWS = 3


@kernel
def exponentials(logs: Floats, plain: Floats) -> None:
    for cell in range(len(plain)):
        plain[cell] = max(math.exp(logs[cell]), _FLOOR) if logs[cell] > -np.inf else 0.0


@kernel
def evaluate_lanes(
    code: Ints,
    logs: Floats,
    plain: Floats,
    arities: Ints,
    rows: Genes,
    genes: Array,
    places: Array,
    work: Floats,
    scratch: Ints,
    live: Bools,
    result: Floats,
) -> int:
    """Returns how many results are NaN, or `OUT_OF_RANGE` if a state is.

    Cells past the end of `plain` are rows of `work`, which ends in `SPARE_ROWS` more. `live` says
    which are not all zero. The last step has no axes, and its product is taken in logarithms.
    """
    unsure = 0
    for first in range(0, len(rows), work.shape[1]):
        lanes = min(work.shape[1], len(rows) - first)
        for gene in range(len(arities)):
            for lane in range(lanes):
                genes[gene, lane] = rows[np.uint64(first + lane), gene]
            stray, arity = False, np.uint16(arities[gene])
            for lane in range(lanes):
                stray |= genes[gene, lane] >= arity
            if stray:
                return OUT_OF_RANGE
        at: Any = np.int64(0)  # A literal would compile the callee a second time.
        while at + code[at] < len(code):
            _step(code, at, plain, genes, places, work, scratch, live, lanes)
            at += code[at]
        _add_logs(code, at, logs, len(plain), genes, places, work, lanes)
        for lane in range(lanes):
            result[first + lane] = work[-1, lane]
            unsure += math.isnan(work[-1, lane])
    return unsure


@inner_kernel
def _locate(
    code: Ints, word: int, fixed: int, genes: Array, places: Array, row: int, lanes: int
) -> None:
    """Each lane's offset into a table, from the (gene, stride) pairs at `word`."""
    for lane in range(lanes):
        places[row, lane] = 0
    for pair in range(word, word + 2 * fixed, 2):
        gene, stride = code[pair], np.uint32(code[pair + 1])
        for lane in range(lanes):
            places[row, lane] += genes[gene, lane] * stride


@inner_kernel
def _add_logs(
    code: Ints,
    at: int,
    logs: Floats,
    shared: int,
    genes: Array,
    places: Array,
    work: Floats,
    lanes: int,
) -> None:
    total, word = len(work) - 1, at + _HEADER
    row: Any = np.int64(0)
    for lane in range(lanes):
        work[total, lane] = 0.0
    for _ in range(code[at + 6]):
        start, fixed = code[word], code[word + 2]
        if start < shared:
            _locate(code, word + 3, fixed, genes, places, row, lanes)
            for lane in range(lanes):
                work[total, lane] += logs[np.uint64(start) + places[0, lane]]
        else:
            for lane in range(lanes):
                value = work[start - shared, lane]
                work[total, lane] += np.nan if 0 < value < _TRUSTED else math.log(value)
        word += 3 + 2 * fixed


@inner_kernel
def _step(
    code: Ints,
    at: int,
    plain: Floats,
    genes: Array,
    places: Array,
    work: Floats,
    scratch: Ints,
    live: Bools,
    lanes: int,
) -> None:
    shared, axes, factors, sizes = len(plain), code[at + 5], code[at + 6], at + _HEADER
    word = sizes + axes
    for factor in range(factors):
        fixed = code[word + 2]
        scratch[_PLACE, factor], scratch[_STRIDES, factor] = code[word], word + 3
        scratch[_FIXED, factor] = fixed
        if fixed:
            _locate(code, word + 3 + axes, fixed, genes, places, factor, lanes)
        word += 3 + axes + 2 * fixed
    for axis in range(axes):
        scratch[_COUNTER, axis] = 0

    for target in range(code[at + 1] - shared, code[at + 1] - shared + code[at + 2]):
        for lane in range(lanes):
            work[target, lane] = 0.0
        for _ in range(code[at + 3]):
            # Skipping a term that is zero in every lane changes no bit.
            needed = True
            for factor in range(factors):
                cell = scratch[_PLACE, factor]
                if cell >= shared:
                    needed &= live[cell - shared]
                elif not scratch[_FIXED, factor]:
                    needed &= plain[cell] > 0
            if needed:
                _add_term(target, factors, plain, places, work, scratch, lanes)
            for axis in range(axes - 1, -1, -1):
                scratch[_COUNTER, axis] += 1
                wraps = scratch[_COUNTER, axis] == code[sizes + axis]
                move = 1 - code[sizes + axis] if wraps else 1
                for factor in range(factors):
                    scratch[_PLACE, factor] += move * code[scratch[_STRIDES, factor] + axis]
                if not wraps:
                    break
                scratch[_COUNTER, axis] = 0
        live[target] = False
        for lane in range(lanes):
            if work[target, lane] > 0:
                live[target] = True
                break


@inner_kernel
def _add_term(
    target: int, factors: int, plain: Floats, places: Array, work: Floats, scratch: Ints, lanes: int
) -> None:
    """No loop writes a row that it reads by another name, or it would not be vectorised."""
    spare, left = len(work) - SPARE_ROWS, target
    for factor in range(factors):
        cell = scratch[_PLACE, factor]
        right = cell - len(plain)
        if right < 0:
            right = spare + (2 if factor else 0)
            if scratch[_FIXED, factor]:
                for lane in range(lanes):
                    work[right, lane] = plain[np.uint64(cell) + places[factor, lane]]
            else:
                value = plain[cell]
                for lane in range(lanes):
                    work[right, lane] = value
        if factors == 1:
            for lane in range(lanes):
                work[target, lane] += work[right, lane]
        elif factor == 0:
            left = right
        elif factor == factors - 1:
            for lane in range(lanes):
                work[target, lane] += _times(work[left, lane], work[right, lane])
        else:
            product = spare + factor % 2
            for lane in range(lanes):
                work[product, lane] = _times(work[left, lane], work[right, lane])
            left = product


@inner_kernel
def _times(left: float, right: float) -> float:
    least = left if left < right else right
    least = least if least < _FLOOR else _FLOOR
    product = left * right
    return product if product > least else least

"""Running a `Program` for many chromosomes at once, each in one lane of a vector.

It multiplies plain probabilities and never rescales. A product that is not zero is held at or above
`_FLOOR`, so zero always means impossible. All that follows a product multiplies it by at most one,
because the factors are conditional probabilities or less, so each use of the floor moves the result
by at most the floor. A result above `_TRUSTED` is therefore exact to rounding; one below is
reported as NaN, for the caller to work out in logarithms.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from bnfarm.arrays import Array, Floats, Genes, Ints
from bnfarm.inference.explanations.odometer import Odometer, advance
from bnfarm.inference.explanations.program import Code
from bnfarm.kernel import borrowing_kernel, kernel

_FLOOR, _TRUSTED = 1e-300, 1e-270
# Two for partial products, which take turns, and one for an operand that is gathered.
_SPARE_ROWS = 3


class Lanes(NamedTuple):
    """The room for one call. Arrays of two dimensions have a column for each lane."""

    genes: Array
    shifts: Array
    """For each operand, how far its fixed variables move it."""
    rows: Floats
    """The cells that the steps write, which follow the shared ones; then the spare rows."""
    nonzero: Ints
    """For each of those cells, 1 if it is above zero in any lane."""
    odometer: Odometer


@kernel
def exponentials(logs: Floats, plain: Floats) -> None:
    for cell in range(len(plain)):
        value = math.exp(logs[cell])
        plain[cell] = _FLOOR if value < _FLOOR and logs[cell] > -np.inf else value


@kernel
def evaluate_lanes(
    code: Code,
    logs: Floats,
    plain: Floats,
    arities: Ints,
    chromosomes: Genes,
    width: int,
    cells: int,
    widest: int,
    result: Floats,
) -> tuple[bool, int]:
    """Returns whether all states were in range, and how many results are NaN.

    `logs` and `plain` both hold the shared cells, and each of `width` lanes has `cells` more. The
    last step has no axes.
    """
    lanes = Lanes(
        np.empty((len(arities), width), np.uint16),
        np.empty((widest, width), np.uint32),
        np.empty((cells + _SPARE_ROWS, width)),
        np.empty(cells, np.int64),
        Odometer(np.empty(widest, np.int64), np.empty(widest, np.int64)),
    )
    for axis in range(widest):
        lanes.odometer.states[axis] = 0
    unsure, last, totals = 0, len(code.steps) - 1, lanes.rows[-1]
    for first in range(0, len(chromosomes), width):
        count = width if first + width <= len(chromosomes) else len(chromosomes) - first
        if not _load(chromosomes, first, arities, lanes.genes, count):
            return False, unsure
        for number in range(last):
            _run_step(code, code.steps[number], plain, lanes, count)
        _add_logs(code, code.steps[last], logs, lanes, count)
        for lane in range(count):
            result[np.uint64(first + lane)] = totals[lane]
            unsure += math.isnan(totals[lane])
    return True, unsure


@borrowing_kernel
def _load(chromosomes: Genes, first: int, arities: Ints, genes: Array, count: int) -> bool:
    """Give each lane a chromosome. Returns whether all their states are in range."""
    stray = False
    for gene in range(len(arities)):
        states, arity = genes[gene], np.uint16(arities[gene])
        for lane in range(count):
            states[lane] = chromosomes[np.uint64(first + lane), gene]
        for lane in range(count):
            stray |= states[lane] >= arity
    return not stray


@borrowing_kernel
def _shift(code: Code, operand: Any, genes: Array, shifts: Array, count: int) -> None:
    """Find how far each lane's genes move an operand."""
    for lane in range(count):
        shifts[lane] = 0
    for entry in range(operand.first_fixed, operand.end_fixed):
        gene, stride = code.fixed[entry].gene, np.uint32(code.fixed[entry].stride)
        for lane in range(count):
            shifts[lane] += genes[gene, lane] * stride


@borrowing_kernel
def _add_logs(code: Code, step: Any, logs: Floats, lanes: Lanes, count: int) -> None:
    """Leave the logarithm of the step's product in the last row."""
    rows, totals, shifts = lanes.rows, lanes.rows[-1], lanes.shifts[0]
    for lane in range(count):
        totals[lane] = 0.0
    for number in range(step.operands):
        operand = code.operands[step.first_operand + number]
        offset = operand.offset
        if offset < len(logs):
            _shift(code, operand, lanes.genes, shifts, count)
            for lane in range(count):
                totals[lane] += logs[np.uint64(offset) + shifts[lane]]
        else:
            for lane in range(count):
                value = rows[offset - len(logs), lane]
                totals[lane] += np.nan if 0 < value < _TRUSTED else math.log(value)


@borrowing_kernel
def _run_step(code: Code, step: Any, plain: Floats, lanes: Lanes, count: int) -> None:
    rows, places = lanes.rows, lanes.odometer.places
    for number in range(step.operands):
        operand = code.operands[step.first_operand + number]
        places[number] = operand.offset
        if operand.end_fixed > operand.first_fixed:
            _shift(code, operand, lanes.genes, lanes.shifts[number], count)

    for target in range(step.target - len(plain), step.target - len(plain) + step.cells):
        for lane in range(count):
            rows[target, lane] = 0.0
        for _ in range(step.folded):
            # Skipping a term that is zero in every lane changes no bit.
            needed = True
            for number in range(step.operands):
                operand = code.operands[step.first_operand + number]
                if places[number] >= len(plain):
                    needed &= lanes.nonzero[places[number] - len(plain)] > 0
                elif operand.end_fixed == operand.first_fixed:
                    needed &= plain[places[number]] > 0
            if needed:
                _add_term(code, step, target, plain, lanes, count)
            advance(lanes.odometer, code, step, step.axes)
        lanes.nonzero[target] = 0
        for lane in range(count):
            if rows[target, lane] > 0:
                lanes.nonzero[target] = 1
                break


@borrowing_kernel
def _add_term(code: Code, step: Any, target: int, plain: Floats, lanes: Lanes, count: int) -> None:
    """Add the product of the operands' present cells to the row `target`.

    No loop writes a row that it reads by another name, or it would not be vectorised.
    """
    rows, spare, left = lanes.rows, len(lanes.rows) - _SPARE_ROWS, target
    for number in range(step.operands):
        operand, place = code.operands[step.first_operand + number], lanes.odometer.places[number]
        right = place - len(plain)
        if right < 0:
            right = spare + (2 if number else 0)
            if operand.end_fixed > operand.first_fixed:
                for lane in range(count):
                    rows[right, lane] = plain[np.uint64(place) + lanes.shifts[number, lane]]
            else:
                value = plain[place]
                for lane in range(count):
                    rows[right, lane] = value
        if step.operands == 1:
            for lane in range(count):
                rows[target, lane] += rows[right, lane]
        elif number == 0:
            left = right
        elif number == step.operands - 1:
            for lane in range(count):
                rows[target, lane] += _times(rows[left, lane], rows[right, lane])
        else:
            product = spare + number % 2
            for lane in range(count):
                rows[product, lane] = _times(rows[left, lane], rows[right, lane])
            left = product


@borrowing_kernel
def _times(left: float, right: float) -> float:
    least = left if left < right else right
    least = least if least < _FLOOR else _FLOOR
    product = left * right
    return product if product > least else least

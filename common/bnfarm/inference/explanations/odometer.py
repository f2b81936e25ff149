"""Walking through the cells of a step's product, and through each of its operands with them."""

from typing import Any, NamedTuple

from bnfarm.arrays import Ints
from bnfarm.inference.explanations.program import Code
from bnfarm.kernel import inlined_kernel


class Odometer(NamedTuple):
    states: Ints
    """Of each axis."""
    places: Ints
    """The present cell of each operand, in the flat array."""


@inlined_kernel
def advance(odometer: Odometer, code: Code, step: Any, axes: int) -> None:
    """Turn the first `axes` axes on by one, the last fastest. A full turn leaves them all at 0."""
    for axis in range(axes - 1, -1, -1):
        size = code.axis_sizes[step.first_axis + axis]
        wraps = odometer.states[axis] == size - 1
        move = 1 - size if wraps else 1
        odometer.states[axis] += move
        for number in range(step.operands):
            operand = code.operands[step.first_operand + number]
            odometer.places[number] += move * code.strides[operand.first_stride + axis]
        if not wraps:
            return

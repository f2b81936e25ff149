"""Running the steps of a `Program` in logarithms, where nothing can underflow."""

import math
from typing import Any, NamedTuple

import numpy as np

from bnfarm.arrays import Floats, Genes, Ints
from bnfarm.inference.explanations.odometer import Odometer, advance
from bnfarm.inference.explanations.program import Code, Program
from bnfarm.inference.factors import Factors
from bnfarm.kernel import borrowing, borrowing_kernel, inlined_kernel, kernel
from bnfarm.stopping import StoppedError, should_stop

# The last axes of a step form a block of at most so many cells. Where each lies in each operand is
# listed once, and the lists of a step with many operands still fit the first-level cache.
_BLOCK = 128
# A term this far below the largest changes no bit of a sum.
_NEGLIGIBLE = -40.0
# About a tenth of a second.
_CELLS_BETWEEN_CHECKS = 2**23


class Memory(NamedTuple):
    """The flat array of a program, and the room that a step needs. Each thread has its own."""

    shared: Floats
    """The first part of the flat array, which is only read."""
    own: Floats
    """The rest, which the steps write."""
    odometer: Odometer
    block_offsets: Ints
    """For each operand, how far each cell of a block is from the first."""
    terms: Floats

    @staticmethod
    def of(shared: Floats, size: int, widest: int) -> "Memory":
        offsets = np.empty((widest, _BLOCK), dtype=np.int64)
        odometer = Odometer(np.zeros(widest, dtype=np.int64), np.empty(widest, dtype=np.int64))
        return Memory(shared, np.empty(size - len(shared)), odometer, offsets, np.empty(_BLOCK))


def tabulate(factors: Factors, program: Program, stoppable: bool = True) -> Floats:
    """The flat array: the logarithms of the factors, and all that `program` makes of them.

    A long run raises `StoppedError` if its job is stopped. A short one always ends.
    """
    memory, given = Memory.of(np.empty(0), program.size, program.widest), len(factors.values)
    memory.own[:given], memory.own[given] = factors.values, factors.log_scale
    if not factors.in_logs:
        _take_logs(memory.own[:given])
    code, no_genes, first = program.code(), np.empty(0, dtype=np.int16), 0
    if program.work > _CELLS_BETWEEN_CHECKS and stoppable:
        stretches = (code.steps["cells"] * code.steps["folded"]).cumsum() // _CELLS_BETWEEN_CHECKS
        for end in (np.flatnonzero(np.diff(stretches)) + 2).tolist():
            run_steps(code, first, end, no_genes, memory)
            first = end
            if should_stop():
                raise StoppedError
    run_steps(code, first, len(program), no_genes, memory)
    return memory.own


@kernel
def _take_logs(values: Floats) -> None:
    # NumPy's logarithm differs in the last bit from one CPU to another.
    for cell in range(len(values)):
        values[cell] = math.log(values[cell])


@borrowing
@kernel
def run_steps(code: Code, first: int, end: int, genes: Genes, memory: Memory) -> None:
    for number in range(first, end):
        run_step(code, number, genes, memory)


@borrowing_kernel
def run_step(code: Code, number: int, genes: Genes, memory: Memory) -> None:
    step, terms = code.steps[number], memory.terms
    # Listing a block's offsets pays only if they serve several blocks, or the step is tiny.
    outer_axes, block, blocks = step.axes, 1, step.cells * step.folded
    while outer_axes and block < 4 * blocks:
        size = code.axis_sizes[step.first_axis + outer_axes - 1]
        if block * size > _BLOCK:
            break
        outer_axes, block, blocks = outer_axes - 1, block * size, blocks // size
    _locate_operands(code, step, outer_axes, genes, memory)

    # Zero divided by zero is NaN, which fails every comparison below and so counts as zero.
    # A sum is held as its largest term so far, `top`, and the ratio of the whole to that.
    target, top, ratio, left = step.target - len(memory.shared), -np.inf, 1.0, step.folded
    for _ in range(blocks):
        _multiply_block(code, step, block, memory)
        for cell in range(block):
            term = terms[cell]
            gap = -abs(term - top)
            if not step.maximise and gap > _NEGLIGIBLE:
                share = math.exp(gap)
                ratio = ratio * share + 1.0 if term > top else ratio + share
            elif term > top:
                ratio = 1.0
            top = term if term > top else top
            left -= 1
            if not left:
                memory.own[target] = top if ratio == 1.0 else top + math.log(ratio)
                target, top, ratio, left = target + 1, -np.inf, 1.0, step.folded
        advance(memory.odometer, code, step, outer_axes)


@inlined_kernel
def _locate_operands(code: Code, step: Any, outer_axes: int, genes: Genes, memory: Memory) -> None:
    """Find each operand's first cell, and list the offsets of a block."""
    offsets = memory.block_offsets
    for number in range(step.operands):
        operand = code.operands[step.first_operand + number]
        place = operand.offset
        for entry in range(operand.first_fixed, operand.end_fixed):
            place += genes[code.fixed[entry].gene] * code.fixed[entry].stride
        memory.odometer.places[number], offsets[number, 0], listed = place, 0, 1
        for axis in range(step.axes - 1, outer_axes - 1, -1):
            stride = code.strides[operand.first_stride + axis]
            size = code.axis_sizes[step.first_axis + axis]
            for cell in range(listed * (size - 1)):
                offsets[number, np.uint64(listed + cell)] = offsets[number, cell] + stride
            listed *= size


@inlined_kernel
def _multiply_block(code: Code, step: Any, block: int, memory: Memory) -> None:
    """Leave the product of the operands in `terms`."""
    terms, offsets = memory.terms, memory.block_offsets
    for cell in range(block):
        terms[cell] = 0.0
    for number in range(step.operands):
        values, place = memory.shared, memory.odometer.places[number]
        if place >= len(values):
            values, place = memory.own, place - len(values)
        power = code.operands[step.first_operand + number].power
        for cell in range(block):
            terms[cell] += power * values[np.uint64(place + offsets[number, cell])]

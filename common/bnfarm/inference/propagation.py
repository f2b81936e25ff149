"""Lauritzen-Spiegelhalter propagation over a schedule, for several cases of evidence at once.

Each cell of a clique has one *lane* for each case, side by side in memory. Collecting leaves in
each clique the posterior of its own variable given its separator. Distributing multiplies that by
the posterior of the separator, which makes it the posterior of the whole clique.

No number in either pass exceeds 1, so whatever underflows is below 1e-300 and changes nothing
unless the probability of the evidence is nearly that small. Only then is collecting repeated in
logarithms, which keeps any ratio between two states, however large.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np

from bnfarm.arrays import Array, Codes, Floats, Ints
from bnfarm.inference.schedule import ZERO, Schedule
from bnfarm.kernel import inner_kernel, kernel

_NEGLIGIBLE, _LOG_SAFE = 1e-300, math.log(1e-250)
# A smaller clique is done before another thread has woken.
_SHARED_CELLS = 2**18
_NO_COUNTS = np.empty(0)


class Propagation:
    """Collects when it is made. `weights[state, lane]` is the evidence: see `Evidence.weights`."""

    def __init__(
        self, schedule: Schedule, values: Floats, weights: Floats, threads: int = 1
    ) -> None:
        if len(weights) != schedule.states:
            raise ValueError("there must be one row of weights for each state")
        self._schedule, self._threads, self._lanes = schedule, threads, weights.shape[1]
        self.cells: Floats = np.empty(schedule.cells * self._lanes)
        totals = np.empty(schedule.roots * self._lanes)
        self._sweep(_collect, 1, values, weights, False, totals)
        if totals.min(initial=0.0) < _LOG_SAFE:
            self._sweep(_collect, 1, values, weights, True, totals)
        self.log_totals: Floats = totals.reshape(-1, self._lanes)
        """ln p(evidence) within the tree of each root, in each lane."""

    def distribute(self, counts: Floats = _NO_COUNTS) -> Floats:
        """The posterior of every state in each lane. Call it once.

        With one lane, the posterior of each cell of a factor is added to `counts`, if given,
        at the place of the cell's value.
        """
        marginals = np.zeros(self._schedule.states * self._lanes)
        self._sweep(_distribute, -1, self._lanes, marginals, counts)
        return marginals.reshape(-1, self._lanes)

    def draw(self, arities: Ints, uniforms: Floats) -> Codes:
        """Cases from the posterior, by one of `uniforms[variable, case]` for each of their cells.

        It needs one lane, which has not been distributed.
        """
        if self._lanes != 1 or not len(uniforms) == len(arities) == len(self._schedule.cliques):
            raise ValueError("drawing needs one lane, and a row of numbers for each variable")
        states = np.empty(uniforms.shape, dtype=np.int16)
        _draw(self._schedule, arities, self.cells, uniforms, states)
        return states

    def _sweep(self, visit: Callable[..., None], direction: int, *arguments: Any) -> None:
        """Visit the cliques in order. Threads share out the slices of each large one."""
        schedule, threads = self._schedule, self._threads
        cliques = schedule.cliques

        def run(start: int, stop: int, share: int = 0, shares: int = 1) -> None:
            scratch = np.empty(schedule.widest * self._lanes)
            visit(schedule, start, stop, share, shares, self.cells, scratch, *arguments)

        if threads == 1 or schedule.cells < _SHARED_CELLS:
            return run(0, len(cliques))
        large = cliques["arity"] * cliques["width"] >= _SHARED_CELLS
        cuts = np.flatnonzero(large)
        edges = np.unique([0, *cuts, *(cuts + 1), len(cliques)]).tolist()
        with ThreadPoolExecutor(threads - 1) as pool:
            for start, stop in list(pairwise(edges))[::direction]:
                shares = min(threads, int(cliques[start]["arity"])) if large[start] else 1
                others = [pool.submit(run, start, stop, part, shares) for part in range(1, shares)]
                run(start, stop, 0, shares)
                for other in others:
                    other.result()


# Unsigned indices spare Numba the test for negative ones, which keeps a loop from being vectorised.


@inner_kernel
def _fill(target: Floats, start: int, length: int, value: float) -> None:
    for step in range(length):
        target[np.uint64(start + step)] = value


@inner_kernel
def _add(target: Floats, start: int, source: Floats, source_start: int, length: int) -> None:
    for step in range(length):
        target[np.uint64(start + step)] += source[np.uint64(source_start + step)]


@inner_kernel
def _multiply(target: Floats, start: int, source: Floats, source_start: int, length: int) -> None:
    for step in range(length):
        target[np.uint64(start + step)] *= source[np.uint64(source_start + step)]


@inner_kernel
def _sum_out(
    cells: Floats, start: int, stop: int, stride: int, sums: Floats, length: int, in_logs: bool
) -> None:
    """Sum the stretches at `range(start, stop, stride)`, and leave in each its share of the sum."""
    if in_logs:
        for step in range(length):
            peak, total = -1e300, 0.0
            for cell in range(start + step, stop, stride):
                peak = max(peak, cells[cell])
            for cell in range(start + step, stop, stride):
                cells[cell] = math.exp(cells[cell] - peak)
                total += cells[cell]
            for cell in range(start + step, stop, stride):
                cells[cell] /= total + _NEGLIGIBLE
            sums[step] = peak + math.log(total)
        return
    for step in range(length):
        sums[step] = cells[np.uint64(start + step)]
    for first in range(start + stride, stop, stride):
        _add(sums, ZERO, cells, first, length)
    for first in range(start, stop, stride):
        for step in range(length):
            cells[np.uint64(first + step)] /= sums[step] + _NEGLIGIBLE


@inner_kernel
def _sum(source: Floats, start: int, length: int) -> float:
    """In two halves, which the processor adds up side by side."""
    half = length >> 1
    first, second = 0.0, source[np.uint64(start + length - 1)] * (length & 1)
    for step in range(half):
        first += source[np.uint64(start + step)]
        second += source[np.uint64(start + half + step)]
    return first + second  # type: ignore[no-any-return]


@inner_kernel
def _absorb(
    entry: Any, maps: Array, cells: Floats, cell: int, message: Floats, lanes: int, in_logs: bool
) -> None:
    """Multiply a message into the slice that starts at `cell`."""
    run, repeats = entry.run * lanes, entry.repeats
    inner_map, inner = entry.inner_map, entry.value_map - entry.inner_map
    for outer in range(entry.outer_map, inner_map):
        base = np.int64(maps[outer])
        if run > 1 or in_logs:
            for step in range(inner):
                place = (base + maps[np.uint64(inner_map + step)]) * lanes
                for repeat in range(step * repeats, (step + 1) * repeats):
                    if in_logs:
                        _add(cells, cell + repeat * run, message, place, run)
                    else:
                        _multiply(cells, cell + repeat * run, message, place, run)
        elif repeats > 1:
            for step in range(inner):
                value = message[np.uint64(base + maps[np.uint64(inner_map + step)])]
                for repeat in range(repeats):
                    cells[np.uint64(cell + step * repeats + repeat)] *= value
        else:
            for step in range(inner):
                place = base + maps[np.uint64(inner_map + step)]
                cells[np.uint64(cell + step)] *= message[np.uint64(place)]
        cell += inner * repeats * run


@inner_kernel
def _project(
    entry: Any, maps: Array, cells: Floats, cell: int, message: Floats, lanes: int
) -> None:
    """Sum the slice that starts at `cell` onto the axes of an input."""
    run, repeats = entry.run * lanes, entry.repeats
    inner_map, inner = entry.inner_map, entry.value_map - entry.inner_map
    _fill(message, ZERO, entry.width * lanes, 0.0)
    for outer in range(entry.outer_map, inner_map):
        base = np.int64(maps[outer])
        if run > 1:
            for step in range(inner):
                place = (base + maps[np.uint64(inner_map + step)]) * lanes
                for repeat in range(step * repeats, (step + 1) * repeats):
                    _add(message, place, cells, cell + repeat * run, run)
        elif repeats > 1:
            for step in range(inner):
                place = base + maps[np.uint64(inner_map + step)]
                message[np.uint64(place)] += _sum(cells, cell + step * repeats, repeats)
        else:
            for step in range(inner):
                place = base + maps[np.uint64(inner_map + step)]
                message[np.uint64(place)] += cells[np.uint64(cell + step)]
        cell += inner * repeats * run


@inner_kernel
def _weigh(message: Floats, width: int, weights: Floats, state: int, in_logs: bool) -> None:
    """Multiply each lane of a message by its weight of one state."""
    lanes = weights.shape[1]
    for lane in range(lanes):
        weight = weights[state, lane]
        if weight != 1:
            log_weight = math.log(weight) if in_logs else 0.0
            for step in range(width):
                cell = np.uint64(step * lanes + lane)
                message[cell] = message[cell] + log_weight if in_logs else message[cell] * weight


@inner_kernel
def _stretches(child: Any, width: int, state: int, lanes: int) -> tuple[int, int, int]:
    """The range of starts of the cells of a child that have one state of its parent's variable."""
    start, stride = child.first_cell * lanes, child.width * lanes
    return start + state * width * lanes, start + child.arity * stride, stride


@kernel
def _collect(
    schedule: Schedule,
    first: int,
    last: int,
    share: int,
    shares: int,
    cells: Floats,
    message: Floats,
    values: Floats,
    weights: Floats,
    in_logs: bool,
    totals: Floats,
) -> None:
    cliques, inputs, maps = schedule.cliques, schedule.inputs, schedule.maps
    lanes, one = weights.shape[1], 0.0 if in_logs else 1.0
    for index in range(first, last):
        clique = cliques[index]
        for state in range(share, clique.arity, shares):
            cell = (clique.first_cell + state * clique.width) * lanes
            _fill(cells, cell, clique.width * lanes, one)
            number = clique.first_input
            while number >= 0:
                entry = inputs[number]
                if entry.child >= 0:
                    start, stop, stride = _stretches(
                        cliques[entry.child], entry.width, state, lanes
                    )
                    _sum_out(cells, start, stop, stride, message, entry.width * lanes, in_logs)
                else:
                    for step in range(entry.width):
                        value = values[maps[entry.value_map + state * entry.width + step]]
                        _fill(message, step * lanes, lanes, math.log(value) if in_logs else value)
                if number == clique.first_input:
                    _weigh(message, entry.width, weights, clique.first_state + state, in_logs)
                _absorb(entry, maps, cells, cell, message, lanes, in_logs)
                number = entry.next
        if clique.root >= 0:
            start = clique.first_cell * lanes
            _sum_out(cells, start, start + clique.arity * lanes, lanes, message, lanes, in_logs)
            for lane in range(lanes):
                total = message[lane]
                totals[clique.root * lanes + lane] = total if in_logs else math.log(total)


@kernel
def _distribute(
    schedule: Schedule,
    first: int,
    last: int,
    share: int,
    shares: int,
    cells: Floats,
    message: Floats,
    lanes: int,
    marginals: Floats,
    counts: Floats,
) -> None:
    cliques, inputs, maps = schedule.cliques, schedule.inputs, schedule.maps
    for index in range(last - 1, first - 1, -1):
        clique = cliques[index]
        for state in range(share, clique.arity, shares):
            cell = (clique.first_cell + state * clique.width) * lanes
            # The marginal is summed from the last projection, which is smaller than the slice.
            number, projected = clique.first_input, 0
            while number >= 0:
                entry = inputs[number]
                if entry.child >= 0 or len(counts):
                    _project(entry, maps, cells, cell, message, lanes)
                    projected = entry.width
                if entry.child >= 0:
                    start, stop, stride = _stretches(cliques[entry.child], projected, state, lanes)
                    for stretch in range(start, stop, stride):
                        _multiply(cells, stretch, message, ZERO, projected * lanes)
                elif len(counts):
                    for step in range(projected):
                        counts[maps[entry.value_map + state * projected + step]] += message[step]
                number = entry.next
            marginal = (clique.first_state + state) * lanes
            for step in range(projected):
                _add(marginals, marginal, message, step * lanes, lanes)
            for step in range(0 if projected else clique.width):
                _add(marginals, marginal, cells, cell + step * lanes, lanes)


@kernel
def _draw(
    schedule: Schedule, arities: Ints, cells: Floats, uniforms: Floats, states: Codes
) -> None:
    """From the roots down, draw each clique's variable given the states of its separator."""
    for index in range(len(arities) - 1, -1, -1):
        clique = schedule.cliques[index]
        for copy in range(states.shape[1]):
            place = 0
            for axis in range(schedule.axis_starts[index] + 1, schedule.axis_starts[index + 1]):
                place = place * arities[schedule.axes[axis]] + states[schedule.axes[axis], copy]
            left, chosen = uniforms[clique.variable, copy], 0
            for state in range(clique.arity):
                share = cells[clique.first_cell + state * clique.width + place]
                if share > 0 and left >= 0:
                    chosen = state
                left -= share
            states[clique.variable, copy] = chosen

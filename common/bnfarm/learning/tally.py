"""Scoring a family with every candidate for one more parent, in a single pass over the cases."""

# NumPy scalars stand in for literals, for each of which Numba would compile a kernel again.
# mypy: disable-error-code="arg-type, assignment"

import math
import threading
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np

from bnfarm.arrays import Array, Codes, Ints
from bnfarm.kernel import borrowing_kernel, kernel
from bnfarm.learning.intrinsics import BLOCK_BYTES, BLOCK_LANES, GROUP, add_group
from bnfarm.learning.limits import MAX_FAMILY_CELLS
from bnfarm.learning.scores import SCORES
from bnfarm.model.dataset import Dataset
from bnfarm.model.graph import Graph

BIC, K2, BDEU = map(SCORES.index, ("bic", "k2", "bdeu"))
UNSCORED = -(2**62)

# A variable with more states would fill memory with blank lanes, so it is counted case by case.
_MOST_PACKED_STATES = 32
# In a shorter table, looking for repeated cases costs more than it saves.
_FEWEST_ROWS_TO_MERGE = 16_000
_compiling = threading.Lock()


class Tally(NamedTuple):
    """The cases, and room to count them. One variable is added at the end, which has one state.

    Scores are whole multiples of `1 / scale`. Their sums are exact, so a family has one score
    however it was reached, and equivalent graphs tie exactly.
    """

    codes: Codes
    weights: Array
    """How many rows of the table each case stands for. Equal weights are side by side."""
    rows: int
    arities: Ints
    first_lanes: Ints
    """The lane of each variable's second state. The first state is what the others leave over."""
    lanes: Array
    unpacked: Ints
    """The variables with lanes in `counts` but not in `lanes`."""
    counts: Array
    """By lane: in one cell, in one row of the table, in the cells still to come, in all cases."""
    cases: Array
    """The cell of each case, the cases to be sorted, and those cases by cell."""
    ends: Array
    candidates: Ints
    scores: Ints
    terms: Ints
    """What a cell with so many cases adds to BIC or to the K2 score."""
    kind: int
    penalty: int
    copies: int
    ess: float
    scale: float


def new_tally(data: Dataset, score: str, ess: float, copies: int, required: Graph) -> Tally:
    arities = np.append(data.arities, 1)
    packed = arities <= _MOST_PACKED_STATES
    packed_lanes, other_lanes = (arities - 1) * packed, (arities - 1) * ~packed
    blocks = -(-int(packed_lanes.sum()) // BLOCK_LANES)
    lane_ends = np.where(packed, packed_lanes.cumsum(), blocks * BLOCK_LANES + other_lanes.cumsum())
    sizes = arities.tolist()
    cells = [sizes[v] * math.prod(sizes[p] for p in parents) for v, parents in enumerate(required)]
    # No score or partial sum comes near 64 for each case and 16 for each cell.
    magnitude = 64 * data.codes.size + 16 * (MAX_FAMILY_CELLS + sum(cells))
    scale = 2.0 ** (61 - magnitude.bit_length())
    codes, weights = _merged_cases(data)
    tally = Tally(
        codes=codes,
        weights=weights,
        rows=data.rows,
        arities=arities,
        first_lanes=lane_ends - (arities - 1),
        lanes=_aligned_zeros(len(weights) + 1, blocks * BLOCK_BYTES),
        unpacked=np.flatnonzero(~packed),
        counts=np.zeros((4, blocks * BLOCK_LANES + other_lanes.sum() + 1), dtype=np.int32),
        cases=np.empty((3, len(weights) + GROUP), dtype=np.int32),
        ends=np.empty(max(MAX_FAMILY_CELLS, *cells) + 1, dtype=np.int32),
        candidates=np.empty(len(arities), dtype=np.int64),
        scores=np.empty(len(arities), dtype=np.int64),
        terms=np.zeros(data.rows + copies * max(sizes) + 1, dtype=np.int64),
        kind=SCORES.index(score),
        penalty=round(math.log(data.rows / copies) / 2 * scale) if score == "bic" else 0,
        copies=copies,
        ess=float(ess),
        scale=scale,
    )
    _fill(tally)
    return tally


def _merged_cases(data: Dataset) -> tuple[Codes, Array]:
    """Repeated cases once for each set bit of their number, so that few weights occur."""
    if data.rows < _FEWEST_ROWS_TO_MERGE:
        return data.codes, np.ones(data.rows, dtype=np.int32)
    hashes, salts = np.zeros(data.rows, np.int64), np.random.default_rng(0)
    for column in data.codes:
        hashes += salts.integers(2**63, size=column.max() + 1)[column]
    _, firsts, repeats = np.unique(hashes, return_index=True, return_counts=True)
    bits = 1 << np.arange(int(repeats.max()).bit_length(), dtype=np.int32)
    chosen = [np.sort(firsts[repeats & bit > 0]) for bit in bits]
    return data.take(np.concatenate(chosen)).codes, bits.repeat(list(map(len, chosen)))


def _aligned_zeros(height: int, width: int) -> Array:
    """Bytes whose blocks never straddle two cache lines."""
    memory = np.zeros(height * width + BLOCK_LANES, dtype=np.uint8)
    start = -memory.ctypes.data % BLOCK_LANES
    return memory[start : start + height * width].reshape(height, width)


@kernel
def _fill(tally: Tally) -> None:
    codes, lanes, totals = tally.codes, tally.lanes, tally.counts[3]
    for first in range(0, codes.shape[1], 256):
        for variable in range(len(codes)):
            first_lane = tally.first_lanes[variable]
            for case in range(first, min(first + 256, codes.shape[1])):
                state = codes[variable, case]
                if state > 0:
                    lane = np.uint64(first_lane + state - 1)
                    totals[lane] += tally.weights[case]
                    if lane < 2 * lanes.shape[1]:
                        half = np.int64(lane // np.uint64(BLOCK_BYTES))
                        byte = half // 2 * BLOCK_BYTES + np.int64(lane) % BLOCK_BYTES
                        lanes[case, byte] |= 1 << (half % 2 * 4)
    for count in range(1, len(tally.terms)):
        weight = count / tally.copies
        term = weight * math.log(weight) if tally.kind == BIC else math.lgamma(weight + 1)
        tally.terms[count] = round(term * tally.scale)


@borrowing_kernel
def _sort_cases(tally: Tally, child: int, parents: Ints, cells: int) -> int:
    """Group the cases by cell of the family's table, but for a common cell, which is returned."""
    codes, ends, rows = tally.codes, tally.ends, tally.codes.shape[1]
    cell_of, kept, by_cell = tally.cases[0], tally.cases[1], tally.cases[2]
    for case in range(rows):
        cell_of[case] = codes[child, case]
    stride = tally.arities[child]
    for parent in parents:
        for case in range(rows):
            cell_of[case] += np.int32(stride) * codes[parent, case]
        stride *= tally.arities[parent]
    for cell in range(cells + 1):
        ends[cell] = 0
    common = cell_of[0]
    for case in range(0, rows, rows // 64 + 1):
        ends[cell_of[case]] += 1
        if ends[cell_of[case]] > ends[common]:
            common = cell_of[case]
    for cell in range(cells + 1):
        ends[cell] = 0
    # Unsigned indices spare Numba's test for a negative one.
    count = np.uint64(0)
    for case in range(rows):
        kept[count] = case
        count += np.uint64(cell_of[case] != common)
    for case in kept[:count]:
        ends[np.uint32(cell_of[np.uint32(case)] + 1)] += 1
    start = 0
    for cell in range(1, cells + 1):
        ends[cell], start = start, start + ends[cell]
    for case in kept[:count]:
        after = np.uint32(cell_of[np.uint32(case)] + 1)
        by_cell[np.uint32(ends[after])] = case
        ends[after] += 1
    return int(common)


@borrowing_kernel
def _add_terms(
    tally: Tally, open_count: int, counts: Array, size: int, cells: int, span: int
) -> None:
    """Score one cell (`span` 1), or take off a row of `span` cells, as each candidate splits it."""
    terms, sign = tally.terms, 1 if span == 1 else -1
    shift = (span - 1) * tally.copies if tally.kind == K2 else 0
    for candidate in tally.candidates[:open_count]:
        which = np.uint64(candidate)
        first, arity, rest, total = tally.first_lanes[which], tally.arities[which], size, 0
        if tally.kind == BDEU:
            prior = tally.ess / (cells // span * arity)
            unseen = math.lgamma(prior)
            for state in range(arity):
                count = counts[first + state] if state < arity - 1 else rest
                rest -= count
                if count:
                    term = math.lgamma(prior + count / tally.copies) - unseen
                    total += round(term * tally.scale)
        else:
            lane = np.uint64(first)
            while lane < np.uint64(first + arity - 1):
                rest -= counts[lane]
                total += terms[np.uint64(counts[lane] + shift)]
                lane += np.uint64(1)
            total += terms[np.uint64(rest + shift)] - arity * terms[np.uint64(shift)]
        tally.scores[which] += sign * total


@borrowing_kernel
def _count_cell(tally: Tally, cell: int) -> int:
    """Add the cases of one cell to the first row of `tally.counts`. Returns how many they are."""
    counts, by_cell, weights, size = tally.counts[0], tally.cases[2], tally.weights, 0
    start, stop = np.int64(tally.ends[cell]), np.int64(tally.ends[cell + 1])
    for variable in tally.unpacked:
        for case in by_cell[start:stop]:
            code = tally.codes[variable, case]
            if code:
                counts[tally.first_lanes[variable] + code - 1] += weights[case]
    while start < stop:
        weight = np.int64(weights[by_cell[start]])
        end = start + 1
        for last in range(min(start + GROUP, stop) - 1, start, -1):
            if weights[by_cell[last]] == weight:
                end = last + 1
                break
        add_group(counts, tally.lanes, by_cell, start, end, weight)
        size += weight * (end - start)
        start = end
    return size


@borrowing_kernel
def _score_additions(tally: Tally, child: int, parents: Ints, cells: int, open_count: int) -> None:
    """One pass over the cases counts the family with each open candidate as a further parent."""
    arity, left = tally.arities[child], tally.rows
    in_cell, in_row, to_come = tally.counts[0], tally.counts[1], tally.counts[2]
    for lane in range(len(to_come)):
        to_come[lane] = tally.counts[3, lane]
    common = _sort_cases(tally, child, parents, cells)
    # The common cell comes last, and its counts are what the others leave over.
    for row in range(common // arity + 1, (common + cells) // arity + 1):
        row_size = np.int64(0)
        for state in range(common % arity + 1, common % arity + arity + 1):
            cell = row * arity % cells + state % arity
            size = left if cell == common else _count_cell(tally, cell)
            if size == 0:
                continue
            counts = to_come if cell == common else in_cell
            _add_terms(tally, open_count, counts, size, cells, np.int64(1))
            for lane in range(len(in_cell)):
                in_row[lane] += counts[lane]
                to_come[lane] -= in_cell[lane]
                in_cell[lane] = 0
            row_size, left = row_size + size, left - size
        if row_size:
            _add_terms(tally, open_count, in_row, row_size, cells, arity)
            for lane in range(len(in_row)):
                in_row[lane] = 0


def _extend(tally: Tally, child: int, parents: Ints, floor: int) -> None:
    """Score each candidate that is marked in `tally.scores`, and the family itself at the end.

    The others are left UNSCORED, and so is one that is too large or cannot rise above `floor`.
    """
    arities, itself, arity = tally.arities, len(tally.codes), tally.arities[child]
    cells, open_count = arity, np.int64(0)
    for parent in parents:
        cells *= arities[parent]
        tally.scores[parent] = False
    for candidate in range(itself + 1):
        wanted = tally.scores[candidate] and cells * arities[candidate] <= MAX_FAMILY_CELLS
        ceiling = -tally.penalty * (cells - cells // arity) * (arities[candidate] if wanted else 1)
        tally.scores[candidate] = UNSCORED
        if candidate == itself or (wanted and ceiling > floor):
            tally.scores[candidate], tally.candidates[open_count] = ceiling, candidate
            open_count += 1
    if arity > 1:
        _score_additions(tally, child, parents, cells, open_count)


def extend_address() -> int:
    """Kernels of other files call `_extend` here, so that they hold no copy that can go stale."""
    with _compiling:
        return int(_compiled_extend().address)


@cache
def _compiled_extend() -> Any:
    tally = numba.typeof(new_tally(Dataset("A", ["a"], [[0]]), "bic", 1.0, 1, ((),)))
    signature = numba.void(tally, numba.int64, numba.int64[::1], numba.int64)
    return numba.cfunc(signature, cache=True, error_model="numpy")(_extend)

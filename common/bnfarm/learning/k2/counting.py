"""Counting the states of every variable among the cases in one cell of a family's table."""

from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Array
from bnfarm.kernel import borrowing_kernel
from bnfarm.learning.k2.cases import Cases
from bnfarm.learning.k2.vector_add import MOST_ADDED, add_cases

# Enough to find a cell that holds a large share of the cases. A wrong guess costs only time.
_SAMPLED_CASES = 64


class Partition(NamedTuple):
    """The cases, grouped by the cell of one family's table that they fall in.

    Its numbers are unsigned, which spares Numba a test for a negative index at each use.
    """

    cell_of: Array
    """The cell of each case: `row * the child's arity + the child's state`."""
    uncommon: Array
    """The cases outside the common cell."""
    by_cell: Array
    """The same cases, sorted by cell."""
    bounds: Array
    """The cases of a cell are `by_cell[bounds[cell] : bounds[cell + 1]]`.

    Those in which the child was set are in one more cell, past the end of the table.
    """


def new_partition(cases: Cases, most_cells: int) -> Partition:
    return Partition(
        cell_of=np.empty(len(cases.weights), dtype=np.uint32),
        uncommon=np.empty(len(cases.weights), dtype=np.uint32),
        by_cell=np.empty(len(cases.weights) + MOST_ADDED, dtype=np.uint32),
        bounds=np.empty(most_cells + 2, dtype=np.uint32),
    )


@borrowing_kernel
def partition_cases(cases: Cases, partition: Partition, child: int, parents: Array) -> int:
    """Group the cases by cell, but for those in a common cell, which is returned.

    That cell often holds most cases, and its counts are what the other cells leave over.
    """
    cell_of, cells = partition.cell_of, cases.arities[child]
    for case in range(len(cell_of)):
        cell_of[case] = cases.codes[child, case]
    for parent in parents:
        for case in range(len(cell_of)):
            cell_of[case] += np.uint32(cells) * cases.codes[parent, case]
        cells *= cases.arities[parent]
    bounds = partition.bounds[: cells + 2]
    common = _common_cell(cell_of, bounds)
    for case in range(len(cases.interventions)):
        if cases.interventions[case] == child:
            cell_of[case] = cells
    # Without a branch, which the processor would often guess wrongly.
    found = np.uint64(0)
    for case in range(len(cell_of)):
        partition.uncommon[found] = case
        found += np.uint64(cell_of[case] != common)
    _counting_sort(partition.uncommon[:found], cell_of, bounds, partition.by_cell)
    return common


@borrowing_kernel
def _common_cell(cell_of: Array, sizes: Array) -> int:
    """The fullest cell in an even sample of the cases. `sizes` is room to count in."""
    for cell in range(len(sizes)):
        sizes[cell] = 0
    common = cell_of[0]
    for case in range(0, len(cell_of), len(cell_of) // _SAMPLED_CASES + 1):
        sizes[cell_of[case]] += 1
        if sizes[cell_of[case]] > sizes[common]:
            common = cell_of[case]
    return int(common)


@borrowing_kernel
def _counting_sort(unsorted: Array, cell_of: Array, bounds: Array, by_cell: Array) -> None:
    """Stable, so that cases of equal weight stay side by side."""
    for cell in range(len(bounds)):
        bounds[cell] = 0
    # Each entry is first its cell's size, then its start, and in the end its end.
    ends = bounds[1:]
    for case in unsorted:
        ends[cell_of[case]] += 1
    start = 0
    for cell in range(len(ends)):
        ends[cell], start = start, start + ends[cell]
    for case in unsorted:
        cell = cell_of[case]
        by_cell[ends[cell]] = case
        ends[cell] += 1


@borrowing_kernel
def count_cell(cases: Cases, by_cell: Array, start: int, stop: int, counts: Array) -> int:
    """Add the cases `by_cell[start:stop]` to `counts`, by lane. Returns their total weight."""
    weights, total_weight = cases.weights, 0
    for variable in cases.unpacked:
        for case in by_cell[start:stop]:
            state = cases.codes[variable, case]
            if state > 0:
                counts[cases.first_lanes[variable] + state - 1] += weights[case]
    while start < stop:
        weight, end = weights[by_cell[start]], min(start + MOST_ADDED, stop)
        while weights[by_cell[end - 1]] != weight:
            end -= 1
        add_cases(counts, cases.packed, by_cell, start, end, weight)
        total_weight += weight * (end - start)
        start = end
    return total_weight

"""The exact posterior of some targets in each of many cases.

Where a target's Markov blanket is known, its posterior is a product of a few cells. The other
cases go to `missing.py`, which sums out those of their gaps that matter.
"""

import math
from collections.abc import Sequence

import numpy as np

from bnfarm.arrays import Bools, Codes, Floats, Ints
from bnfarm.inference.factors import Factors
from bnfarm.inference.missing import check_aligned, gap_posteriors
from bnfarm.kernel import inner_kernel, kernel
from bnfarm.model.dataset import MISSING, Dataset
from bnfarm.model.network import Network

# The cells of so many cases stay in the processor's cache.
_BLOCK = 1024


def posteriors(network: Network, data: Dataset, targets: Sequence[int]) -> list[Floats]:
    """For each target a row for each case: NaN if the network gives its cells probability zero.

    The cells of the targets are not evidence.
    """
    check_aligned(network, data)
    tables = Factors.of_graph(network.graph, network.arities, network.tables)
    is_target = np.isin(np.arange(len(network.names)), targets)
    # Only a table with a zero can make a case impossible.
    has_zero = np.minimum.reduceat(tables.values, tables.offsets) == 0
    unsettled = np.zeros(data.rows, dtype=np.bool_)
    found = [np.empty((data.rows, network.arities[target])) for target in targets]
    for target, posterior in zip(targets, found, strict=True):
        needed = np.logical_or.reduceat(tables.members == target, tables.starts[:-1]) | has_zero
        chosen = np.flatnonzero(needed)
        _from_blanket(tables, chosen, data.codes, is_target, target, posterior, unsettled)
    if len(rows := np.flatnonzero(unsettled)):
        summed = gap_posteriors(network, data, rows, targets, has_zero)
        for posterior, part in zip(found, summed, strict=True):
            posterior[rows] = part
    return found


@kernel
def _from_blanket(
    tables: Factors,
    chosen: Ints,
    codes: Codes,
    is_target: Bools,
    target: int,
    posterior: Floats,
    unsettled: Bools,
) -> None:
    """Multiply the chosen tables, and mark the cases that have a gap in one of them."""
    logs, cells = np.empty(len(tables.values)), np.empty(_BLOCK, np.int64)
    for cell, value in enumerate(tables.values):
        logs[cell] = math.log(value)
    for first in range(0, len(posterior), _BLOCK):
        block, cases = posterior[first : first + _BLOCK], min(_BLOCK, len(posterior) - first)
        for case in range(cases):
            for state in range(block.shape[1]):
                block[case, state] = 0
        for table in chosen:
            step = 0
            for case in range(cases):
                cells[case] = tables.offsets[table]
            for axis in range(tables.starts[table], tables.starts[table + 1]):
                variable, stride = tables.members[axis], tables.strides[axis]
                if variable == target:
                    step = stride
                    continue
                states, hidden = codes[variable, first : first + cases], is_target[variable]
                for case in range(cases):
                    unknown = hidden | (states[case] == MISSING)
                    cells[case] += -len(logs) if unknown else states[case] * stride
            for case in range(cases):
                if cells[case] < 0:
                    unsettled[first + case] = True
                else:
                    for state in range(block.shape[1]):
                        block[case, state] += logs[np.uint64(cells[case] + state * step)]
        for case in range(cases):
            normalise_logs(block, case)


@inner_kernel
def normalise_logs(rows: Floats, row: int) -> float:
    """Turn logarithms of weights into shares, or all NaN if all are zero. Returns ln of the sum."""
    peak, total = -np.inf, 0.0
    for state in range(rows.shape[1]):
        peak = max(peak, rows[row, state])
    for state in range(rows.shape[1]):
        rows[row, state] = (
            1.0 if rows[row, state] - peak == 0 else math.exp(rows[row, state] - peak)
        )
        total += rows[row, state]
    for state in range(rows.shape[1]):
        rows[row, state] /= total
    return peak + math.log(total)

"""Which variables matter to the prediction of a target."""

import math

import numpy as np

from bnfarm.arrays import Codes, Floats, Ints
from bnfarm.inference.factors import Estimate, Factors, Scopes
from bnfarm.inference.prediction import normalise_logs
from bnfarm.inference.relevance import tables_holding
from bnfarm.kernel import inner_kernel, kernel
from bnfarm.model.dataset import MISSING, Dataset
from bnfarm.model.graph import families

# In place of a zero, whose logarithm could not be taken out of a sum again.
_LEAST = 1e-300


def importances(network: Estimate, data: Dataset, filled: Dataset, target: int) -> Floats:
    """For each variable, how much the target's mean log loss rises when it is summed out.

    `filled` are the same cases with their gaps drawn. A cell that was a gap adds nothing.
    """
    graph = network.graph
    tables = Factors.of_graph(graph, data.arities, network.tables)
    blanket = {v for family in families(graph) if target in family for v in family}
    rises = np.zeros(len(graph))
    chosen = np.array(sorted(blanket - {target}), dtype=np.int64)
    _add_rises(tables, tables_holding(graph), chosen, data.codes, filled.codes, target, rises)
    return rises / data.rows


@inner_kernel
def _locate(
    tables: Factors, table: int, states: Codes, target: int, variable: int
) -> tuple[int, int, int]:
    """A case's cell with both variables in their first states, and the strides of the two."""
    cell, class_stride, stride = tables.offsets[table], 0, 0
    for axis in range(tables.starts[table], tables.starts[table + 1]):
        member = tables.members[axis]
        if member == target:
            class_stride = tables.strides[axis]
        elif member == variable:
            stride = tables.strides[axis]
        else:
            cell += states[member] * tables.strides[axis]
    return cell, class_stride, stride


@kernel
def _add_rises(
    tables: Factors,
    holders: Scopes,
    chosen: Ints,
    codes: Codes,
    filled: Codes,
    target: int,
    rises: Floats,
) -> None:
    classes, logs = tables.arities[target], np.empty(len(tables.values))
    for cell, value in enumerate(tables.values):
        logs[cell] = math.log(max(value, _LEAST))
    log_joints, shares = np.empty(classes), np.empty((1, classes))
    for case in range(codes.shape[1]):
        states, truth = filled[:, case], filled[target, case]
        log_joints.fill(0)
        for table in holders.members[holders.starts[target] : holders.starts[target + 1]]:
            cell, class_stride, _ = _locate(tables, table, states, target, target)
            for k in range(classes):
                log_joints[k] += logs[cell + k * class_stride]
        for k in range(classes):
            shares[0, k] = log_joints[k]
        loss = normalise_logs(shares, 0) - log_joints[truth]
        for variable in chosen:
            if codes[variable, case] == MISSING:
                continue
            changes = np.zeros((classes, tables.arities[variable]))
            for table in holders.members[holders.starts[variable] : holders.starts[variable + 1]]:
                cell, class_stride, stride = _locate(tables, table, states, target, variable)
                for k in range(classes):
                    first = cell + k * class_stride
                    observed = logs[first + states[variable] * stride]
                    for state in range(changes.shape[1]):
                        changes[k, state] += logs[first + state * stride] - observed
            for k in range(classes):
                shares[0, k] = log_joints[k] + normalise_logs(changes, k)
            rises[variable] -= shares[0, truth] + loss
            rises[variable] += normalise_logs(shares, 0)

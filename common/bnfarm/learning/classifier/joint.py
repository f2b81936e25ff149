"""From the terms of a logistic model to the probability tables of a network.

The joint distribution is taken as the product of the exponentials of the terms and of one more
factor for each variable and its parent in the tree. Those do not hold the target, so they leave
its posterior alone. They are chosen to give each such pair the distribution that it has in the
data. Normalising the product from the leaves up then gives ordinary tables.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bnfarm import portable
from bnfarm.arrays import Array, Floats
from bnfarm.inference.factors import Estimate, bounds, joined_tables
from bnfarm.inference.prediction import normalise_logs
from bnfarm.kernel import kernel
from bnfarm.learning.classifier.logistic import Logistic
from bnfarm.learning.classifier.minimize import minimize
from bnfarm.learning.counts import family_counts
from bnfarm.learning.fit import tables_from_counts
from bnfarm.model.dataset import Dataset

# In nats. A marginal is then within about a thousandth of the data's.
_TOLERANCE = 1e-6
# A pair's counts are mixed with so many independent cases for each cell, as fine bins leave gaps.
_SMOOTHING = 0.25

# The target's own marginal follows from the rest, and can miss the data's by a tenth. Shifting the
# constant mends that, at a cost in log loss, which counts so many times over. The worst misses
# come with well separated classes, where the cost is least.
_LOG_LOSS_WEIGHT = 10.0

_NODE = np.dtype(
    [
        ("arity", np.int64),
        ("parent_arity", np.int64),  # 1 without a parent in the tree
        ("first_state", np.int64),  # state 0 stands for the missing parent of all roots
        ("parent_first_state", np.int64),
        ("first_cell", np.int64),
    ]
)


class _Classes(NamedTuple):
    shares: Floats
    constant: Floats
    stiffness: Floats
    """The second derivative of the cost of shifting the constant."""


def joint_estimate(model: Logistic, data: Dataset, target: int, prior: float) -> Estimate:
    """A variable that is in no term gets no arcs. `prior` must be above 0."""
    scopes = model.terms.scopes
    terms = dict(
        zip(scopes, np.split(model.log_odds(), model.terms.first_cells[1:-1]), strict=True)
    )
    pairs = [scope for scope in scopes if len(scope) == 2]
    joined = {child for _, child in pairs}
    families = [scope for scope in scopes if len(scope) == 1 and scope[0] not in joined] + pairs
    log_odds = [
        np.tile(terms[family[-1:]], (data.arities[family[0]], 1)) + terms[family]
        if len(family) == 2
        else terms[family]
        for family in families
    ]
    wanted = joined_tables(_smoothed(data, family, prior) for family in families)
    nodes = _nodes(data, families)
    variances = model.errors()[1].mean(axis=0) * (2 if model.classes == 2 else 1)
    stiffness = np.broadcast_to(_LOG_LOSS_WEIGHT * variances, model.classes)
    classes = _Classes(_smoothed(data, (target,), prior), terms[()][0], stiffness)
    of_target, cells = _match(nodes, np.vstack([terms[()][:0], *log_odds]), wanted, classes)
    graph: list[tuple[int, ...]] = [() for _ in data.names]
    tables = tables_from_counts((family_counts(data, v, ()) for v in range(len(graph))), prior)
    tables[target] = of_target
    for family, part in zip(families, np.split(cells, nodes["first_cell"][1:]), strict=False):
        graph[family[-1]] = (target, *family[:-1])
        tables[family[-1]] = part.T.reshape(-1, *data.arities[list(family)])
    return Estimate(tuple(graph), tables)


def _smoothed(data: Dataset, family: tuple[int, ...], prior: float) -> Floats:
    """A family's joint distribution. Smoothing keeps its margins, so all families agree."""
    counts = family_counts(data, family[-1], family[:-1])
    shares = (counts + prior / counts.size) / (data.rows + prior)
    if len(family) == 1:
        return np.asarray(shares)
    mixed = _SMOOTHING * counts.size / (data.rows + _SMOOTHING * counts.size)
    return np.asarray((1 - mixed) * shares + mixed * np.outer(shares.sum(1), shares.sum(0)))


def _nodes(data: Dataset, families: Sequence[tuple[int, ...]]) -> Array:
    nodes, first_states = np.zeros(len(families), _NODE), 1 + data.first_states
    for node, (*parents, child) in zip(nodes, families, strict=True):
        node["arity"], node["first_state"] = data.arities[child], first_states[child]
        node["parent_arity"] = data.arities[parents].prod()
        node["parent_first_state"] = first_states[parents].sum()
    nodes["first_cell"] = bounds((nodes["arity"] * nodes["parent_arity"]).tolist())[:-1]
    return nodes


def _match(
    nodes: Array, log_odds: Floats, wanted: Floats, classes: _Classes
) -> tuple[Floats, Floats]:
    """The target's table, and for each cell and class its probability given its parents."""
    states, cells = int((nodes["first_state"] + nodes["arity"]).max(initial=1)), len(wanted)
    tables, of_target = np.empty_like(log_odds), np.empty((1, len(classes.shares)))
    goal = np.append(wanted, classes.shares)
    stiffness = np.append(np.zeros(cells), classes.stiffness)

    def objective(logs: Floats) -> tuple[float, Floats]:
        """Minus the log likelihood of the data, plus the cost of shifting the constant."""
        messages, marginals = np.zeros((states, len(classes.shares))), np.zeros(cells)
        messages[0] = classes.constant + logs[cells:]
        log_total = _normalise(nodes, log_odds, logs, messages, tables, of_target)
        messages.fill(0)
        messages[0] = of_target[0]
        _marginals(nodes, tables, messages, marginals)
        value = log_total + float(((stiffness * logs / 2 - goal) * logs).sum())
        return value, np.append(marginals, of_target) - goal + stiffness * logs

    start = np.append(wanted, np.ones(len(classes.shares)))
    for node in nodes:
        rows = start[node["first_cell"] :][: node["arity"] * node["parent_arity"]]
        rows = rows.reshape(-1, node["arity"])
        rows /= rows.sum(axis=1, keepdims=True)
    objective(minimize(objective, portable.log(start), goal + stiffness, _TOLERANCE))
    return of_target[0], tables


@kernel
def _normalise(
    nodes: Array,
    log_odds: Floats,
    factors: Floats,
    messages: Floats,
    tables: Floats,
    of_target: Floats,
) -> float:
    """Fill in the tables, children first, and return ln of the sum of the product."""
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        row = np.empty((1, node.arity))
        for given in range(node.parent_arity):
            first = node.first_cell + given * node.arity
            for k in range(tables.shape[1]):
                for state in range(node.arity):
                    own = factors[first + state] + log_odds[first + state, k]
                    row[0, state] = own + messages[node.first_state + state, k]
                messages[node.parent_first_state + given, k] += normalise_logs(row, 0)
                for state in range(node.arity):
                    tables[first + state, k] = row[0, state]
    for k in range(tables.shape[1]):
        of_target[0, k] = messages[0, k]
    return normalise_logs(of_target, 0)


@kernel
def _marginals(nodes: Array, tables: Floats, with_class: Floats, marginals: Floats) -> None:
    """The probability of each cell, and of each state with each class, parents first."""
    for node in nodes:
        for given in range(node.parent_arity):
            for state in range(node.arity):
                cell = node.first_cell + given * node.arity + state
                for k in range(tables.shape[1]):
                    share = with_class[node.parent_first_state + given, k] * tables[cell, k]
                    with_class[node.first_state + state, k] += share
                    marginals[cell] += share

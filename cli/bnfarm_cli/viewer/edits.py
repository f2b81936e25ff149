"""The changes that the page can ask for. Each gives a new, checked network.

Variables and states go by index, so that an edit sent just after a renaming still finds them.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BaseModel, Field, NonNegativeInt

from bnfarm.arrays import Floats
from bnfarm.errors import InputError
from bnfarm.model.graph import children
from bnfarm.model.network import BadRowError, Network, Node, table_shape

# Tighter than for files: a typed row that is off by 0.01 is a slip, where three times 0.333 is not.
_TYPED_ROUNDING = 0.0025


def _checked_name(text: str) -> str:
    if not text.strip():
        raise InputError("a name cannot be empty")
    return text.strip()


Name = Annotated[str, AfterValidator(_checked_name)]


class AddVariable(BaseModel):
    edit: Literal["add variable"]

    def apply(self, network: Network) -> Network:
        node = Node(_unused("Variable", network.names), ["yes", "no"], [0.5, 0.5])
        return Network([*network.nodes, node], network.name)


class _OfVariable(BaseModel):
    variable: NonNegativeInt

    def apply(self, network: Network) -> Network:
        nodes = network.nodes
        try:
            self.change(nodes, network)
        except IndexError:
            raise InputError("there is no such variable, state or row", "Reload.") from None
        return Network(nodes, network.name)

    def change(self, nodes: list[Node], network: Network) -> None:
        """Turn the nodes of `network` into those of the new network."""
        raise NotImplementedError

    def as_parent(self, network: Network) -> list[tuple[int, int]]:
        """Each child of the variable, and the variable's axis in that child's table."""
        found = children(network.graph)[self.variable]
        return [(child, network.graph[child].index(self.variable)) for child in found]


class RenameVariable(_OfVariable):
    edit: Literal["rename variable"]
    name: Name

    def change(self, nodes: list[Node], network: Network) -> None:
        _update(nodes, self.variable, name=self.name)
        for child, axis in self.as_parent(network):
            _update(nodes, child, parents=_spliced(nodes[child].parents, axis, self.name))


class RemoveVariable(_OfVariable):
    edit: Literal["remove variable"]

    def change(self, nodes: list[Node], network: Network) -> None:
        for child, axis in self.as_parent(network):
            _drop_parent(nodes, network, child, axis)
        del nodes[self.variable]


class AddState(_OfVariable):
    """The new state starts at probability zero, so no posterior changes."""

    edit: Literal["add state"]

    def change(self, nodes: list[Node], network: Network) -> None:
        states = network.labels[self.variable]
        for child, axis in self.as_parent(network):
            uniform = 1 / len(network.labels[child])
            _update(nodes, child, table=_extended(network, child, axis, uniform))
        table = _extended(network, self.variable, -1, 0.0)
        _update(nodes, self.variable, states=[*states, _unused("state", states)], table=table)


class RenameState(_OfVariable):
    edit: Literal["rename state"]
    state: NonNegativeInt
    name: Name

    def change(self, nodes: list[Node], network: Network) -> None:
        states = _spliced(network.labels[self.variable], self.state, self.name)
        _update(nodes, self.variable, states=states)


class RemoveState(_OfVariable):
    """The other states share its probability in proportion, or equally if it had all."""

    edit: Literal["remove state"]
    state: NonNegativeInt

    def change(self, nodes: list[Node], network: Network) -> None:
        states = _spliced(network.labels[self.variable], self.state)
        if not states:
            raise InputError("a variable needs a state", "Remove the variable instead.")
        for child, axis in self.as_parent(network):
            _update(nodes, child, table=np.delete(network.tables[child], self.state, axis))
        table = np.delete(network.tables[self.variable], self.state, -1)
        table[table.sum(axis=-1) == 0] = 1
        table /= table.sum(axis=-1, keepdims=True)
        _update(nodes, self.variable, states=states, table=table)


class AddArc(_OfVariable):
    """The variable's rows are repeated for each state of its new parent."""

    edit: Literal["add arc"]
    parent: NonNegativeInt

    def change(self, nodes: list[Node], network: Network) -> None:
        node, table = nodes[self.variable], network.tables[self.variable]
        arities = (*table.shape[:-1], network.arities[self.parent], table.shape[-1])
        wider = np.broadcast_to(table[..., None, :], table_shape(node.name, arities))
        parents = [*node.parents, network.names[self.parent]]
        _update(nodes, self.variable, parents=parents, table=wider)

    def apply(self, network: Network) -> Network:
        try:
            return super().apply(network)
        except InputError as error:
            raise type(error)(f"with this arc, {error.problem}", "It was not added.") from None


class RemoveArc(_OfVariable):
    edit: Literal["remove arc"]
    parent: NonNegativeInt

    def change(self, nodes: list[Node], network: Network) -> None:
        if self.parent not in network.graph[self.variable]:
            raise InputError("there is no such arc", "Reload.")
        _drop_parent(nodes, network, self.variable, network.graph[self.variable].index(self.parent))


class SetRows(_OfVariable):
    edit: Literal["set rows"]
    rows: dict[NonNegativeInt, list[float]]

    def change(self, nodes: list[Node], network: Network) -> None:
        table = table_rows(network, self.variable).copy()
        for row, values in self.rows.items():
            if len(values) != table.shape[1]:
                raise InputError(f"a row needs {table.shape[1]} probabilities")
            table[row] = values
            if not abs(sum(values) - 1) <= _TYPED_ROUNDING:
                error = BadRowError(f"this row sums to {sum(values):.6g}", "Make its sum 1.")
                error.variable, error.row = network.names[self.variable], row
                raise error
        _update(nodes, self.variable, table=table)


Edit = Annotated[
    AddVariable
    | RenameVariable
    | RemoveVariable
    | AddState
    | RenameState
    | RemoveState
    | AddArc
    | RemoveArc
    | SetRows,
    Field(discriminator="edit"),
]


def table_rows(network: Network, variable: int) -> Floats:
    """A row for each combination of parent states, with the last parent changing fastest."""
    return network.tables[variable].reshape(-1, network.arities[variable])


def _update(nodes: list[Node], variable: int, **changes: Any) -> None:
    nodes[variable] = replace(nodes[variable], **changes)


def _drop_parent(nodes: list[Node], network: Network, child: int, axis: int) -> None:
    table = network.tables[child].mean(axis)
    _update(nodes, child, parents=_spliced(nodes[child].parents, axis), table=table)


def _extended(network: Network, variable: int, axis: int, value: float) -> Floats:
    """A variable's table with one more entry along an axis."""
    table = network.tables[variable]
    arities = list(table.shape)
    arities[axis] += 1
    table_shape(network.names[variable], arities)
    return np.insert(table, table.shape[axis], value, axis)


def _spliced(names: Sequence[str], index: int, *replacement: str) -> list[str]:
    changed = list(names)
    del changed[index]
    changed[index:index] = replacement
    return changed


def _unused(stem: str, taken: Sequence[str]) -> str:
    candidates = (f"{stem}{number}" for number in count(len(taken) + 1))
    return next(name for name in candidates if name not in taken)

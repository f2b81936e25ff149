"""Networks to and from pgmpy, pyAgrum and networkx. Each is imported only when it is needed."""

from importlib import import_module
from typing import Any

import numpy as np

from bnfarm.errors import InputError, listing
from bnfarm.model.network import Network, Node, table_shape


def to_pgmpy(network: Network) -> Any:
    """The network as a `pgmpy.models.DiscreteBayesianNetwork`."""
    model = _library("pgmpy.models").DiscreteBayesianNetwork()
    tabular = _library("pgmpy.factors.discrete").TabularCPD
    model.name = network.name
    model.add_nodes_from(network.names)
    for child, (parents, table) in enumerate(zip(network.graph, network.tables, strict=True)):
        name, given = network.names[child], [network.names[parent] for parent in parents]
        states = {member: network.states(member) for member in (name, *given)}
        columns = table.reshape(-1, table.shape[-1]).T.copy()
        model.add_edges_from((parent, name) for parent in given)
        model.add_cpds(tabular(name, len(columns), columns, given, table.shape[:-1], states))
    return model


def from_pgmpy(model: Any) -> Network:
    """The network in a fitted `DiscreteBayesianNetwork`. Names and states become text."""
    _check_type(model, _library("pgmpy.models").DiscreteBayesianNetwork)
    tables = {table.variable: table for table in model.get_cpds()}
    if unfitted := [str(name) for name in model.nodes if name not in tables]:
        raise InputError(f"there is no table for {listing(unfitted)}", "Fit the model first.")
    states = {name: list(table.state_names[name]) for name, table in tables.items()}
    nodes = []
    for name in model.nodes:
        table = tables[name]
        parents = table.variables[1:]
        _check_parents(model, name, parents)
        values = np.moveaxis(np.asarray(table.values), 0, -1)
        for axis, parent in enumerate(parents):
            # Each of pgmpy's tables has its own list of a parent's states, in any order.
            listed = list(table.state_names[parent])
            if set(listed) != set(states[parent]):
                problem = f"the tables of {name} and {parent} differ in the states of {parent}"
                raise InputError(problem, "Give both the same state_names.")
            values = values.take([listed.index(state) for state in states[parent]], axis)
        nodes.append(Node(str(name), _texts(states[name]), values, _texts(parents)))
    return Network(nodes, model.name or "network")


def to_pyagrum(network: Network) -> Any:
    """The network as a `pyagrum.BayesNet`."""
    pyagrum = _library("pyagrum")
    model = pyagrum.BayesNet(network.name)
    for name, states in zip(network.names, network.labels, strict=True):
        model.add(pyagrum.LabelizedVariable(name, name, list(states)))
    for child, (parents, table) in enumerate(zip(network.graph, network.tables, strict=True)):
        # In pyAgrum the parent that is added first changes fastest.
        for parent in reversed(parents):
            model.addArc(parent, child)
        model.cpt(child).fillWith(table.ravel().tolist())
    return model


def from_pyagrum(model: Any) -> Network:
    """The network in a `pyagrum.BayesNet`. Noisy and aggregating nodes become plain tables."""
    _check_type(model, _library("pyagrum").BayesNet)
    nodes = []
    for node in sorted(model.nodes()):
        variable, table = model.variable(node), model.cpt(node)
        shape = table_shape(variable.name(), table.shape[::-1])
        # toarray() gives garbage for a node that stores no table, so it is made to store one.
        values = table.reorganize(list(table.names)).toarray().reshape(shape)
        nodes.append(Node(variable.name(), variable.labels(), values, table.names[:0:-1]))
    return Network(nodes, model.propertyWithDefault("name", "") or "network")


def to_networkx(network: Network) -> Any:
    """A `networkx.DiGraph` whose nodes carry their `states`, `parents` and `table`."""
    graph = _library("networkx").DiGraph(name=network.name)
    for node in network.nodes:
        graph.add_node(node.name, states=list(node.states), parents=node.parents, table=node.table)
    graph.add_edges_from((parent, node.name) for node in network.nodes for parent in node.parents)
    return graph


def from_networkx(graph: Any) -> Network:
    """The reverse of `to_networkx`. `parents` may be left out where a node has one or none."""
    _check_type(graph, _library("networkx").DiGraph)
    nodes = []
    for name, fields in graph.nodes(data=True):
        # The order of the edges is an accident, so it cannot give the order of the axes.
        needed = ["states", "table"] + ["parents"] * (graph.in_degree(name) > 1)
        if missing := [field for field in needed if field not in fields]:
            problem = f"the node {name} has no attribute {missing[0]!r}"
            raise InputError(problem, f"Give it {listing(needed)}, as bnfarm.Node takes them.")
        parents = list(fields.get("parents", graph.predecessors(name)))
        _check_parents(graph, name, parents)
        nodes.append(Node(str(name), _texts(fields["states"]), fields["table"], _texts(parents)))
    return Network(nodes, graph.name or "network")


def _library(module: str) -> Any:
    package = module.partition(".")[0]
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if error.name != package:
            raise
        raise InputError(f"{package} is not installed", f"Run: pip install {package}") from None


def _check_type(model: object, wanted: type) -> None:
    if not isinstance(model, wanted):
        problem = f"a {type(model).__name__} cannot be converted"
        raise InputError(problem, f"Give a {wanted.__name__}.")


def _check_parents(graph: Any, name: object, parents: list[Any]) -> None:
    if set(parents) != set(graph.predecessors(name)):
        problem = f"the arcs into {name} are not from the parents that its table is for"
        raise InputError(problem, "Change the arcs or the table, so that they agree.")


def _texts(values: Any) -> list[str]:
    return list(map(str, values))

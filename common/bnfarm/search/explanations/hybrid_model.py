"""What the hybrid takes from the network: which genes belong together, and a model to draw from.

Neither scores a chromosome. That is left to the counted evaluations.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from bnfarm.arrays import Floats, Genes, Ints
from bnfarm.inference.directed import Directed, directed
from bnfarm.inference.sampling import sample_codes
from bnfarm.inference.simplify import model_factors, possible_states
from bnfarm.model.graph import Graph, ancestors, topological_order
from bnfarm.model.network import Network
from bnfarm.portable import log
from bnfarm.search.explanations.base import ExplanationSettings

_NEAREST = 24
# Draws are made from the tables, their squares, the squares of those, and so on: the first find
# what is possible, and the last stay close to the likeliest.
_SQUARINGS = 6
_STOCK_ROWS, _STOCK_GENES = 4608, 2**24
# Each sweep of belief propagation gives a model, as on loops a later one is not always better.
_SWEEPS = 3
# Keeps messages positive, so that they can be divided out and no row of a table is all zero.
_FAINT = 1e-12


class NetworkModel:
    """The part of the network that bears on the query, with the evidence leaning on its tables."""

    # `_nearest` is a cache.
    constants = ("_graph", "_arities", "_over", "_genes", "_neighbours", "_nearest", "_models")

    def __init__(self, settings: ExplanationSettings, rng: np.random.Generator) -> None:
        network, self._rng = _as_directed(settings), rng
        relevant = set(ancestors(network.graph, [*network.findings, *settings.over]))
        kept = [variable for variable in topological_order(network.graph) if variable in relevant]
        index = {variable: place for place, variable in enumerate(kept)}
        evidence = {index[variable]: state for variable, state in network.findings.items()}
        self._graph = tuple(tuple(index[parent] for parent in network.graph[v]) for v in kept)
        self._arities = network.arities[kept]
        self._over = [index[variable] for variable in settings.over]
        self._genes = {variable: gene for gene, variable in enumerate(self._over)}

        self._neighbours: list[list[int]] = [[] for _ in kept]
        for child, parents in enumerate(self._graph):
            family = [member for member in (*parents, child) if member not in evidence]
            for member in family:
                self._neighbours[member] += family
        self._nearest = np.full((len(self._over), _NEAREST), -1)

        tables = [network.tables[variable] for variable in kept]
        none_hidden = len({*self._over, *evidence}) == len(kept)
        beliefs = _Beliefs(self._graph, tables, evidence, maximise=none_hidden)
        self._models = [beliefs.sweep() for _ in range(_SWEEPS)]
        self._stock: Genes = np.empty((0, len(self._over)), dtype=np.int16)

    def draw(self, rows: int) -> Genes:
        """Configurations that are likely, given the evidence."""
        if rows > len(self._stock):
            stock = max(rows, min(_STOCK_ROWS, _STOCK_GENES // len(self._over)))
            each, drawn = -(-stock // (_SWEEPS * _SQUARINGS)), []
            for tables in self._models:
                for seed in self._rng.integers(2**62, size=_SQUARINGS).tolist():
                    codes = sample_codes(self._graph, self._arities, tables, each, seed)
                    drawn.append(codes[self._over])
                    tables = [table * table for table in tables]
            self._stock = self._rng.permutation(np.hstack(drawn).T)
        taken, self._stock = self._stock[:rows], self._stock[rows:]
        return taken

    def nearest(self, genes: Ints) -> Ints:
        """A row for each gene: itself, then the closest others in the moral graph, then itself."""
        for gene in set(genes[self._nearest[genes, 0] < 0].tolist()):
            found = list(islice(self._outward(gene), _NEAREST))
            self._nearest[gene] = found + [gene] * (_NEAREST - len(found))
        return self._nearest[genes]

    def _outward(self, gene: int) -> Iterator[int]:
        queue, reached = [self._over[gene]], {self._over[gene]}
        yield gene
        for variable in queue:
            for neighbour in self._neighbours[variable]:
                if neighbour not in reached:
                    reached.add(neighbour)
                    queue.append(neighbour)
                    if neighbour in self._genes:
                        yield self._genes[neighbour]


def _as_directed(settings: ExplanationSettings) -> Directed:
    """The model as a network. Its findings include the states that zeros force."""
    model, evidence = settings.network, settings.evidence
    whole, possible = possible_states(model_factors(model), evidence, model)
    alone = possible & (np.bincount(whole.owners[possible]) == 1)[whole.owners]
    forced = dict(zip(whole.owners[alone].tolist(), whole.states[alone].tolist(), strict=True))
    if isinstance(model, Network) and not evidence.likelihoods:
        relevant = ancestors(model.graph, [*evidence.variables, *settings.over])
        findings = {variable: forced[variable] for variable in relevant if variable in forced}
        return Directed(model.graph, model.arities, list(model.tables), findings)
    network = directed(whole.factors)
    return network._replace(findings=network.findings | forced)


class _Beliefs:
    """Loopy belief propagation between variables and tables, which are listed parents first."""

    def __init__(
        self, graph: Graph, tables: Sequence[Floats], evidence: dict[int, int], maximise: bool
    ) -> None:
        self._graph, self._tables, self._evidence = graph, tables, evidence
        self._fold = np.maximum if maximise else np.add
        self._logs = [np.zeros(table.shape[-1]) for table in tables]
        self._sent = [[np.zeros(size) for size in table.shape] for table in tables]
        for variable, state in evidence.items():
            self._logs[variable] -= np.inf
            self._logs[variable][state] = 0

    def sweep(self) -> list[Floats]:
        """Pass messages down and up, and return each table times its states' support from below.

        Rows peak at 1. On a network with no loops, they are in proportion to the posterior's.
        """
        for child, parents in enumerate(self._graph):
            self._send(child, [len(parents)])
        for child in reversed(range(len(self._graph))):
            self._send(child, range(len(self._graph[child])))
        tables = []
        for child, table in enumerate(self._tables):
            # A finding holds even where the parents drawn rule it out.
            table = table + 1 if child in self._evidence else table
            table = table * self._heard(child, table.ndim - 1)
            tables.append(table / table.max(axis=-1, keepdims=True))
        return tables

    def _variable(self, child: int, axis: int) -> int:
        return (*self._graph[child], child)[axis]

    def _heard(self, child: int, axis: int) -> Floats:
        """What all other tables say of the variable on one axis of this one."""
        logs = self._logs[self._variable(child, axis)] - self._sent[child][axis]
        # On so few states, Python's floats are quicker than NumPy's calls.
        peak = max(values := logs.tolist())
        return np.array([math.exp(value - peak) + _FAINT for value in values])

    def _send(self, child: int, axes: Sequence[int]) -> None:
        joint, every = self._tables[child], range(self._tables[child].ndim)
        heard = [self._heard(child, axis) for axis in every]
        for axis in every:
            joint = joint * heard[axis].reshape(-1, *[1] * (joint.ndim - axis - 1))
        for axis in axes:
            others = tuple(other for other in every if other != axis)
            message = self._fold.reduce(joint, others) / heard[axis]
            message = log(message / (message.max() or 1) + _FAINT)
            self._logs[self._variable(child, axis)] += message - self._sent[child][axis]
            self._sent[child][axis] = message

"""Fitnesses that judge a graph on held-out rows, and the measure that those of inference share.

Perry and Stilson (2002) rank a graph by the RMSE between the data's probabilities and those
inferred from it. Any graph reproduces the marginals of its own training rows, so here the
probabilities are conditional on cases of evidence, and the data are rows that were held out.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from hashlib import sha256

import numpy as np

from bnfarm.arrays import Floats
from bnfarm.errors import InputError
from bnfarm.learning.counts import check_complete, family_counts, varying
from bnfarm.learning.fit import tables_from_counts
from bnfarm.learning.fitness.cases import RowSets, draw_cases
from bnfarm.model.dataset import MISSING, Dataset
from bnfarm.model.graph import Graph
from bnfarm.model.network import Network

# Each cache stays near 32 MB.
_CACHED_FAMILIES, _CACHED_CELLS, _CELLS_AN_ENTRY = 2**19, 2**22, 64


class HeldOutFitness:
    """Fits a graph's tables on four fifths of the rows, and judges it by the others."""

    def __init__(self, data: Dataset, rng: np.random.Generator, prior: float) -> None:
        check_complete(data)
        if data.rows < 2:
            raise InputError("this fitness needs at least two rows, to hold one out")
        held = rng.permutation(data.rows) < max(data.rows // 5, 1)
        self.training, self.held_out = data.take(~held), data.take(held)
        self._prior = prior
        self._tables: dict[tuple[int, tuple[int, ...]], Floats] = {}
        self._cached_cells = 0
        self.evaluate = lru_cache(_CACHED_FAMILIES // len(data.names))(self._evaluate)

    def judge(self, graph: Graph, tables: list[Floats]) -> tuple[float, bool]:
        raise NotImplementedError

    def _evaluate(self, graph: Graph) -> tuple[float, bool]:
        graph = tuple([tuple(sorted(parents)) for parents in graph])
        return self.judge(graph, list(map(self._table, enumerate(graph))))

    def _table(self, family: tuple[int, tuple[int, ...]]) -> Floats:
        table = self._tables.get(family)
        if table is None:
            if self._cached_cells > _CACHED_CELLS:
                self._tables, self._cached_cells = {}, 0
            [table] = tables_from_counts([family_counts(self.training, *family)], self._prior)
            self._tables[family] = table
            self._cached_cells += table.size + _CELLS_AN_ENTRY
        return table


class NetworkFitness(HeldOutFitness):
    """Any function of the network and the held-out rows."""

    def __init__(
        self, function: Callable[[Network, Dataset], float], data: Dataset, seed: int, prior: float
    ) -> None:
        super().__init__(data, np.random.default_rng(seed), prior)
        self._function = function

    def judge(self, graph: Graph, tables: list[Floats]) -> tuple[float, bool]:
        network = Network.from_graph(self.training, graph, tables)
        return self._function(network, self.held_out), False


class InferenceFitness(HeldOutFitness):
    """Minus the RMSE between a graph's posteriors and the frequencies in the held-out rows."""

    def __init__(
        self, data: Dataset, *, seed: int = 0, prior: float = 1.0, observe: Sequence[int] = ()
    ) -> None:
        rng = np.random.default_rng(seed)
        super().__init__(data, rng, prior)
        sets = RowSets(self.held_out.codes, data.arities)
        observable = sorted(set(observe)) or np.flatnonzero(varying(data)).tolist()
        self.cases = draw_cases(self.held_out, sets, observable, rng)
        self._frequencies = sets.frequencies(self.cases)
        self._inferred = (self.cases == MISSING).T.repeat(data.arities, axis=0)
        self._seed = seed

    def infer(self, graph: Graph, tables: list[Floats]) -> tuple[Floats, bool]:
        """A row of posteriors for each state, a column for each case; and if they are sampled."""
        raise NotImplementedError

    def seed_for(self, graph: Graph) -> list[int]:
        """Orderings that learn one graph get one estimate, on any worker and in any batch."""
        digest = sha256(np.array([v for family in graph for v in (*family, -1)], "<i2").tobytes())
        return [self._seed, int.from_bytes(digest.digest()[:16])]

    def judge(self, graph: Graph, tables: list[Floats]) -> tuple[float, bool]:
        posteriors, sampled = self.infer(graph, tables)
        errors = (posteriors - self._frequencies)[self._inferred]
        return -math.sqrt(np.square(errors).sum() / len(errors)), sampled

"""The fitness `ls`: exact posteriors, with all cases as the lanes of one propagation."""

from functools import cached_property

import numpy as np

from bnfarm.arrays import Floats
from bnfarm.inference.elimination import choose_order
from bnfarm.inference.factors import Factors
from bnfarm.inference.propagation import Propagation
from bnfarm.inference.schedule import compile_schedule
from bnfarm.learning.fitness.forward import ForwardFitness
from bnfarm.model.dataset import MISSING
from bnfarm.model.evidence import Evidence
from bnfarm.model.graph import Graph

MAX_EXACT_CELLS = 2**20
"""A graph whose clique tree is larger gets the forward fitness's estimate."""

# The cells of all lanes of one propagation: 64 MB.
_MOST_LANE_CELLS = 2**23


class LsFitness(ForwardFitness):
    @cached_property
    def _weights(self) -> Floats:
        """The evidence of each case, as a column."""
        findings = (
            {v: s for v, s in enumerate(case) if s != MISSING} for case in self.cases.tolist()
        )
        return np.stack([Evidence(states).weights(self.training) for states in findings], axis=1)

    def infer(self, graph: Graph, tables: list[Floats]) -> tuple[Floats, bool]:
        factors = Factors.of_graph(graph, self.training.arities, tables)
        elimination = choose_order(factors.scopes, factors.arities, MAX_EXACT_CELLS)
        if elimination is None:
            return super().infer(graph, tables)
        schedule = compile_schedule(factors, elimination)
        lanes = 2 ** ((_MOST_LANE_CELLS // schedule.cells).bit_length() - 1)
        groups = (self._weights[:, at : at + lanes] for at in range(0, len(self.cases), lanes))
        posteriors = [
            Propagation(schedule, factors.values, weights.copy()).distribute() for weights in groups
        ]
        return np.concatenate(posteriors, axis=1), False

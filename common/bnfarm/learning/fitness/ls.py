"""The fitness `ls`: exact posteriors, with all cases as the lanes of one propagation."""

import numpy as np

from bnfarm.arrays import Floats
from bnfarm.inference.flat import flatten
from bnfarm.inference.propagation import Propagation
from bnfarm.inference.schedule import Factors, compile_schedule, small_elimination
from bnfarm.learning.fitness.forward import ForwardFitness
from bnfarm.model.graph import Graph

MAX_EXACT_CELLS = 2**20
"""A graph whose clique tree is larger gets the forward fitness's estimate."""

# The cells of all lanes of one propagation: 64 MB.
_MOST_LANE_CELLS = 2**23


class LsFitness(ForwardFitness):
    def infer(self, graph: Graph, tables: list[Floats]) -> tuple[Floats, bool]:
        network = flatten(graph, self.training.arities, tables)
        factors = Factors.of(network)
        elimination = small_elimination(factors, MAX_EXACT_CELLS)
        if elimination is None:
            return super().infer(graph, tables)
        schedule = compile_schedule(factors, elimination)
        lanes = 2 ** ((_MOST_LANE_CELLS // schedule.cells).bit_length() - 1)
        groups = (self.cases[first : first + lanes] for first in range(0, len(self.cases), lanes))
        posteriors = [
            Propagation(schedule, network.values, cases.T.copy()).distribute() for cases in groups
        ]
        return np.concatenate(posteriors, axis=1), False

"""The fitness `ais`: AIS-BN learns an importance function for each case."""

import numpy as np

from bnfarm.arrays import Floats
from bnfarm.inference.ais import adaptive_proposals
from bnfarm.inference.factors import Factors
from bnfarm.inference.importance import Sampler
from bnfarm.learning.fitness.base import InferenceFitness
from bnfarm.model.graph import Graph

SAMPLES = 4096
"""For each case, those for learning included."""

# Each case has tables of its own. This bounds the cells of those that are learned together.
_MOST_CELLS = 2**19


class AisFitness(InferenceFitness):
    def infer(self, graph: Graph, tables: list[Floats]) -> tuple[Floats, bool]:
        network, seed = Factors.of_graph(graph, self.training.arities, tables), self.seed_for(graph)
        together = max(_MOST_CELLS // len(network.values), 1)
        posteriors = []
        for first in range(0, len(self.cases), together):
            sampler = Sampler(graph, network, self.cases[first : first + together], seed)
            proposals = adaptive_proposals(sampler, SAMPLES)
            tally = sampler.draw(proposals, SAMPLES - sampler.cases_drawn)
            posteriors.append(sampler.marginals(tally).T)
        return np.concatenate(posteriors, axis=1), True

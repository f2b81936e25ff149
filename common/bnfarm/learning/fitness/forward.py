"""The fitness `forward`: one sample of the network, read the way the held-out rows are."""

from bnfarm.arrays import Floats
from bnfarm.inference.sampling import sample_codes
from bnfarm.learning.fitness.base import InferenceFitness
from bnfarm.learning.fitness.cases import RowSets
from bnfarm.model.graph import Graph

SAMPLES = 2**15


class ForwardFitness(InferenceFitness):
    def infer(self, graph: Graph, tables: list[Floats]) -> tuple[Floats, bool]:
        arities = self.training.arities
        codes = sample_codes(graph, arities, tables, SAMPLES, self.seed_for(graph))
        return RowSets(codes, arities).frequencies(self.cases), True

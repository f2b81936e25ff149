"""EBNA (Etxeberria and Larrañaga 1999): the EDA whose model is any Bayesian network."""

import numpy as np

from bnfarm.arrays import Genes
from bnfarm.errors import TooLargeError
from bnfarm.inference.sampling import sample_codes
from bnfarm.learning.counts import graph_counts
from bnfarm.learning.k2 import OrderingProblem
from bnfarm.learning.limits import MAX_LEARNED_VARIABLES
from bnfarm.model.dataset import Dataset
from bnfarm.search.explanations.base import ExplanationSettings
from bnfarm.search.explanations.eda import Eda, Model

# Among a few hundred individuals BIC admits too few arcs, and the search settles on a lower peak.
# The K2 score admits more, so the number of parents is what bounds the model.
_SCORE, _MOST_PARENTS = "k2", 3
_NEW_ORDERINGS = 3
# So few orderings fill little of a cache, and a large one is slow to set up.
_CACHE_BYTES = 2**20


class Ebna(Eda):
    """The graph is the best that K2 learns from the last model's ordering or a few random ones."""

    default_population = 300
    constants = ("_names", "_labels")

    def __init__(self, settings: ExplanationSettings) -> None:
        if len(settings.over) > MAX_LEARNED_VARIABLES:
            raise TooLargeError(
                f"ebna can explain {MAX_LEARNED_VARIABLES:,} variables, not {len(settings.over):,}",
                "Choose another search.",
            )
        super().__init__(settings)
        self._names = [settings.network.names[variable] for variable in settings.over]
        self._labels = [settings.network.labels[variable] for variable in settings.over]
        self._ordering = np.arange(len(settings.over))

    def _learn(self, selected: Genes) -> Model:
        data = Dataset(self._names, self._labels, selected.T)
        problem = OrderingProblem(data, _SCORE, _MOST_PARENTS, cache_bytes=_CACHE_BYTES)
        orderings = np.tile(self._ordering, (1 + _NEW_ORDERINGS, 1))
        self.rng.permuted(orderings[1:], axis=1, out=orderings[1:])
        self._ordering = orderings[problem.evaluate(orderings).argmax()]
        graph = problem.graph(self._ordering)
        # One more case in each cell keeps every chromosome within reach.
        counts = graph_counts(data, graph)
        tables = [table.astype(np.float64) + 1 for table in counts]

        def draw(rows: int) -> Genes:
            seed = int(self.rng.integers(2**63))
            return sample_codes(graph, self._arities, tables, rows, seed).T

        return draw

"""An EDA over random keys: an ordering is its variables sorted by a number drawn for each."""

import numpy as np

from bnfarm.arrays import Genes
from bnfarm.search.orderings.base import OrderingSearch

# Without a floor the model would freeze on one ordering.
_LEAST_SPREAD = 1.0


class OrderingEda(OrderingSearch):
    """Each variable's key is normal, with the mean and the spread of its positions in the elite."""

    def breed(self) -> Genes:
        positions = np.argsort(self.members[: max(self.size // 4, 2)], axis=1)
        spreads = np.maximum(positions.std(axis=0), _LEAST_SPREAD)
        keys = self.rng.normal(positions.mean(axis=0), spreads, (self.size, len(spreads)))
        return np.argsort(keys, axis=1, kind="stable").astype(np.int16)

"""UMDA (Mühlenbein 1998): the EDA whose genes are independent."""

import numpy as np

from bnfarm.arrays import Genes
from bnfarm.search.explanations.eda import Eda, Model
from bnfarm.search.explanations.urns import urn_model


class Umda(Eda):
    default_population = 50

    def _learn(self, selected: Genes) -> Model:
        order = np.arange(len(self._arities))
        return urn_model(selected, self._arities, order, chained=False, rng=self.rng)

"""The scheme of the three EDAs in de Campos et al. (2002), section 5."""

from collections.abc import Callable

import numpy as np

from bnfarm.arrays import Bools, Genes, Ints
from bnfarm.kernel import kernel
from bnfarm.search.explanations.evolution import Evolution

ATTEMPTS = 50
_SPARE_DRAWS = 1.3
_MOST_GENES_DRAWN = 2**22

Model = Callable[[int], Genes]
"""Draws so many chromosomes."""


class Eda(Evolution):
    """Learns a model of N individuals, draws 2N new ones, and keeps the best N of old and new."""

    def _learn(self, selected: Genes) -> Model:
        raise NotImplementedError

    def start_again(self) -> None:
        super().start_again()
        self._draws_per_child = 1.0

    def breed(self) -> Genes:
        """Each child is drawn until it is new; its last attempt stands even if it is not.

        One stream of draws serves the children in turn, so that it comes in a few large pieces.
        """
        draw = self._learn(self.members)
        most_rows = max(self.size, _MOST_GENES_DRAWN // len(self._arities))
        brood, failures, used = self.members[:0], 0, 0
        while wanted := self.size - len(brood):
            rows = min(int(_SPARE_DRAWS * self._draws_per_child * wanted) + ATTEMPTS, most_rows)
            # The children so far go first, so that a copy of one of them is not taken as new.
            stream, taken = np.concatenate((brood, draw(rows))), np.arange(self.size)
            count, failures, end = _take(self.archive.unseen(stream), len(brood), failures, taken)
            used += end - len(brood)
            self._draws_per_child = used / count
            brood = stream.take(taken[:count], axis=0)
        return brood


@kernel
def _take(unseen: Bools, count: int, failures: int, taken: Ints) -> tuple[int, int, int]:
    """Fills `taken` past its first `count` rows. Returns the count, the failures and the end."""
    row = count
    while row < len(unseen) and count < len(taken):
        failures += 1
        if unseen[row] or failures == ATTEMPTS:
            taken[count] = row
            count, failures = count + 1, 0
        row += 1
    return count, failures, row

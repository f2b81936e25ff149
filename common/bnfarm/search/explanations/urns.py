"""Drawing from a model in which each gene depends on one other at most, with no tables.

To draw a gene, take a ball from an urn. The urn holds that gene of each individual that agrees on
the parent gene, and one more ball for each state: Laplace's estimate, in constant time a draw.
"""

import numpy as np

from bnfarm.arrays import Array, Genes, Ints
from bnfarm.kernel import kernel
from bnfarm.search.explanations.eda import Model


def urn_model(
    selected: Genes, arities: Ints, order: Ints, chained: bool, rng: np.random.Generator
) -> Model:
    """Genes are drawn in `order`. If `chained`, each depends on the one before it."""
    starts = np.empty(int(arities.max()) + 2, dtype=np.int64)
    balls = np.empty(len(selected), dtype=np.int16)

    def draw(rows: int) -> Genes:
        bits = rng.bit_generator.random_raw((len(order), (rows + 1) // 2)).view(np.uint32)
        drawn = np.empty((rows, len(order)), dtype=np.int16)
        _draw(selected, arities, order, chained, bits, starts, balls, drawn)
        return drawn

    return draw


@kernel
def _draw(
    selected: Genes,
    arities: Ints,
    order: Ints,
    chained: bool,
    bits: Array,
    starts: Ints,
    balls: Array,
    drawn: Genes,
) -> None:
    for position in range(len(order)):
        gene, parent = order[position], order[position - 1]
        linked = chained and position > 0
        urns = arities[parent] if linked else 1
        # A counting sort, after which urn `u` is `balls[starts[u] : starts[u + 1]]`.
        for urn in range(urns + 2):
            starts[urn] = 0
        for row in range(len(selected)):
            starts[(selected[row, parent] if linked else 0) + 2] += 1
        for urn in range(urns):
            starts[urn + 2] += starts[urn + 1]
        for row in range(len(selected)):
            urn = selected[row, parent] if linked else 0
            balls[starts[urn + 1]] = selected[row, gene]
            starts[urn + 1] += 1
        for row in range(len(drawn)):
            urn = drawn[row, parent] if linked else 0
            size = starts[urn + 1] - starts[urn]
            ball = (np.int64(bits[position, row]) * (size + arities[gene])) >> 32
            drawn[row, gene] = balls[starts[urn] + ball] if ball < size else ball - size

"""The modGA of de Campos et al. (2002), section 4.1."""

from bnfarm.arrays import Floats, Genes, Ints
from bnfarm.kernel import kernel
from bnfarm.search.explanations.genetic import Genetic

_CROSSOVER_SHARE = 0.35


class ModGa(Genetic):
    """Half of a population is the best of the last, 35% comes by crossover and 15% by mutation."""

    default_population = 150

    def breed(self) -> Genes:
        # Crossover gives two children at a time, and must leave room for a mutant of the best.
        pairs = min(round(_CROSSOVER_SHARE * self.size / 2), (self._children - 1) // 2)
        parents = self._by_rank(self._children)
        parents[-1] = 0
        brood = self._population.take(parents, axis=0)
        _cross(self._population, parents, self.rng.random((pairs, 3)), brood)
        self._mutate(brood[2 * pairs :])
        return brood


@kernel
def _cross(genes: Genes, parents: Ints, draws: Floats, brood: Genes) -> None:
    """Rows 2i and 2i + 1 become the two-point crossover of `parents[2i]` and any other member."""
    size, length = genes.shape
    for pair in range(len(draws)):
        first = parents[2 * pair]
        second = (first + 1 + int(draws[pair, 0] * (size - 1))) % size
        cut = int(draws[pair, 1] * length)
        other_cut = (cut + 1 + int(draws[pair, 2] * (length - 1))) % length
        for gene in range(length):
            between = (gene < cut) != (gene < other_cut)
            brood[2 * pair, gene] = genes[second if between else first, gene]
            brood[2 * pair + 1, gene] = genes[first if between else second, gene]

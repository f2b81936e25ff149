"""Whether one graph answers queries better than another, on rows that chose neither."""

import math
from collections.abc import Sequence

import numpy as np

from bnfarm.arrays import Bools, Floats
from bnfarm.errors import TooLargeError
from bnfarm.inference.prediction import posteriors
from bnfarm.learning.fit import fit_tables
from bnfarm.learning.validation import log_losses
from bnfarm.model.dataset import MISSING, Dataset
from bnfarm.model.graph import Graph
from bnfarm.model.network import Network

# Each cell costs microseconds, and so many show any gain that matters.
_MOST_CELLS = 200_000
_RANDOM_PAIRS = 32
# Chance alone passes this about once in forty contests.
_STANDARD_ERRORS = 2.0


def judging_rows(data: Dataset, seed: int) -> Bools:
    """A fifth of the rows, which neither graph may be learned from."""
    return np.random.default_rng([seed, 5]).permutation(data.rows) < data.rows // 5


def is_better(
    graphs: tuple[Graph, Graph], data: Dataset, observe: Sequence[int], prior: float, seed: int
) -> bool:
    """Whether the first has the lower log loss, by more than chance, on all that is not observed.

    Without variables to `observe`, rows observe random pairs, as the fitness's cases do.
    """
    judging, rng = judging_rows(data, seed), np.random.default_rng(seed)
    training = data.take(~judging)
    networks = [Network.from_graph(data, g, fit_tables(training, g, prior)) for g in graphs]
    rows = rng.permutation(np.flatnonzero(judging))[: _MOST_CELLS // len(data.names)]
    if len(rows) < 2:
        return False
    gains = []
    for part in np.array_split(rows, 1 if observe else min(_RANDOM_PAIRS, len(rows))):
        observed = observe or rng.permutation(len(data.names))[: min(2, len(data.names) - 1)]
        try:
            ours, theirs = (
                _losses(network, data.take(part), set(observed)) for network in networks
            )
        except TooLargeError:
            return False
        gains.append(theirs - ours)
    gain = np.concatenate(gains)
    # Equivalent graphs differ by rounding alone.
    return bool(gain.mean() > _STANDARD_ERRORS * gain.std(ddof=1) / math.sqrt(len(gain)) + 1e-9)


def _losses(network: Network, data: Dataset, observed: set[int]) -> Floats:
    """For each row, summed over its known cells that are not observed."""
    targets = [v for v in range(len(data.names)) if v not in observed]
    total = np.zeros(data.rows)
    for target, posterior in zip(targets, posteriors(network, data, targets), strict=True):
        truth = data.codes[target]
        total += np.where(truth == MISSING, 0, log_losses(posterior, truth))
    return total

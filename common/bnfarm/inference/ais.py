"""AIS-BN (Cheng and Druzdzel 2000): importance sampling from tables that it learns as it goes.

The ideal table for a variable is its posterior given its parents and the findings. That differs
from the network's only for ancestors of the findings. Their tables start from two heuristics, and
then move towards the weighted frequencies of each stage of samples, at a falling rate.

With unlikely findings, one or two samples hold nearly all of a stage's weight, and the published
update then learns their noise. The last three constants below guard against that. They touch only
the learning: the answer comes from true weights, whatever the tables are.
"""

from functools import partial

import numpy as np

from bnfarm.arrays import Bools, Floats
from bnfarm.inference.importance import Sampler, sampled_posterior

FIRST_RATE, LAST_RATE = 0.4, 0.14
THRESHOLD = 0.04
"""The least initial probability of a state of a binary variable. It falls with more states."""

_STAGE_SAMPLES, _MOST_STAGE_SAMPLES = 1000, 2500
_FEWEST_STAGES, _MOST_STAGES = 10, 50
# Weights are flattened until a stage is worth this share of its samples.
_LEAST_EFFECTIVE = 0.05
# A row's present values count as this many samples, so a row that few reach hardly moves.
_INERTIA = 6
# This share of each estimate is the network's own row, so that no state dies out.
_CAUTION = 0.03


def adaptive_proposals(sampler: Sampler, samples: int) -> Floats:
    """Spends at most half of the samples. They are used for nothing else."""
    stages = min(max(samples // 2 // _STAGE_SAMPLES, _FEWEST_STAGES), _MOST_STAGES)
    # One more draw finds the unlikely findings, and two compare the outcome with plain weighting.
    stage_samples = min(samples // 2 // (stages + 3), _MOST_STAGE_SAMPLES)
    plain = sampler.clamped(sampler.network.values)
    if not stage_samples or (sampler.observed < 0).all():
        return plain
    relevant = _findings_and_ancestors(sampler)
    learned = _learned_tables(sampler, relevant, stages, stage_samples)
    # With likely findings and hundreds of ancestors, the noise of learning can outweigh its gain.
    learned_worth, plain_worth = (
        sampler.trial(tables, stage_samples, relevant).effective_samples
        for tables in (learned, plain)
    )
    plain_wins = plain_worth > np.maximum(2 * learned_worth, _LEAST_EFFECTIVE * stage_samples)
    return np.where(plain_wins[:, None], plain, learned)


adaptive_posterior = partial(sampled_posterior, adaptive_proposals)


def _learned_tables(sampler: Sampler, relevant: Bools, stages: int, stage_samples: int) -> Floats:
    values, rows = sampler.network.values, _Rows(sampler)
    free = (relevant & (sampler.observed < 0)).take(sampler.cell_variables, axis=1)
    initial = _initial_tables(sampler, rows, _unlikely_findings(sampler, stage_samples))
    tables = sampler.clamped(np.where(free, initial, values))
    for stage in range(stages):
        tally = sampler.trial(tables, stage_samples, relevant, _LEAST_EFFECTIVE)
        counts = tally.shares(tally.cell_weights) * tally.effective_samples[:, None]
        totals = rows.sums(counts)
        cautious = (1 - _CAUTION) * counts + _CAUTION * totals * values
        estimate = (cautious + _INERTIA * tables) / (totals + _INERTIA)
        rate = FIRST_RATE * (LAST_RATE / FIRST_RATE) ** (stage / stages)
        tables += rate * free * (estimate - tables)
    return tables


class _Rows:
    """Sums and maxima of the rows of all tables, repeated for each cell."""

    def __init__(self, sampler: Sampler) -> None:
        self._starts = np.flatnonzero(sampler.cell_states == 0)
        self._lengths = np.diff(self._starts, append=len(sampler.cell_states))

    def sums(self, cells: Floats) -> Floats:
        return np.add.reduceat(cells, self._starts, axis=-1).repeat(self._lengths, axis=-1)

    def maxima(self, cells: Floats) -> Floats:
        return np.maximum.reduceat(cells, self._starts).repeat(self._lengths)


def _findings_and_ancestors(sampler: Sampler) -> Bools:
    found = (sampler.observed >= 0).T.copy()
    for child in sampler.order[::-1].tolist():
        for parent in sampler.graph[child]:
            found[parent] |= found[child]
    return np.ascontiguousarray(found.T)


def _unlikely_findings(sampler: Sampler, samples: int) -> Bools:
    """Those whose prior probability is below half that of a uniform variable."""
    priors = sampler.priors(samples)[sampler.first_states + sampler.observed]
    return np.where(sampler.observed < 0, False, priors < 0.5 / sampler.network.arities)


def _initial_tables(sampler: Sampler, rows: _Rows, unlikely: Bools) -> Floats:
    """Parents of unlikely findings are uniform; elsewhere, small probabilities are raised.

    A probability of zero stays, since a case that took it would have no weight.
    """
    values = sampler.network.values
    possible = np.sign(values)
    uniform = possible / rows.sums(possible)
    raised = np.maximum(values, 2 * THRESHOLD * uniform)
    largest = np.where(values == rows.maxima(values), 1.0, 0.0)
    raised -= largest / rows.sums(largest) * rows.sums(raised - values)
    flattened = np.zeros_like(unlikely)
    for child in np.flatnonzero(unlikely.any(axis=0)).tolist():
        flattened[:, sampler.graph[child]] |= unlikely[:, [child]]
    return np.where(flattened.take(sampler.cell_variables, axis=1), uniform, raised)

"""Posteriors by importance sampling. The methods differ only in the tables that they draw from."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce

import numpy as np

from bnfarm.arrays import Bools, Codes, Floats
from bnfarm.errors import InputError
from bnfarm.inference.directed import Directed, directed
from bnfarm.inference.factors import Factors
from bnfarm.inference.posterior import Posterior
from bnfarm.inference.sampling import Tally, random_key, weigh
from bnfarm.inference.simplify import enter, model_factors
from bnfarm.model.dataset import MISSING
from bnfarm.model.evidence import Evidence
from bnfarm.model.graph import Graph, topological_order
from bnfarm.model.markov import Model
from bnfarm.model.network import Network

# Cases are tallied in parts whose size does not depend on the threads, nor then does any rounding.
_PART_CASES = 2**14


class Sampler:
    """Weighted cases from one network, for several queries: `observed[query, variable]`."""

    def __init__(
        self, graph: Graph, network: Factors, observed: Codes, seed: Sequence[int]
    ) -> None:
        self.graph, self.network, self.observed = graph, network, observed
        self.order = np.array(topological_order(graph), dtype=np.int64)
        self._weigh = partial(weigh, network, self.order, random_key(seed))
        self.cases_drawn = 0
        self.cell_variables = np.arange(len(graph)).repeat(
            np.diff(network.offsets, append=len(network.values))
        )
        places = np.arange(len(network.values)) - network.offsets[self.cell_variables]
        self.cell_states = places % network.arities[self.cell_variables]
        self.first_states = network.arities.cumsum() - network.arities

    def clamped(self, tables: Floats) -> Floats:
        """Tables for each query, in which an observed variable always takes its observed state."""
        states = self.observed.take(self.cell_variables, axis=1)
        return np.where(states < 0, tables, states == self.cell_states)

    def draw(self, proposals: Floats, samples: int, threads: int = 1) -> Tally:
        """The next cases, drawn from each query's tables."""
        cases, drawn = self._next_cases(samples), np.ones(self.observed.shape, dtype=np.bool_)
        tally = partial(self._weigh, self.observed, proposals, drawn)
        # Each part first reads all tables, so large tables call for large parts.
        size = max(_PART_CASES, 16 * len(self.network.values) // max(len(self.graph), 1))
        parts = [cases[start : start + size] for start in range(0, samples, size)]
        if threads == 1 or len(parts) == 1:
            return reduce(Tally.plus, map(tally, parts))
        with ThreadPoolExecutor(threads) as pool:
            return reduce(Tally.plus, pool.map(tally, parts))

    def trial(
        self, proposals: Floats, samples: int, drawn: Bools, least_effective: float = 0.0
    ) -> Tally:
        """A few cases of some variables, to learn from. See `weigh`."""
        cases = self._next_cases(samples)
        return self._weigh(self.observed, proposals, drawn, cases, least_effective)

    def priors(self, samples: int) -> Floats:
        """The share of each state of each variable among the next cases, without any findings."""
        cases = self._next_cases(samples)
        unobserved = np.full_like(self.observed[:1], MISSING)
        tally = self._weigh(unobserved, self.network.values[None], unobserved < 0, cases)
        return self.marginals(tally).ravel()

    def marginals(self, tally: Tally) -> Floats:
        """For each query, the share of the weight that has each state of each variable."""
        states = self.first_states[self.cell_variables] + self.cell_states
        return tally.shares(np.array([np.bincount(states, row) for row in tally.cell_weights]))

    def _next_cases(self, samples: int) -> range:
        self.cases_drawn += samples
        return range(self.cases_drawn - samples, self.cases_drawn)


Proposer = Callable[[Sampler, int], Floats]
"""Gives the tables to draw from for each query. It may spend a part of the samples on them."""


def forward_proposals(sampler: Sampler, samples: int) -> Floats:
    """The network's own tables, so a case counts only if it happens to match the findings."""
    return np.tile(sampler.network.values, (len(sampler.observed), 1))


def likelihood_proposals(sampler: Sampler, samples: int) -> Floats:
    """Likelihood weighting: findings are imposed, and weigh a case by their probability in it."""
    return sampler.clamped(sampler.network.values)


def sampled_posterior(
    propose: Proposer, network: Model, evidence: Evidence, samples: int, seed: int, threads: int
) -> Posterior:
    network, simplified = evidence.intervened(network), None
    if evidence.likelihoods or not isinstance(network, Network):
        simplified = enter(model_factors(network), evidence, network)
        drawn = directed(simplified.factors)
    else:
        drawn = Directed(network.graph, network.arities, list(network.tables), evidence.states)
    observed = np.full((1, len(drawn.graph)), MISSING, dtype=np.int16)
    observed[0, list(drawn.findings)] = list(drawn.findings.values())
    tables = Factors.of_graph(drawn.graph, drawn.arities, drawn.tables)
    sampler = Sampler(drawn.graph, tables, observed, [seed])
    proposals = propose(sampler, samples)
    counted = samples - sampler.cases_drawn
    tally = sampler.draw(proposals, counted, threads=threads)
    weight = float(tally.weight[0])
    if not weight:
        raise InputError(
            f"none of the {counted:,} samples agrees with {evidence.describe(network)}, "
            "so this evidence is impossible or too unlikely for this method",
            "The method ls tells which; ais copes best with unlikely evidence, given more samples.",
        )
    log_total = float(tally.log_unit[0]) + math.log(weight / counted) + drawn.log_scale
    masses = sampler.marginals(tally)[0]
    if simplified:
        masses = simplified.spread(masses[: len(simplified.states)], network)
    if isinstance(network, Network):
        log_total = min(log_total, 0.0)
    return Posterior.of(log_total, masses, network, float(tally.effective_samples[0]))


forward_posterior = partial(sampled_posterior, forward_proposals)
weighted_posterior = partial(sampled_posterior, likelihood_proposals)

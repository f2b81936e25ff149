"""Exact posteriors of all variables, by the method of Lauritzen and Spiegelhalter (1988)."""

import math

import numpy as np

from bnfarm.arrays import Codes, Floats
from bnfarm.errors import TooLargeError
from bnfarm.inference.elimination import Elimination, choose_order
from bnfarm.inference.factors import Factors, Scopes
from bnfarm.inference.posterior import Posterior
from bnfarm.inference.propagation import Propagation
from bnfarm.inference.schedule import Schedule, compile_schedule
from bnfarm.inference.simplify import Simplified, enter, model_factors
from bnfarm.model.domain import Domain
from bnfarm.model.evidence import Evidence
from bnfarm.model.markov import Model
from bnfarm.model.network import Network

MAX_TREE_CELLS = 2**28

# In a tree with more cells than this for each variable, it pays to simplify for each query.
_LARGE = 1000
_CASES_TOGETHER = 1024


class CliqueTree:
    """Build it once and query it often, from any number of threads."""

    def __init__(self, network: Model) -> None:
        # Not the network itself, which a cached tree would then keep alive.
        self._domain, self._factors = Domain(network.names, network.labels), model_factors(network)
        self._normalised = isinstance(network, Network)
        self._elimination = _order_of_all(self._factors)
        self._schedule = None
        if self._elimination and self._elimination.total <= _LARGE * len(network.names):
            self._schedule = compile_schedule(self._factors, self._elimination)

    def posterior(self, evidence: Evidence, threads: int = 1) -> Posterior:
        """The same to the last bit on any number of threads."""
        domain = self._domain
        if self._schedule:
            weights = evidence.weights(domain)
            log_total, masses = _propagate(self._schedule, self._factors, weights, threads)
        else:
            simplified, elimination = self._given(evidence)
            factors, weights = simplified.factors, np.ones(len(simplified.states))
            schedule = compile_schedule(factors, elimination)
            log_total, masses = _propagate(schedule, factors, weights, threads)
            masses = simplified.spread(masses, domain)
        if log_total == -math.inf:
            raise evidence.impossible(domain)
        if self._normalised:
            # Rounding must not make a probability exceed 1, or miss it.
            log_total = min(log_total, 0.0) if evidence.variables else 0.0
        return Posterior.of(log_total, masses, domain)

    def draw(self, evidence: Evidence, rows: int, seed: int) -> Codes:
        """Independent cases from the exact posterior. More begin with the same ones as fewer."""
        try:
            simplified, elimination = self._given(evidence)
        except TooLargeError as error:
            raise TooLargeError(error.problem, "Draw without findings, or with --do.") from None
        factors, rng = simplified.factors, np.random.default_rng(seed)
        schedule = compile_schedule(factors, elimination)
        propagation = Propagation(schedule, factors.values, np.ones((schedule.states, 1)))
        if propagation.log_totals.sum() == -math.inf:
            raise evidence.impossible(self._domain)
        variables = np.arange(len(factors.arities))
        codes = np.empty((len(variables), rows), dtype=np.int16)
        for start in range(0, rows, _CASES_TOGETHER):
            uniforms = rng.random((min(_CASES_TOGETHER, rows - start), len(variables))).T.copy()
            drawn = propagation.draw(factors.arities, uniforms)
            codes[:, start : start + _CASES_TOGETHER] = simplified.model_states(
                variables, drawn.T
            ).T
        return codes

    def cells(self, evidence: Evidence) -> float:
        """At most what a query fills, or `TooLargeError` if it would be refused."""
        return self._given(evidence)[1].total

    def _given(self, evidence: Evidence) -> tuple[Simplified, Elimination]:
        """A tree that is too large as a whole may fit once it is simplified."""
        simplified = enter(self._factors, evidence, self._domain)
        elimination = self._elimination or _order_of_all(simplified.factors)
        if elimination is None:
            raise TooLargeError(
                "the network is too densely connected for exact inference: its clique tree would "
                f"take more than the limit of {MAX_TREE_CELLS * 8 // 2**30} GiB",
                "Estimate the answer by sampling, with the method ais or lw.",
            )
        return simplified, elimination


def _order_of_all(factors: Factors) -> Elimination | None:
    """A schedule has a clique for every variable, even for one that is in no factor."""
    count = len(factors.arities)
    singles = Scopes(np.arange(count + 1), np.arange(count))
    return choose_order(factors.scopes.joined(singles), factors.arities, MAX_TREE_CELLS)


def _propagate(
    schedule: Schedule, factors: Factors, weights: Floats, threads: int
) -> tuple[float, Floats]:
    propagation = Propagation(schedule, factors.values, weights[:, None], threads)
    return float(propagation.log_totals.sum()) + factors.log_scale, propagation.distribute()[:, 0]

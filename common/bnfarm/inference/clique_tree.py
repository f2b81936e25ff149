"""Exact posteriors of all variables, by the method of Lauritzen and Spiegelhalter (1988)."""

import math

import numpy as np

from bnfarm.arrays import Codes, Floats, Ints
from bnfarm.errors import TooLargeError
from bnfarm.inference.elimination import Elimination
from bnfarm.inference.evidence import Posterior, impossible_evidence, observed_states
from bnfarm.inference.flat import FlatNetwork
from bnfarm.inference.propagation import Propagation
from bnfarm.inference.schedule import Factors, compile_schedule, small_elimination
from bnfarm.model.dataset import MISSING
from bnfarm.model.domain import Domain, Evidence
from bnfarm.model.network import Network

MAX_TREE_CELLS = 2**28

# In a tree with more cells than this for each variable, it pays to cut the findings out.
_LARGE = 1000


class CliqueTree:
    """Build it once and query it often, from any number of threads."""

    def __init__(self, network: Network) -> None:
        # Not the network itself, which a cached tree would then keep alive.
        self._domain, flat = Domain(network.names, network.labels), FlatNetwork.of(network)
        self._factors, self._values = Factors.of(flat), flat.values
        self._elimination = small_elimination(self._factors, MAX_TREE_CELLS)
        self._schedule = None
        if self._elimination and self._elimination.total <= _LARGE * len(network.names):
            self._schedule = compile_schedule(self._factors, self._elimination)

    def posterior(self, evidence: Evidence, threads: int = 1) -> Posterior:
        """The same to the last bit on any number of threads."""
        arities = self._domain.arities
        observed = observed_states(arities, evidence)
        if self._schedule:
            schedule, entered = self._schedule, observed
        else:
            schedule = compile_schedule(*self._given(observed))
            entered = np.full_like(observed, MISSING)
        propagation = Propagation(schedule, self._values, entered[:, None], threads)
        log_p_evidence = min(float(propagation.log_totals.sum()), 0.0) if evidence else 0.0
        if log_p_evidence == -math.inf:
            raise impossible_evidence(self._domain, evidence)
        masses = propagation.distribute()[:, 0]
        if not self._schedule:
            masses = _with_all_states(masses, arities, observed)
        return Posterior.of(log_p_evidence, masses, arities)

    def cells(self, evidence: Evidence) -> float:
        """At most what a query fills, or `TooLargeError` if it would be refused."""
        return self._given(observed_states(self._domain.arities, evidence))[1].total

    def _given(self, observed: Codes) -> tuple[Factors, Elimination]:
        """A tree that is too large as a whole may fit once the findings are cut out."""
        factors = _cut(self._factors, observed)
        elimination = self._elimination or small_elimination(factors, MAX_TREE_CELLS)
        if elimination is None:
            raise TooLargeError(
                "the network is too densely connected for exact inference: its clique tree would "
                f"take more than the limit of {MAX_TREE_CELLS * 8 // 2**30} GiB",
                "Estimate the answer by sampling, with the method ais or lw.",
            )
        return factors, elimination


def _cut(tables: Factors, observed: Codes) -> Factors:
    """The tables in which each observed variable has that one state, and is no longer a parent."""
    states, firsts = observed[tables.members], tables.starts[:-1]
    kept = states == MISSING
    kept[tables.starts[1:] - 1] = True
    return Factors(
        np.where(observed == MISSING, tables.arities, 1),
        np.append(0, kept.cumsum())[tables.starts],
        tables.members[kept],
        tables.strides[kept],
        tables.offsets[:-1] + np.add.reduceat(np.maximum(states, 0) * tables.strides, firsts),
    )


def _with_all_states(masses: Floats, arities: Ints, observed: Codes) -> Floats:
    """Put back the states that `_cut` left out, with no mass."""
    kept = (observed == MISSING).repeat(arities)
    kept[arities.cumsum() - arities + np.maximum(observed, 0)] = True
    spread = np.zeros(len(kept))
    spread[kept] = masses
    return spread

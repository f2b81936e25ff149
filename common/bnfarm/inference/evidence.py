"""What all methods of inference share: findings in, and a posterior or an error out."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Codes, Floats, Ints
from bnfarm.errors import InputError, listing
from bnfarm.model.dataset import MISSING
from bnfarm.model.domain import Domain, Evidence


class Posterior(NamedTuple):
    log_p_evidence: float
    marginals: list[Floats]
    """One for each variable, observed or not."""
    effective_samples: float | None = None
    """How many cases drawn from the posterior itself a sampled answer is worth."""

    @staticmethod
    def of(
        log_p_evidence: float, masses: Floats, arities: Ints, effective_samples: float | None = None
    ) -> "Posterior":
        """From the masses of the states of all variables, end to end."""
        ends = arities.cumsum()
        shares = masses / np.add.reduceat(masses, ends - arities).repeat(arities)
        marginals = [shares[start:stop] for start, stop in pairwise([0, *ends.tolist()])]
        return Posterior(log_p_evidence, marginals, effective_samples)


def observed_states(arities: Ints, evidence: Evidence) -> Codes:
    """The state of each variable, or `MISSING`."""
    states = np.full(len(arities), MISSING, dtype=np.int16)
    for variable, state in evidence.items():
        if not (0 <= variable < len(arities) and 0 <= state < arities[variable]):
            raise ValueError(f"there is no state {state} of variable {variable}")
        states[variable] = state
    return states


def findings_text(network: Domain, evidence: Evidence) -> str:
    return listing(network.describe({variable: state}) for variable, state in evidence.items())


def impossible_evidence(network: Domain, evidence: Evidence) -> InputError:
    """The error for evidence of probability zero."""
    return InputError(
        f"the evidence is impossible: {findings_text(network, evidence)} has probability zero",
        "Change or remove a finding.",
    )

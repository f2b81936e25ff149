"""What every method of inference answers."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bnfarm.arrays import Floats
from bnfarm.model.domain import Domain


class Posterior(NamedTuple):
    log_p_evidence: float
    marginals: list[Floats]
    """One for each variable, observed or not."""
    effective_samples: float | None = None
    """How many cases drawn from the posterior itself a sampled answer is worth."""

    @staticmethod
    def of(
        log_p_evidence: float,
        masses: Floats,
        domain: Domain,
        effective_samples: float | None = None,
    ) -> "Posterior":
        """From the masses of the states of all variables, end to end."""
        first = domain.first_states
        shares = masses / np.add.reduceat(masses, first[:-1]).repeat(domain.arities)
        marginals = [shares[start:stop] for start, stop in pairwise(first.tolist())]
        return Posterior(log_p_evidence, marginals, effective_samples)

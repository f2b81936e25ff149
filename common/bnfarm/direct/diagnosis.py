"""What each finding did to a target, and which variable would tell most about it next."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bnfarm.arrays import Floats
from bnfarm.inference.posterior import Posterior
from bnfarm.model.evidence import Evidence

Infer = Callable[[Evidence], Posterior]

# Rounding leaves about 1e-16 bits where there are none.
_LEAST_BITS = 1e-14


def without_each(infer: Infer, evidence: Evidence, target: int) -> dict[int, Floats]:
    """The target's posterior when all that is known of one variable is withdrawn."""
    variables = sorted(set(evidence.variables))
    return {v: infer(evidence.without(v)).marginals[target] for v in variables}


def information(infer: Infer, evidence: Evidence, target: int, shares: Floats) -> dict[int, float]:
    """The mutual information of each open variable with the target, in bits, largest first.

    `shares` is the target's posterior. It takes one query for each of its possible states.
    """
    possible = np.flatnonzero(shares).tolist()
    given = [
        infer(replace(evidence, observed={**evidence.observed, target: state})).marginals
        for state in possible
    ]
    bits = {
        variable: _mutual_information(shares[possible], np.array(rows))
        for variable, rows in enumerate(zip(*given, strict=True))
        if variable != target and variable not in evidence.states
    }
    return dict(sorted(bits.items(), key=lambda item: -item[1]))


def _mutual_information(shares: Floats, conditionals: Floats) -> float:
    joint = shares[:, None] * conditionals
    seen = joint > 0
    margins = np.broadcast_to(joint.sum(axis=0), joint.shape)
    logs = map(math.log2, (conditionals[seen] / margins[seen]).tolist())
    bits = math.fsum(p * log for p, log in zip(joint[seen].tolist(), logs, strict=True))
    return bits if bits > _LEAST_BITS else 0.0

"""Evaluating every configuration in a range of ranks. The last gene changes fastest."""

import math
from collections.abc import Sequence

import numpy as np

from bnfarm.inference.explanations.problem import ExplanationProblem
from bnfarm.k_best import KBest

_BLOCK_ROWS = 2**12


def best_of_ranks(problem: ExplanationProblem, start: int, stop: int, best: KBest) -> None:
    arities: Sequence[int] = problem.arities.tolist()
    # The last genes go through all their states in one block, which is filled in only once.
    slow = len(arities) - 1
    while slow and math.prod(arities[slow - 1 :]) <= _BLOCK_ROWS:
        slow -= 1
    size = math.prod(arities[slow:])
    block = np.empty((size, len(arities)), dtype=np.int16)
    strides = size // np.cumprod(arities[slow:])
    block[:, slow:] = np.arange(size)[:, None] // strides % arities[slow:]
    for number in range(start // size, -(-stop // size)):
        rest, states = number, []
        for arity in reversed(arities[:slow]):
            rest, state = divmod(rest, arity)
            states.append(state)
        block[:, :slow] = states[::-1]
        rows = block[max(0, start - number * size) : stop - number * size]
        values = problem.evaluate(rows)
        better = np.flatnonzero(values > best.floor)
        best.offer(rows[better], values[better])

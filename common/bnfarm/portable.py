"""Functions of arrays that give the same bits on every processor.

NumPy's own exp, log and power use other algorithms where there is AVX-512.
"""

import math

import numpy as np

from bnfarm.arrays import Floats


def exp(values: Floats) -> Floats:
    return np.array(list(map(math.exp, values.ravel().tolist()))).reshape(values.shape)


def log(values: Floats) -> Floats:
    """Of positive values."""
    return np.array(list(map(math.log, values.ravel().tolist()))).reshape(values.shape)


def power(values: Floats, exponent: int) -> Floats:
    return math.prod([values] * exponent, start=np.ones_like(values))

"""Rows that are no distributions, but that other tools write on purpose or by rounding."""

import numpy as np

from bnfarm.arrays import Bools, Floats

# One minus a sum of float32 numbers is off by a few times 2^-24.
_FLOAT32_ROUNDING = 1e-6


def without_noise(values: Floats) -> Floats:
    return np.where((values < 0) & (values > -_FLOAT32_ROUNDING), 0.0, values)


def blank_rows(rows: Floats) -> Bools:
    """Zeros or NaNs throughout, as tools write for parent states that cannot occur or never did."""
    return np.asarray((rows == 0).all(axis=1) | np.isnan(rows).all(axis=1))

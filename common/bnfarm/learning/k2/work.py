"""Counting a search's work, so that its effort is bounded without a clock.

A unit of work is about a nanosecond. No result may depend on what the cache holds, so the meter
keeps its own record of the families met since it was reset, and charges for scoring each once.
"""

from typing import Any, NamedTuple

import numpy as np

from bnfarm.arrays import Array, Ints
from bnfarm.kernel import borrowing_kernel

# A second of work meets up to 300,000 families, so few of them share one of these bits.
_SEEN_BITS = 2**22
_ONE_SAMPLED_IN = 32
_MOST_SAMPLED = 2**15
_TOTALS = np.dtype([("scoring", np.int64), ("walking", np.int64), ("sampled", np.int64)])


class Meter(NamedTuple):
    seen: Array
    """A bit for each family that has been charged for, by its key."""
    sample: Ints
    """The key and the charge of each family whose key is a multiple of `_ONE_SAMPLED_IN`."""
    totals: Any
    """A record of the work of `scoring` and of `walking` the cache, and the rows `sampled`."""


class Reading(NamedTuple):
    """What a meter counted, in a form that can be added up without counting a family twice."""

    walking: int
    sample: Ints


class Ledger:
    """Estimates the work of many steps as if one cache had served them all."""

    def __init__(self) -> None:
        self.total = 0
        self._keys: set[int] = set()

    def add(self, reading: Reading) -> None:
        new = {key: charge for key, charge in reading.sample.tolist() if key not in self._keys}
        self._keys.update(new)
        self.total += reading.walking + _ONE_SAMPLED_IN * sum(new.values())


def new_meter() -> Meter:
    return Meter(
        seen=np.zeros(_SEEN_BITS // 8, dtype=np.uint8),
        sample=np.empty((_MOST_SAMPLED, 2), dtype=np.int64),
        totals=np.zeros(1, dtype=_TOTALS)[0],
    )


def reset(meter: Meter) -> None:
    meter.seen[:] = 0
    for field in _TOTALS.names or ():
        meter.totals[field] = 0


def read(meter: Meter) -> Reading:
    return Reading(int(meter.totals["walking"]), meter.sample[: meter.totals["sampled"]].copy())


def spent(meter: Meter) -> int:
    """The work since the reset. Kernels use `spent_in_kernel`."""
    return int(meter.totals["scoring"] + meter.totals["walking"])


spent_in_kernel = borrowing_kernel(spent)


def scoring_work(cases: int, lanes: int, cells: int) -> int:
    """Of one pass that scores a family of so many cells with every candidate, fitted to timings."""
    return cases * (200 + lanes) // 128 + 3 * lanes * (2 + min(cells, cases))


@borrowing_kernel
def first_sight(meter: Meter, key: int) -> bool:
    """Whether this key is new since the reset. From now on it is not."""
    place = (key >> 8) & (_SEEN_BITS - 1)
    byte, bit = place >> 3, 1 << (place & 7)
    if meter.seen[byte] & bit:
        return False
    meter.seen[byte] |= bit
    return True


@borrowing_kernel
def charge(meter: Meter, key: int, work: int) -> None:
    totals = meter.totals
    totals.scoring += work
    if key % _ONE_SAMPLED_IN == 0 and totals.sampled < _MOST_SAMPLED:
        meter.sample[totals.sampled, 0], meter.sample[totals.sampled, 1] = key, work
        totals.sampled += 1

"""Intervals of a numeric variable. The edges live in the state names, so any format keeps them."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from bnfarm.arrays import Array, Floats, Ints

MISSING_STATE = "missing"
"""The state that a user may have gaps turned into."""

_NUMBER = r"-?\d+(?:\.\d+)?"
_LABEL = re.compile(rf"below_({_NUMBER})|from_({_NUMBER})(?:_below_({_NUMBER}))?")
_PLAIN_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?")
# An edge may move past this share of a bin's cases to land on a rounder number.
_SLACK = 0.02


def plain_number(text: str) -> float | None:
    """The value of a decimal number. To `float`, the states `nan` and `0_5` are numbers too."""
    return float(text) if _PLAIN_NUMBER.fullmatch(text) else None


def bin_labels(edges: Sequence[float]) -> list[str]:
    """Names for the intervals that rising `edges` cut the line into; each holds its lower edge."""
    texts = [np.format_float_positional(edge + 0.0, trim="-") for edge in edges]
    inner = [f"from_{low}_below_{high}" for low, high in pairwise(texts)]
    return [f"below_{texts[0]}", *inner, f"from_{texts[-1]}"]


def find_bins(states: Sequence[str]) -> Callable[[Floats], Ints] | None:
    """If some states are intervals, a function from numbers to their states, or to -1."""
    intervals = {index: bounds for index, state in enumerate(states) if (bounds := _bounds(state))}

    def find(values: Floats) -> Ints:
        found = np.full(len(values), -1)
        for index, (low, high) in intervals.items():
            found[(low <= values) & (values < high)] = index
        return found

    return find if intervals else None


def find_bin(states: Sequence[str], text: str) -> int | None:
    """The state whose interval holds the number in `text`, or the one state that is the number."""
    if (value := plain_number(text.strip())) is None:
        return None
    if (find := find_bins(states)) and (index := int(find(np.array([value]))[0])) >= 0:
        return index
    equal = [index for index, state in enumerate(states) if plain_number(state) == value]
    return equal[0] if len(equal) == 1 else None


def find_nearest(name: str, states: Sequence[str]) -> Callable[[Floats], Ints] | None:
    """If the states are counts or measurements, a function from numbers to the nearest of them.

    In a UAI file, variables and states are merely numbered, so such a variable has none.
    """
    numbers = {i: plain_number(state) for i, state in enumerate(states) if state != MISSING_STATE}
    if name.isdigit() or len(numbers) < 2 or None in numbers.values():
        return None
    rising, indices = np.array(sorted((number, index) for index, number in numbers.items())).T
    halfway = rising[:-1] / 2 + rising[1:] / 2
    return lambda values: indices[np.searchsorted(halfway, values)].astype(np.int64)


def state_values(states: Sequence[str]) -> Floats | None:
    """The number that each state stands for, if all are numbers or all are intervals.

    That of an interval is its middle. An open one is taken to be as wide as its neighbour.
    """
    if None not in (numbers := list(map(plain_number, states))):
        return np.array(numbers)
    if None in (intervals := list(map(_bounds, states))):
        return None
    lows, highs = np.array(intervals).T
    widths = (highs - lows)[np.argsort(lows, kind="stable")]
    closed = widths[np.isfinite(widths)]
    first, last = closed[[0, -1]] if len(closed) else (0.0, 0.0)
    lows = np.where(np.isinf(lows), highs - first, lows)
    highs = np.where(np.isinf(highs), lows + last, highs)
    return np.asarray(lows / 2 + highs / 2)


def state_order(state: str) -> tuple[float, float, list[str], str]:
    """A sort key: numbers and intervals by value, then texts, with `a2` before `a10`."""
    value = plain_number(state)
    low, high = _bounds(state) or (math.inf if value is None else value,) * 2
    parts = re.split(r"(\d+)", state.casefold())
    return low, high, [part.zfill(20) if part.isdigit() else part for part in parts], state


def equal_count_edges(values: Floats, counts: Ints, bins: int) -> tuple[float, ...]:
    """Round edges for at most `bins` intervals that hold about as many cases each.

    Each cut shares out the cases still left, and no value counts for more than one bin.
    """
    distinct, places = np.unique(values, return_inverse=True)
    below = np.concatenate([[0], _capped(np.bincount(places, counts), bins).cumsum()])
    edges: list[float] = []
    start = 0
    for left in range(bins, 1, -1):
        if start >= len(distinct) - 1:
            break
        share = (below[-1] - below[start]) / left
        misses = np.abs(below[start + 1 : -1] - below[start] - share)
        # Enough values must remain for the other bins.
        misses = misses[: max(1, len(misses) - left + 2)]
        cuts = start + 1 + np.flatnonzero(misses <= max(misses.min(), _SLACK * share))
        edges.append(_roundest(float(distinct[cuts[0] - 1]), float(distinct[cuts[-1]])))
        start = int(np.searchsorted(distinct, edges[-1]))
    return tuple(edges)


def _capped(counts: Array, bins: int) -> Array:
    """The counts, each cut down to what a bin holds once the commoner values have their own."""
    rest = counts.sum()
    for taken, count in enumerate(np.sort(counts)[::-1][:bins]):
        if count <= (share := rest / (bins - taken)):
            return np.asarray(np.minimum(counts, share))
        rest -= count
    return counts


def _bounds(state: str) -> tuple[float, float] | None:
    if match := _LABEL.fullmatch(state):
        return float(match[2] or -math.inf), float(match[1] or match[3] or math.inf)
    return None


def _roundest(above: float, at_most: float) -> float:
    """The number with the fewest digits in an interval."""
    if above < 0 <= at_most:
        return 0.0
    middle = above / 2 + at_most / 2
    shortened = (float(f"{x:.{digits}e}") for digits in range(17) for x in (middle, at_most))
    return next(number for number in shortened if above < number <= at_most)

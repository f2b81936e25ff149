"""Positions across the layers. The library's own are for boxes of one size, and leave wide gaps."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

from bnfarm.drawing.layers import Layers

_GAP = 14.0
_MOST_SWEEPS, _MOST_MOVES = 40, 300_000
# By the number of bends among a segment's ends, so that long arcs run straight (as in dot).
_PULLS = (1.0, 1.5, 6.0)
_ALIGNED = 2.0


def centres(part: Layers, widths: Mapping[int, float]) -> dict[int, float]:
    """Each row in its order and without overlaps, with arcs near to vertical. Left is at 0."""
    neighbours = defaultdict(list)
    for upper, lower in part.segments:
        pull = _PULLS[(upper < 0) + (lower < 0)]
        neighbours[upper].append((lower, pull))
        neighbours[lower].append((upper, pull))
    x: dict[int, float] = {}
    rows = []
    for row in part.rows:
        steps = ((widths[left] + widths[right]) / 2 + _GAP for left, right in pairwise(row))
        offsets = list(accumulate(steps, initial=0.0))
        x |= {v: offset - offsets[-1] / 2 for v, offset in zip(row, offsets, strict=True)}
        rows.append((row, offsets))

    sweeps = min(_MOST_SWEEPS, _MOST_MOVES // len(x)) if part.segments else 0
    for sweep in range(sweeps):
        # Weights of 1 / distance turn means into medians, which line boxes up exactly.
        slack = max(200.0 * 0.8**sweep, _ALIGNED)
        for row, offsets in rows[:: -1 if sweep % 2 else 1]:
            wishes = []
            for v, offset in zip(row, offsets, strict=True):
                pulls = [(x[u], pull / (abs(x[u] - x[v]) + slack)) for u, pull in neighbours[v]]
                weight = sum(pull for _, pull in pulls)
                wishes.append((sum(at * pull for at, pull in pulls) / weight - offset, weight))
            for v, shift, offset in zip(row, _rising(wishes), offsets, strict=True):
                x[v] = shift + offset
    left = min(x[v] - widths[v] / 2 for v in x)
    return {v: centre - left for v, centre in x.items()}


def _rising(wishes: Sequence[tuple[float, float]]) -> list[float]:
    """The rising sequence nearest to weighted values, by pooling adjacent violators."""
    pools: list[tuple[float, float, int]] = []
    for value, weight in wishes:
        size = 1
        while pools and pools[-1][0] > value:
            other, other_weight, other_size = pools.pop()
            value = (value * weight + other * other_weight) / (weight + other_weight)
            weight, size = weight + other_weight, size + other_size
        pools.append((value, weight, size))
    return [value for value, _, size in pools for _ in range(size)]

"""Drawing cases from a network, parents first.

Each random number is a hash of the seed, the variable and the number of the case. So cases can be
drawn in any order and in blocks of any size, and more cases begin with the same ones as fewer.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from bnfarm.arrays import Array, Bools, Codes, Floats, Ints
from bnfarm.errors import InputError, TooLargeError
from bnfarm.inference.factors import Factors
from bnfarm.kernel import inner_kernel, kernel
from bnfarm.model.dataset import Dataset
from bnfarm.model.evidence import Evidence
from bnfarm.model.graph import Graph, topological_order
from bnfarm.model.network import Network
from bnfarm.portable import exp

MAX_SAMPLED_CELLS = 2**30

Seed = int | Sequence[int]

# Cases drawn together. Not a power of two, or the rows of a block would share cache sets.
_BLOCK = 272
_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


def sample(network: Network, rows: int, seed: int = 0, evidence: Evidence | None = None) -> Dataset:
    """Independent cases from the network's joint distribution, given any evidence."""
    if rows < 1 or seed < 0:
        raise InputError("sampling needs at least one row, and a seed of at least 0")
    if rows * len(network.names) > MAX_SAMPLED_CELLS:
        raise TooLargeError(
            f"{rows:,} rows of {len(network.names):,} variables are past the limit of "
            f"{MAX_SAMPLED_CELLS:,} cells",
            "Draw several smaller samples, each with its own seed.",
        )
    evidence = evidence or Evidence()
    network = cast(Network, evidence.intervened(network))
    if evidence.observed or evidence.likelihoods:
        from bnfarm.inference.clique_tree import CliqueTree

        codes = CliqueTree(network).draw(evidence, rows, seed)
    else:
        codes = sample_codes(network.graph, network.arities, network.tables, rows, seed)
    return Dataset(network.names, network.labels, codes, copy=False)


def sample_codes(
    graph: Graph, arities: Sequence[int] | Ints, tables: Sequence[Floats], rows: int, seed: Seed
) -> Codes:
    """As `sample`, without names. The rows of the tables need not be normalised."""
    codes = np.empty((len(graph), rows), dtype=np.int16)
    order = np.array(topological_order(graph), dtype=np.int64)
    _forward(Factors.of_graph(graph, arities, tables), order, random_key(seed), codes)
    return codes


class Tally(NamedTuple):
    """Weighted cases, with a row for each query. Weights are in units of `exp(log_unit)`."""

    log_unit: Floats
    weight: Floats
    squared_weight: Floats
    cell_weights: Floats
    """The weight of the cases that fell in each cell of each table."""

    @property
    def effective_samples(self) -> Floats:
        # The heaviest case has weight 1, unless none has any.
        return self.weight**2 / np.maximum(self.squared_weight, 1)

    def shares(self, weights: Floats) -> Floats:
        """A row of weights for each query, as shares of its total. Zeros, if that is zero."""
        return weights / np.maximum(self.weight, 1)[:, None]

    def plus(self, other: "Tally") -> "Tally":
        log_unit = np.maximum(self.log_unit, other.log_unit)
        mine, theirs = exp(self.log_unit - log_unit), exp(other.log_unit - log_unit)
        return Tally(
            log_unit,
            self.weight * mine + other.weight * theirs,
            self.squared_weight * mine**2 + other.squared_weight * theirs**2,
            self.cell_weights * mine[:, None] + other.cell_weights * theirs[:, None],
        )


def weigh(
    network: Factors,
    order: Ints,
    key: int,
    observed: Codes,
    proposals: Floats,
    drawn: Bools,
    cases: range,
    least_effective: float = 0.0,
) -> Tally:
    """Draw cases from other tables than the network's, and weigh each by p(x, e) / q(x).

    `observed`, `proposals` and `drawn` have a row for each query: its findings, its tables, and
    which variables to draw. These must include their own parents and all that are observed.
    The weights are raised to a power below 1 if they are not worth `least_effective` of the cases.
    """
    queries, variables = len(observed), len(network.arities)
    if proposals.shape != (queries, len(network.values)) or drawn.shape != (queries, variables):
        raise ValueError("the proposals do not fit the network")
    sums, cell_weights = np.zeros((queries, 3)), np.zeros(proposals.shape)
    stream = key, cases.start, len(cases)
    _weigh(network, order, observed, proposals, drawn, stream, least_effective, sums, cell_weights)
    return Tally(sums[:, 0], sums[:, 1], sums[:, 2], cell_weights)


def random_key(seed: Seed) -> int:
    return int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0] >> np.uint64(1))


@inner_kernel
def _random(counter: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea and Flood 2014), cut to 53 bits."""
    mixed = (counter ^ counter >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return (mixed ^ mixed >> np.uint64(31)) >> np.uint64(11)


@inner_kernel
def _table_end(network: Factors, variable: int) -> int:
    last = variable + 1 == len(network.offsets)
    return len(network.values) if last else network.offsets[variable + 1]


@inner_kernel
def _set_thresholds(network: Factors, values: Floats, variable: int, thresholds: Array) -> None:
    """Running shares of each row, of 2**53. They reach all of it at the last possible state."""
    arity = network.arities[variable]
    for row in range(network.offsets[variable], _table_end(network, variable), arity):
        total = running = 0.0
        for cell in range(row, row + arity):
            total += values[cell]
        for cell in range(row, row + arity):
            running += values[cell]
            thresholds[cell] = np.int64(running / total * 2.0**53)


@inner_kernel
def _draw(
    network: Factors,
    thresholds: Array,
    variable: int,
    key: int,
    first_case: int,
    states: Array,
    cells: Array,
    randoms: Array,
) -> None:
    """Draw one variable for a block of cases. `cells` get the places drawn in its table."""
    arities, members = network.arities, network.members
    arity, offset = arities[variable], network.offsets[variable]
    for case in range(len(cells)):
        cells[case] = 0
    for place in range(network.starts[variable], network.starts[variable + 1] - 1):
        parent, next_arity = members[place], np.uint32(arities[members[place + 1]])
        for case in range(len(cells)):
            cells[case] = np.uint32(cells[case] + states[parent, case]) * next_arity
    counter = np.uint64(key) + np.uint64((variable << 44) + first_case) * _GOLDEN_GAMMA
    for case in range(len(cells)):
        counter += _GOLDEN_GAMMA
        randoms[case] = _random(counter)
    for case in range(len(cells)):
        cells[case] += offset
        states[variable, case] = -cells[case]
    # A binary search of each case's row, all in step and with no branch to mispredict.
    span = arity
    while span > 1:
        half = span >> 1
        for case in range(len(cells)):
            passed = thresholds[np.uint64(cells[case] + half - 1)] <= randoms[case]
            cells[case] += half * passed
        span -= half
    for case in range(len(cells)):
        states[variable, case] += cells[case]


@kernel
def _forward(network: Factors, order: Ints, key: int, codes: Codes) -> None:
    thresholds, randoms = np.empty(len(network.values), np.uint64), np.empty(_BLOCK, np.uint64)
    states, cells = np.empty((len(order), _BLOCK), np.uint32), np.empty(_BLOCK, np.uint32)
    for variable in order:
        _set_thresholds(network, network.values, variable, thresholds)
    for first in range(0, codes.shape[1], _BLOCK):
        cases = min(_BLOCK, codes.shape[1] - first)
        for variable in order:
            _draw(network, thresholds, variable, key, first, states, cells[:cases], randoms)
            for case in range(cases):
                codes[variable, np.uint64(first + case)] = states[variable, case]


@inner_kernel
def _temper(log_weights: Floats, least_effective: float) -> None:
    """Flatten the weights until they are worth that share of the cases that have any."""
    peak, possible = -np.inf, 0
    for log_weight in log_weights:
        peak, possible = max(peak, log_weight), possible + (log_weight > -np.inf)
    while possible:
        total = squares = 0.0
        for log_weight in log_weights:
            weight = math.exp(log_weight - peak)
            total, squares = total + weight, squares + weight * weight
        if total * total >= least_effective * possible * squares:
            return
        peak *= 0.75
        for case in range(len(log_weights)):
            log_weights[case] *= 0.75


@inner_kernel
def _tally(
    log_weights: Floats, cells: Array, drawn: Bools, sums: Floats, cell_weights: Floats
) -> None:
    """Add a block of cases. The unit is the largest weight so far, so that none underflows."""
    log_unit = sums[0]
    for log_weight in log_weights:
        log_unit = max(log_unit, log_weight)
    if log_unit > sums[0]:
        shrink = math.exp(sums[0] - log_unit)
        sums[0], sums[1], sums[2] = log_unit, sums[1] * shrink, sums[2] * shrink * shrink
        for cell in range(len(cell_weights)):
            cell_weights[cell] *= shrink
    for case in range(len(log_weights)):
        weight = math.exp(log_weights[case] - log_unit)
        if weight:
            sums[1] += weight
            sums[2] += weight * weight
            for variable in range(len(drawn)):
                if drawn[variable]:
                    cell_weights[cells[variable, case]] += weight


@kernel
def _weigh(
    network: Factors,
    order: Ints,
    observed: Codes,
    proposals: Floats,
    drawn: Bools,
    stream: tuple[int, int, int],
    least_effective: float,
    sums: Floats,
    cell_weights: Floats,
) -> None:
    values, offsets, (key, first_case, count) = network.values, network.offsets, stream
    # One power serves all cases, so tempering needs them in one block.
    size = count if least_effective else _BLOCK
    thresholds, log_ratios = np.empty(len(values), np.uint64), np.empty(len(values))
    states, randoms = np.empty((len(order), size), np.uint32), np.empty(size, np.uint64)
    cells, log_weights = np.empty((len(order), size), np.uint32), np.empty(size)
    for query in range(len(observed)):
        sums[query, 0] = -1e300
        for variable in order:
            if drawn[query, variable]:
                _set_thresholds(network, proposals[query], variable, thresholds)
                state, arity = observed[query, variable], network.arities[variable]
                for cell in range(offsets[variable], _table_end(network, variable)):
                    agrees = state < 0 or (cell - offsets[variable]) % arity == state
                    log_ratios[cell] = math.log(agrees * values[cell] / proposals[query, cell])
        for done in range(0, count, size):
            cases, first = min(size, count - done), first_case + done
            for case in range(cases):
                log_weights[case] = 0
            for variable in order:
                if drawn[query, variable]:
                    block = cells[variable, :cases]
                    _draw(network, thresholds, variable, key, first, states, block, randoms)
                    for case in range(cases):
                        log_weights[case] += log_ratios[block[case]]
            if least_effective:
                _temper(log_weights, least_effective)
            _tally(log_weights[:cases], cells, drawn[query], sums[query], cell_weights[query])

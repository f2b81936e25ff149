"""The phases that missing cells add to a plan: structural EM (Friedman 1998) by sampling.

Before the search, rounds of completing the cases and searching on them give a network that fills
the gaps well. It travels as `shared`, and the user's own search makes the last round. After the
search, exact EM fits the tables.
"""

import math

import numpy as np

from bnfarm.arrays import Floats
from bnfarm.errors import TooLargeError
from bnfarm.inference.flat import Estimate, joined_tables, split_tables
from bnfarm.jobs.codec import pack, unpack
from bnfarm.jobs.learn.rows import graph_row, row_graph
from bnfarm.jobs.loop import Progress, Runner
from bnfarm.jobs.tasks import Batch
from bnfarm.learning.fit import tables_from_counts
from bnfarm.learning.incomplete import FILLING_PRIOR, Expectation, family_shapes, run_em
from bnfarm.learning.limits import DEFAULT_MAX_PARENTS
from bnfarm.model.dataset import MISSING, Dataset
from bnfarm.model.graph import Graph
from bnfarm.model.network import Network

MOST_ROUNDS = 30
_IDLE_ROUNDS = 2  # Sampling noise can hide one round's gain.
_CASES_A_TASK = 10_000
# By the largest share of a column that is missing.
_BOOSTS = {0.3: (4, 4, 4, 4, 2, 2), 0.15: (2, 2, 2, 2)}

TOO_WIDE = -math.inf
"""An operation's value for a network in which some row's gaps are past exact inference."""


def find_filler(data: Dataset, runner: Runner) -> bytes:
    """A network to draw the missing cells from, packed; or nothing, if no cell is missing.

    It obeys no constraint: those are about the answer, and the data fill their gaps best.
    """
    if data.complete:
        return b""
    filler, best, ordering = b"", -math.inf, np.arange(len(data.names))
    max_parents, boosts, rounds, idle = DEFAULT_MAX_PARENTS, _boosts(data), 0, 0
    while rounds < MOST_ROUNDS and idle < _IDLE_ROUNDS and not (filler and runner.stopping()):
        runner.report(Progress("filling gaps", rounds, None, best if filler else None))
        boost = boosts[rounds] if rounds < len(boosts) else 1
        row = np.array([[rounds, boost, max_parents, *ordering]])
        (score,), orderings, records = runner.run(Batch("refill", row, filler))
        if score == TOO_WIDE:
            max_parents //= 2  # With one parent each, the graph is a forest.
            continue
        assert orderings is not None
        # A gain counts if it would pay for one parameter.
        idle = 0 if boost > 1 or score > best + math.log(data.rows) / 2 else idle + 1
        filler, best, ordering = records[0], max(best, float(score)), orderings[0]
        rounds += 1
    return filler


def _boosts(data: Dataset) -> tuple[int, ...]:
    """How many times over each of the first rounds counts a case.

    Gaps drawn from a network that lacks an arc hide the evidence for it, so plain structural EM
    settles on too few arcs. These rounds let weaker ones in; the later rounds prune them.
    """
    worst_share = np.count_nonzero(data.codes == MISSING, axis=1).max() / data.rows
    return next((boosts for share, boosts in _BOOSTS.items() if worst_share > share), ())


def fit_with_gaps(
    data: Dataset, graph: Graph, filler: bytes, runner: Runner, score: str, ess: float, prior: float
) -> tuple[Network, float]:
    """The network with the graph that the search found, and its score."""
    steps = 0

    def expect(estimate: Estimate) -> tuple[list[Floats], float]:
        nonlocal steps
        runner.report(Progress("fitting tables", steps))
        steps += 1
        return _expect(estimate, data.rows, runner)

    try:
        scored = fitted = run_em(data, graph, expect, stopping=runner.stopping)
        if prior != FILLING_PRIOR:
            fitted = run_em(data, graph, expect, prior, runner.stopping)
    except TooLargeError:
        # The graph is too wide, but the filler is not: its draws stand in for expectations.
        entropy = Expectation.under(unpack_estimate(data, filler), expect).entropy
        scored = fitted = Expectation(_drawn_counts(data, graph, filler, runner), entropy)
    network = Network.from_graph(data, graph, tables_from_counts(fitted.counts, prior))
    return network, math.fsum(scored.scores(data, score, ess))


def pack_estimate(estimate: Estimate) -> bytes:
    return pack(graph=graph_row(estimate.graph), cells=joined_tables(estimate.tables))


def unpack_estimate(data: Dataset, packed: bytes) -> Estimate:
    arrays = unpack(packed)
    graph = row_graph(arrays["graph"])
    return Estimate(graph, split_tables(arrays["cells"], family_shapes(data, graph)))


def _expect(estimate: Estimate, cases: int, runner: Runner) -> tuple[list[Floats], float]:
    """The ranges are fixed, so the sums do not depend on how many workers share them."""
    ranges = [
        (start, min(start + _CASES_A_TASK, cases)) for start in range(0, cases, _CASES_A_TASK)
    ]
    values, _, records = runner.run(Batch("expect", np.array(ranges), pack_estimate(estimate)))
    if values.min() == TOO_WIDE:
        raise TooLargeError("the missing cells are too densely connected for exact inference")
    cells = np.sum([unpack(record)["cells"] for record in records], axis=0)
    return split_tables(cells, [table.shape for table in estimate.tables]), math.fsum(values)


def _drawn_counts(data: Dataset, graph: Graph, filler: bytes, runner: Runner) -> list[Floats]:
    (record,) = runner.run(Batch("count drawn", graph_row(graph)[None], filler)).records
    return split_tables(unpack(record)["cells"], family_shapes(data, graph))

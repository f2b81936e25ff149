"""The tasks that missing cells add to a learning job."""

import math
from functools import partial

import numpy as np

from bnfarm.errors import TooLargeError
from bnfarm.inference.flat import Estimate, joined_tables
from bnfarm.inference.missing import complete, expected_counts
from bnfarm.jobs.codec import pack
from bnfarm.jobs.learn.incomplete import TOO_WIDE, pack_estimate, unpack_estimate
from bnfarm.jobs.learn.rows import row_graph
from bnfarm.jobs.tasks import Answer, Batch, Operations
from bnfarm.learning.counts import graph_counts
from bnfarm.learning.fit import fit_tables, tables_from_counts
from bnfarm.learning.incomplete import FILLING_PRIOR, Expectation
from bnfarm.learning.k2 import OrderingProblem
from bnfarm.model.dataset import Dataset

# Copies average out the noise of drawing, which matters less the more rows there are.
_MOST_COPIES, _ROWS_WANTED = 8, 40_000
_KICKS = 20


def completed(data: Dataset, filler: bytes, seed: int, copies: int | None = None) -> Dataset:
    """The cases some times over, with their gaps drawn. Case r's copies are r, r + rows, ..."""
    if filler:
        estimate = unpack_estimate(data, filler)
    else:
        no_arcs = ((),) * len(data.names)
        estimate = Estimate(no_arcs, fit_tables(data, no_arcs, FILLING_PRIOR))
    copies = copies or min(_MOST_COPIES, math.ceil(_ROWS_WANTED / data.rows))
    return complete(estimate, data, copies, seed)


def incomplete_operations(data: Dataset, seed: int) -> Operations:
    return {
        "refill": partial(_refill, data, seed),
        "expect": partial(_expect, data),
        "count drawn": partial(_count_drawn, data, seed),
    }


def _refill(data: Dataset, seed: int, batch: Batch) -> Answer:
    """One round: complete the cases, search on them from the last ordering, and refit."""
    ((round_number, boost, max_parents, *start),) = batch.rows.tolist()
    round_seed = int(np.random.default_rng([seed, round_number]).integers(2**31))
    cases = completed(data, batch.shared, round_seed)
    copies = cases.rows // data.rows
    problem = OrderingProblem(cases, "bic", max_parents, row_weight=1 / max(1, copies // boost))
    orderings = problem.improve(start, _KICKS, round_seed).orderings
    graph = problem.graph(orderings[0], revise=True)
    estimate = Estimate(graph, fit_tables(cases, graph, FILLING_PRIOR * copies))
    try:
        exact = Expectation.under(estimate, partial(expected_counts, data=data))
    except TooLargeError:
        return Answer(np.array([TOO_WIDE]))
    score = math.fsum(exact.scores(data, "bic", 1.0))
    filler = pack_estimate(Estimate(graph, tables_from_counts(exact.counts, FILLING_PRIOR)))
    return Answer(np.array([score]), orderings, [filler])


def _expect(data: Dataset, batch: Batch) -> Answer:
    estimate = unpack_estimate(data, batch.shared)
    values, records = [], []
    for start, stop in batch.rows:
        try:
            counts, log_likelihood = expected_counts(estimate, data.take(np.arange(start, stop)))
        except TooLargeError:
            counts, log_likelihood = [np.empty(0)], TOO_WIDE
        values.append(log_likelihood)
        records.append(pack(cells=joined_tables(counts)))
    return Answer(np.array(values), records=records)


def _count_drawn(data: Dataset, seed: int, batch: Batch) -> Answer:
    cases, (graph,) = completed(data, batch.shared, seed), map(row_graph, batch.rows)
    counts = graph_counts(cases, graph)
    return Answer(np.zeros(1), records=[pack(cells=joined_tables(counts) * data.rows / cases.rows)])

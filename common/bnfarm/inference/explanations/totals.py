"""Eliminations that end in one number: p(e), and a bound for networks too wide for a proof."""

from bnfarm.inference.elimination import eliminate
from bnfarm.inference.explanations import steps
from bnfarm.inference.explanations.orders import cheapest_order
from bnfarm.inference.explanations.program import (
    CELLS_PER_MEGABYTE,
    Buckets,
    Factors,
    Program,
    Table,
    refuse_past,
    relevant_factors,
    scope_of,
)
from bnfarm.inference.explanations.query import Query

_MOST_MINI_BUCKET_WORK = 2**25


def log_p_evidence(query: Query, memory: int) -> float:
    factors = relevant_factors(query.network, query.evidence, ())
    work = "the probability of the evidence"
    order = cheapest_order(factors.scopes, factors.arities, memory, work).order
    program, buckets = factors.program(), Buckets(order, factors.tables)
    for variable in order:
        buckets.add(program.step(buckets.of[variable], [variable]))
    return _total(factors, program, buckets, memory, work)


def mini_bucket_bound(query: Query, memory: int) -> float:
    """No ln p(x, e) is higher. A bucket that is too large is eliminated in parts."""
    factors, explained = relevant_factors(*query), set(query.over)
    order = eliminate(factors.scopes, factors.arities).order
    program, buckets = factors.program(), Buckets(order, factors.tables)
    most_cells = min(memory * CELLS_PER_MEGABYTE // 4, _MOST_MINI_BUCKET_WORK) // len(order)
    for variable in order:
        parts: list[list[Table]] = []
        for table in sorted(buckets.of[variable], key=lambda table: -len(table.strides)):
            fitting = (p for p in parts if program.cells(scope_of([*p, table])) <= most_cells)
            if part := next(fitting, None):
                part.append(table)
            else:
                parts.append([table])
        for part in parts:
            maximise = variable in explained or part is not parts[0]
            buckets.add(program.step(part, [variable], maximise))
    return _total(factors, program, buckets, memory, "an upper bound")


def _total(factors: Factors, program: Program, buckets: Buckets, memory: int, work: str) -> float:
    total = program.step(buckets.of[None])
    refuse_past(program.size, memory, work)
    return float(steps.tabulate(factors, program)[total.start])

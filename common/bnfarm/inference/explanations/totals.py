"""Eliminations that end in one number: p(e), and a bound for networks too wide for a proof."""

from collections.abc import Collection

from bnfarm.inference.elimination import eliminate
from bnfarm.inference.explanations import steps
from bnfarm.inference.explanations.program import (
    CELLS_PER_MEGABYTE,
    Buckets,
    Factor,
    Program,
    check_fits,
    order_within,
    scope_of,
)
from bnfarm.inference.explanations.query import Query
from bnfarm.inference.factors import Factors
from bnfarm.inference.simplify import enter, model_factors

# Cells of all mini-buckets, which take about half a second.
_MOST_MINI_BUCKET_CELLS = 2**25


def log_p_evidence(query: Query, memory: int) -> float:
    network, evidence, _ = query
    factors = enter(model_factors(network, evidence.variables), evidence, network).factors
    work = "the probability of the evidence"
    order = order_within(factors.scopes, factors.arities, memory, work).order
    program, inputs = Program.on(factors)
    buckets = Buckets(order, inputs)
    for variable in order:
        buckets.add(program.step(buckets.of[variable], [variable]))
    return _total(factors, program, buckets, memory, work)


def mini_bucket_bound(factors: Factors, over: Collection[int], memory: int) -> float:
    """No ln p(x, e) is higher. A bucket that is too large is eliminated in parts."""
    order = eliminate(factors.scopes, factors.arities).order
    program, inputs = Program.on(factors)
    buckets = Buckets(order, inputs)
    most_cells = min(memory * CELLS_PER_MEGABYTE // 4, _MOST_MINI_BUCKET_CELLS) // (len(order) + 1)
    for variable in order:
        parts: list[list[Factor]] = []
        for factor in sorted(buckets.of[variable], key=lambda factor: -len(factor.strides)):
            fitting = (p for p in parts if program.cells(scope_of([*p, factor])) <= most_cells)
            if part := next(fitting, None):
                part.append(factor)
            else:
                parts.append([factor])
        for part in parts:
            maximise = variable in over or part is not parts[0]
            buckets.add(program.step(part, [variable], maximise))
    return _total(factors, program, buckets, memory, "an upper bound")


def _total(factors: Factors, program: Program, buckets: Buckets, memory: int, work: str) -> float:
    total = program.step(buckets.of[None])
    check_fits(program.size, memory, work)
    return float(steps.tabulate(factors, program)[total.offset])

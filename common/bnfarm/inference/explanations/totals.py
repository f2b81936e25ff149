"""Eliminations that end in one number: p(e), and a bound for networks too wide for a proof."""

from collections.abc import Sequence

from bnfarm.inference.elimination import eliminate
from bnfarm.inference.explanations.conditioning import WIDEST_CLIQUE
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
from bnfarm.inference.explanations.steps import tabulate
from bnfarm.inference.factors import Factors
from bnfarm.inference.simplify import enter, model_factors

# Cells of all mini-buckets, which take about a tenth of a second.
_MOST_MINI_BUCKET_CELLS = 2**24


def log_p_evidence(query: Query, memory: int) -> float:
    network, evidence, _ = query
    factors = enter(model_factors(network, evidence.variables), evidence, network).factors
    work = "the probability of the evidence"
    order = order_within(factors.scopes, factors.arities, memory, work).order
    program, inputs = Program.on(factors)
    buckets = Buckets(order, inputs)
    for variable in order:
        buckets.add(program.step(buckets.of[variable], [variable]))
    total = program.step(buckets.of[None])
    check_fits(program.size, memory, work)
    return float(tabulate(factors, program)[total.offset])


def mini_bucket_bound(factors: Factors, over: Sequence[int], memory: int) -> float:
    """No ln p(x, e) is higher: weighted mini-bucket elimination (Liu and Ihler 2011).

    A bucket that is too large is eliminated in parts. For a sum, Hölder's inequality joins them.
    """
    variables = set(factors.members.tolist())
    most_cells = min(memory * CELLS_PER_MEGABYTE // 4, _MOST_MINI_BUCKET_CELLS)
    most_cells //= len(variables) + 1
    # A maximum that is taken before a sum loosens the bound more than a split does.
    order = eliminate(
        factors.scopes, factors.arities, last=over, soft_limit=most_cells, hard_limit=WIDEST_CLIQUE
    ).order
    order += sorted(variables - set(order))
    program, inputs = Program.on(factors)
    buckets, explained = Buckets(order, inputs), set(over)
    for variable in order:
        parts, maximise = _split(buckets.of[variable], program, most_cells), variable in explained
        root = 1 if maximise else len(parts)
        parts = [[_raised(factor, root) for factor in part] for part in parts]
        for part in _matched(parts, variable, maximise, program):
            buckets.add(_raised(program.step(part, [variable], maximise), 1 / root))
    total = program.step(buckets.of[None])
    check_fits(program.size, memory, "an upper bound")
    return float(tabulate(factors, program, stoppable=False)[total.offset])


def _split(bucket: list[Factor], program: Program, most_cells: int) -> list[list[Factor]]:
    parts: list[list[Factor]] = []
    for factor in sorted(bucket, key=lambda factor: -len(factor.strides)):
        fitting = (p for p in parts if program.cells(scope_of([*p, factor])) <= most_cells)
        if part := next(fitting, None):
            part.append(factor)
        else:
            parts.append([factor])
    return parts


def _matched(
    parts: list[list[Factor]], variable: int, maximise: bool, program: Program
) -> list[list[Factor]]:
    """With weight shifted between the parts, so that they agree on the variable's marginal."""
    if len(parts) == 1:
        return parts
    marginals = [
        program.step(part, [v for v in scope_of(part) if v != variable], maximise) for part in parts
    ]
    mean = program.step([_raised(marginal, 1 / len(parts)) for marginal in marginals])
    return [[*part, mean, _raised(own, -1)] for part, own in zip(parts, marginals, strict=True)]


def _raised(factor: Factor, power: float) -> Factor:
    return factor._replace(power=factor.power * power)

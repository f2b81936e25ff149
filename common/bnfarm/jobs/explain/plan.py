"""The plan of an explain job: the probability of the evidence, a search, and the list."""

import math
from decimal import Decimal
from operator import getitem

import numpy as np

from bnfarm.errors import TooLargeError
from bnfarm.inference.evidence import impossible_evidence
from bnfarm.jobs.base import Inputs
from bnfarm.jobs.explain.inquiry import Inquiry
from bnfarm.jobs.explain.messages import Request
from bnfarm.jobs.explain.proof import Proof
from bnfarm.jobs.explain.spec import (
    DEFAULT_EVALUATIONS,
    ExplainResult,
    ExplainSpec,
    Explanation,
)
from bnfarm.jobs.loop import Progress, Runner
from bnfarm.jobs.tasks import Batch
from bnfarm.k_best import TIE

# Vector lanes make about this many table look-ups a second on one core.
_WORK_PER_SECOND = 5 * 10**9
_MOST_EXHAUSTIVE_HOURS = 24
_WORK_PER_RANGE, _RANGES_PER_ROUND, _MOST_LISTED_PER_ROUND = 2 * 10**8, 1024, 2**24


def plan(spec: ExplainSpec, inputs: Inputs, runner: Runner) -> ExplainResult:
    inquiry = Inquiry(spec, spec.query(inputs), runner)
    network, evidence, _ = inquiry.query
    log_p_evidence = inquiry.number("evidence")
    if log_p_evidence == -math.inf:
        raise impossible_evidence(network, evidence)
    if spec.search in ("auto", "exact"):
        Proof(inquiry).run()
    elif spec.search == "exhaustive":
        _enumerate(inquiry)
    else:
        inquiry.search(spec.search, spec.evaluations or DEFAULT_EVALUATIONS)
    if inquiry.proved and not inquiry.best:
        raise impossible_evidence(network, evidence)
    return _result(inquiry, log_p_evidence if log_p_evidence < math.inf else None)


def _enumerate(inquiry: Inquiry) -> None:
    spec, work = inquiry.spec, inquiry.number("cost")
    total = min(inquiry.space, spec.evaluations or inquiry.space)
    _refuse_endless(total, work)
    size = math.ceil(_WORK_PER_RANGE / work)
    listed_per_range = spec.k * len(inquiry.query.over)
    most_ranges = min(_RANGES_PER_ROUND, _MOST_LISTED_PER_ROUND // listed_per_range)
    # The first round is one range, whose K best spare all later ones most of their sorting.
    done, ranges = 0, 1
    while done < total and not (done and inquiry.runner.stopping()):
        starts = np.arange(done, min(total, done + ranges * size), size)
        rows = np.column_stack([starts, np.minimum(starts + size, total)])
        batch = Batch("enumerate", rows, Request(inquiry.best.floor).to_bytes())
        progress = Progress("exhaustive", done, total, inquiry.best.top)
        records = inquiry.runner.answer_some(batch, progress, per_row=size).records
        for record in records:
            inquiry.take(record)
        done, ranges = int(rows[len(records) - 1, 1]), min(8 * ranges, most_ranges)
    inquiry.evaluations = done
    if done == inquiry.space:
        inquiry.bound = -math.inf


def _refuse_endless(configurations: int, work: float) -> None:
    if work == math.inf:
        raise TooLargeError(
            "summing out the other variables passes the memory limit", "Raise the memory option."
        )
    # Decimals, because the count can be past the range of a float.
    hours = Decimal(configurations) * Decimal(work) / _WORK_PER_SECOND / 3600
    if hours > _MOST_EXHAUSTIVE_HOURS:
        span = f"{hours / 24:.0f} days" if hours < 24_000 else f"{hours / 8766:.2g} years"
        raise TooLargeError(
            f"trying all {Decimal(configurations):.2g} configurations would take about {span} on "
            f"one core, and the limit is {_MOST_EXHAUSTIVE_HOURS} hours",
            "Use the search auto, whose proof does not need to try them all.",
        )


def _result(inquiry: Inquiry, log_p_evidence: float | None) -> ExplainResult:
    network, _, over = inquiry.query
    names = [network.names[variable] for variable in over]
    labels = [network.labels[variable] for variable in over]
    genes, values = inquiry.best.rows()

    def probability(log_joint: float) -> float | None:
        return None if log_p_evidence is None else min(1, math.exp(log_joint - log_p_evidence))

    explanations = [
        Explanation(
            assignment=dict(zip(names, map(getitem, labels, states), strict=True)),
            log_joint=value,
            probability=probability(value),
        )
        for states, value in zip(genes.tolist(), values.tolist(), strict=True)
    ]
    if log_p_evidence is not None:
        # What is off the list shares the probability that the list leaves.
        left = 1 - math.fsum(explanation.probability or 0 for explanation in explanations)
        inquiry.bound = min(inquiry.bound, log_p_evidence + math.log(max(left, 0) + TIE))
    return ExplainResult(
        log_p_evidence=log_p_evidence,
        explanations=explanations,
        proved=inquiry.proved,
        upper_bound=None if inquiry.proved or inquiry.bound == math.inf else inquiry.bound,
        evaluations=inquiry.evaluations,
    )

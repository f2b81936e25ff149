"""The plan of `exact` and `auto`: which engine gets the next work.

Effort is counted in work, and the size of a round depends on nothing else, so the result depends
neither on the clock nor on the number of workers.
"""

import math

from bnfarm.errors import TooLargeError
from bnfarm.jobs.explain.linear_proof import LinearProof
from bnfarm.jobs.explain.messages import EVALUATION_WORK, MINI_BUCKET_BOUND, REDUCE
from bnfarm.jobs.explain.run import AUTO_WORK, ExplainRun
from bnfarm.jobs.explain.spec import DEFAULT_EVALUATIONS
from bnfarm.jobs.explain.tree_proof import TreeProof

# The cells of all cliques in summing out the hidden variables: 10 ms, and a third of a second.
_CHEAP_SUMS, _COSTLY_SUMS = 2**20, 2**25
# Trees that have not finished by then may take much longer than those sums.
_COSTLY_SUMS_AFTER_WORK = 10**9
# Heuristics raise the floor, and stand if the proof is not finished. Most proofs end before.
_HEURISTICS_AFTER_WORK, _HEURISTIC_SHARE = 5 * 10**9, 0.3


def prove(run: ExplainRun) -> None:
    trees = TreeProof(run)
    trees.try_quick()
    if run.proved:
        return
    reduction = run.runner.run_one(REDUCE, _CHEAP_SUMS, None)
    if reduction is None:
        trees.start()
        while trees.started and not run.over and run.work < _COSTLY_SUMS_AFTER_WORK:
            trees.step()
        if run.proved:
            return
        reduction = run.runner.run_one(REDUCE, _COSTLY_SUMS, None)
    if reduction is not None and LinearProof(run, reduction).run():
        return
    trees.start()
    if not trees.started:
        _do_without(run)
    while trees.started and not run.over:
        due = _HEURISTIC_SHARE * (run.work - _HEURISTICS_AFTER_WORK) > run.improving_work
        if not (due and _improve(run)):
            trees.step()


def _improve(run: ExplainRun) -> bool:
    """The hybrid goes first, and then neighbourhoods. Returns whether anything could be done."""
    if not run.improving_work:
        run.improving_work = 1
        # None, if the evaluator does not fit in memory.
        if cost := run.runner.run_one(EVALUATION_WORK, None, None):
            affordable = min(DEFAULT_EVALUATIONS, math.ceil(AUTO_WORK / cost))
            run.search("hybrid", run.spec.evaluations or affordable)
    return run.over or run.improve(run.best, None, run.between_rounds(run.best.top))


def _do_without(run: ExplainRun) -> None:
    if run.spec.search == "exact" and not run.runner.stopping():
        raise TooLargeError(
            f"a proof needs more than the limit of {run.spec.memory:,} MB of tables",
            "Raise the memory option, or use the search auto for the best that can be found.",
        )
    if (bound := run.runner.run_one(MINI_BUCKET_BOUND, None, None)) is not None:
        run.bound = min(run.bound, bound)
    while _improve(run) and not run.over:
        pass
    if not run.best and not run.evaluations:
        # With no evaluator there is no answer at all, and one evaluation raises its error.
        run.search("hybrid", 1)

"""Each kind of result as text for people."""

from collections.abc import Callable
from itertools import groupby
from typing import TYPE_CHECKING, Any

from bnfarm.errors import listing
from bnfarm_cli.show import print_line, print_table

if TYPE_CHECKING:
    from bnfarm.jobs.base import TimedResult
    from bnfarm.jobs.explain.spec import ExplainResult
    from bnfarm.jobs.learn.spec import LearnResult, ScoreResult
    from bnfarm.jobs.query import QueryResult
    from bnfarm.jobs.study.spec import StudyResult
    from bnfarm.model.comparison import Comparison

# With more variables than this, each explanation is shown by how it differs from the best.
_MOST_COLUMNS = 8
_BAR_WIDTH = 40


def _effort(result: "TimedResult", count: int, noun: str = "evaluation") -> str:
    early = ", stopped early" if result.stats.stopped_early else ""
    return f"{_counted(count, noun)} in {result.stats.seconds:.3g} s{early}."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _learned(result: "LearnResult") -> None:
    print_table(
        ["variable", "states", "missing", "parents"],
        [
            (name, listing(column.counts), column.missing, ", ".join(result.network.parents(name)))
            for name, column in result.columns.items()
        ],
    )
    print_line()
    for name, reason in result.left_out.items():
        print_line(f"Left out {name}: {reason}.")
    if result.best_orderings is not None:
        _all_orderings(result)
    if result.strengths is not None:
        _strengths(result)
    if result.comparison is not None:
        _compared(result.comparison)
        print_line()
    sizes = f"{_counted(len(result.arcs), 'arc')} from {_counted(result.rows, 'row')}"
    proof = f", proved the best with up to {_counted(result.max_parents, 'parent')} each"
    print_line(f"{sizes}. Score {result.score:,.2f}{proof if result.proved else ''}.")
    if result.fitness != result.score:
        print_line(f"Fitness {result.fitness:.6g}.")
    if result.too_wide:
        print_line(f"{_counted(result.too_wide, 'evaluation')} sampled a graph too wide for LS.")
    print_line(_effort(result, result.evaluations))


def _all_orderings(result: "LearnResult") -> None:
    print_table(
        ["fitness", f"the best of {result.distinct_graphs:,} distinct graphs, by an ordering"],
        [(best.fitness, ", ".join(best.ordering)) for best in result.best_orderings or ()],
    )
    print_line()
    if (histogram := result.histogram) is not None:
        scale = _BAR_WIDTH / max(histogram.counts)
        bars = ["#" * round(count * scale) for count in histogram.counts]
        print_table(
            ["fitness from", "orderings", ""],
            zip(histogram.edges, histogram.counts, bars, strict=False),
        )
        print_line()


def _strengths(result: "LearnResult") -> None:
    kept = set(result.arcs)
    print_table(
        [f"arc, over {result.resamples} resamples", "strength", "direction", "kept"],
        [
            (
                f"{arc.parent} -> {arc.child}",
                round(arc.strength, 3),
                round(arc.direction, 3),
                "yes" if (arc.parent, arc.child) in kept else "",
            )
            for arc in result.strengths or ()
        ],
    )
    print_line()


def _compared(result: "Comparison") -> None:
    for kind in ("missing", "added", "reversed"):
        arcs = [f"{parent} -> {child}" for parent, child in getattr(result, kind)]
        print_line(f"{len(arcs)} {kind}{': ' if arcs else ''}{', '.join(arcs)}")
    print_line(f"SHD {result.shd} between the equivalence classes.")


def _explained(result: "ExplainResult") -> None:
    if result.explanations:
        _explanations(result)
        print_line()
    else:
        print_line("No possible explanation was found. Try --search auto.")
    if result.proved:
        print_line("Proved: no other explanation is more probable.")
    elif result.upper_bound is None:
        print_line("Not proved: these are the best that were found.")
    else:
        print_line(f"Not proved: one that was missed has ln p(x, e) <= {result.upper_bound:.6g}.")
    known = "" if result.log_p_evidence is None else f"ln p(e) = {result.log_p_evidence:.6g}. "
    print_line(known + _effort(result, result.evaluations))


def _explanations(result: "ExplainResult") -> None:
    best = result.explanations[0].assignment
    if len(best) <= _MOST_COLUMNS:
        header, cells = list(best), [list(one.assignment.values()) for one in result.explanations]
    else:
        print_line(f"Best: {', '.join(map('='.join, best.items()))}")
        print_line()
        header = ["differs from the best in"]
        cells = [
            [", ".join(f"{v}={s}" for v, s in one.assignment.items() if best[v] != s)]
            for one in result.explanations
        ]
    print_table(
        ["rank", "p(x | e)", "ln p(x, e)", *header],
        [
            (rank + 1, one.probability, one.log_joint, *cells[rank])
            for rank, one in enumerate(result.explanations)
        ],
    )


def _queried(result: "QueryResult") -> None:
    print_table(
        ["variable", "posterior"],
        [
            (name, f"{result.evidence[name]} (observed)")
            if name in result.evidence
            else (name, "   ".join(f"{state}: {p:.4g}" for state, p in marginal.items()))
            for name, marginal in result.marginals.items()
        ],
    )
    print_line()
    print_line(f"ln p(e) = {result.log_p_evidence:.6g}.")
    if result.effective_samples is not None:
        print_line(f"Sampled, with an effective sample size of {result.effective_samples:,.0f}.")


def _scored(result: "ScoreResult") -> None:
    print_table(["variable", "score"], result.families.items())
    print_line()
    print_line(f"Score {result.score:,.4f}.")


def _studied(result: "StudyResult") -> None:
    for experiment, group in groupby(result.best_cells(), lambda cell: cell.experiment):
        cells = list(group)
        style = ".2f" if cells[0].relative else ".4g"
        print_line(f"{experiment}: {cells[0].unit}, for each search at its best population size")
        print_table(
            ["search", "population", *cells[0].masses],
            [
                (
                    cell.search,
                    cell.population,
                    *(f"{m.mean:{style}} ± {m.deviation:{style}}" for m in cell.masses.values()),
                )
                for cell in cells
            ],
        )
        print_line()
        print_table(
            ["mass50 after", *(f"{point.evaluations:,}" for point in cells[0].curve)],
            [(cell.search, *(f"{point.mass50:{style}}" for point in cell.curve)) for cell in cells],
        )
        print_line()
    print_line(_effort(result, result.runs, "run"))


REPORTS: dict[str, Callable[[Any], None]] = {
    "LearnResult": _learned,
    "Comparison": _compared,
    "ExplainResult": _explained,
    "QueryResult": _queried,
    "ScoreResult": _scored,
    "StudyResult": _studied,
}
"""By the name of the result's class, so that showing one kind does not import the others."""

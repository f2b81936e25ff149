"""Pictures of how a job went. They need matplotlib, from the `plot` extra."""

import math
import os
from collections import defaultdict
from collections.abc import Sequence
from importlib.util import find_spec
from io import BytesIO
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bnfarm.errors import InputError
from bnfarm.formats.files import check_destination, write_atomically
from bnfarm.jobs.base import TimedResult
from bnfarm.jobs.explain.spec import ExplainResult
from bnfarm.jobs.learn.spec import ArcStrength, Histogram, LearnResult
from bnfarm.jobs.loop import Progress
from bnfarm.jobs.study.spec import Cell, StudyResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".svg", ".pdf")
MOST_EXPERIMENTS = 24
MOST_ARCS = 60

_PANEL_INCHES = 6.4, 4.0
_STYLE = {
    "text.parse_math": False,  # Users' names may hold dollar signs.
    "svg.fonttype": "none",
    "savefig.dpi": 150,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 9),
    "grid.color": "#e6e9ee",
    "legend.frameon": False,
}
_BLUE, _ORANGE = "#0072b2", "#d55e00"
_NOTE: dict[str, Any] = {"color": _ORANGE, "fontsize": 9}
_COLOURS = _BLUE, _ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"


def check_plottable(path: str | os.PathLike[str]) -> None:
    """Refuses now what `plot_result` would refuse after a long job."""
    if Path(path).suffix.lower() not in SUFFIXES:
        remedy = f"End the name with one of: {', '.join(SUFFIXES)}."
        raise InputError("the suffix names no picture format", remedy, str(path))
    if find_spec("matplotlib") is None:
        remedy = "Install it with `pip install matplotlib`, or as bnfarm's `plot` extra."
        raise InputError("plots need matplotlib", remedy)
    check_destination(path)


def plot_result(
    result: TimedResult, path: str | os.PathLike[str], curve: Sequence[Progress] = ()
) -> None:
    """Draws a study's anytime curves, an exhaustive run's histogram, a bootstrap's strengths, or
    else the convergence of a search from the `curve` of its progress reports."""
    check_plottable(path)
    from matplotlib import style
    from matplotlib.figure import Figure

    picture = BytesIO()
    with style.context(["default", _STYLE]):
        figure = Figure(_PANEL_INCHES, layout="constrained")
        if isinstance(result, StudyResult):
            _anytime(figure, result)
        elif isinstance(result, LearnResult) and result.histogram:
            _histogram(figure.subplots(), result.histogram, result.fitness)
        elif isinstance(result, LearnResult) and result.strengths:
            _strengths(figure, result.strengths)
        elif isinstance(result, LearnResult):
            _convergence(figure, curve, "fitness", (result.evaluations, result.fitness))
        elif isinstance(result, ExplainResult):
            best = result.explanations[0].log_joint if result.explanations else math.nan
            _convergence(figure, curve, "ln p(x, e)", (result.evaluations, best))
        else:
            raise InputError("only the results of learn, explain and study have a plot")
        figure.savefig(picture, format=Path(path).suffix[1:].lower())
    write_atomically(path, picture.getvalue())


def _panels(figure: "Figure", count: int) -> list["Axes"]:
    columns = min(count, 2 if count <= 4 else 3) or 1
    rows = math.ceil(count / columns) or 1
    shrink = 1 if count <= 1 else 0.8
    figure.set_size_inches(shrink * columns * _PANEL_INCHES[0], shrink * rows * _PANEL_INCHES[1])
    return [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def _count_axis(axes: "Axes", label: str) -> None:
    axes.set_xlabel(label)
    axes.locator_params("x", integer=True, nbins=6, min_n_ticks=1)
    axes.xaxis.set_major_formatter("{x:,.0f}")


def _convergence(
    figure: "Figure", curve: Sequence[Progress], measure: str, final: tuple[int, float]
) -> None:
    """A panel for each phase, as each has its own count and scale."""
    phases: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for report in curve:
        if report.best is not None:
            phases[report.phase].append((report.done, report.best))
    shown = phases or {"the result": [final]}
    for axes, (phase, points) in zip(_panels(figure, len(shown)), shown.items(), strict=True):
        done, best = zip(*points, strict=True)
        first = best.index(max(best))
        axes.step(done, best, where="post", color=_BLUE, linewidth=2)
        axes.plot(done[first], best[first], "o", color=_ORANGE)
        axes.set_title(f"{best[first]:.8g} after {done[first]:,}", loc="right", **_NOTE)
        axes.set(title=f"Best so far: {phase}", ylabel=measure)
        axes.set_xlim(0, 1.04 * max(*done, 1))
        _count_axis(axes, "rounds" if phase == "filling gaps" else "evaluations")


def _histogram(axes: "Axes", histogram: Histogram, best: float) -> None:
    axes.stairs(histogram.counts, histogram.edges, fill=True, color=_BLUE)
    axes.axvline(best, color=_ORANGE, linestyle="--", label=f"best: {best:.8g}")
    title = f"Fitness of {sum(histogram.counts):,} orderings"
    axes.set(title=title, xlabel="fitness", ylabel="orderings")
    axes.locator_params("x", nbins=6)
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.locator_params("y", integer=True)
    axes.legend(loc="upper left")


def _strengths(figure: "Figure", strengths: Sequence[ArcStrength]) -> None:
    arcs = sorted(strengths, key=lambda arc: -arc.strength)[:MOST_ARCS]
    figure.set_figheight(1.5 + 0.2 * len(arcs))
    axes, places = figure.subplots(), range(len(arcs))
    axes.barh(places, [arc.strength for arc in arcs], color="#a9cbf2", label="the other way")
    forward = [arc.strength * arc.direction for arc in arcs]
    axes.barh(places, forward, color=_BLUE, label="this way")
    names = [f"{_short(arc.parent)} → {_short(arc.child)}" for arc in arcs]
    axes.set_yticks(places, names, fontsize=8)
    title = "Arc strengths" + (f": the first {len(arcs)}" if len(arcs) < len(strengths) else "")
    axes.set(title=title, xlabel="share of resamples", xlim=(0, 1), ylim=(len(arcs), -1))
    axes.grid(visible=False, axis="y")
    figure.legend(loc="outside lower center", ncols=2, reverse=True)


def _anytime(figure: "Figure", study: StudyResult) -> None:
    experiments: dict[str, list[Cell]] = defaultdict(list)
    for cell in study.best_cells():
        experiments[cell.experiment].append(cell)
    shown = list(experiments.items())[:MOST_EXPERIMENTS]
    for axes, (name, cells) in zip(_panels(figure, len(shown)), shown, strict=True):
        for cell, colour, marker in zip(cells, cycle(_COLOURS), cycle("os^Dv*P")):
            axes.plot(
                [point.evaluations for point in cell.curve],
                [point.mass50 for point in cell.curve],
                color=colour,
                marker=marker,
                markersize=4.5,
                markevery=math.ceil(len(cell.curve) / 20),
                label=f"{cell.search}, population {cell.population}",
            )
        axes.set(title=_short(name), ylabel=f"mass50 ({cells[0].unit})")
        _count_axis(axes, "evaluations")
        axes.set_ylim(0, 103 if cells[0].relative else None)
        axes.legend(fontsize=8)
    cut = f" (the first {len(shown)} experiments)" if len(shown) < len(experiments) else ""
    figure.suptitle(f"Mean of each search at its best population size{cut}")


def _short(name: str, most: int = 28) -> str:
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= most else f"{name[: most - 1]}…"

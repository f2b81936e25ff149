"""What the plots of all kinds of job have in common. Importing it imports matplotlib."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bnfarm.jobs.loop import Progress

PANEL_INCHES = 6.4, 4.0
BLUE, ORANGE = "#0072b2", "#d55e00"
STYLE = {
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
_NOTE: dict[str, Any] = {"color": ORANGE, "fontsize": 9}


def panels(figure: Figure, count: int) -> list[Axes]:
    columns = min(count, 2 if count <= 4 else 3) or 1
    rows = math.ceil(count / columns) or 1
    shrink = 1 if count <= 1 else 0.8
    figure.set_size_inches(shrink * columns * PANEL_INCHES[0], shrink * rows * PANEL_INCHES[1])
    return [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def count_axis(axes: Axes, label: str) -> None:
    axes.set_xlabel(label)
    axes.locator_params("x", integer=True, nbins=6, min_n_ticks=1)
    axes.xaxis.set_major_formatter("{x:,.0f}")


def convergence(
    figure: Figure,
    curve: Sequence[Progress],
    measure: str,
    final: tuple[int, float],
    steps: Callable[[str], str] = lambda phase: "evaluations",
) -> None:
    """A panel for each phase, as each has its own count and scale. `steps` names what it counts."""
    phases: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for report in curve:
        if report.best is not None:
            phases[report.phase].append((report.done, report.best))
    shown = phases or {"the result": [final]}
    for axes, (phase, points) in zip(panels(figure, len(shown)), shown.items(), strict=True):
        done, best = zip(*points, strict=True)
        first = best.index(max(best))
        axes.step(done, best, where="post", color=BLUE, linewidth=2)
        axes.plot(done[first], best[first], "o", color=ORANGE)
        axes.set_title(f"{best[first]:.8g} after {done[first]:,}", loc="right", **_NOTE)
        axes.set(title=f"Best so far: {phase}", ylabel=measure)
        axes.set_xlim(0, 1.04 * max(*done, 1))
        count_axis(axes, steps(phase))


def short(name: str, most: int = 28) -> str:
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= most else f"{name[: most - 1]}…"

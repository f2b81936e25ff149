"""The anytime curves of a study."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle

from matplotlib.figure import Figure

from bnfarm.jobs.charts import BLUE, ORANGE, count_axis, panels, short
from bnfarm.jobs.loop import Progress
from bnfarm.jobs.study.spec import Cell, StudyResult

MOST_EXPERIMENTS = 24
_COLOURS = BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"


def plot(figure: Figure, study: StudyResult, curve: Sequence[Progress]) -> None:
    experiments: dict[str, list[Cell]] = defaultdict(list)
    for cell in study.best_cells():
        experiments[cell.experiment].append(cell)
    shown = list(experiments.items())[:MOST_EXPERIMENTS]
    for axes, (name, cells) in zip(panels(figure, len(shown)), shown, strict=True):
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
        axes.set(title=short(name), ylabel=f"mass50 ({cells[0].unit})")
        count_axis(axes, "evaluations")
        axes.set_ylim(0, 103 if cells[0].relative else None)
        axes.legend(fontsize=8)
    cut = f" (the first {len(shown)} experiments)" if len(shown) < len(experiments) else ""
    figure.suptitle(f"Mean of each search at its best population size{cut}")

"""A study: find each experiment's reference, hand out the runs, and sum them up."""

import math
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice

import numpy as np

from bnfarm.arrays import Floats
from bnfarm.errors import TaskFailedError
from bnfarm.jobs.base import Inputs
from bnfarm.jobs.loop import Progress, Runner
from bnfarm.jobs.study.messages import REFERENCE, RUN, Run
from bnfarm.jobs.study.spec import (
    MASSES,
    Cell,
    CurvePoint,
    Reference,
    Spread,
    StudyResult,
    StudySpec,
    Unit,
)
from bnfarm.portable import exp

_MOST_POINTS_IN_A_BATCH = 2**18
_PERCENT_DECIMALS = 8


def plan(spec: StudySpec, inputs: Inputs, runner: Runner) -> StudyResult:
    indices = range(len(spec.experiments))
    with _naming(lambda row: f"the proof for the experiment {spec.experiments[row].name!r}"):
        found = runner.run_some(REFERENCE, indices, None, Progress("proving", 0, len(indices)))
    references = [
        Reference(experiment=experiment.name, **exact._asdict())
        for experiment, exact in zip(spec.experiments, found, strict=False)
    ]

    grid = (len(references), *spec.grid[1:])
    tallies = [
        _Tally(references[experiment], spec.searches[search], spec.populations[population])
        for experiment, search, population in np.ndindex(grid)
    ]
    done, total = 0, spec.repeats * len(tallies)
    batch_runs = _MOST_POINTS_IN_A_BATCH // len(spec.checkpoints)
    # Repeats change slowest, so that a study that is stopped has run all its cells alike.
    runs = map(Run._make, np.ndindex(spec.repeats, *grid))
    while done < total and not (done and runner.stopping()):
        batch = list(islice(runs, batch_runs))
        with _naming(partial(_name_of_run, spec, batch)):
            curves = runner.run_some(RUN, batch, None, Progress("runs", done, total))
        for curve in curves:
            tallies[done % len(tallies)].add(curve)
            done += 1
    runner.report(Progress("runs", done, total))
    cells = [tally.cell(spec.checkpoints) for tally in tallies[:done]]
    return StudyResult(runs=done, references=references, cells=cells)


@contextmanager
def _naming(name_of_row: Callable[[int], str]) -> Iterator[None]:
    try:
        yield
    except TaskFailedError as error:
        raise TaskFailedError(name_of_row(error.row), error.row, error.last_attempt) from None


def _name_of_run(spec: StudySpec, batch: list[Run], row: int) -> str:
    repeat, experiment, search, population = batch[row]
    return (
        f"run {repeat + 1} of the search {spec.searches[search]}, with a population of "
        f"{spec.populations[population]}, in the experiment {spec.experiments[experiment].name!r}"
    )


class _Tally:
    """The runs of one cell so far."""

    def __init__(self, reference: Reference, search: str, population: int) -> None:
        self._experiment, self._search, self._population = reference.experiment, search, population
        self._unit, self._log_unit = _unit(reference)
        self._finals: list[list[float]] = []
        self._curve_sum: Floats = np.zeros(())

    def add(self, log_curve: Floats) -> None:
        curve = exp(log_curve - self._log_unit)
        if self._unit == "% of exact":
            # A proof and a run add up the same logarithms in different orders.
            curve = curve.round(_PERCENT_DECIMALS)
        self._finals.append(curve[-1].tolist())
        self._curve_sum = self._curve_sum + curve

    def cell(self, checkpoints: list[int]) -> Cell:
        runs = len(self._finals)
        means = (self._curve_sum / runs).tolist()
        spreads = [
            Spread(mean=mean, deviation=statistics.stdev(finals) if runs > 1 else 0.0)
            for mean, finals in zip(means[-1], zip(*self._finals, strict=True), strict=True)
        ]
        return Cell(
            experiment=self._experiment,
            search=self._search,
            population=self._population,
            runs=runs,
            unit=self._unit,
            curve=[
                CurvePoint(evaluations=evaluations, **dict(zip(MASSES, masses, strict=True)))
                for evaluations, masses in zip(checkpoints, means, strict=True)
            ],
            **dict(zip(MASSES, spreads, strict=True)),
        )


def _unit(reference: Reference) -> tuple[Unit, Floats | float]:
    """What the masses are given in, and ln of the joint probability that counts as 1."""
    if reference.log_masses is not None:
        return "% of exact", np.array(reference.log_masses) - math.log(100)
    if reference.log_p_evidence is not None:
        return "probability", reference.log_p_evidence
    return "joint probability", 0.0

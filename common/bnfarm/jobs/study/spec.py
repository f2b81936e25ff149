"""What a study is asked to run, and the tables and curves that it returns."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, Field

from bnfarm.errors import InputError, TooLargeError
from bnfarm.inference.explanations import DEFAULT_MEMORY
from bnfarm.jobs.base import MAX_POPULATION, Inputs, JobResult, JobSpec
from bnfarm.jobs.explain.spec import ExplainSpec, Radius
from bnfarm.jobs.job import Job
from bnfarm.model.domain import repeated
from bnfarm.options import Names, OneOf, OnlyWith, Options
from bnfarm.plugins import EXPLANATION_SEARCH
from bnfarm.search.explanations import SEARCHES

MASSES = {"mass1": 1, "mass10": 10, "mass25": 25, "mass50": 50}
"""Each measure of a run, and the number of best explanations whose probabilities it adds up."""
K = max(MASSES.values())
CURVE_STEP = 500

# A run is one task and cannot be stopped halfway, and the result holds every point of every curve.
MAX_RUN_EVALUATIONS = 1_000_000
MAX_RUNS = 1_000_000
MAX_CURVE_POINTS = 200_000

_SEARCH = OneOf("search", SEARCHES, EXPLANATION_SEARCH)

Unit = Literal["% of exact", "probability", "joint probability"]
"""A percentage of the proved mass; without a proof p(x | e); without p(e) either, p(x, e)."""


@contextmanager
def in_experiment(name: str) -> Iterator[None]:
    """Says in an input error which experiment it is about."""
    try:
        yield
    except InputError as error:
        problem = f"in experiment {name}, {error.problem}"
        raise type(error)(problem, error.remedy, error.path, error.line) from None


class Experiment(Options):
    """One query on one of the job's networks."""

    name: str = Field(min_length=1)
    network: int = Field(default=0, ge=0, description="An index into the job's networks.")
    evidence: dict[str, str] = Field(default_factory=dict)
    over: Names | None = Field(default=None, description="By default, all unobserved variables.")


class StudySpec(JobSpec):
    """The defaults are the grid of de Campos et al. (2002)."""

    kind: ClassVar[str] = "study"

    experiments: tuple[Experiment, ...] = Field(min_length=1)
    searches: tuple[Annotated[str, _SEARCH], ...] = Field(
        default=("umda", "mimic", "ebna", "ga"), min_length=1, description="A search to compare."
    )
    populations: tuple[Annotated[int, Field(ge=2, le=MAX_POPULATION)], ...] = Field(
        default=(50, 100, 150, 200, 250, 300, 400, 500),
        min_length=1,
        description="A population size to try.",
    )
    repeats: int = Field(default=50, ge=1, description="Runs of each search at each size.")
    evaluations: int = Field(
        default=5000, ge=1, le=MAX_RUN_EVALUATIONS, description="Distinct chromosomes in a run."
    )
    radius: Annotated[
        Radius, OnlyWith("the search blanket-ga", lambda spec: "blanket-ga" in spec.searches)
    ] = 1
    memory: Annotated[int, ExplainSpec.model_fields["memory"]] = DEFAULT_MEMORY

    @property
    def grid(self) -> tuple[int, int, int]:
        """The numbers of experiments, searches and population sizes."""
        return len(self.experiments), len(self.searches), len(self.populations)

    @property
    def checkpoints(self) -> list[int]:
        """The evaluations at which a curve has a point."""
        return [*range(CURVE_STEP, self.evaluations, CURVE_STEP), self.evaluations]

    def open_choices(self) -> Iterable[tuple[OneOf, str]]:
        return [(_SEARCH, name) for name in self.searches]

    def explain_job(self, experiment: Experiment, inputs: Inputs) -> Job:
        """The job that finds an experiment's best explanations, with a proof if it can."""
        if experiment.network >= len(inputs.networks):
            raise InputError(f"there is no network number {experiment.network}")
        spec = ExplainSpec(
            evidence=experiment.evidence,
            over=experiment.over,
            k=K,
            seed=self.seed,
            memory=self.memory,
        )
        return Job(spec, Inputs((inputs.networks[experiment.network],)))

    def check(self, inputs: Inputs) -> None:
        for noun, names in (
            ("experiment", [experiment.name for experiment in self.experiments]),
            ("search", list(self.searches)),
            ("population", list(map(str, self.populations))),
        ):
            if twice := repeated(names):
                raise InputError(f"the {noun} {twice[0]} is listed twice", "List it once.")
        cells = math.prod(self.grid)
        for noun, count, limit in (
            ("runs", cells * self.repeats, MAX_RUNS),
            ("points on its curves", cells * len(self.checkpoints), MAX_CURVE_POINTS),
        ):
            if count > limit:
                problem = f"the study has {count:,} {noun}; the limit is {limit:,}"
                raise TooLargeError(problem, "Split it into several.")
        for experiment in self.experiments:
            with in_experiment(experiment.name):
                job = self.explain_job(experiment, inputs)
                job.spec.model_copy(update={"population": max(self.populations)}).check(job.inputs)


class Spread(BaseModel, frozen=True, defer_build=True):
    mean: float
    deviation: float
    """The sample standard deviation over the runs; 0 for a single run."""


class CurvePoint(BaseModel, frozen=True, defer_build=True):
    """The mean masses after so many evaluations."""

    evaluations: int
    mass1: float
    mass10: float
    mass25: float
    mass50: float


class Cell(BaseModel, frozen=True, defer_build=True):
    """The runs of one search at one population size in one experiment."""

    experiment: str
    search: str
    population: int
    runs: int
    unit: Unit
    mass1: Spread
    mass10: Spread
    mass25: Spread
    mass50: Spread
    curve: list[CurvePoint]

    @property
    def masses(self) -> dict[str, Spread]:
        return {name: getattr(self, name) for name in MASSES}

    @property
    def relative(self) -> bool:
        return self.unit == "% of exact"


class Reference(BaseModel, frozen=True, defer_build=True):
    """What the runs of one experiment are measured against."""

    experiment: str
    log_p_evidence: float | None
    """None if it cannot be worked out within the memory limit."""
    log_masses: list[float] | None
    """For each mass, ln of the sum of p(x, e) over the best explanations, if they were proved."""


class StudyResult(JobResult, frozen=True):
    kind: ClassVar[str] = "study"

    runs: int
    references: list[Reference]
    cells: list[Cell]
    """By experiment, then search, then population, each in the order of the spec."""

    def best_cells(self) -> list[Cell]:
        """For each experiment and search, the population size with the highest mean mass50."""
        best: dict[tuple[str, str], Cell] = {}
        for cell in self.cells:
            key = cell.experiment, cell.search
            if key not in best or cell.mass50.mean > best[key].mass50.mean:
                best[key] = cell
        return list(best.values())

    def records(self) -> list[dict[str, Any]]:
        """One row a cell."""
        return [
            _label(cell)
            | {
                column: value
                for name, spread in cell.masses.items()
                for column, value in ((name, spread.mean), (f"{name}_deviation", spread.deviation))
            }
            for cell in self.cells
        ]

    def curve_records(self) -> list[dict[str, Any]]:
        """One row for each point of each cell's curve."""
        return [_label(cell) | point.model_dump() for cell in self.cells for point in cell.curve]


def _label(cell: Cell) -> dict[str, Any]:
    return cell.model_dump(include={"experiment", "search", "population", "runs", "unit"})

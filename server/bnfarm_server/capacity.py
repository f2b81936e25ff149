"""Refuses, at submission, a job that would take too much of the coordinator's memory."""

import math

from bnfarm.errors import TooLargeError
from bnfarm.jobs.explain.spec import ExplainSpec
from bnfarm.jobs.job import Job
from bnfarm.jobs.learn.spec import LearnSpec
from bnfarm.model.network import MAX_TABLE_CELLS, table_shape

# Breeding takes some tens of bytes for each gene, and so does a result for each probability.
MAX_POPULATION_GENES = 2**25
MAX_RESULT_CELLS = 2 * MAX_TABLE_CELLS


def check_capacity(job: Job) -> None:
    spec = job.spec
    if isinstance(spec, LearnSpec):
        _check_population(spec.population, len(job.inputs.dataset.names))
        _check_required_tables(spec, job)
    elif isinstance(spec, ExplainSpec):
        _check_population(spec.population, len(spec.over or job.inputs.network.names))


def _check_population(population: int | None, variables: int) -> None:
    most = MAX_POPULATION_GENES // max(1, variables)
    if population is not None and population > most:
        raise TooLargeError(
            f"a population of {population:,} with {variables:,} variables is more than a "
            "coordinator holds",
            f"Give --population {most} or less, or run it without a farm.",
        )


def _check_required_tables(spec: LearnSpec, job: Job) -> None:
    """A search adds only small tables. Required arcs can make them of any size."""
    data = job.inputs.dataset
    cells = sum(
        math.prod(table_shape(data.names[child], data.arities[[*parents, child]]))
        for child, parents in enumerate(spec.constraints(data).required)
    )
    if cells > MAX_RESULT_CELLS:
        raise TooLargeError(
            f"the required arcs make tables of {cells:,} cells, and a farm returns "
            f"{MAX_RESULT_CELLS:,}",
            "Require fewer arcs, or run it without a farm.",
        )

"""What the plan of a study asks of its workers, and what they reply."""

from typing import NamedTuple

from bnfarm.arrays import Floats
from bnfarm.jobs.operation import Operation


class Exact(NamedTuple):
    """The fields of a `Reference` that take work."""

    log_p_evidence: float | None
    log_masses: list[float] | None


# A request is an experiment's index.
REFERENCE = Operation("reference", shared=None, request=int, reply=Exact)


class Run(NamedTuple):
    """The last three are indices into the lists of the spec."""

    repeat: int
    experiment: int
    search: int
    population: int


# A reply has, for each checkpoint, ln of each mass.
RUN = Operation("run", shared=None, request=Run, reply=Floats)

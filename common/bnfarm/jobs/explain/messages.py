"""What the plan of an explain job asks of its workers, and what they reply."""

from collections.abc import Sequence
from typing import NamedTuple

from bnfarm.arrays import Floats, Genes
from bnfarm.inference.explanations.frontier import Branches
from bnfarm.jobs.operation import FitnessOperation, Operation


class Found(NamedTuple):
    """The best explanations that a task met."""

    genes: Genes
    values: Floats


class TreeShape(NamedTuple):
    """Fixes a search tree, so that any worker can build the same one."""

    soft_limit: int
    """The most cells spent on a clique to put off a maximum. More gives tighter bounds."""
    large_first: bool
    memory: int


class TreeSearch(NamedTuple):
    """What the tasks of one round share."""

    shape: TreeShape
    floor: float
    """Only explanations above this are of interest."""
    split: bool
    """Whether the frontier may grow."""


class Explored(NamedTuple):
    found: Found
    left: Branches
    work: int
    """In table look-ups, of which a core makes about a billion a second."""
    nodes: int
    cells: int
    """Of all the cliques of the tree."""
    exact: bool
    """Whether its bounds are the true maxima."""


EVALUATE = FitnessOperation("evaluate", shared=None)

# A reply of None says that the work does not fit in memory.
LOG_P_EVIDENCE = Operation("evidence", shared=None, request=None, reply=float | None)
EVALUATION_WORK = Operation("cost", shared=None, request=None, reply=int | None)
MINI_BUCKET_BOUND = Operation("bound", shared=None, request=None, reply=float | None)
TRY_TREE = Operation("try", shared=float, request=TreeShape, reply=Explored | None)
"""Search a new tree for a while, above a floor."""

SEARCH_BRANCHES = Operation("branch", shared=TreeSearch, request=Branches, reply=Explored)
ENUMERATE = Operation("enumerate", shared=float, request=Sequence[int], reply=Found)
"""The best above a floor, among the configurations from one rank to another."""

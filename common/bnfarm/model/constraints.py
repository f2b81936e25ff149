"""What the user knows about the arcs before any are learned."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from bnfarm.arrays import Bools, Genes
from bnfarm.errors import InputError
from bnfarm.model.domain import Domain, repeated
from bnfarm.model.graph import Arc, Graph, topological_order
from bnfarm.model.network import table_shape

ARROW = "->"


@dataclass(frozen=True)
class Constraints:
    """Required and permitted arcs, by variable index."""

    required: Graph
    permitted: Bools
    """`permitted[child, parent]`; true of every required arc."""

    @staticmethod
    def none(variables: int) -> "Constraints":
        return Constraints(((),) * variables, ~np.eye(variables, dtype=np.bool_))

    @staticmethod
    def from_names(
        domain: Domain,
        require: Iterable[str | Arc] = (),
        forbid: Iterable[str | Arc] = (),
        tiers: Sequence[Sequence[str]] = (),
    ) -> "Constraints":
        """No arc runs from a later tier to an earlier one. A variable in no tier is free."""
        names = domain.names
        permitted = _permitted_by_tiers(domain, tiers)
        forbidden = {_arc_indices(domain, arc) for arc in forbid}
        required: list[list[int]] = [[] for _ in names]
        for parent, child in sorted({_arc_indices(domain, arc) for arc in require}):
            arc = f"{names[parent]}{ARROW}{names[child]}"
            if (parent, child) in forbidden:
                raise InputError(f"{arc} is both required and forbidden", "Drop one of the two.")
            if not permitted[child, parent]:
                problem = f"{arc} is required, but {names[child]} is in an earlier tier"
                raise InputError(problem, "Drop the arc, or change the tiers.")
            required[child].append(parent)
        topological_order(required, names)
        for child, parents in enumerate(required):
            table_shape(names[child], domain.arities[[*parents, child]])
        for parent, child in forbidden:
            permitted[child, parent] = False
        return Constraints(tuple(map(tuple, required)), permitted)

    def repair(self, orderings: Genes) -> Genes:
        """The orderings, with each variable put off until its required parents have come."""
        if not any(self.required):
            return orderings
        order = topological_order(self.required)
        positions = np.argsort(orderings, axis=1)
        for child in order:
            for parent in self.required[child]:
                np.maximum(positions[:, child], positions[:, parent], out=positions[:, child])
        return np.array(order, dtype=np.int16)[np.argsort(positions[:, order], 1, kind="stable")]


def _permitted_by_tiers(domain: Domain, tiers: Sequence[Sequence[str]]) -> Bools:
    if twice := repeated(name for tier in tiers for name in tier):
        raise InputError(f"{twice[0]} is listed twice in the tiers", "Put it in one tier.")
    permitted = Constraints.none(len(domain.names)).permitted
    earlier: list[int] = []
    for tier in map(domain.indices, tiers):
        permitted[np.ix_(earlier, tier)] = False
        earlier += tier
    return permitted


def _arc_indices(domain: Domain, arc: str | Arc) -> tuple[int, int]:
    parent, child = map(domain.index, _split(domain, arc) if isinstance(arc, str) else arc)
    if parent == child:
        name = domain.names[child]
        raise InputError(f"{name}{ARROW}{name} is a cycle", "An arc joins two variables.")
    return parent, child


def _split(domain: Domain, text: str) -> Arc:
    """A name may hold an arrow itself, so each arrow is tried."""
    parts = text.split(ARROW)
    readings = [
        (ARROW.join(parts[:cut]).strip(), ARROW.join(parts[cut:]).strip())
        for cut in range(1, len(parts))
    ]
    if len(readings) > 1:
        readings = [pair for pair in readings if set(pair) <= set(domain.names)]
    if len(readings) != 1:
        remedy = "Write 'Parent->Child', in quotes so that the shell leaves the arrow alone."
        raise InputError(f"{text!r} is not one arc", remedy)
    return readings[0]

"""How two networks differ in their arcs."""

from collections.abc import Sequence
from typing import Any

from bnfarm.errors import InputError, listing
from bnfarm.model.domain import Domain
from bnfarm.model.equivalence import reversible_parents
from bnfarm.model.graph import Arc, named_arcs
from bnfarm.model.named_graph import GraphLike, NamedGraph
from bnfarm.results import Report, Result


class Comparison(Result, frozen=True):
    missing: list[Arc]
    """Arcs of the reference that the network has in neither direction."""
    added: list[Arc]
    """Arcs of the network that the reference has in neither direction."""
    reversed: list[Arc]
    """Arcs of the network, as it has them, that run the other way in the reference."""
    shd: int
    """The structural Hamming distance between the two equivalence classes."""

    def report(self) -> Report:
        for kind in ("missing", "added", "reversed"):
            yield listed_arcs(kind, getattr(self, kind))
        yield f"SHD {self.shd} between the equivalence classes."

    def records(self) -> list[dict[str, Any]]:
        return [
            {"parent": parent, "child": child, "difference": kind}
            for kind in ("missing", "added", "reversed")
            for parent, child in getattr(self, kind)
        ]


def listed_arcs(kind: str, arcs: Sequence[Arc]) -> str:
    texts = [f"{parent} -> {child}" for parent, child in arcs]
    return f"{len(texts)} {kind}{': ' if texts else ''}{', '.join(texts)}"


def compare(network: GraphLike, reference: GraphLike) -> Comparison:
    """The two must have the same variables, in any order. States and tables do not count."""
    check_comparable(network, reference)
    ours, theirs = set(network.arcs), set(reference.arcs)
    differences = _essential_arcs(network) ^ _essential_arcs(reference)
    return Comparison(
        missing=sorted(arc for arc in theirs - ours if arc[::-1] not in ours),
        added=sorted(arc for arc in ours - theirs if arc[::-1] not in theirs),
        reversed=sorted(arc for arc in ours if arc[::-1] in theirs),
        shd=len(set(map(frozenset, differences))),
    )


def unshared(one: Domain | NamedGraph, other: Domain | NamedGraph) -> tuple[list[str], list[str]]:
    """The variables that only the first has, and only the second. A list of arcs lacks none."""

    def lacking(side: Domain | NamedGraph, names: Sequence[str]) -> list[str]:
        open_ended = isinstance(side, NamedGraph) and not side.lists_all
        return [] if open_ended else sorted(set(names) - set(side.names))

    return lacking(other, one.names), lacking(one, other.names)


def check_comparable(domain: Domain | NamedGraph, reference: Domain | NamedGraph) -> None:
    """Call it with the table before a long search, to fail early."""
    remedy = "Both must have the same variables."
    lacking, extra = unshared(domain, reference)
    if lacking:
        raise InputError(f"the reference lacks {listing(lacking)}", remedy)
    if extra:
        raise InputError(f"only the reference has {listing(extra)}", remedy)


def _essential_arcs(network: GraphLike) -> set[Arc]:
    """The arcs, and also the reverse of each one that an equivalent graph reverses."""
    reversible = named_arcs(reversible_parents(network.graph), network.names)
    return {*network.arcs, *((child, parent) for parent, child in reversible)}

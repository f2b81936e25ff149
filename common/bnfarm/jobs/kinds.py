"""The kinds of job. Each is a package here, whose modules are imported only when needed.

| module | holds | imports Numba |
|---|---|---|
| `spec` | `<Kind>Spec` and `<Kind>Result` | no |
| `plan` | `plan`, which holds the population and evaluates nothing | may |
| `operations` | `operations`, which binds the pure tasks | yes |
| `report` | `report` for the terminal, `preview` for the dashboard, and `FILES` | no |
| `plot` | `plot`, which draws how the job went | no |
"""

from typing import Any

from bnfarm.registry import Registry

KINDS = ("learn", "explain", "study")


def part_of_each_kind(place: str) -> Registry[Any]:
    """`place` is "module:attribute", where {} stands for the kind's name with a capital."""
    places = {kind: f"{__package__}.{kind}.{place.format(kind.title())}" for kind in KINDS}
    return Registry("kind of job", places)

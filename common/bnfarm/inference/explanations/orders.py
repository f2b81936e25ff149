"""Choosing an elimination order, with an effort in proportion to what it will cost."""

from collections.abc import Sequence

from bnfarm.arrays import Ints
from bnfarm.inference.elimination import Elimination, Scopes, eliminate
from bnfarm.inference.explanations.program import CELLS_PER_MEGABYTE, refuse_past

_CELLS_PER_TRY, _MOST_TRIES = 2**16, 32
# Past this many times the memory, no message of the clique could fit, bar one of very many states.
_HOPELESS = 64


def cheapest_order(
    scopes: list[list[int]],
    arities: Ints,
    memory: int,
    work: str,
    last: Sequence[int] = (),
    soft_limit: float = 0,
    cells_per_try: int = _CELLS_PER_TRY,
    seed: int = 0,
) -> Elimination:
    """The best of several greedy orders. If none is near to fitting, `work` is refused."""
    flat, hard_limit = Scopes.of(scopes), _HOPELESS * memory * CELLS_PER_MEGABYTE

    def attempt(seed: int | None) -> Elimination:
        return eliminate(
            flat, arities, last=last, soft_limit=soft_limit, hard_limit=hard_limit, seed=seed
        )

    best = attempt(seed * _MOST_TRIES if seed else None)
    for tries in range(1, _MOST_TRIES):
        if best.total < cells_per_try * tries**2 or (best.largest > hard_limit and tries > 4):
            break
        best = min(best, attempt(seed * _MOST_TRIES + tries), key=lambda order: order.total)
    if best.largest > hard_limit:
        refuse_past(int(best.largest), memory, work)
    return best

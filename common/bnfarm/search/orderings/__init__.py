"""Searches over orderings of the variables. Importing this package imports no Numba."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from bnfarm.plugins import ORDERING_SEARCH
from bnfarm.search.base import Searches
from bnfarm.search.orderings.settings import OrderingSettings

if TYPE_CHECKING:
    from bnfarm.search.orderings.base import OrderingSearch

SEARCHES: Searches[Callable[[OrderingSettings], "OrderingSearch"]] = Searches(
    ORDERING_SEARCH,
    {
        "memetic": f"{__name__}.memetic:Memetic",
        "ga": f"{__name__}.ga:OrderingGa",
        "eda": f"{__name__}.eda:OrderingEda",
    },
)

"""Searches over orderings of the variables. Importing this package imports no Numba."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from bnfarm.registry import Registry

if TYPE_CHECKING:
    from bnfarm.search.orderings.base import OrderingSearch, OrderingSettings

SEARCHES: Registry[Callable[["OrderingSettings"], "OrderingSearch"]] = Registry(
    "search",
    {
        "memetic": f"{__name__}.memetic:Memetic",
        "ga": f"{__name__}.ga:OrderingGa",
        "eda": f"{__name__}.eda:OrderingEda",
    },
)

"""Searches over the configurations of an explanation set."""

from collections.abc import Callable

from bnfarm.plugins import EXPLANATION_SEARCH
from bnfarm.search.base import Searches
from bnfarm.search.explanations.base import ExplanationSearch, ExplanationSettings

SEARCHES: Searches[Callable[[ExplanationSettings], ExplanationSearch]] = Searches(
    EXPLANATION_SEARCH,
    {
        "hybrid": f"{__name__}.hybrid:Hybrid",
        "ga": f"{__name__}.modga:ModGa",
        "umda": f"{__name__}.umda:Umda",
        "mimic": f"{__name__}.mimic:Mimic",
        "ebna": f"{__name__}.ebna:Ebna",
        "blanket-ga": f"{__name__}.blanket_ga:BlanketGa",
    },
)

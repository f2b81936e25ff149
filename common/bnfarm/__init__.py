"""Learn Bayesian networks and find their most probable explanations, here or on a farm.

Names are imported on first use, so that nobody waits for a library that they do not need.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_NAMES_BY_MODULE = {
    "api.networks": "BnfarmError Comparison Dataset ExplainResult FarmError "
    "InputError InputWarning JobFailedError Network Node "
    "Progress QueryResult StudyResult TooLargeError compare explain "
    "from_networkx from_pgmpy from_pyagrum generate query read_network sample study to_networkx "
    "to_pgmpy to_pyagrum write_network",
    "api.evaluators": "ExplanationProblem OrderingProblem",
    "client.farm": "Farm JobHandle",
    "api.tables": "LearnResult ScoreResult learn read_data score to_pandas to_polars write_data",
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}

if TYPE_CHECKING:
    from bnfarm.api.evaluators import *  # noqa: F403
    from bnfarm.api.networks import *  # noqa: F403
    from bnfarm.api.tables import *  # noqa: F403
    from bnfarm.client.farm import Farm as Farm
    from bnfarm.client.farm import JobHandle as JobHandle
else:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__

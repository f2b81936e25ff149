"""What every search over chromosomes provides."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Protocol, TypeVar

from bnfarm.arrays import Floats, Genes
from bnfarm.plugins import Plugin, available, users_code
from bnfarm.registry import Registry

T = TypeVar("T")


class Search(Protocol):
    """Plain data with no I/O and no clock: its seed and what it is told fix all that it asks."""

    def ask(self) -> Genes:
        """Distinct chromosomes that it has not asked for before. No rows means it has finished."""
        ...

    def tell(self, genes: Genes, fitness: Floats) -> None:
        """The fitness of the rows last asked for; higher is better, and -inf is impossible.

        With local search `genes` are the improved rows. When the budget or the time runs out,
        they are only the first rows, and nothing more is asked.
        """
        ...


class Searches(Registry[T]):
    """It lists the built-in searches, and also finds users' own."""

    def __init__(self, plugin_kind: str, places: dict[str, str]) -> None:
        super().__init__("search", places)
        self._plugin_kind = plugin_kind

    def __getitem__(self, name: str) -> T:
        plugin = Plugin(self._plugin_kind, name)
        if name in self or plugin not in available():
            return super().__getitem__(name)
        guarded: T = _guarded(available()[plugin], f"the {plugin}")
        return guarded


def _guarded(search: type, what: str) -> Any:
    """A subclass whose exceptions are known to be the user's."""

    def guard(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def call(*arguments: Any) -> Any:
            with users_code(what):
                return method(*arguments)

        return call

    entries = ("__init__", "ask", "tell", "best")
    return type(
        search.__name__, (search,), {name: guard(getattr(search, name)) for name in entries}
    )

"""The decorators with which users add a fitness or a search of their own."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

from bnfarm import plugins
from bnfarm.errors import InputError
from bnfarm.jobs.explain.spec import SEARCH as EXPLANATION_SEARCH
from bnfarm.jobs.learn.spec import FITNESS, SEARCH
from bnfarm.options import OneOf

F = TypeVar("F", bound=Callable[..., Any])


def fitness(name: str) -> Callable[[F], F]:
    """Register `function(network, held_out, **options)` as a fitness for `learn`.

    It returns a finite number, and higher is better. The network is learned without `held_out`,
    a `Dataset` of a fifth of the rows. The same arguments must always give the same number.
    """
    return _registering(FITNESS, name)


def ordering_search(name: str) -> Callable[[F], F]:
    """Register a subclass of `OrderingSearch` as a search for `learn`."""
    from bnfarm.search.orderings.base import OrderingSearch

    return _registering(SEARCH, name, OrderingSearch)


def explanation_search(name: str) -> Callable[[F], F]:
    """Register a subclass of `Evolution` as a search for `explain` and `study`."""
    from bnfarm.search.explanations.evolution import Evolution

    return _registering(EXPLANATION_SEARCH, name, Evolution)


def _registering(choice: OneOf, name: str, base: type | None = None) -> Callable[[F], F]:
    plugin = plugins.Plugin(choice.plugin, _checked_name(name, choice.names))

    def register(code: F) -> F:
        if base is not None and not (isinstance(code, type) and issubclass(code, base)):
            raise InputError(f"the {plugin} must be a subclass of bnfarm.{base.__name__}")
        plugins.register(plugin, code)
        return code

    return register


def _checked_name(name: str, built_in: Collection[str]) -> str:
    if not (isinstance(name, str) and plugins.NAME.fullmatch(name)):
        remedy = 'Give the decorator a word of letters, digits, dots and dashes, as in ("sparse").'
        raise InputError(f"a plug-in cannot be named {name!r}", remedy)
    if name.lower() in built_in:
        raise InputError(f"the name {name!r} is built in", "Choose another.")
    return name.lower()

"""A user's function as a fitness. Importing this module imports no Numba."""

import inspect
import json
import math
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from numbers import Real
from typing import Any

from bnfarm import plugins
from bnfarm.errors import InputError, PluginError, suggestion
from bnfarm.model.dataset import Dataset
from bnfarm.model.network import Network

OptionValue = bool | int | float | str | None


class UsersFitness:
    """The function with its options, which are checked against its signature."""

    def __init__(self, name: str, options: Mapping[str, OptionValue]) -> None:
        self._plugin = plugins.Plugin(plugins.FITNESS, name)
        function = plugins.available()[self._plugin]
        self._function = partial(function, **self._keywords(inspect.signature(function), options))

    def __call__(self, network: Network, held_out: Dataset) -> float:
        with plugins.users_code(f"the {self._plugin}"):
            value = self._function(network, held_out)
        if not (isinstance(value, Real) and math.isfinite(value)):
            raise PluginError(f"the {self._plugin} returned {value!r}, not a finite number")
        return float(value)

    def _keywords(
        self, signature: inspect.Signature, options: Mapping[str, OptionValue]
    ) -> dict[str, Any]:
        own = dict(list(signature.parameters.items())[2:])
        takes_any = any(each.kind is each.VAR_KEYWORD for each in signature.parameters.values())
        for key in options:
            if key not in own and not takes_any:
                remedy = suggestion(key, own) if own else "It takes none."
                raise InputError(f"the {self._plugin} has no option {key!r}", remedy)
        keywords = {key: _converted(key, value, own.get(key)) for key, value in options.items()}
        try:
            signature.bind("network", "held_out", **keywords)
        except TypeError as error:
            remedy = "It gets the network, the held-out rows and each --fitness-option."
            raise InputError(f"the {self._plugin} cannot be called ({error})", remedy) from None
        return keywords


def _converted(key: str, value: OptionValue, parameter: inspect.Parameter | None) -> Any:
    """A flag gives text. That is read as JSON, unless the parameter is for text."""
    default, annotation = (parameter.default, parameter.annotation) if parameter else (None, None)
    if not isinstance(value, str) or isinstance(default, str) or annotation in (str, "str"):
        return value
    with suppress(ValueError):
        return json.loads(value.lower() if value in ("True", "False") else value)
    with suppress(ValueError):
        return float(value)
    if isinstance(default, Real):
        raise InputError(f"{key} cannot be {value!r}", f"Give a value like {default!r}.")
    return value

"""An object's attributes as plain data, to be put back into a new one that was built alike.

The bytes name no class, so reading them runs no code. An object is saved attribute by attribute if
its class has `constants`: the names of those that its constructor makes again, which are left out.
"""

import json
from typing import Any

import numpy as np

from bnfarm.arrays import Array
from bnfarm.errors import PluginError
from bnfarm.jobs.codec import pack, unpack

_AS_JSON = (type(None), bool, float, str)
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
# Python refuses to write a longer number in decimal, and a space of orderings can be far larger.
_MOST_DECIMAL_BITS = 2000


def save(whole: object) -> bytes:
    writer = _Writer()
    outline = json.dumps(writer.attributes(whole), separators=(",", ":")).encode()
    return pack(outline=np.frombuffer(outline, np.uint8), **writer.arrays)


def restore(whole: object, saved: bytes) -> None:
    arrays = unpack(saved)
    _Reader(arrays).attributes(whole, json.loads(arrays["outline"].tobytes()))


class _Writer:
    """A value becomes itself, or a list that starts with its kind."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}

    def attributes(self, owner: object) -> dict[str, Any]:
        lineage = type(owner).__mro__
        constants = {name for kind in lineage for name in vars(kind).get("constants", ())}
        written = {}
        for name, value in vars(owner).items():
            if name in constants:
                continue
            if hasattr(type(value), "constants"):
                written[name] = ["object", self.attributes(value)]
                continue
            try:
                written[name] = self._value(value)
            except TypeError as error:
                raise PluginError(
                    f"{type(owner).__name__}.{name} cannot move between workers: {error}. Keep "
                    "numbers, text and arrays, or name it in `constants` if __init__ makes it "
                    "and it never changes."
                ) from None
        return written

    def _value(self, value: Any) -> Any:
        kind = type(value)
        if kind is int:
            return value if value.bit_length() <= _MOST_DECIMAL_BITS else ["int", hex(value)]
        if kind in _AS_JSON:
            return value
        if kind in _COLLECTIONS.values():
            return [kind.__name__, list(map(self._value, value))]
        if kind is dict:
            return ["dict", [[self._value(key), self._value(item)] for key, item in value.items()]]
        if kind is bytes:
            return ["bytes", value.hex()]
        if kind is np.random.Generator and type(value.bit_generator) is np.random.PCG64:
            return ["generator", value.bit_generator.state]
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
            self.arrays[name := str(len(self.arrays))] = np.asarray(value)
            return ["array" if isinstance(value, np.ndarray) else "scalar", name]
        raise TypeError(f"it holds a {kind.__name__}")


class _Reader:
    def __init__(self, arrays: dict[str, Array]) -> None:
        self._arrays = arrays

    def attributes(self, owner: object, written: dict[str, Any]) -> None:
        for name, plain in written.items():
            vars(owner)[name] = self._value(plain, vars(owner).get(name))

    def _value(self, plain: Any, built: Any = None) -> Any:
        """An object or a generator that was `built` is changed in place, as others may share it."""
        match plain:
            case ["object", written]:
                self.attributes(built, written)
                return built
            case ["generator", state]:
                generator = built or np.random.default_rng(0)
                generator.bit_generator.state = state
                return generator
            case ["array", name]:
                return self._arrays[name]
            case ["scalar", name]:
                return self._arrays[name][()]
            case ["int", digits]:
                return int(digits, 16)
            case ["bytes", digits]:
                return bytes.fromhex(digits)
            case ["dict", pairs]:
                return {self._value(key): self._value(item) for key, item in pairs}
            case [kind, items]:
                return _COLLECTIONS[kind](map(self._value, items))
        return plain

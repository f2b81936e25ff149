"""Tables of named parts that can be listed without importing them, and so without Numba."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import TypeVar, cast

from bnfarm.errors import InputError, suggestion

T = TypeVar("T")


class Registry(Mapping[str, T]):
    """Maps a name to the object at `"module:attribute"`, imported on first use."""

    def __init__(self, noun: str, places: Mapping[str, str]) -> None:
        self._noun, self._places = noun, dict(places)

    def __getitem__(self, name: str) -> T:
        if name not in self._places:
            raise InputError(f"there is no {self._noun} {name!r}", suggestion(name, self._places))
        return cast(T, resolve_name(self._places[name]))

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

"""Values as bytes: a line of JSON, then the cells of the arrays that it describes.

The same value always gives the same bytes, and reading them never runs code. NumPy's own format
parses a header for each array, which took a third of the time of a short job.
"""

import json
import math
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Generic, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
from typing_extensions import TypeForm

from bnfarm.arrays import Array

T = TypeVar("T")


class Codec(Generic[T]):
    """Writes and reads the values of one type.

    That is None, a bool, an int, a float, a str, bytes or an array of numbers; or a NamedTuple,
    tuple, list, Sequence or union of such types. A union's members must be of different classes.
    """

    def __init__(self, kind: TypeForm[T]) -> None:
        self._form = _form(kind)
        self.layout = self._form.layout
        """The type spelt out. If it is the same, so is the format."""

    def encode(self, value: T) -> bytes:
        cells: list[bytes] = []
        plain = self._form.write(value, cells)
        return b"".join([_compact_json(plain).encode(), b"\n", *cells])

    def decode(self, encoded: bytes) -> T:
        """Bytes that follow the value are ignored."""
        reader = _Reader(encoded)
        value: T = self._form.read(reader.header, reader)
        return value


def pack(**values: Any) -> bytes:
    """Named arrays. Stored jobs are in this format."""
    arrays = {name: np.asarray(value) for name, value in values.items()}
    header = [(name, _numeric(array.dtype).str, array.shape) for name, array in arrays.items()]
    return b"".join([json.dumps(header).encode(), b"\n", *map(np.ndarray.tobytes, arrays.values())])


def unpack(packed: bytes) -> dict[str, Array]:
    """Raises `ValueError` or `TypeError` for bytes that `pack` did not make."""
    reader = _Reader(packed)
    return {name: reader.array(kind, shape) for name, kind, shape in reader.header}


_compact_json = json.JSONEncoder(separators=(",", ":")).encode


class _Reader:
    def __init__(self, encoded: bytes) -> None:
        self._encoded, self._offset = encoded, encoded.index(b"\n") + 1
        self.header = json.loads(encoded[: self._offset])

    def array(self, kind: str, shape: list[int]) -> Array:
        """The next array."""
        dtype = _numeric(np.dtype(kind))
        cells = np.frombuffer(self._encoded, dtype, math.prod(shape), self._offset)
        self._offset += cells.nbytes
        # A copy is aligned and writable, as kernels expect.
        return cells.reshape(shape).copy()


def _numeric(kind: np.dtype[Any]) -> np.dtype[Any]:
    if kind.kind not in "biuf":
        raise TypeError(f"{kind} is not a type of number")
    return kind


class _Form(NamedTuple):
    """How the values of one type become JSON and cells, and back."""

    layout: str
    classes: type | tuple[type, ...]
    write: Callable[[Any, list[bytes]], Any]
    read: Callable[[Any, _Reader], Any]


_SCALARS: dict[Any, type | tuple[type, ...]] = {
    bool: (bool, np.bool_),
    int: Integral,
    float: Real,
    str: str,
}


def _form(kind: Any) -> _Form:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind in (None, NoneType):
        return _Form("None", NoneType, lambda value, cells: None, lambda plain, reader: None)
    if kind in _SCALARS:
        return _Form(kind.__name__, _SCALARS[kind], lambda v, cells: kind(v), lambda v, reader: v)
    if kind is bytes:
        return _Form("bytes", bytes, _write_bytes, lambda n, read: read.array("B", [n]).tobytes())
    if origin is get_origin(Array):
        return _Form("array", np.ndarray, _write_array, lambda plain, reader: reader.array(*plain))
    if origin in (Union, UnionType):
        return _union_form(arguments)
    if origin in (list, Sequence) or (origin is tuple and arguments[-1] is ...):
        return _sequence_form(_form(arguments[0]), tuple if origin is tuple else list)
    if origin is tuple:
        return _record_form(tuple, tuple, {str(i): part for i, part in enumerate(arguments)})
    if hasattr(kind, "_make"):
        return _record_form(kind, kind._make, get_type_hints(kind))
    raise TypeError(f"{kind} cannot be sent to a worker")


def _write_bytes(value: bytes, cells: list[bytes]) -> int:
    cells.append(value)
    return len(value)


def _write_array(array: Array, cells: list[bytes]) -> tuple[str, tuple[int, ...]]:
    cells.append(array.tobytes())
    return _numeric(array.dtype).str, array.shape


def _sequence_form(item: _Form, collect: type) -> _Form:
    return _Form(
        f"[{item.layout}]",
        Sequence,
        lambda values, cells: [item.write(value, cells) for value in values],
        lambda plain, reader: collect([item.read(part, reader) for part in plain]),
    )


def _record_form(record: type, make: Callable[[list[Any]], Any], kinds: dict[str, Any]) -> _Form:
    fields = [(name, _form(kind)) for name, kind in kinds.items()]
    return _Form(
        "(" + ", ".join(f"{name}: {form.layout}" for name, form in fields) + ")",
        record,
        lambda value, cells: {
            name: form.write(part, cells) for (name, form), part in zip(fields, value, strict=True)
        },
        lambda plain, reader: make([form.read(plain[name], reader) for name, form in fields]),
    )


def _union_form(members: tuple[Any, ...]) -> _Form:
    forms = list(map(_form, members))

    def write(value: Any, cells: list[bytes]) -> tuple[int, Any]:
        # The exact class comes first, since a bool is also an int, and a NamedTuple a Sequence.
        fitting = [i for i, member in enumerate(members) if type(value) is member] or [
            i for i, form in enumerate(forms) if isinstance(value, form.classes)
        ]
        if not fitting:
            raise TypeError(f"a {type(value).__name__} is none of {members}")
        return fitting[0], forms[fitting[0]].write(value, cells)

    return _Form(
        "<" + " | ".join(form.layout for form in forms) + ">",
        object,
        write,
        lambda plain, reader: forms[plain[0]].read(plain[1], reader),
    )

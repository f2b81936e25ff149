"""Arrays of numbers as bytes: a line of JSON that describes them, then their cells.

Stored jobs are in this format. NumPy's own parses a header for each array, which took a third of
the time of a short job.
"""

import json
import math
from typing import Any

import numpy as np

from bnfarm.arrays import Array


def pack(**values: Any) -> bytes:
    """The same arrays always give the same bytes."""
    arrays = {name: np.asarray(value) for name, value in values.items()}
    header = [(name, _numeric(array.dtype).str, array.shape) for name, array in arrays.items()]
    return b"".join([json.dumps(header).encode(), b"\n", *map(np.ndarray.tobytes, arrays.values())])


def unpack(packed: bytes) -> dict[str, Array]:
    """Raises `ValueError` or `TypeError` for bytes that `pack` did not make."""
    offset, arrays = packed.index(b"\n") + 1, {}
    for name, kind, shape in json.loads(packed[:offset]):
        cells = np.frombuffer(packed, _numeric(np.dtype(kind)), math.prod(shape), offset)
        # A copy is aligned and writable, as kernels expect.
        arrays[name] = cells.reshape(shape).copy()
        offset += cells.nbytes
    return arrays


def _numeric(kind: np.dtype[Any]) -> np.dtype[Any]:
    if kind.kind not in "biuf":
        raise TypeError(f"{kind} is not a type of number")
    return kind

"""From a `Dataset` to a file or a DataFrame."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from bnfarm.errors import InputError
from bnfarm.formats.files import PathLike, plain_suffix, write_atomically
from bnfarm.formats.tables import workbook
from bnfarm.formats.tables.guard import guarded
from bnfarm.formats.tables.options import DEFAULT_MISSING
from bnfarm.formats.tables.reading import PARQUET_SUFFIXES
from bnfarm.model.dataset import MISSING, Dataset

_BLOCK_BYTES = 2**20
_PADDING = b"\xff"  # No UTF-8 text holds this byte.


def write_table(data: Dataset, path: PathLike) -> None:
    """Save as Parquet, tab-separated text or CSV, by the file's suffix."""
    suffix = plain_suffix(path)
    if suffix in workbook.SUFFIXES:
        raise InputError("workbooks are read, but not written", "Use .csv.", str(path))
    if suffix in PARQUET_SUFFIXES:
        write_atomically(path, _parquet(data))
    else:
        write_atomically(path, _text_blocks(data, "\t" if suffix in ("tsv", "tab") else ","))


def to_pandas(data: Dataset) -> Any:
    """A pandas DataFrame of categoricals."""
    import pandas

    columns = map(pandas.Categorical.from_codes, data.codes, data.labels)
    return pandas.DataFrame(dict(zip(data.names, columns, strict=True)))


def to_polars(data: Dataset) -> Any:
    """A polars DataFrame of enums."""
    import polars

    kinds = dict(zip(data.names, map(polars.Enum, data.labels), strict=True))
    return polars.DataFrame(_arrow_table(data, str)).cast(kinds)  # type: ignore[arg-type]


def _arrow_table(data: Dataset, spelt: Callable[[str], str]) -> pa.Table:
    columns = [
        pa.DictionaryArray.from_arrays(codes, list(map(spelt, states)), mask=codes == MISSING)
        for codes, states in zip(data.codes, data.labels, strict=True)
    ]
    return pa.table(columns, names=list(map(spelt, data.names)))


def _parquet(data: Dataset) -> bytes:
    import pyarrow.parquet

    sink = pa.BufferOutputStream()
    pyarrow.parquet.write_table(_arrow_table(data, guarded), sink)
    return bytes(sink.getvalue())


def _text_blocks(data: Dataset, separator: str) -> Iterator[bytes]:
    """Cells are copied at a fixed width, and the padding is then removed in one pass."""
    endings = [separator] * (len(data.names) - 1) + ["\n"]
    yield "".join(_cell(name) + end for name, end in zip(data.names, endings, strict=True)).encode()
    spellings = []
    for states, ending in zip(data.labels, endings, strict=True):
        # Not empty, or a case with no cells would be a blank row. Last, so that -1 takes it.
        gap = next((token for token in DEFAULT_MISSING if token not in states), "")
        cells = [(cell + ending).encode() for cell in (*map(_cell, states), gap)]
        width = max(map(len, cells))
        padded = b"".join(cell.ljust(width, _PADDING) for cell in cells)
        spellings.append(np.frombuffer(padded, f"V{width}"))
    row = np.dtype([(str(number), cells.dtype) for number, cells in enumerate(spellings)])
    step = max(_BLOCK_BYTES // row.itemsize, 256)
    for start in range(0, data.rows, step):
        codes = data.codes[:, start : start + step]
        block = np.empty(codes.shape[1], row)
        for number, spelling in enumerate(spellings):
            block[str(number)] = spelling.take(codes[number])
        yield block.tobytes().translate(None, _PADDING)


def _cell(text: str) -> str:
    text = guarded(text)
    # Any separator is quoted, so that none but the real one seems to split the rows.
    if any(character in text for character in ',;\t|" \r\n'):
        return '"' + text.replace('"', '""') + '"'
    return text

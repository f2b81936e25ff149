"""Columns that are lined up with runs of spaces."""

import re
from collections import Counter

_SAMPLE_BYTES, _SAMPLE_LINES = 2**18, 100
_WORD = re.compile(rb'(?:"[^"]*+"|\S)++')
_PHRASE = re.compile(rb'(?:"[^"]*+"|\S| (?=\S)(?<=\S ))++')
_RUN = re.compile(rb"^ |\S(?:  | \t|\t )\s*+\S")
_NUMBERS = re.compile(rb"[-+]?[\d.,]+(?: [-+]?[\d.,]+)+")
_QUOTES_AND_DECIMAL_COMMAS = re.compile(rb'"[^"]*+"|(?<!\S)-?[\d.]++,\d++(?!\S)')


def with_tabs(data: bytes, skip: int) -> bytes | None:
    """The same lines with a tab between cells, if those after the first `skip` are lined up."""
    lines = data[:_SAMPLE_BYTES].splitlines()[skip : skip + _SAMPLE_LINES]
    sample = [line for line in lines if line.strip()]
    if not (b" " in b"".join(sample) and _is_lined_up(sample)):
        return None
    cell = max(_PHRASE, _WORD, key=lambda cell: _fit(cell, sample))
    if _fit(cell, sample)[0] <= len(sample) / 2:
        return None
    return b"\n".join(b"\t".join(cell.findall(line)) for line in data.splitlines())


def _is_lined_up(sample: list[bytes]) -> bool:
    most, header = len(sample) / 2, sample[0]
    # A tab or a space that the rows have equally often is a separator, around empty cells too.
    tabs, rows = Counter(line.count(b"\t") for line in sample).most_common(1)[0]
    if tabs and rows > most:
        return False
    if not any(map(_RUN.search, sample)):
        return False
    if len(header.split()) == 1 and sum(bool(_RUN.search(line.strip())) for line in sample) <= most:
        return False  # One name above phrases, and no title above a table.
    if not _RUN.search(header.lstrip()) and len({line.count(b" ") for line in sample}) == 1:
        return False
    bare = [_QUOTES_AND_DECIMAL_COMMAS.sub(b"", line) for line in sample]
    return all(sum(mark in line for line in bare) <= most for mark in b",;|")


def _fit(cell: re.Pattern[bytes], sample: list[bytes]) -> tuple[int, int]:
    """How many lines have the usual number of cells, and how many have several."""
    rows = map(cell.findall, sample)
    # Two numbers are never one cell.
    widths = Counter(
        len(row) for row in rows if len(row) > 1 and not any(map(_NUMBERS.fullmatch, row))
    )
    return max(widths.values(), default=0), widths.total()

"""Columns that are lined up with runs of spaces."""

import re
from collections import Counter

_SAMPLE_BYTES, _SAMPLE_LINES = 2**17, 100
_WORD = re.compile(rb'(?:"[^"]*+"|\S)++')
_PHRASE = re.compile(rb'(?:"[^"]*+"|\S| (?=\S)(?<=\S ))++')
_NUMBERS = re.compile(rb"[-+]?[\d.,]+(?: [-+]?[\d.,]+)+")
_QUOTES_AND_DECIMAL_COMMAS = re.compile(rb'"[^"]*+"|(?<!\S)-?[\d.]++,\d++(?!\S)')


def with_tabs(data: bytes, skip: int) -> bytes | None:
    """The same lines with a tab between cells, if those after the first `skip` are lined up."""
    lines = data[:_SAMPLE_BYTES].splitlines()[skip : skip + _SAMPLE_LINES]
    sample = [line for line in lines if line.strip()]
    if not _is_lined_up(sample):
        return None
    cell = max(_PHRASE, _WORD, key=lambda cell: _fit(cell, sample))
    if _fit(cell, sample)[0] <= len(sample) / 2:
        return None
    return b"\n".join(b"\t".join(cell.findall(line)) for line in data.splitlines())


def _is_lined_up(sample: list[bytes]) -> bool:
    if not any(map(_has_run, sample)):
        return False
    most, header = len(sample) / 2, sample[0]
    runs_prevail = sum(b"  " in line.strip() for line in sample) > most
    if len(header.split()) == 1 and not runs_prevail:
        return False  # One name above phrases, and no title above a table.
    # A tab or a space that the rows have equally often is a separator, around empty cells too.
    tabs, rows = Counter(line.count(b"\t") for line in sample).most_common(1)[0]
    if tabs and rows > most and not (runs_prevail and b"  " in header.strip()):
        return False
    if not _has_run(header.lstrip()) and len({line.count(b" ") for line in sample}) == 1:
        return False
    bare = [_QUOTES_AND_DECIMAL_COMMAS.sub(b"", line) for line in sample]
    # Inside cells that are lined up, a mark that the header lacks is only a character.
    marks = [mark + b" " * (runs_prevail and mark not in bare[0]) for mark in (b",", b";", b"|")]
    return all(sum(mark in line for line in bare) <= most for mark in marks)


def _has_run(line: bytes) -> bool:
    line = line.rstrip()
    return line.startswith(b" ") or b"  " in line or b" \t" in line or b"\t " in line


def _fit(cell: re.Pattern[bytes], sample: list[bytes]) -> tuple[int, int]:
    """How many lines have the usual number of cells, and how many have several."""
    rows = map(cell.findall, sample)
    # Two numbers are never one cell.
    widths = Counter(
        len(row) for row in rows if len(row) > 1 and not any(map(_NUMBERS.fullmatch, row))
    )
    return max(widths.values(), default=0), widths.total()

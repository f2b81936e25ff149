"""From a network file's bytes to its text. A stray byte matters only if it is in a name."""

import codecs
import re

from bnfarm.errors import InputError
from bnfarm.formats import foreign
from bnfarm.formats.files import PathLike, decoded, read_bytes

MAX_NETWORK_BYTES = 2**28

STRAY = "\ufdd0"
"""Stands for bytes that are no text. Unicode leaves it to programs, and XML allows it."""
NAME_THE_ENCODING = (
    "Save it as UTF-8, or name its encoding, as in `bnfarm convert IN OUT --encoding cp1252`."
)

_XML_ENCODING = re.compile(rb"""(?i)\s*+<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w.-]+)""")
_MARK_STRAYS = "bnfarm.stray"
codecs.register_error(_MARK_STRAYS, lambda error: (STRAY, error.end))


def read_source(path: PathLike, encoding: str | None) -> str:
    """The text, by default in the encoding that XML declares, or else in UTF-8."""
    data = read_bytes(path, MAX_NETWORK_BYTES)
    foreign.refuse_content(data)
    if not encoding and (declared := _XML_ENCODING.match(data)):
        encoding = declared[1].decode()
    text = decoded(data, encoding or "utf-8", NAME_THE_ENCODING, _MARK_STRAYS)
    if "\0" in text[:100]:
        remedy = "Have its tool save it in a text format. If it is UTF-16, give --encoding utf-16."
        raise InputError("the file is binary", remedy)
    return text

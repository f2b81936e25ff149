"""SVG elements and text. Looks are attributes, not a style sheet, so that a drawing can stand in
any page without restyling it, and a page's own style sheet still wins."""

import re
import unicodedata
from xml.etree.ElementTree import Element, SubElement

INK = "#1c2733"
FONT = "Helvetica, Arial, sans-serif"

# XML 1.0 has no way to write these.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def add(parent: Element, tag: str, text: str | None = None, **attributes: str | float) -> Element:
    """A new child. `stroke_width` stands for `stroke-width`, and `class_` for `class`."""
    element = SubElement(parent, tag)
    for name, value in attributes.items():
        written = value if isinstance(value, str) else number(value)
        element.set(name.rstrip("_").replace("_", "-"), written)
    element.text = text and _NOT_XML.sub("\ufffd", text)
    return element


def number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")


def text_width(text: str, size: float) -> float:
    """A slightly generous estimate, since the reader's font is not known here."""
    return size * sum(map(_letter_width, text))


def shortened(text: str, size: float, room: float) -> str:
    """The text, less its middle if it does not fit: names often differ only at the end."""
    kept = min(len(text), int(room))
    shown = text
    while kept > 1 and text_width(shown, size) > room:
        kept -= 1
        shown = f"{text[: kept - kept // 3]}…{text[len(text) - kept // 3 :]}"
    return shown


def _letter_width(letter: str) -> float:
    if letter in "mwMW@%…" or unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    if letter in "fijlrtI.,:;'|!()- ":
        return 0.36
    return 0.73 if letter.isupper() else 0.59

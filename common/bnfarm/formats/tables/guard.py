"""Keeps a state from being taken for a formula or a missing cell, as spreadsheets do: `'=A1`."""

import re

from bnfarm.formats.tables.gaps import is_mark

# A sign alone, or a signed number, is harmless.
_FORMULA = re.compile(r"[=@].*|[-+](?!\d*\.?\d+(?:[eE][-+]?\d+)?$).+", re.DOTALL)


def _needs_guard(text: str) -> bool:
    bare = text.lstrip("'")
    return is_mark(bare) or _FORMULA.fullmatch(bare) is not None


def guarded(text: str) -> str:
    return f"'{text}" if _needs_guard(text) else text


def without_formula(text: str) -> str:
    """For a user's own cell, in which NA does mean a gap."""
    return f"'{text}" if _FORMULA.fullmatch(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _needs_guard(text) else text

"""Names in formats that want identifiers: a stand-in as the key, and the name as its title.

Other tools use titles as mere captions, and their users know a variable by its key. So titles
are read as names only in a file that opens with our note, a comment that those tools ignore.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from bnfarm.model.network import Network

_NOTE = "For bnfarm, titles hold the names."
_NOTE_PATTERN = re.compile(rf"{re.escape(_NOTE)}(?: Order:([\w\s]*))?")
_NOTE_WITHIN = 400
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_OTHER_CHARACTERS = re.compile(r"[^A-Za-z0-9_]+")


@dataclass(frozen=True)
class Note:
    """Says that titles are names and, if parents had to come first, gives the true order."""

    order: Sequence[str] = ()

    @staticmethod
    def find(text: str) -> "Note | None":
        start = text.find(_NOTE, 0, _NOTE_WITHIN)
        found = _NOTE_PATTERN.match(text, start) if start >= 0 else None
        return Note((found[1] or "").split()) if found else None

    def in_order(self, keys: Iterable[str]) -> list[str]:
        ranks = {key: rank for rank, key in enumerate(self.order)}
        return sorted(keys, key=lambda key: ranks.get(key, len(ranks)))

    def __str__(self) -> str:
        return f"{_NOTE} Order: {' '.join(self.order)}." if self.order else _NOTE


def identifiers(
    names: Sequence[str], reserved: Collection[str] = (), longest: int = 200
) -> list[str]:
    """Distinct identifiers that look like the names. A name that is one already stays."""
    kept = {
        name
        for name in names
        if _IDENTIFIER.fullmatch(name) and name not in reserved and len(name) <= longest
    }
    taken = {*kept, *reserved}
    keys = list(names)
    for position, name in enumerate(names):
        if name not in kept:
            unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
            stem = _OTHER_CHARACTERS.sub("_", unaccented)
            key = (stem if stem[:1].isalpha() else f"x{stem}")[:longest]
            stem, number = key[: longest - 7], position
            while key in taken:
                number += 1
                key = f"{stem}_{number}"
            taken.add(key)
            keys[position] = key
    return keys


def parents_first(network: Network, keys: Sequence[str]) -> tuple[Sequence[int], Note]:
    """The order to write in, for tools that want parents declared first, and its note."""
    if all(parent < child for child, family in enumerate(network.graph) for parent in family):
        return range(len(keys)), Note()
    return network.order, Note(keys)

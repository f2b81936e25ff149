"""The one file that the editor may write."""

import hashlib
from pathlib import Path

import numpy as np

from bnfarm.errors import InputError
from bnfarm.formats.files import read_bytes
from bnfarm.formats.networks import format_of, network_text, read_network, write_network
from bnfarm.model.network import Network


class SaveFile:
    """Remembers what the file held, so that nothing in it is overwritten unasked."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._seen = self._digest()
        self._written = False

    def objection(self, opened: Network | None) -> str | None:
        """What saving would destroy. `opened` is the network that came from this file, if any."""
        name, now = self.path.name, self._digest()
        if now is None:
            return None
        if now != self._seen:
            return f"Another program has written {name} meanwhile. Saving discards what it wrote."
        if self._written:
            return None
        if opened is None:
            return f"{name} already exists. Saving replaces it."
        if now != _digest(network_text(opened, format_of(self.path)).encode()):
            return (
                f"{name} was not written by bnfarm. Saving keeps its variables, states, arcs and "
                "probabilities, and drops any comments, positions, titles and other properties. "
                "Noisy-max and deterministic nodes become plain tables."
            )
        return None

    def write(self, network: Network) -> None:
        write_network(network, self.path)
        self._seen, self._written = self._digest(), True

    def holds(self, network: Network) -> bool:
        """Whether reading the file gives the network back: UAI has no names, and DOT no tables."""
        try:
            stored = read_network(self.path)
        except InputError:
            return False
        return set(stored.names) == set(network.names) and all(
            stored.states(name) == network.states(name)
            and stored.parents(name) == network.parents(name)
            and np.allclose(stored.table(name), network.table(name))
            for name in network.names
        )

    def _digest(self) -> bytes | None:
        return _digest(read_bytes(self.path)) if self.path.is_file() else None


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()

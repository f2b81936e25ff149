"""The network being edited, with its history. It lives here, so a closed tab loses nothing."""

from pathlib import Path

from bnfarm.errors import InputError
from bnfarm.formats.networks import check_writable, read_network
from bnfarm.model.network import Network
from bnfarm_cli.viewer.save_file import SaveFile

MAX_UNDO_STEPS = 200
MAX_UNDO_CELLS = 2**25


class OverwriteError(InputError):
    """Saving would destroy something, and the user has not agreed to that."""


class Document:
    def __init__(
        self, source: Path | None = None, output: Path | None = None, encoding: str | None = None
    ) -> None:
        """Opens `source`, or an empty network. It is saved to `output`, or else to `source`."""
        if output is not None:
            check_writable(output)
        target = output or source
        self.file = None if target is None else SaveFile(target)
        self.network = Network([]) if source is None else read_network(source, encoding=encoding)
        names = dict.fromkeys(path.name for path in (source, output) if path)
        self.title = " → ".join(names) or "New network"
        self.revision = 0
        self.earlier: list[Network] = []
        self.later: list[Network] = []
        self._saved = self.network
        in_place = source and target and source.resolve() == target.resolve()
        self._opened_from_file = self.network if in_place else None

    @property
    def unsaved(self) -> bool:
        return self.network != self._saved

    def change(self, network: Network) -> None:
        if network == self.network:
            return
        self.later.clear()
        self.earlier.append(self.network)
        del self.earlier[:-MAX_UNDO_STEPS]
        while len(self.earlier) > 1 and len(self.earlier) * _cells(self.network) > MAX_UNDO_CELLS:
            del self.earlier[0]
        self._show(network)

    def undo(self) -> None:
        self._step(self.earlier, self.later)

    def redo(self) -> None:
        self._step(self.later, self.earlier)

    def save(self, overwrite: bool = False) -> None:
        if self.file is None:
            raise InputError("there is no file to save to", "Download the network instead.")
        if not self.network.names:
            raise InputError("the network is empty", "Add a variable first.")
        if not overwrite and (objection := self.file.objection(self._opened_from_file)):
            raise OverwriteError(objection)
        self.file.write(self.network)
        if not self.file.holds(self.network):
            raise InputError(
                f"{self.file.path.name} is written, but its format cannot hold all of this network",
                "Download the network in another format to keep its names and tables.",
            )
        self._saved = self.network

    def _step(self, source: list[Network], destination: list[Network]) -> None:
        if source:
            destination.append(self.network)
            self._show(source.pop())

    def _show(self, network: Network) -> None:
        self.network = network
        self.revision += 1


def _cells(network: Network) -> int:
    return sum(table.size for table in network.tables)

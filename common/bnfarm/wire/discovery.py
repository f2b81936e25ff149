"""How a user's commands find that user's coordinators on this machine, with no flags.

Each coordinator leaves a note, named after its port, with its address and the path of its token.
"""

import json
import os
import socket
from pathlib import Path

from platformdirs import user_state_path

from bnfarm.errors import FarmError, InputError, listing
from bnfarm.wire.address import FARM_PORT, LOOPBACK, Address
from bnfarm.wire.token import Token, write_private

DEFAULT_ADDRESS = Address(LOOPBACK, FARM_PORT)


def default_state() -> Path:
    return user_state_path("bnfarm") / "farm"


def _notes_folder() -> Path:
    return user_state_path("bnfarm") / "coordinators"


def leave_note(address: Address, token_file: Path) -> Path:
    path = _notes_folder() / f"{address.port}.json"
    note = {"host": address.dialled.host, "token_file": str(token_file.absolute())}
    write_private(path, json.dumps(note).encode())
    return path


def _notes() -> dict[Address, Path]:
    found = {}
    for path in sorted(_notes_folder().glob("*.json")):
        try:
            note = json.loads(path.read_bytes())
        except FileNotFoundError:
            continue  # Its coordinator has just stopped.
        found[Address(note["host"], int(path.stem))] = Path(note["token_file"])
    return found


def _listens(address: Address) -> bool:
    """A coordinator that was killed leaves its note behind."""
    try:
        socket.create_connection(address, timeout=1).close()
    except OSError:
        return False
    return True


def _own_coordinator(token_file: Path | None) -> Address:
    notes = {address: token for address, token in _notes().items() if token.exists()}
    matching = [address for address in notes if token_file and notes[address] == token_file]
    running = [address for address in matching or notes if _listens(address)]
    if len(running) == 1:
        return running[0]
    if not running:
        return DEFAULT_ADDRESS
    for address in running:
        if address.port == FARM_PORT:
            return address
    raise InputError(
        f"you run several coordinators: {listing(map(str, running))}", "Choose one with --farm."
    )


def locate(address: str | None, token_file: str | os.PathLike[str] | None) -> tuple[Address, Token]:
    """The coordinator to call and its token, from whichever of the two the user has named.

    A guessed token is safe to try: its secret is sent only to the holder of its certificate.
    """
    path = Path(token_file).expanduser().absolute() if token_file else None
    place = Address.parse(address).dialled if address else _own_coordinator(path)
    if path is None:
        tokens = {own.port: token for own, token in _notes().items()}
        path = tokens.get(place.port, default_state() / "token")
        if not path.exists():
            raise FarmError(
                f"you run no coordinator at {place}. Start one with `bnfarm serve`, or give "
                "--farm and --token-file for one that runs elsewhere."
            )
    return place, Token.read(path)

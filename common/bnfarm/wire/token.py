"""The join token: one line that holds a farm's secret and the certificate to trust."""

import base64
import json
import os
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bnfarm.errors import FarmError, InputError

_PREFIX = "bnfarm1."
_MOST_BYTES = 2**18


@dataclass(frozen=True)
class Token:
    secret: str = field(repr=False)
    trusted: str
    """The coordinator's certificate or its authority's, as PEM. No other is trusted."""
    name: str
    """The name in the certificate. It is checked in place of the host name, which may be any."""

    @property
    def authorization(self) -> str:
        return f"Bearer {self.secret}"

    def write(self, path: Path) -> None:
        encoded = base64.urlsafe_b64encode(json.dumps(asdict(self)).encode()).decode()
        write_private(path, f"{_PREFIX}{encoded}\n".encode())

    @staticmethod
    def read(path: Path) -> "Token":
        """A file that is not there raises `FarmError`, since a coordinator may yet write it."""
        remedy = "Give --token-file a copy of the file `token` in the coordinator's state folder."
        try:
            with path.open("rb") as file:
                text = file.read(_MOST_BYTES).decode("utf-8-sig").strip()
            fields = json.loads(base64.urlsafe_b64decode(text.removeprefix(_PREFIX)))
            return Token(str(fields["secret"]), str(fields["trusted"]), str(fields["name"]))
        except FileNotFoundError:
            raise FarmError(f"there is no join token at {path}. {remedy}") from None
        except OSError as error:
            problem = f"cannot read the join token: {error.strerror}"
            raise InputError(problem, remedy, str(path)) from None
        except (ValueError, KeyError, TypeError):
            raise InputError("this is not a whole join token", remedy, str(path)) from None


def write_private(path: Path, content: bytes) -> None:
    """Replace a file in one step. It is never readable by anyone but its owner."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".partial-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)

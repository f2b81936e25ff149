"""HOST:PORT, as people type it."""

from typing import NamedTuple
from urllib.parse import urlsplit

from bnfarm.errors import InputError

LOOPBACK = "127.0.0.1"
FARM_PORT, DASHBOARD_PORT, METRICS_PORT = 7439, 7440, 7441

_EVERY_INTERFACE = {"0.0.0.0": LOOPBACK, "::": "::1"}


class Address(NamedTuple):
    host: str
    port: int

    @staticmethod
    def parse(text: str, default_port: int = FARM_PORT) -> "Address":
        """The host may be left out, for loopback, and so may the port."""
        text = text.strip()
        try:
            parts = urlsplit(f"//:{text}" if text.isdecimal() else f"//{text}")
            port = default_port if parts.port is None else parts.port
            well_formed = parts.netloc.endswith(text) and "@" not in text and " " not in text
        except ValueError:
            well_formed = False
        if not (text and well_formed):
            example = Address(LOOPBACK, default_port)
            raise InputError(f"{text!r} is not an address", f"Write HOST:PORT, such as {example}.")
        return Address(parts.hostname or LOOPBACK, port)

    @property
    def dialled(self) -> "Address":
        """How this machine reaches a server that listens here."""
        return Address(_EVERY_INTERFACE.get(self.host, self.host), self.port)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

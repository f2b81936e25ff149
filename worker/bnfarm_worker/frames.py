"""What a worker and its slots send each other over pipes: a kind, a length, then the bytes."""

import struct
from enum import IntEnum

HEADER = struct.Struct("<BQ")
DIGEST_BYTES = 64


class Frame(IntEnum):
    JOB = 1
    """To a slot: a job's digest, then its bytes."""
    FORGET = 2
    """To a slot: a job's digest."""
    TASK = 3
    """To a slot: a `Task` message."""
    WARMING = 4
    """From a slot: it is loading or compiling."""
    OUTCOME = 5
    """From a slot: an `Outcome` message."""
    HURRY = 6
    """To a slot: its latest task may end with its best so far."""


def frame(kind: Frame, content: bytes = b"") -> bytes:
    return HEADER.pack(kind, len(content)) + content

"""The stated limits of a farm, and the periods on which both ends agree."""

from bnfarm.errors import TooLargeError

MAX_JOB_BYTES = 512 * 2**20
MAX_MESSAGE_BYTES = 128 * 2**20
MAX_UNFINISHED_JOBS = 1000
MAX_SLOTS = 1024
TASK_TIMEOUT = 600.0

CHUNK_BYTES = 2**20
HEARTBEAT_SECONDS = 1.0
# A task that is loading or compiling says so this often.
WARMING_SECONDS = 0.1


def check_job_size(size: int) -> None:
    if size > MAX_JOB_BYTES:
        raise TooLargeError(
            f"the job takes {size >> 20} MiB, and a farm accepts {MAX_JOB_BYTES >> 20} MiB",
            "Use fewer rows, or run it without a farm.",
        )


def check_message_size(size: int) -> None:
    """One message too large would end a worker's whole session, so the job ends instead."""
    most = MAX_MESSAGE_BYTES - 4 * CHUNK_BYTES
    if size > most:
        raise TooLargeError(
            f"one task of the job moves {size >> 20} MiB, and a farm carries {most >> 20} MiB",
            "Run it without a farm.",
        )

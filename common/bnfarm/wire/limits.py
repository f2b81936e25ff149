"""The stated limits of a farm, and the periods on which both ends agree."""

from bnfarm.errors import TooLargeError

MAX_JOB_BYTES = 512 * 2**20
# SQLite stores no longer answer in a journal.
MAX_MESSAGE_BYTES = 900 * 2**20
MAX_UNFINISHED_JOBS = 1000
# Each holds its inputs in the coordinator's memory.
MAX_EVALUATORS = 64
MAX_SLOTS = 1024
TASK_TIMEOUT = 600.0
WORKER_TIMEOUT = 10.0

CHUNK_BYTES = 2**20
# Each piece that arrives is a sign of life, so a link of 50 kB/s never seems silent.
PIECE_BYTES = 2**17
# The heartbeats in one worker timeout.
HEARTBEATS = 10
# A task that is loading or compiling says so this often.
WARMING_SECONDS = 0.1


def check_job_size(size: int) -> None:
    if size > MAX_JOB_BYTES:
        raise TooLargeError(
            f"the job takes {size >> 20} MiB, and a farm accepts {MAX_JOB_BYTES >> 20} MiB",
            "Use fewer rows, or run it without a farm.",
        )


def check_message_size(size: int) -> None:
    if size > MAX_MESSAGE_BYTES:
        raise TooLargeError(
            f"one task of the job moves {size >> 20} MiB, and a farm carries "
            f"{MAX_MESSAGE_BYTES >> 20} MiB",
            "Run it without a farm.",
        )

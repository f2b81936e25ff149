"""Batches and answers as messages. Arrays travel as raw bytes, and nothing is ever unpickled."""

import numpy as np

from bnfarm.arrays import Array
from bnfarm.jobs.tasks import Answer, Batch
from bnfarm.wire import farm_pb2 as pb

_DOUBLES = np.dtype("<f8")


def _matrix_message(matrix: Array) -> pb.Matrix:
    rows, columns = matrix.shape
    return pb.Matrix(dtype=matrix.dtype.str, rows=rows, columns=columns, data=matrix.tobytes())


def _matrix(message: pb.Matrix) -> Array:
    try:
        dtype = np.dtype(message.dtype)
    except (TypeError, SyntaxError):
        dtype = np.dtype(object)
    if dtype.kind not in "iu":
        raise ValueError(f"a matrix of the type {message.dtype!r}")
    # Copied, because Numba would compile each kernel again for a read-only array.
    return np.frombuffer(message.data, dtype).reshape(message.rows, message.columns).copy()


def task_message(task: int, job: str, block: Batch, timeout: float) -> pb.Task:
    rows = _matrix_message(block.rows)
    return pb.Task(
        id=task, job=job, operation=block.operation, rows=rows, shared=block.shared, timeout=timeout
    )


def read_block(task: pb.Task) -> Batch:
    return Batch(task.operation, _matrix(task.rows), task.shared)


def answer_message(answer: Answer) -> pb.Answer:
    return pb.Answer(
        values=answer.values.astype(_DOUBLES, copy=False).tobytes(),
        genes=None if answer.genes is None else _matrix_message(answer.genes),
        records=answer.records,
    )


def read_answer(message: pb.Answer) -> Answer:
    """Raises `ValueError` if the bytes do not fit their stated type and shape."""
    values = np.frombuffer(message.values, _DOUBLES).astype(np.float64)
    genes = _matrix(message.genes) if message.HasField("genes") else None
    return Answer(values, genes, list(message.records))

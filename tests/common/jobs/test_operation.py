import math
import multiprocessing
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnfarm.arrays import Floats, Genes
from bnfarm.executors import pool
from bnfarm.executors.local import LoadedJob, LocalExecutor
from bnfarm.jobs.codec import Codec
from bnfarm.jobs.loop import InlineExecutor, Progress, Runner
from bnfarm.jobs.operation import (
    Evaluated,
    FitnessOperation,
    Operation,
)
from bnfarm.model.graph import Graph
from bnfarm.stopping import should_stop, stopping_when


class Refusal(NamedTuple):
    pass


class Leaf(NamedTuple):
    path: bytes
    pair: tuple[int, str]


class Everything(NamedTuple):
    number: int | bool | float | None
    leaves: Sequence[Leaf | Refusal]
    graph: Graph


@given(
    st.builds(
        Everything,
        st.integers() | st.booleans() | st.floats(allow_nan=False) | st.none(),
        st.lists(st.builds(Leaf) | st.builds(Refusal)),
        st.from_type(Graph),
    )
)
def test_a_value_comes_back_as_it_went(value):
    codec = Codec(Everything)
    assert repr(codec.decode(codec.encode(value) + b"\0\0")) == repr(value)


def test_numpy_numbers_and_strided_arrays_encode_as_their_plain_equals():
    codec, table = Codec(tuple[int | None, float, bool, Floats]), np.arange(6.0).reshape(2, 3).T
    encoded = codec.encode((np.int16(3), np.float64(-math.inf), np.True_, table))
    assert encoded == codec.encode((3, -math.inf, True, table.copy()))
    np.testing.assert_array_equal(codec.decode(encoded)[3], table, strict=True)


def test_what_cannot_travel_is_refused():
    with pytest.raises(TypeError, match="cannot be sent"):
        Codec(list[object])
    with pytest.raises(TypeError, match="none of"):
        Codec(Leaf | None).encode(Refusal())


def test_requests_of_any_length_get_their_own_replies():
    total = Operation("total", shared=int, request=Genes, reply=int | Refusal)
    bound = total.bind(lambda genes, start: start + genes.sum() if len(genes) else Refusal())
    # The cells end in zero bytes, like the padding.
    requests = [np.arange(size, dtype=np.int16)[::-1] for size in (3, 0, 40, 1)]
    executor = LocalExecutor(SimpleNamespace(operations=lambda: bound), threads=2)
    assert Runner(executor).run(total, requests, 100) == [103, Refusal(), 880, 100]


def test_a_batch_differs_if_the_type_of_its_replies_does():
    one, other = (Operation("x", shared=None, request=int, reply=kind) for kind in (int, float))
    assert one.batch([1], None).shared != other.batch([1], None).shared


def test_a_failing_request_is_named_by_its_fields():
    batch = Operation("x", shared=None, request=Leaf, reply=int).batch([Leaf(b"", (7, "a"))], None)
    assert batch.describe_first_row() == 'the request {"path":0,"pair":{"0":7,"1":"a"}}'


def test_chromosomes_come_back_with_their_flags():
    add = FitnessOperation("add", shared=float | None)
    bound = add.bind(lambda genes, to: Evaluated(genes[:, 0] + (to or 0.0), None, genes[:, 0] > 1))
    runner, genes = Runner(InlineExecutor(bound)), np.array([[1], [2]], dtype=np.int16)
    assert runner.evaluate(add, genes, None).fitness.tolist() == [1, 2]
    fitness, _, sampled = runner.evaluate(add, genes, 0.5)
    assert (fitness.tolist(), sampled) == ([1.5, 2.5], [False, True])


ASK = Operation("ask", shared=None, request=None, reply=bool)
ASKING_JOB = SimpleNamespace(operations=lambda: ASK.bind(lambda *_: should_stop()))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("stop", [False, True])
def test_an_operation_in_this_process_hears_that_the_job_is_stopped(threads, stop):
    runner = Runner(LocalExecutor(ASKING_JOB, threads), should_stop=lambda: stop)
    assert runner.run(ASK, [None] * 5, None) == [stop] * 5
    assert runner.stopped_early == stop
    assert runner.run_some(ASK, [None], None, Progress("")) == [stop]
    assert not should_stop()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_pool_does_not_inherit_a_stop(monkeypatch):
    monkeypatch.setitem(pool._kept, "job", LoadedJob(ASKING_JOB))
    with (
        stopping_when(lambda: True),
        ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as processes,
    ):
        answer, _ = processes.submit(
            pool.bnfarm_task, "job", None, ASK.batch([None], None)
        ).result()
    assert ASK.replies(answer) == [False]

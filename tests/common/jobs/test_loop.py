from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnfarm.errors import JobFailedError
from bnfarm.executors import local
from bnfarm.executors.local import BlockExecutor, LocalExecutor
from bnfarm.jobs.loop import Runner
from bnfarm.jobs.operation import FitnessOperation
from bnfarm.jobs.tasks import Answer, Batch

DOUBLE = FitnessOperation("double", shared=None)


class Doubling(BlockExecutor):
    """Doubles each row's number on real threads, and claims that a row took `row_seconds`."""

    def __init__(self, slots=1, row_seconds=0.01, spoil=lambda values: values):
        super().__init__(shortest_block=0.001)
        self._slots, self._row_seconds, self._spoil = slots, row_seconds, spoil
        self._pool = ThreadPoolExecutor(slots)

    def slots(self):
        return self._slots

    def submit(self, block, alone):
        answer = Answer(self._spoil(block.rows[:, 0] * 2.0), block.rows + 1)
        return self._pool.submit(lambda: (answer, self._row_seconds * len(block.rows)))


class Counting:
    """Asks for 0, 1, 2, ... in generations of seven."""

    def __init__(self, end):
        self.end, self.told = end, []

    def ask(self):
        return np.arange(self.end)[len(self.told) :][:7, None]

    def tell(self, genes, fitness):
        self.told += zip(genes[:, 0].tolist(), fitness.tolist(), strict=True)


def numbers(count):
    return Batch("double", np.arange(count)[:, None])


@given(st.integers(1, 300), st.integers(1, 5), st.sampled_from([1e-7, 1e-3, 0.02, 5.0]))
def test_blocks_of_any_size_give_the_rows_back_in_order(count, slots, row_seconds):
    answer = Doubling(slots, row_seconds).run(numbers(count), lambda done: True)
    assert answer.values.tolist() == [2 * row for row in range(count)]
    assert answer.genes[:, 0].tolist() == [row + 1 for row in range(count)]


@given(st.integers(0, 100), st.integers(1, 5))
def test_a_stopped_batch_gives_its_first_rows(enough, slots):
    values = Doubling(slots).run(numbers(100_000), lambda done: done < enough).values
    assert max(enough, 1) <= len(values) < 100_000
    assert values.tolist() == [2 * row for row in range(len(values))]


@pytest.mark.parametrize(
    ("spoil", "fault"), [(lambda v: v * np.nan, "NaN"), (lambda v: v[:0], "0 values for 1 rows")]
)
def test_a_malformed_answer_fails_the_job(spoil, fault):
    with pytest.raises(JobFailedError, match=fault):
        Doubling(spoil=spoil).run(numbers(3), lambda done: True)


@pytest.mark.parametrize(("budget", "spent"), [(10, 10), (None, 30), (99, 30)])
def test_a_search_runs_until_its_budget_or_its_space_ends(budget, spent):
    search, reports = Counting(end=30), []
    runner = Runner(Doubling(), report=reports.append)
    assert runner.search(search, DOUBLE, None, budget, "p").spent == spent
    assert search.told == [(row + 1, 2 * row) for row in range(spent)]
    assert reports[-1] == ("p", spent, budget, 2 * (spent - 1))


def test_a_search_that_must_stop_at_once_still_has_a_result():
    search, runner = Counting(end=30), Runner(Doubling(), should_stop=lambda: True)
    assert runner.search(search, DOUBLE, None, None, "p").spent == 1
    assert search.told == [(1, 0)]
    assert runner.stopped_early


@pytest.mark.parametrize(("most_cores", "threads"), [(0.2, 2), (1.0, 2), (2.0, 4), (64.0, 16)])
def test_threads_are_added_only_while_they_keep_cores_busy(monkeypatch, most_cores, threads):
    clock = SimpleNamespace(wall=0.0, cpu=0.0)
    monkeypatch.setattr(local, "perf_counter", lambda: clock.wall)
    monkeypatch.setattr(local, "process_time", lambda: clock.cpu)
    executor = LocalExecutor(SimpleNamespace(operations=dict), threads=16)
    for _ in range(5):
        clock.cpu += min(executor.slots(), most_cores)
        clock.wall += 1
    assert executor.slots() == threads

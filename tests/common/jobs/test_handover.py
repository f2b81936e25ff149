"""A search finds the same wherever it runs, and runs where that pays."""

import itertools
import math
import random
from collections import Counter
from functools import partial

import numpy as np
import pytest

import bnfarm
from bnfarm import plugins
from bnfarm.errors import PluginError, TaskFailedError
from bnfarm.jobs import handover, state
from bnfarm.jobs.base import Inputs
from bnfarm.jobs.explain import run as explain_run
from bnfarm.jobs.job import SPECS, Job
from bnfarm.jobs.learn import searches
from bnfarm.jobs.loop import Conditions, Executor, run_job
from bnfarm.search.explanations import SEARCHES as EXPLANATION_SEARCHES
from tests.farm_support import fixed_part, in_process
from tests.support import ROOT, random_network

NETWORK = random_network(1, variables=24)
DATA = bnfarm.sample(NETWORK, 300, seed=0)
CHEAP, COSTLY = 1e-6, 1e-2


@pytest.fixture(autouse=True)
def _ticking(monkeypatch):
    """A stretch's clock moves only when it is read, so that a stretch is a few generations."""
    plugins.load(
        [str(ROOT / "examples/annealing_search.py"), str(ROOT / "tests/sample_plugins.py")]
    )
    monkeypatch.setattr(handover, "stopwatch", lambda: itertools.count(0, 2e-4).__next__)


def learning(**options):
    return Job(SPECS["learn"](**options), Inputs(data=DATA))


def explaining(**options):
    return Job(SPECS["explain"](**options), Inputs((NETWORK,)))


class Pretence(Executor):
    """A farm in this thread. Each batch goes to any of its workers, which may have just started."""

    def __init__(self, job, conditions, workers=3, restarts=0.2):
        self._job, self._conditions, self._restarts = job, conditions, restarts
        self._workers = [job.operations() for _ in range(workers)]
        self._rng = random.Random(0)
        self.ran, self.announced, self.shared_bytes, self.widths = Counter(), [], [], []

    def conditions(self, operation):
        return self._conditions(self._rng)

    def announce(self, batch):
        self.announced.append(batch)

    def run(self, batch, go_on):
        if self.announced:
            assert np.array_equal(self.announced.pop(0).rows, batch.rows)
        worker = self._rng.randrange(len(self._workers))
        if self._rng.random() < self._restarts:
            self._workers[worker] = self._job.operations()
        self.ran[batch.operation] += 1
        self.shared_bytes.append(len(batch.shared))
        self.widths.append(len(batch.rows) + sum(len(each.rows) for each in self.announced))
        return self._workers[worker][batch.operation](batch)


def changing(rng):
    """One slot is handed a stretch, unless it may take no time."""
    return Conditions(1, 0.0, CHEAP, longest_task=rng.choice([0.0, 0.0, 1e-3]))


JOBS = {
    **{
        f"explain {name}": (explaining, {"search": name, "k": 7, "population": 20})
        for name in [*EXPLANATION_SEARCHES, "annealing"]
    },
    **{
        f"learn {name}": (learning, {"search": name, "population": 20})
        for name in ["ga", "eda", "annealing"]
    },
    "learn by a plug-in": (learning, {"search": "ga", "population": 20, "fitness": "likely"}),
}


@pytest.mark.parametrize("always_sent", [0, math.inf])
@pytest.mark.parametrize(("make", "options"), JOBS.values(), ids=JOBS)
def test_any_mix_of_streams_and_stretches_gives_one_result(make, options, always_sent, monkeypatch):
    monkeypatch.setattr(handover, "_ALWAYS_SENT_BYTES", always_sent)
    job = make(**{"evaluations": 907} | options)
    farm, reports, expected = Pretence(job, changing), [], []
    result = run_job(job, farm, report=reports.append)
    assert fixed_part(result) == fixed_part(in_process(job))
    assert farm.ran["evolve: stretch"] > 1
    assert farm.ran["evaluate"] + farm.ran["infer"] > 1
    run_job(job, Pretence(job, lambda _: Conditions()), report=expected.append)
    assert rises(reports) == rises(expected)


def rises(reports):
    return [next(same) for best, same in itertools.groupby(reports, lambda p: p.best) if best]


@pytest.mark.parametrize(
    ("conditions", "streams"),
    [
        (Conditions(2, 0.001, 2e-5), False),
        (Conditions(2, 0.001, 2e-3), True),
        (Conditions(2, 0.04, 2e-3), False),
        (Conditions(24, 0.04, 2e-3), True),
        (Conditions(1, 0.001, 2e-3), False),
        (Conditions(1, 0.001, 10.0), True),
    ],
)
def test_a_generation_is_streamed_only_if_it_is_worth_the_trip_or_is_long(conditions, streams):
    job = learning(search="ga", population=70, evaluations=70 + 8 * 49)
    farm = Pretence(job, lambda _: conditions)
    run_job(job, farm)
    assert set(farm.ran) - {"graph", "fit"} == {"evaluate" if streams else "evolve: stretch"}


@pytest.mark.parametrize("job", [(explaining, "hybrid"), (learning, "annealing")])
def test_a_heavy_or_foreign_search_is_never_built_by_the_plan(job, monkeypatch):
    job = job[0](search=job[1], evaluations=400)
    farm = Pretence(job, lambda _: Conditions(64, 0.0, COSTLY), restarts=0)
    monkeypatch.setattr(explain_run, "new_search", pytest.fail)
    monkeypatch.setattr(searches, "new_search", pytest.fail)
    assert run_job(job, farm).evaluations == 400
    assert farm.ran["evolve: breed"] > farm.ran["evaluate"] > 1


def test_a_worker_that_holds_the_search_is_not_sent_its_archive(monkeypatch):
    monkeypatch.setattr(handover, "_ALWAYS_SENT_BYTES", 0)
    job = learning(search="ga", evaluations=5000)
    farm = Pretence(job, lambda _: Conditions(1, 0.0, CHEAP, 0.03), workers=1, restarts=0)
    run_job(job, farm)
    assert farm.ran["evolve: stretch"] > 1 and max(farm.shared_bytes[1:]) < 1000


def test_a_search_whose_stretch_fails_is_streamed():
    class Failing(Pretence):
        def run(self, batch, go_on):
            if batch.operation == "evolve: stretch":
                raise TaskFailedError("a stretch", 0, "it crashed")
            return super().run(batch, go_on)

    job = learning(search="ga", evaluations=300)
    result = run_job(job, Failing(job, lambda _: Conditions(1, 0.0, CHEAP)))
    assert fixed_part(result) == fixed_part(in_process(job))


@pytest.mark.parametrize("row_seconds", [CHEAP, 10.0])
@pytest.mark.parametrize("make", [learning, explaining])
def test_a_search_that_must_stop_at_once_has_a_result(make, row_seconds):
    job = make(search="ga", evaluations=10**6, population=20)
    farm = Pretence(job, lambda _: Conditions(2, 0.0, row_seconds))
    result = run_job(job, farm, interrupted=lambda: True)
    assert result.evaluations == 20 and result.stats.stopped_early


def most_in_flight(slots, **options):
    job = learning(**options)
    farm = Pretence(job, lambda _: Conditions(slots, 0.0, 10.0), workers=1, restarts=0)
    run_job(job, farm)
    return max(farm.widths)


def test_only_a_timed_search_widens_to_the_slots():
    width = partial(most_in_flight, search="ga", evaluations=1200)
    assert width(128) == width(1) == width(1, time=3600) <= 100
    assert width(128, time=3600) >= 256
    assert width(128, time=3600, population=6) == 12


def test_only_timed_local_searches_widen_to_the_slots():
    width = partial(most_in_flight, evaluations=300)
    assert width(128) == width(1) == width(1, time=3600) <= len(DATA.names)
    assert width(128, time=3600) >= 128


def test_steps_of_local_search_give_one_result_on_workers_with_any_caches():
    job = learning(population=2, evaluations=20)
    assert fixed_part(run_job(job, Pretence(job, changing))) == fixed_part(in_process(job))


def test_a_search_that_holds_more_than_data_is_told_what_to_do():
    job = learning(search="hoarding", evaluations=300)
    with pytest.raises(PluginError, match=r"Hoarding\.hoard cannot move.*`constants`"):
        run_job(job, Pretence(job, lambda _: Conditions(2, 0.0, 10.0)))


def test_every_kind_of_plain_data_comes_back_as_it_was():
    class Holder:
        constants = ("function",)

        def __init__(self):
            self.function, self.rng = len, np.random.default_rng(1)

    before, after = Holder(), Holder()
    before.rng.random(3)
    before.values = [None, True, -np.inf, 0.1, "é", b"\0", (1, [2]), {(1, 2): {3}}, np.int16(7)]
    before.huge, before.table = -math.factorial(5000), np.arange(6, dtype=np.int16).reshape(2, 3).T
    state.restore(after, state.save(before))
    assert repr(after.values) == repr(before.values) and after.huge == before.huge
    assert repr(after.table) == repr(before.table)
    assert after.rng.random() == before.rng.random()

"""A job gives one result on threads, on a pool of processes and on a real Dask cluster."""

import json
import multiprocessing
import signal
import subprocess
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

import bnfarm
from bnfarm.executors import pool
from tests.farm_support import fixed_part, wait_until
from tests.support import ASIA, BNFARM, random_network

LEARNING = {"search": "ga", "evaluations": 300, "seed": 3}


@pytest.fixture(scope="module")
def cases():
    return bnfarm.sample(ASIA, 500)


@pytest.fixture(scope="module")
def expected(cases):
    return fixed_part(bnfarm.learn(cases, workers=1, **LEARNING))


@pytest.fixture(scope="module")
def dask(expected):
    settings = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": False}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_on_threads(cases, expected):
    assert fixed_part(bnfarm.learn(cases, workers=3, **LEARNING)) == expected


def test_on_a_pool_of_processes(cases, expected):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        assert fixed_part(bnfarm.learn(cases, executor=processes, **LEARNING)) == expected


def test_a_pool_is_sent_the_job_only_when_it_lacks_it(cases, expected):
    sent = []

    class Watched(ThreadPoolExecutor):
        def submit(self, task, key, packed, block):
            sent.append(packed is not None)
            return super().submit(task, key, packed, block)

    with Watched(1) as threads:
        assert fixed_part(bnfarm.learn(cases, executor=threads, workers=1, **LEARNING)) == expected
    assert sum(sent) == 1 < len(sent)


def test_dask_workers_get_the_job_beforehand_and_drop_it_afterwards(
    cases, expected, dask, monkeypatch
):
    monkeypatch.setattr(pool.PoolExecutor, "resubmit", lambda *_: pytest.fail("sent twice"))
    assert fixed_part(bnfarm.learn(cases, executor=dask, **LEARNING)) == expected
    assert list(dask.run(lambda: len(pool._kept)).values()) == [0, 0]


def test_the_dask_flag(dask):
    words = ["explain", ASIA, "-e", "dysp=yes", "-k", "5", "--search", "umda", "--json"]
    done = subprocess.run([*BNFARM, *words, "--dask", dask.scheduler.address], capture_output=True)
    assert done.returncode == 0, done.stderr
    here = fixed_part(bnfarm.explain(ASIA, {"dysp": "yes"}, k=5, search="umda"))
    assert json.loads(done.stdout) | {"stats": None} == here | {"stats": None}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_job_of_a_client_that_is_killed_leaves_dask(dask, number, tmp_path):
    def plugins():
        return dask.run_on_scheduler(
            lambda dask_scheduler: {*dask_scheduler.worker_plugins, *dask_scheduler.plugins}
        )

    def jobs_on_workers():
        return sum(dask.run(lambda: len(pool._kept)).values())

    before = plugins()
    bnfarm.write_network(random_network(1, variables=30), network := tmp_path / "wide.bif")
    words = ["explain", network, "--search=ga", "--evaluations=10000000"]
    with subprocess.Popen([*BNFARM, *words, "--dask", dask.scheduler.address]) as client:
        wait_until(lambda: jobs_on_workers() == 2)
        client.send_signal(number)
    wait_until(lambda: plugins() == before and not jobs_on_workers())


def test_an_input_error_comes_back_from_dask_as_one(dask):
    with pytest.raises(bnfarm.InputError, match="either=no"):
        bnfarm.explain(ASIA, {"tub": "yes", "either": "no"}, executor=dask)


def test_a_job_runs_in_one_place(cases):
    with pytest.raises(bnfarm.InputError, match="one place"):
        bnfarm.learn(cases, farm="127.0.0.1:1", dask="127.0.0.1:1")

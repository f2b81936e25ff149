"""Real workers behind links that are slow or keep breaking."""

import time

import numpy as np
import pytest

from bnfarm.jobs.base import Inputs
from bnfarm.jobs.job import SPECS, Job
from bnfarm.model.dataset import Dataset
from tests.farm_support import Cluster, fixed_part, in_process, wait_until
from tests.relay import Relay
from tests.server.faults import STREAMING, WORKER_TIMEOUT, Saboteur, expected, search_job

BULK = 2**22
"""The bytes of the bulky job's input, and of its last answer."""


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("farm"), STREAMING) as cluster:
        cluster.serve(f"--worker-timeout={WORKER_TIMEOUT}")
        with Relay(cluster.address) as relay:
            worker = Saboteur(cluster, "distant", address=relay.address)
            cluster.wait_for_workers(1)
            yield cluster, relay, worker


@pytest.fixture(scope="module")
def bulky():
    names = [f"V{number}" for number in range(19)]
    codes = np.random.default_rng(0).integers(2, size=(len(names), BULK // len(names)))
    spec = SPECS["learn"](ordering=names, require=[(name, names[-1]) for name in names[:-1]])
    job = Job(spec, Inputs(data=Dataset(names, [("a", "b")] * len(names), codes)))
    return job, fixed_part(in_process(job))


def cut_until_done(relay, handle, seconds):
    cuts = 0
    while not handle.done():
        relay.cut()
        cuts += 1
        time.sleep(seconds)
    return cuts


def test_a_transfer_may_outlast_the_worker_timeout(farm, bulky):
    (cluster, relay, _), (job, result) = farm, bulky
    relay.rate, logged = BULK / (1.5 * WORKER_TIMEOUT), len(cluster.log(cluster.coordinator))
    assert fixed_part(cluster.farm.submit(job).result()) == result
    assert "worker lost" not in cluster.log(cluster.coordinator)[logged:]


def test_a_transfer_goes_on_from_where_the_link_broke(farm, bulky):
    (cluster, relay, _), (job, result) = farm, bulky
    relay.rate, before = BULK / 1.5, relay.carried
    handle = cluster.farm.submit(job)
    assert cut_until_done(relay, handle, seconds=0.7) > 3
    assert fixed_part(handle.result()) == result
    assert 2 * BULK < relay.carried - before < 3 * BULK


def test_a_worker_that_reconnects_keeps_its_task(farm):
    cluster, relay, worker = farm
    worker.order(hold=True)
    handle = cluster.farm.submit(search_job())
    worker.wait_for_rows()
    for _ in range(12):
        returns = cluster.log(cluster.coordinator).count("worker returned")
        relay.cut()
        wait_until(lambda n=returns: cluster.log(cluster.coordinator).count("worker returned") > n)
    assert len(worker.rows()) == 1
    worker.order(delay=0.002)
    cut_until_done(relay, handle, seconds=0.3)
    assert fixed_part(handle.result()) == expected() and len(worker.rows()) == 600


def test_the_relay_delays_each_round_trip(farm):
    cluster, relay, worker = farm
    worker.order()
    relay.delay = 0.02
    result = cluster.farm.submit(search_job()).result()
    relay.delay = 0
    assert fixed_part(result) == expected() and result.stats.seconds > 0.04 * 600 / 30 / 2

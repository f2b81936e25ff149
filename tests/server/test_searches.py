"""Searches and plug-ins on a real farm: handed over, streamed ahead, routed and interrupted."""

import json
import sqlite3
from contextlib import closing

import pytest

import bnfarm
from bnfarm import plugins
from bnfarm.jobs.base import Inputs
from bnfarm.jobs.job import SPECS, Job
from tests.farm_support import Cluster, fixed_part, in_process, wait_until
from tests.server.faults import Saboteur, search_job
from tests.support import ROOT, random_network

SAMPLES = str(ROOT / "tests" / "sample_plugins.py")
ANNEALING = str(ROOT / "examples" / "annealing_search.py")
FLAGS = f"--plugin={SAMPLES}", f"--plugin={ANNEALING}"
NETWORK = random_network(1, variables=24)
DATA = bnfarm.sample(NETWORK, 300, seed=0)


def learning(**options):
    return Job(SPECS["learn"](**options), Inputs(data=DATA))


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    plugins.load([SAMPLES, ANNEALING])
    with Cluster(tmp_path_factory.mktemp("farm")) as cluster:
        cluster.serve()
        yield cluster, cluster.worker(), cluster.worker("--slots=2", *FLAGS)


@pytest.fixture
def cluster(farm):
    farm[0].wait_for_workers(2)
    return farm[0]


def rows_run(cluster):
    return sum(worker.rows for worker in cluster.farm.workers())


def test_a_cheap_search_takes_a_few_tasks_and_keeps_its_curve(cluster):
    job = Job(SPECS["explain"](search="hybrid", k=5, evaluations=20_000), Inputs((NETWORK,)))
    before, handle = rows_run(cluster), cluster.farm.submit(job)
    result = handle.result()
    assert fixed_part(result) == fixed_part(in_process(job))
    assert rows_run(cluster) - before < 5000
    assert handle.curve()[-1].best == pytest.approx(result.explanations[0].log_joint)


@pytest.mark.parametrize("search", ["ga", "annealing"])
def test_tasks_go_only_to_workers_that_have_the_plug_in(farm, cluster, search):
    job = learning(
        search=search, evaluations=250, fitness="likely", fitness_option={"sleep": 0.002}
    )
    before = cluster.status_of(farm[1])
    assert fixed_part(cluster.farm.submit(job).result()) == fixed_part(in_process(job))
    after = cluster.status_of(farm[1])
    assert (after.rows, after.requeues) == (before.rows, before.requeues)


def test_a_client_needs_only_the_name_of_a_plug_in_that_workers_have(cluster, tmp_path):
    bnfarm.write_data(DATA, cases := tmp_path / "cases.csv")
    words = "learn", cases, "--search=ga", "--evaluations=30", "--fitness-option=weight=2", "--json"
    here = cluster.command(*words, "--fitness=likely", *FLAGS)
    there = cluster.command(*words, "--fitness=likely", "--farm", cluster.address)
    assert json.loads(there.stdout) | {"stats": 0} == json.loads(here.stdout) | {"stats": 0}
    misspelt = cluster.command(*words, "--fitness=lls", "--farm", cluster.address)
    assert misspelt.returncode == 2 and "Did you mean 'ls'" in misspelt.stderr


@pytest.mark.parametrize("options", [{"search": "ga", "fitness": "broken"}, {"search": "broken"}])
def test_an_exception_fails_its_job_alone_and_at_once(farm, cluster, options):
    before = cluster.status_of(farm[2]).requeues
    doomed = cluster.farm.submit(learning(**options))
    sound = cluster.farm.submit(job := learning(search="ga", evaluations=300, fitness="likely"))
    with pytest.raises(bnfarm.PluginError, match=r'sample_plugins\.py", line \d+, in br'):
        doomed.result()
    assert fixed_part(sound.result()) == fixed_part(in_process(job))
    assert cluster.status_of(farm[2]).requeues == before


def test_a_stopped_stretch_gives_its_best_so_far(cluster):
    handle = cluster.farm.submit(learning(search="ga", evaluations=50_000_000))
    wait_until(lambda: handle.status().done > 2000)
    handle.stop()
    stopped = handle.result()
    assert stopped.stats.stopped_early
    assert stopped.score == in_process(learning(search="ga", evaluations=stopped.evaluations)).score


def journal_steps(cluster):
    with closing(sqlite3.connect(cluster.state / "jobs.sqlite")) as stored:
        return stored.execute("SELECT count(DISTINCT step) FROM journal").fetchone()[0]


def test_a_restart_replays_the_choices_that_the_clock_made(cluster):
    slow = {"fitness": "likely", "fitness_option": {"sleep": 0.01}}
    jobs = learning(search="ga", population=20, evaluations=900, **slow), search_job(0, 60_000)
    handles = list(map(cluster.farm.submit, jobs))
    wait_until(lambda: handles[0].status().done > 200 and handles[1].status().done > 1000)
    cluster.coordinator.kill()
    cluster.coordinator.wait()
    assert journal_steps(cluster) > 10
    cluster.serve()
    for job, handle in zip(jobs, handles, strict=True):
        assert fixed_part(handle.result()) == fixed_part(in_process(job))
    assert "other work than its journal holds" not in cluster.log(cluster.coordinator)


def test_a_search_outlives_the_worker_that_holds_it(tmp_path):
    job = search_job(0, 40_000)
    with Cluster(tmp_path) as cluster:
        # A stretch then lasts a quarter of a second.
        cluster.serve("--task-timeout=1")
        victim = Saboteur(cluster, "victim", delay=1e-5)
        handle = cluster.farm.submit(job)
        wait_until(lambda: handle.status().done > 5000)
        victim.process.kill()
        assert not handle.done()
        cluster.worker()
        assert fixed_part(handle.result()) == fixed_part(in_process(job))


def test_a_job_waits_for_its_plug_in_and_holds_up_no_other(tmp_path):
    plugins.load([SAMPLES])
    job = learning(search="ga", evaluations=50, fitness="likely")
    with Cluster(tmp_path) as cluster:
        cluster.serve("--active-jobs=1", "--workers=1")
        handle = cluster.farm.submit(job)
        cluster.farm.submit(search_job()).result()
        assert handle.status().state == "waiting"
        assert "a worker that has the fitness likely" in cluster.command("jobs").stdout
        absent = cluster.command("worker", "--plugin=absent.py")
        assert absent.returncode == 2 and "there is no plug-in 'absent.py'" in absent.stderr
        cluster.worker(*FLAGS)
        assert fixed_part(handle.result()) == fixed_part(in_process(job))
        assert "fitness likely" in cluster.command("workers").stdout

"""One farm as its users meet it: `serve --workers`, the commands, and the Python client."""

import asyncio
import json
import re
import signal
import sys
import urllib.request
from functools import partial

import numpy as np
import pytest

from bnfarm.client.farm import Farm
from bnfarm.errors import FarmError, InputError, JobFailedError
from bnfarm.formats.networks import read_network
from bnfarm.jobs.base import Inputs
from bnfarm.jobs.job import SPECS, Job
from bnfarm.learning.fitness import FITNESSES
from bnfarm.model.dataset import MISSING, Dataset
from bnfarm.search.explanations import SEARCHES as EXPLANATION_SEARCHES
from bnfarm.search.orderings import SEARCHES as ORDERING_SEARCHES
from bnfarm_cli.show import print_table
from tests.farm_support import Cluster, alive, family, fixed_part, in_process, wait_until
from tests.server.faults import expected, search_job
from tests.support import ASIA, random_cases, random_network

CASES = random_cases(random_network(3, variables=7), rows=400)
NETWORK = random_network(2, variables=12)


def learn_job(**options):
    return Job(SPECS["learn"](**options), Inputs(data=CASES))


def network_job(kind, **options):
    return Job(SPECS[kind](**options), Inputs((NETWORK,)))


def endless_job():
    return search_job(evaluations=10_000_000)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("farm")) as started:
        started.serve("--workers=2", "--active-jobs=2", "--json-logs", dashboard=True)
        started.wait_for_workers(2)
        yield started


def fetch(url):
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )
    with opener.open(url) as reply:
        return reply.read().decode()


def with_gaps():
    blank = np.random.default_rng(0).random(CASES.codes.shape) < 0.1
    data = Dataset(CASES.names, CASES.labels, np.where(blank, MISSING, CASES.codes))
    return Job(SPECS["learn"](), Inputs(data=data))


EXPLAINING = {"k": 7, "evidence": {"V0": "s1"}}
STUDY = {"searches": ["ga", "umda"], "populations": [20], "repeats": 3, "evaluations": 200}
JOBS = {
    **{
        f"learn {name}": partial(learn_job, search=name)
        for name in (*ORDERING_SEARCHES, "exhaustive", "exact")
    },
    **{f"fitness {name}": partial(learn_job, fitness=name, evaluations=30) for name in FITNESSES},
    "bootstrap": partial(learn_job, bootstrap=4),
    "gaps": with_gaps,
    **{
        f"explain {name}": partial(
            network_job, "explain", search=name, evaluations=400, **EXPLAINING
        )
        for name in EXPLANATION_SEARCHES
    },
    **{
        f"explain {name}": partial(network_job, "explain", search=name, **EXPLAINING)
        for name in ("auto", "exact", "exhaustive")
    },
    "study": partial(network_job, "study", experiments=[{"name": "all"}], **STUDY),
}


@pytest.mark.parametrize("make", JOBS.values(), ids=list(JOBS))
def test_a_farm_gives_the_result_of_one_process(cluster, make):
    here = in_process(make())
    assert fixed_part(cluster.farm.submit(make()).result()) == fixed_part(here)


def test_the_commands_need_no_flags_and_no_numba(cluster, tmp_path):
    def run(*words):
        done = cluster.command(*words, "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert done.returncode == 0, done.stderr
        assert "grpc" in done.stderr and not re.search(r"\| +numba\b", done.stderr)
        return json.loads(done.stdout)

    job = run("explain", ASIA, "-k", 2, "--search=ga", "--detach")["job"]
    assert len(run("result", job)["explanations"]) == 2
    assert run("watch", job)["state"] == "done"
    assert run("jobs")["jobs"][0]["id"] == job
    assert len(run("workers")["workers"]) == 2
    assert run("delete", job) == {"deleted": [job]}
    gone = cluster.command("result", job)
    assert gone.returncode == 2 and f"there is no job '{job}'" in gone.stderr


def test_result_saves_a_learned_network(cluster, tmp_path):
    handle = cluster.farm.submit(learn_job())
    done = cluster.command("result", handle.id, "-o", tmp_path / "learned.bif")
    assert done.returncode == 0, done.stderr
    assert read_network(tmp_path / "learned.bif").arcs == handle.result().network.arcs


def test_result_writes_the_files_of_a_detached_study_even_into_a_closed_pipe(cluster, tmp_path):
    spec = tmp_path / "study.toml"
    spec.write_text(
        'searches = ["ga"]\npopulations = [20]\nrepeats = 2\nevaluations = 200\n'
        f'[[experiments]]\nname = "asia"\nnetwork = "{ASIA}"\n'
    )
    job = cluster.command("study", spec, "--detach").stdout.strip()
    for name, words in {"here": ("study", spec), "farm": ("result", job)}.items():
        files = "--csv", tmp_path / f"{name}.csv", "--curves", tmp_path / f"{name}-curves.csv"
        process = cluster.start(*words, *files)
        process.stdout.close()
        process.wait()
    for end in (".csv", "-curves.csv"):
        assert (tmp_path / f"farm{end}").read_text() == (tmp_path / f"here{end}").read_text()
    wrong = cluster.command("result", job, "-o", tmp_path / "table.csv")
    assert wrong.returncode == 2 and "is one of `study`" in wrong.stderr


def test_common_mistakes_are_named(cluster, tmp_path):
    handle = cluster.farm.submit(search_job())
    with pytest.raises(InputError, match=f"Did you mean {handle.id}"):
        cluster.farm.job(handle.id[:-1]).status()
    with pytest.raises(InputError, match="timeout="):
        handle.result(60)
    dashboard = cluster.dashboard.split("/")[2]
    with pytest.raises(FarmError, match="such as the dashboard"):
        Farm(dashboard, cluster.token_file).ping()
    second = cluster.command("serve", "--listen=0", "--state", tmp_path, "--dashboard", dashboard)
    assert second.returncode == 2 and "in use" in second.stderr
    here = cluster.command("explain", ASIA, "--token-file", cluster.token_file)
    assert here.returncode == 0 and "It belongs with a farm" in here.stderr


def test_a_narrow_terminal_gets_whole_ids_with_the_notes_under_them(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "30")
    rows = [["0123456789ab", "failed", "the evidence is impossible"], ["ba9876543210", "done", ""]]
    print_table(["job", "state", "reason"], rows, notes=1)
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[2:] == ["0123456789ab failed", "the evidence is impossible", "ba9876543210 done"]
    print_table(["a", "b"], [["100.00 ± 10.00", "100.00 ± 10.00"]])
    assert capsys.readouterr().out.count("100.00 ± 10.00") == 2


@pytest.mark.parametrize("reachable", [True, False])
def test_a_second_interrupt_says_what_became_of_the_job(tmp_path, reachable):
    with Cluster(tmp_path) as cluster:
        coordinator = cluster.serve()
        client = cluster.start("explain", ASIA, "--farm", cluster.address)
        wait_until(lambda: "is on the farm" in cluster.log(client))
        if not reachable:
            coordinator.kill()
        wait_until(lambda: "waiting for" in cluster.log(client))
        client.send_signal(signal.SIGINT)
        wait_until(lambda: "Stopping" in cluster.log(client))
        client.send_signal(signal.SIGINT)
        assert client.wait() == 1
        assert ("ended: cancelled" if reachable else "still on the farm") in cluster.log(client)


def test_a_fault_that_a_worker_finds_in_the_input_is_an_input_error(cluster):
    spec = SPECS["explain"](evidence={"lung": "yes", "either": "no"})
    handle = cluster.farm.submit(Job(spec, Inputs((read_network(ASIA),))))
    with pytest.raises(InputError, match="either"):
        handle.result()
    assert cluster.command("watch", handle.id).returncode == 2


def test_jobs_queue_and_can_be_stopped_cancelled_and_deleted(cluster):
    stopped, cancelled, queued = (cluster.farm.submit(endless_job()) for _ in range(3))
    assert queued.status().state == "queued"
    wait_until(lambda: stopped.status().done and cancelled.status().done, "both to advance")
    with pytest.raises(TimeoutError):
        stopped.result(timeout=0.2)
    with pytest.raises(InputError, match="Cancel it first"):
        cancelled.delete()
    assert cluster.command("cancel", cancelled.id).returncode == 0
    with pytest.raises(JobFailedError, match="cancelled"):
        cancelled.result()
    wait_until(lambda: queued.status().state == "running")
    queued.cancel()
    stopped.stop()
    result = stopped.result()
    assert result.stats.stopped_early and result.evaluations < 10_000_000
    bests = [point.best for point in stopped.curve()]
    assert bests == sorted(bests) and bests[-1] == result.explanations[0].log_joint
    stopped.cancel()
    assert stopped.status().state == "done"


def test_a_time_limit_ends_a_job(cluster):
    stats = cluster.farm.submit(search_job(evaluations=10_000_000, time=0.3)).result().stats
    assert stats.stopped_early and stats.seconds >= 0.3


async def test_handles_can_be_awaited_together(cluster):
    results = await asyncio.gather(*(cluster.farm.submit(search_job(seed)) for seed in (0, 1, 0)))
    assert list(map(fixed_part, results)) == [expected(0), expected(1), expected(0)]


def test_a_submit_that_is_sent_again_makes_one_job(cluster, monkeypatch):
    call, before = Farm._call, len(cluster.farm.jobs())
    with monkeypatch.context() as patch:
        patch.setattr(
            Farm, "_call", lambda *given, **more: [call(*given, **more) for _ in range(2)]
        )
        handle = cluster.farm.submit(search_job())
    assert len(cluster.farm.jobs()) == before + 1 and fixed_part(handle.result()) == expected()


def test_the_metrics_and_the_dashboard_are_served(cluster):
    cluster.farm.submit(search_job()).result()
    metrics = fetch(cluster.metrics)
    assert "bnfarm_slots 2.0" in metrics and 'bnfarm_jobs{state="running"} 0.0' in metrics
    assert float(re.search(r"^bnfarm_rows_total (.*)", metrics, re.MULTILINE)[1]) > 600
    assert "<html" in fetch(cluster.dashboard)


def test_the_log_is_json_and_holds_no_secret(cluster):
    cluster.farm.submit(search_job()).result()
    log = cluster.log(cluster.coordinator)
    events = {json.loads(line)["event"] for line in log.splitlines()}
    assert {"worker joined", "joined the farm", "job accepted", "job done"} <= events
    assert "bnfarm1." not in log and "Bearer" not in log


def test_a_coordinator_with_callers_stops_without_a_traceback(tmp_path):
    with Cluster(tmp_path) as cluster:
        coordinator = cluster.serve()
        cluster.worker()
        watcher = cluster.start("watch", cluster.farm.submit(endless_job()).id)
        wait_until(lambda: "best" in cluster.log(watcher))
        coordinator.terminate()
        assert coordinator.wait() == 0 and "Traceback" not in cluster.log(coordinator)


def test_local_workers_end_with_a_killed_coordinator(tmp_path):
    with Cluster(tmp_path) as cluster:
        coordinator = cluster.serve("--workers=1")
        wait_until(lambda: len(family(coordinator)) == 3, "the worker and its slot")
        _, *others = family(coordinator)
        coordinator.kill()
        wait_until(lambda: not any(map(alive, others)), "them to end")
        unreachable = cluster.command("jobs", "--farm", cluster.address)
        assert unreachable.returncode == 1 and cluster.address in unreachable.stderr

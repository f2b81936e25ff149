"""A real coordinator that is killed, paused, doubled and starved of disk."""

import json
import signal
import sqlite3
import sys
import time
from contextlib import closing

import psutil
import pytest

from bnfarm.errors import FarmError, JobFailedError
from bnfarm.wire import farm_pb2 as pb
from bnfarm.wire.codec import read_answer
from tests.farm_support import Cluster, fixed_part, wait_until
from tests.server.faults import STREAMING, WORKER_TIMEOUT, Saboteur, expected, search_job


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("farm"), STREAMING) as cluster:
        cluster.serve()
        yield cluster, Saboteur(cluster, "worker")


@pytest.fixture
def cluster(farm):
    return farm[0]


@pytest.fixture
def worker(farm):
    farm[1].order()
    farm[0].wait_for_workers(1)
    return farm[1]


def kill(cluster):
    cluster.coordinator.kill()
    cluster.coordinator.wait()


def database(cluster):
    return closing(sqlite3.connect(cluster.state / "jobs.sqlite", isolation_level=None))


def journalled(cluster, job):
    """The rows whose answers are on disk."""
    with database(cluster) as stored:
        answers = stored.execute("SELECT answer FROM journal WHERE job = ?", (job,)).fetchall()
    return sum(len(read_answer(pb.Answer.FromString(answer)).values) for (answer,) in answers)


def test_a_killed_coordinator_resumes_every_job_and_repeats_little(cluster, worker):
    finished = cluster.farm.submit(search_job(seed=1))
    finished.result()
    worker.order(delay=0.01)
    running = cluster.farm.submit(search_job())
    client = cluster.start("result", running.id, "--json")
    wait_until(lambda: cluster.log(client), "the client to show progress")
    for least in (100, 300):
        wait_until(lambda least=least: journalled(cluster, running.id) >= least)
        kill(cluster)
        saved = journalled(cluster, running.id)
        wait_until(lambda: "nothing listens" in cluster.log(worker.process).splitlines()[-1])
        # It runs the blocks that it holds, in case it is only the link that is down.
        worker.wait_until_idle()
        worker.order(delay=0.01)
        cluster.serve()
    result = json.loads(client.communicate()[0])
    assert result | {"stats": None} == expected() | {"stats": None}
    assert len(worker.rows()) <= 601 - saved
    assert result["stats"]["seconds"] > 4, "the time before the restarts was forgotten"
    assert fixed_part(finished.result()) == expected(1)
    assert journalled(cluster, running.id) == 0
    finished.delete()
    assert [job.id for job in cluster.farm.jobs()] == [running.id]


def test_a_journal_is_dropped_from_where_the_job_asks_for_other_work(cluster, worker):
    worker.order(delay=0.01)
    handle = cluster.farm.submit(search_job())
    wait_until(lambda: journalled(cluster, handle.id) >= 150)
    kill(cluster)
    with database(cluster) as stored:
        stored.execute("UPDATE journal SET digest = x'00' WHERE step = 3")
        stored.execute("UPDATE journal SET answer = x'' WHERE step >= 3")
    worker.order()
    cluster.serve()
    assert fixed_part(handle.result()) == expected()


def test_a_paused_coordinator_evicts_nobody_when_it_wakes(cluster, worker):
    kill(cluster)
    cluster.serve(f"--worker-timeout={WORKER_TIMEOUT}")
    worker.order(delay=0.005)
    handle = cluster.farm.submit(search_job())
    worker.wait_for_rows(50)
    # The worker is paused too, as on a laptop that sleeps, so no heartbeat waits to be read.
    for number in (signal.SIGSTOP, signal.SIGCONT):
        cluster.coordinator.send_signal(number)
        time.sleep(0.5)
        worker.process.send_signal(number)
        time.sleep(WORKER_TIMEOUT + 1 if number == signal.SIGSTOP else 0)
    assert fixed_part(handle.result()) == expected()
    assert "no heartbeat" not in cluster.log(cluster.coordinator)


def test_a_second_coordinator_is_refused_on_the_folder_and_on_the_port(cluster, tmp_path):
    second = cluster.command("serve", "--listen", "127.0.0.1:0", "--state", cluster.state)
    assert second.returncode == 2 and "another coordinator uses this folder" in second.stderr
    port = cluster.address.split(":")[1]
    second = cluster.command("serve", "--listen", f"localhost:{port}", "--state", tmp_path)
    assert second.returncode == 2 and f"cannot listen on localhost:{port}" in second.stderr
    assert cluster.command("health").returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="it limits another process's files")
def test_a_full_disk_refuses_new_jobs_and_loses_no_old_one(cluster, worker):
    worker.order(hold=True)
    handle = cluster.farm.submit(search_job())
    stored, coordinator = cluster.farm.jobs(), psutil.Process(cluster.coordinator.pid)
    limits = coordinator.rlimit(psutil.RLIMIT_FSIZE)
    coordinator.rlimit(psutil.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        with pytest.raises(FarmError, match="disk"):
            cluster.farm.submit(search_job(seed=1))
        worker.order(delay=0.002)
        wait_until(lambda: "disk" in handle.status().reason, "the result to wait for space")
    finally:
        coordinator.rlimit(psutil.RLIMIT_FSIZE, limits)
    assert fixed_part(handle.result()) == expected()
    assert [job.id for job in cluster.farm.jobs()] == [job.id for job in stored]
    with database(cluster) as stored:
        assert stored.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_stop_outlasts_a_restart_and_keeps_what_was_done(cluster, worker):
    worker.order(delay=0.01)
    handle = cluster.farm.submit(search_job())
    wait_until(lambda: journalled(cluster, handle.id) >= 100)
    worker.order(hold=True)
    worker.wait_for_rows()
    handle.stop()
    kill(cluster)
    worker.order()
    cluster.serve()
    result = handle.result()
    assert result.stats.stopped_early and 99 <= result.evaluations < 600


@pytest.mark.parametrize("time_limit", [None, 1])
def test_a_running_task_hears_that_its_job_is_being_stopped(cluster, worker, time_limit):
    worker.order(until_stopped=True)
    handle = cluster.farm.submit(search_job(time=time_limit))
    if time_limit is None:
        worker.wait_for_rows(2)
        handle.stop()
    result = handle.result()
    assert result.stats.stopped_early and result.evaluations == 1
    assert result.explanations[0].log_joint < -1000


def test_an_answer_that_was_cut_short_is_not_journalled(cluster, worker):
    """The next restart would otherwise find a whole batch, and search on from wrong values."""
    worker.order(until_stopped=True)
    with database(cluster) as stored:
        stored.execute("CREATE TABLE seen (answer)")
        stored.execute(
            "CREATE TRIGGER watch AFTER INSERT ON journal "
            "BEGIN INSERT INTO seen VALUES (new.answer); END"
        )
        cluster.farm.submit(search_job(time=1.2)).result()
        seen = [pb.Answer.FromString(answer) for (answer,) in stored.execute("SELECT * FROM seen")]
        stored.executescript("DROP TRIGGER watch; DROP TABLE seen")
    assert seen and all(read_answer(answer).values.min() > -1000 for answer in seen)


def test_a_task_that_never_returns_fails_its_job_but_compiling_does_not(cluster, worker):
    cluster.farm.submit(search_job()).result()
    poison = worker.rows()[20]
    kill(cluster)
    cluster.serve("--task-timeout=3")
    worker.order(compile=True)
    timed = cluster.farm.submit(search_job(time=4))
    worker.wait_for_rows()
    time.sleep(5)
    assert len(worker.rows()) == 1 and not timed.done()
    worker.order()
    assert timed.result().evaluations > 1
    assert "did not return" not in cluster.log(worker.process)

    worker.order(hang_on=poison)
    doomed, sound = cluster.farm.submit(search_job()), cluster.farm.submit(search_job(seed=1))
    with pytest.raises(JobFailedError, match="did not return within 3 s") as caught:
        doomed.result()
    assert f"[{' '.join(map(str, poison))}]" in str(caught.value)
    assert fixed_part(sound.result()) == expected(1)
    cluster.wait_for_workers(1)

"""A proof by linear programming on real workers, one of which dies on the way."""

from bnfarm.client.sources import explain_job
from tests.explaining import spin_glass
from tests.farm_support import Cluster, family, fixed_part, in_process, wait_until


def proved_despite_a_kill(job, folder):
    with Cluster(folder) as cluster:
        cluster.serve()
        victim, _ = cluster.worker(), cluster.worker()
        cluster.wait_for_workers(2)
        handle = cluster.farm.submit(job)

        def branching():
            status = handle.status()
            assert not status.ended
            return status.best is not None and cluster.status_of(victim).state == "busy"

        wait_until(branching, "a task of the proof on the victim")
        for member in family(victim):
            member.kill()
        result = handle.result()
        assert not cluster.status_of(victim).connected
    return result


def test_a_worker_killed_in_mid_proof_changes_nothing(tmp_path):
    job = explain_job(spin_glass(60, 260), {"k": 2})
    expected = in_process(job)
    assert expected.proved
    assert fixed_part(proved_despite_a_kill(job, tmp_path)) == fixed_part(expected)

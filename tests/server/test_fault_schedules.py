"""Seeded faults against the scheduler. FAULT_SCHEDULES=10000 runs the full set."""

import os
import random

import pytest

from tests.server.simulation import Job, Simulation, Worker

SCHEDULES = int(os.environ.get("FAULT_SCHEDULES", "300"))


def random_job(rng, name):
    sizes = [rng.choice([1, 2, 7, 30, 100]) for _ in range(rng.randint(1, 4))]
    poison = rng.randrange(sum(sizes)) if rng.random() < 0.15 else None
    row_seconds, hangs = rng.choice([1e-5, 1e-3, 0.01, 0.05]), rng.random() < 0.5
    return Job(name, sizes, row_seconds, poison, hangs, lookahead=rng.choice([0, 0, 1, 2]))


def random_farm(seed):
    rng, farm = random.Random(seed), Simulation(tick=0.25)
    sound = [Worker(f"sound{n}", rng.choice([1, 1, 3]), rng.choice([1, 1, 10])) for n in range(4)]
    broken = [
        Worker(f"broken{n}", defect=rng.choice(["wrong", "fails", "nan", "short"]))
        for n in range(rng.choice([0, 0, 1, 2]))
    ]
    workers = sound[: rng.randint(1, 4)] + broken
    for worker in workers:
        farm.after(rng.random(), farm.join, worker)
    for number in range(rng.randint(1, 3)):
        farm.submit(random_job(rng, f"job{number}"))
    for _ in range(rng.randint(0, 10)):
        moment, name, fault = 3 * rng.random(), rng.choice(workers).name, rng.random()
        if fault < 0.25:
            farm.after(moment, farm.cut_link, name, rng.choice([0.05, 0.5, 4, 400]))
        elif fault < 0.6:
            farm.after(moment, farm.disconnect, name, rng.random() < 0.5, 2 * rng.random())
        elif fault < 0.85:
            farm.after(moment, farm.freeze, name, rng.choice([0.3, 3, 15]))
        else:
            farm.after(moment, farm.restart, lambda: rng.random() < 0.7)
    return farm


def test_no_schedule_of_faults_loses_or_double_counts_a_row():
    requeues = backups = poisoned = returns = 0
    for seed in range(SCHEDULES):
        farm = random_farm(seed)
        farm.run()
        for job in farm.jobs.values():
            assert job.ended_at is not None, f"seed {seed}: {job.name} never ended"
            if job.poison is not None:
                assert job.error is not None, f"seed {seed}"
                poisoned += 1
            elif job.error is not None:
                assert "last on the worker broken" in job.error, f"seed {seed}: {job.error}"
        assert all(name.startswith("broken") for name in farm.set_aside), f"seed {seed}"
        requeues += farm.scheduler.requeues
        backups += farm.scheduler.backups
        returns += farm.returns
    assert min(requeues, backups, poisoned, returns) > SCHEDULES / 10, "the faults did not bite"


def seconds_for(sizes, row_seconds, workers, freeze=None):
    farm = Simulation(task_timeout=600)
    for worker in workers:
        farm.join(worker)
    farm.submit(Job("job", sizes, row_seconds))
    if freeze:
        farm.after(1.0, farm.freeze, freeze, 1000)
    farm.run()
    assert farm.jobs["job"].error is None
    return farm.jobs["job"].ended_at


SHAPES = [([50] * 400, 0.001), ([5000], 0.01), ([40], 1.0), ([8] * 30, 0.2)]


@pytest.mark.parametrize(("sizes", "row_seconds"), SHAPES)
def test_a_frozen_or_slow_worker_holds_a_job_up_by_under_five_seconds(sizes, row_seconds):
    alone = seconds_for(sizes, row_seconds, [Worker("a"), Worker("b")])
    frozen = seconds_for(sizes, row_seconds, [Worker("c"), Worker("a"), Worker("b")], freeze="c")
    slow = seconds_for(sizes, row_seconds, [Worker("c", slowness=10), Worker("a"), Worker("b")])
    assert max(frozen, slow) < alone + 5


@pytest.mark.parametrize(("sizes", "row_seconds"), SHAPES)
def test_two_workers_are_kept_busy(sizes, row_seconds):
    work = sum(sizes) * row_seconds
    assert work / seconds_for(sizes, row_seconds, [Worker("a"), Worker("b")]) > 1.7


def test_a_batch_that_is_opened_ahead_fills_the_slots_that_the_last_leaves_idle():
    def busy_share(lookahead):
        farm = Simulation(task_timeout=600)
        farm.join(Worker("a", slots=24))
        farm.submit(job := Job("job", [30] * 40, 0.5, lookahead=lookahead))
        farm.run()
        return 1200 * 0.5 / (24 * job.ended_at)

    assert busy_share(0) < 0.65 and busy_share(1) > 0.95


@pytest.mark.parametrize("slowness", [2, 4])
def test_a_slower_worker_still_shortens_each_generation(slowness):
    workers = [Worker("slow", slowness=slowness), Worker("fast")]
    assert seconds_for([50] * 400, 0.001, workers) < seconds_for(
        [50] * 400, 0.001, [Worker("fast")]
    )


def test_jobs_share_the_workers_by_time_whatever_their_rows_cost():
    farm = Simulation(task_timeout=600)
    for name in "abcd":
        farm.join(Worker(name))
    farm.submit(Job("early", [10**6], 0.002))
    farm.run(until=60)
    farm.jobs["early"].worked = 0
    farm.submit(Job("coarse", [10**4], 0.5))
    farm.submit(Job("generations", [2000] * 1000, 0.001))
    farm.run(until=120)
    for job in farm.jobs.values():
        assert job.worked == pytest.approx(4 * 60 / 3, rel=0.1)


def farm_of(*workers):
    farm = Simulation(task_timeout=600)
    for worker in workers:
        farm.join(worker)
    return farm


@pytest.mark.parametrize("slots", [[1], [2], [1, 1, 1]])
@pytest.mark.parametrize("long_row", [0.05, 1.5, 5])
def test_short_generations_get_their_share_beside_long_rows(slots, long_row):
    def steps(*others):
        farm = farm_of(*(Worker(str(number), count) for number, count in enumerate(slots)))
        for job in (*others, search := Job("search", [20] * 10**4, 2e-4, pause=0.016)):
            farm.submit(job)
        farm.run(until=30)
        return search.step, search.clock

    alone, _ = steps()
    bootstrap = Job("bootstrap", [10**4], long_row)
    beside, clock = steps(bootstrap)
    assert beside > 0.3 * alone and bootstrap.worked > 0.4 * 30 * sum(slots)
    assert beside / clock > 0.75 * alone / 30, "its clock ran while it waited for a slot"


def test_no_slot_is_kept_for_a_plan_that_thinks_for_long():
    farm = farm_of(Worker("a"))
    farm.submit(Job("thinker", [1] * 100, 0.001, pause=1.0))
    farm.submit(Job("bootstrap", [10**4], 0.05))
    farm.run(until=30)
    assert farm.jobs["bootstrap"].worked > 0.95 * 30


@pytest.mark.parametrize("workers", [1, 12])
def test_a_long_task_outlasts_a_link_that_keeps_breaking(workers):
    farm = farm_of(*(Worker(str(number)) for number in range(workers)))
    farm.submit(job := Job("job", [1], 200))
    for moment in range(8, 400, 8):
        for name in farm.workers:
            farm.after(moment, farm.cut_link, name, 0.2)
    farm.run()
    assert job.error is None and job.ended_at < 201

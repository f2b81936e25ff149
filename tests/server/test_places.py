from itertools import pairwise

from bnfarm_server.places import TURN_SECONDS, Places


def ending_times(lengths, arrivals, count, until):
    """Each admitted job runs at full speed. Also how often each was started."""
    places, left, ended, running, starts = Places(count), {}, {}, set(), dict.fromkeys(lengths, 0)
    for now in range(1000, 1000 + until):
        left |= {job: lengths[job] for job in lengths if 1000 + arrivals.get(job, 0) == now}
        earlier, running = running, places.admit(left, now)
        assert len(running) <= count + 1
        for job in running:
            starts[job] += job not in earlier
            left[job] -= 1
            if not left[job]:
                del left[job]
                ended[job] = now - 1000
    return ended, starts


def test_short_jobs_run_in_order_and_take_no_spare_place():
    ended, _ = ending_times({f"{number:02}": 2 for number in range(20)}, {}, 1, 100)
    assert all(ended[second] == ended[first] + 2 for first, second in pairwise(sorted(ended)))


def test_a_short_job_does_not_wait_for_long_ones_however_many():
    for long_jobs in (8, 9, 40):
        lengths = {f"long{number}": 3600 for number in range(long_jobs)} | {"tiny": 2}
        ended, _ = ending_times(lengths, {"tiny": 60}, 8, 100)
        assert ended["tiny"] <= 60 + TURN_SECONDS + 2


def test_long_jobs_are_seldom_put_back_and_the_first_ones_never():
    lengths = {f"long{number}": 3600 for number in range(11)} | {"middling": 60}
    ended, starts = ending_times(lengths, {}, 8, 8000)
    assert ended["middling"] < 600 and len(ended) == 12
    assert [starts[f"long{number}"] for number in range(8)] == [1] * 8
    assert max(starts.values()) < 10

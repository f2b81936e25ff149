"""Default learning on large sampled tables, each in a process of its own. Takes some minutes."""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from benchmarks.harness import duration, network_path, print_table, timed
from benchmarks.learning import learn
from bnfarm.formats.networks import read_network
from bnfarm.inference.sampling import sample
from bnfarm.learning.scores import family_scores

RUNS = [
    *(("alarm", rows) for rows in (10_000, 100_000, 1_000_000)),
    *(("barley", rows) for rows in (5_000, 50_000)),
    *((name, 5_000) for name in ("pigs", "link", "munin2")),
]


def measure(name, rows):
    network = read_network(network_path(name))
    learn(sample(network, 20, seed=0), evaluations=1, max_parents=0)
    data = sample(network, rows, seed=0)
    seconds, result = timed(partial(learn, data), repeats=1)
    margin = result.score - family_scores(data, network.graph).sum()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return name, len(data.names), f"{rows:,}", duration(seconds), f"{peak} MB", f"{margin:+,.0f}"


def main():
    header = ["network", "variables", "rows", "time", "peak memory", "BIC above the true graph's"]
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        print_table("Scale", header, pool.map(measure, *zip(*RUNS, strict=True)))


if __name__ == "__main__":
    main()

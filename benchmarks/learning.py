"""Structure learning beside bnlearn and pyAgrum.

Name the parts to run: peers, proofs (the default two), seeds, ten-seconds.
"""

import math
import subprocess
import sys
from functools import partial

from benchmarks.harness import RSCRIPT, clock, data_path, duration, print_table, ratio, timed
from bnfarm.executors.local import LocalExecutor
from bnfarm.formats.tables import read_table, to_pandas
from bnfarm.jobs.base import Inputs
from bnfarm.jobs.job import Job
from bnfarm.jobs.learn.spec import LearnSpec
from bnfarm.jobs.loop import run_job
from bnfarm.learning.scores import family_scores
from bnfarm.model.dataset import Dataset

# The best BIC that bnlearn, BOSS, GRaSP, FGES or MINOBS reached, in runs made beforehand.
BEST_PEER = {
    "child_5000": -61972.3,
    "insurance_5000": -67730.9,
    "alarm_10000": -105873.9,
    "hailfinder_5000": -251615.1,
    "hepar2_5000": -163767.6,
    "win95pts_5000": -46111.2,
    "andes_5000": -468207.4,
}
RESAMPLES = 50

_R_PROGRAM = """library(bnlearn)
data <- read.csv(commandArgs(TRUE)[1], colClasses = "factor", na.strings = character(0))
data <- data[sapply(data, nlevels) > 1]
spent <- system.time(found <- {call})
cat(spent[["user.self"]] + spent[["sys.self"]], score({graph}, data, type = "bic"))"""


def learn(data, threads=1, report=lambda progress: None, **options):
    job = Job(LearnSpec(**options), Inputs(data=data))
    return run_job(job, LocalExecutor(job, threads), report=report)


def bnlearn(path, call, graph="found"):
    """The seconds of a call, without reading the table, and its graph's BIC."""
    program = _R_PROGRAM.format(call=call, graph=graph)
    output = subprocess.check_output([RSCRIPT, "-e", program, path], text=True)
    return tuple(map(float, output.split()))


def pyagrum(data):
    import pyagrum as gum  # Not above, where it would count in the memory of the scale runs.

    learner = gum.BNLearner(to_pandas(data).astype(str))
    learner.setNumberOfThreads(1)
    learner.useScoreBIC()
    learner.useNoPrior()
    learner.useGreedyHillClimbing()
    seconds, dag = timed(learner.learnDAG, repeats=1)
    graph = tuple(tuple(dag.parents(child)) for child in range(len(data.names)))
    return seconds, family_scores(data, graph).sum()


def default_run(data, target):
    """The seconds that the default search takes to reach a score and to end, and its result."""

    def run():
        start, reached = clock(), []

        def report(progress):
            if progress.best is not None and progress.best > target - 0.01:
                reached.append(clock() - start)

        result = learn(data, report=report)
        return [*reached, clock() - start if result.score > target - 0.01 else math.inf][0], result

    seconds, (first, result) = timed(run, enough=1.0)
    return min(first, seconds) if first < math.inf else first, seconds, result


def beside_peers(name):
    data = read_table(data_path(name))
    tabu_seconds, tabu_score = bnlearn(data_path(name), "tabu(data)")
    climb_seconds, climb_score = pyagrum(data)
    reach, seconds, result = default_run(data, tabu_score)
    return (
        name,
        f"{climb_score:.1f}, {duration(climb_seconds)}",
        f"{tabu_score:.1f}, {duration(tabu_seconds)}",
        f"{duration(reach)} ({ratio(tabu_seconds, reach)})",
        f"{result.score:.1f}, {duration(seconds)}",
        BEST_PEER[name],
    )


def peers():
    learn(read_table(data_path("child_5000")))
    header = ["data", "pyAgrum hill climbing", "bnlearn tabu", "bnfarm reaches tabu's score in"]
    header += ["bnfarm, default", "best of all peers"]
    print_table("BIC and time", header, map(beside_peers, BEST_PEER))


def first_columns(name, count):
    data = read_table(data_path(name))
    return Dataset(data.names[:count], data.labels[:count], data.codes[:count])


def proof_rows():
    for name, count, search in [
        ("asia_10000", 8, "exhaustive"),
        ("child_5000", 11, "exhaustive"),
        ("child_5000", 20, "exact"),
        ("alarm_10000", 22, "exact"),
    ]:
        data = first_columns(name, count)
        learn(first_columns(name, 3), search=search)
        seconds, result = timed(partial(learn, data, search=search), repeats=1)
        if search == "exact":
            assert result.score > learn(data, max_parents=result.max_parents).score - 1e-6
            work = f"at most {result.max_parents} parents"
        else:
            assert result.evaluations == math.factorial(count)
            work = f"{result.evaluations:,} orderings, {result.distinct_graphs:,} graphs"
        yield search, f"{count} columns of {name}", work, duration(seconds)
    call = f"boot.strength(data, R = {RESAMPLES}, algorithm = 'hc')"
    theirs, _ = bnlearn(
        data_path("alarm_10000"), call, "cextend(averaged.network(found), strict = FALSE)"
    )
    data = read_table(data_path("alarm_10000"))
    seconds, _ = timed(partial(learn, data, bootstrap=RESAMPLES), repeats=1)
    work = f"{RESAMPLES} resamples; bnlearn's hill climbing takes {duration(theirs)}"
    yield "bootstrap", "alarm_10000", work, f"{duration(seconds)} ({ratio(theirs, seconds)})"


def proofs():
    print_table("Complete searches", ["search", "data", "work", "time"], proof_rows())


def scores(title, runs):
    def row(name):
        data = read_table(data_path(name))
        found = (f"{learn(data, **options).score:.1f}" for options in runs.values())
        return name, BEST_PEER[name], *found

    print_table(title, ["data", "best of all peers", *runs], map(row, BEST_PEER))


PARTS = {
    "peers": peers,
    "proofs": proofs,
    "seeds": partial(scores, "BIC by seed", {f"seed {n}": {"seed": n} for n in range(3)}),
    "ten-seconds": partial(scores, "BIC after ten seconds", {"--time 10": {"time": 10}}),
}


def main():
    for part in sys.argv[1:] or ("peers", "proofs"):
        PARTS[part]()


if __name__ == "__main__":
    main()

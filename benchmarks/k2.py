"""K2 on random orderings from a cold cache, beside pyAgrum's."""

import math
from functools import partial

import numpy as np
import pyagrum as gum

from benchmarks.harness import data_path, duration, print_table, ratio, timed
from bnfarm.formats.tables import read_table, to_pandas
from bnfarm.learning.k2 import OrderingProblem
from bnfarm.learning.scores import family_scores

TABLES = {"alarm_10000": 5, "hepar2_5000": 3, "andes_5000": 1}
"""With the number of orderings that pyAgrum is timed on."""
ORDERINGS = 20_000
MAX_PARENTS = 4


def peer_learner(data):
    learner = gum.BNLearner(to_pandas(data).astype(str))
    learner.setNumberOfThreads(1)
    learner.useScoreK2()
    learner.useNoPrior()
    learner.setMaxIndegree(MAX_PARENTS)
    return learner


def peer_graphs(learner, orderings):
    graphs = []
    for ordering in orderings.tolist():
        learner.useK2(ordering)
        dag = learner.learnDAG()
        graphs.append(tuple(tuple(dag.parents(child)) for child in range(len(ordering))))
    return graphs


def cold(data, orderings):
    """Packing the cases is timed too; pyAgrum's reading of them is not."""
    return OrderingProblem(data, "k2", MAX_PARENTS).evaluate(orderings)


def measure(name, peer_count):
    data = read_table(data_path(name))
    identity = np.tile(np.arange(len(data.names)), (ORDERINGS, 1))
    orderings = np.random.default_rng(0).permuted(identity, axis=1)
    few = orderings[:peer_count]
    cold(data, few)
    theirs, graphs = timed(partial(peer_graphs, peer_learner(data), few), repeats=1)
    theirs /= peer_count
    single = sum(timed(partial(cold, data, ordering))[0] for ordering in few) / peer_count
    many, scores = timed(partial(cold, data, orderings))
    many /= ORDERINGS
    for graph, score in zip(graphs, scores, strict=False):
        assert math.isclose(family_scores(data, graph, "k2").sum(), score, abs_tol=1e-5), name
    times = duration(theirs), duration(single), ratio(theirs, single)
    return name, *times, duration(many), ratio(theirs, many)


def main():
    print_table(
        f"K2 with at most {MAX_PARENTS} parents: time an ordering",
        ["data", "pyAgrum", "one ordering", "ratio", f"{ORDERINGS:,} orderings", "ratio"],
        (measure(name, count) for name, count in TABLES.items()),
    )


if __name__ == "__main__":
    main()

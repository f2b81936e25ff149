"""Perry and Stilson's comparison: the true network, a topological ordering and the best found.

No figure depends on the clock.
"""

from benchmarks.harness import data_path, network_path, print_table
from benchmarks.learning import learn
from bnfarm.formats.networks import read_network
from bnfarm.formats.tables import read_table
from bnfarm.learning.fitness import FITNESSES
from bnfarm.learning.scores import family_scores
from bnfarm.model.comparison import compare

SEARCHES = {
    "asia": {"exhaustive": {"search": "exhaustive"}},
    "alarm": {
        "ga, 1,000 evaluations": {"search": "ga", "evaluations": 1000},
    },
}


def rows(name):
    truth = read_network(network_path(name))
    data = read_table(data_path(f"{name}_10000"), like=truth)
    true_score = family_scores(data, truth.graph).sum()
    topological = {"ordering": [truth.names[variable] for variable in truth.order]}

    def row(fitness, graph, value, score, network):
        found = compare(network, truth)
        errors = map(len, (found.missing, found.added, found.reversed))
        rmse = "" if fitness == "score" else f"{-value:.4f}"
        return fitness, graph, rmse, f"{score:.1f}", *errors, found.shd

    for fitness in ("score", *FITNESSES):
        value = true_score
        if fitness in FITNESSES:
            value, _ = FITNESSES[fitness](data, seed=0, prior=1.0, observe=()).evaluate(truth.graph)
        yield row(fitness, "true network", value, true_score, truth)
        for label, options in {"topological ordering": topological, **SEARCHES[name]}.items():
            result = learn(data, fitness=fitness, **options)
            yield row(fitness, label, result.fitness, result.score, result.network)


def main():
    header = ["fitness", "graph", "RMSE", "BIC", "missing", "added", "reversed", "SHD"]
    for name in SEARCHES:
        print_table(name.title(), header, rows(name))


if __name__ == "__main__":
    main()

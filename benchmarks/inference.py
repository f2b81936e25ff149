"""Queries, sampling and the inference fitness beside pyAgrum, and the error of AIS-BN.

`python -m benchmarks.inference [PART...]` runs the parts that are named in `PARTS`, or all.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pyagrum

from benchmarks.harness import data_path, duration, network_path, print_table, ratio, timed
from bnfarm.direct.query import METHODS
from bnfarm.executors.local import available_cores
from bnfarm.formats.networks import read_network
from bnfarm.formats.tables import read_table, to_pandas
from bnfarm.inference.clique_tree import CliqueTree
from bnfarm.inference.sampling import sample
from bnfarm.interop import from_pyagrum, to_pyagrum
from bnfarm.learning.fitness import FITNESSES
from bnfarm.learning.k2 import OrderingProblem
from bnfarm.model.dataset import MISSING
from bnfarm.model.evidence import Evidence
from bnfarm.model.graph import children

ENGINES = (pyagrum.LazyPropagation, pyagrum.ShaferShenoyInference)
MAX_PARENTS = 4


def load(name):
    return read_network(network_path(name))


def random_findings(network, queries, findings=5):
    rng = np.random.default_rng(0)
    return [
        {v: int(case[v]) for v in rng.choice(len(case), findings, replace=False).tolist()}
        for case in sample(network, queries).codes.T
    ]


def peer_posteriors(engine, names, evidence):
    engine.setEvidence({names[variable]: state for variable, state in evidence.items()})
    engine.makeInference()
    return [engine.posterior(name) for name in names]


def joined(tensors):
    return np.concatenate([tensor.toarray() for tensor in tensors])


def marginals_row(name):
    network = load(name)
    queries, tree, model = random_findings(network, 4), CliqueTree(network), to_pyagrum(network)
    tree.posterior(Evidence())
    ours, answers = timed(
        lambda: [tree.posterior(Evidence(evidence)) for evidence in queries], repeats=9
    )
    times = []
    for engine in (make(model) for make in ENGINES):
        ask = partial(peer_posteriors, engine, network.names)
        ask({})
        seconds, expected = timed(lambda ask=ask: list(map(ask, queries)), enough=0.5)
        for answer, tensors in zip(answers, expected, strict=True):
            np.testing.assert_allclose(np.concatenate(answer.marginals), joined(tensors), atol=1e-9)
        times.append(seconds)
    return name, duration(ours / 4), duration(min(times) / 4), ratio(min(times), ours)


def marginals():
    print_table(
        "All posterior marginals given 5 findings, tree reused",
        ["network", "bnfarm", "pyAgrum's faster engine", "ratio"],
        map(marginals_row, ["alarm", "hepar2", "andes", "pigs", "munin2", "water", "win95pts"]),
    )


def peer_fitness(fitness, frame, frequencies, ordering):
    """The same work in pyAgrum: K2, tables with the same prior, and a query for each case."""
    names, template = fitness.training.names, pyagrum.BayesNet()
    for name, states in zip(names, fitness.training.labels, strict=True):
        template.add(pyagrum.LabelizedVariable(name, name, list(states)))
    learner = pyagrum.BNLearner(frame, template)

    def evaluate():
        learner.useK2(ordering.tolist()).useScoreBIC().useNoPrior().setMaxIndegree(MAX_PARENTS)
        dag = learner.learnDAG()
        model = learner.useBDeuPrior(1.0).learnParameters(dag, False)
        engine, errors = pyagrum.ShaferShenoyInference(model), []
        for case, observed in zip(fitness.cases, frequencies, strict=True):
            evidence = {v: int(case[v]) for v in np.flatnonzero(case != MISSING)}
            inferred = joined(peer_posteriors(engine, names, evidence))
            errors.append((inferred - observed)[(case == MISSING).repeat(fitness.training.arities)])
        return model, -np.sqrt(np.mean(np.concatenate(errors) ** 2))

    return timed(evaluate, repeats=1)


def held_out_frequencies(fitness):
    codes = fitness.held_out.codes
    for case in fitness.cases:
        rows = codes[:, ((case == codes.T) | (case == MISSING)).all(axis=1)]
        counts = map(np.bincount, rows, [None] * len(rows), fitness.held_out.arities)
        yield np.concatenate(list(counts)) / rows.shape[1]


def judge(data, orderings, name="ls"):
    """From cold caches. Returns the number of distinct graphs."""
    fitness = FITNESSES[name](data, seed=0, prior=1.0, observe=())
    problem = OrderingProblem(fitness.training, "bic", MAX_PARENTS)
    graphs = list(map(problem.graph, orderings))
    return len({graph: fitness.evaluate(graph) for graph in graphs})


def random_orderings(data, count):
    rng = np.random.default_rng(0)
    return np.array([rng.permutation(len(data.names)) for _ in range(count)])


def fitness_row(name, count):
    data = read_table(data_path(name))
    orderings = random_orderings(data, count)
    judge(data, orderings[:1])
    seconds, graphs = timed(lambda: judge(data, orderings), repeats=1)
    fitness = FITNESSES["ls"](data, seed=0, prior=1.0, observe=())
    frame, frequencies = to_pandas(fitness.training), list(held_out_frequencies(fitness))
    times = []
    for ordering in orderings[: max(count // 200, 1)]:
        theirs, (model, expected) = peer_fitness(fitness, frame, frequencies, ordering)
        np.testing.assert_allclose(fitness.evaluate(from_pyagrum(model).graph)[0], expected, 1e-6)
        times.append(theirs)
    ours, theirs = seconds / graphs, np.mean(times)
    return name, graphs, duration(ours), duration(theirs), ratio(theirs, ours)


def fitness():
    print_table(
        "K2 plus the LS fitness, for each graph not seen before",
        ["data", "graphs", "bnfarm", "pyAgrum", "ratio"],
        map(fitness_row, ["alarm_10000", "hepar2_5000", "andes_5000"], [600, 600, 40]),
    )


def sampling_row(name):
    network = load(name)
    rows, peer_rows = (cells // len(network.names) for cells in (10**7, 10**6))
    sample(network, 1)
    seconds, data = timed(lambda: sample(network, rows))
    exact = CliqueTree(network).posterior(Evidence()).marginals
    for column, marginal in zip(data.codes, exact, strict=True):
        shares = np.bincount(column, minlength=len(marginal)) / rows
        np.testing.assert_allclose(shares, marginal, atol=3 / np.sqrt(rows))
    model = to_pyagrum(network)
    peer_seconds, _ = timed(lambda: pyagrum.BNDatabaseGenerator(model).drawSamples(peer_rows))
    ours, theirs = rows / seconds, peer_rows / peer_seconds
    return name, f"{ours:,.0f}", f"{theirs:,.0f}", ratio(ours, theirs)


def sampling():
    print_table(
        "Forward sampling, in rows a second",
        ["network", "bnfarm", "pyAgrum", "ratio"],
        map(sampling_row, ["alarm", "hepar2", "andes", "pigs", "munin2"]),
    )


def unlikely_findings(network, seed, rarest):
    """20 leaves, each in its less likely state or in a random one."""
    rng, priors = (
        np.random.default_rng([20, seed]),
        CliqueTree(network).posterior(Evidence()).marginals,
    )
    leaves = [
        v for v, below in enumerate(children(network.graph)) if network.graph[v] and not below
    ]
    return {
        leaf: int(priors[leaf].argmin() if rarest else rng.integers(network.arities[leaf]))
        for leaf in rng.choice(leaves, 20, replace=False).tolist()
    }


def error_row(network, rarest, samples):
    figures = []
    for seed in range(10):
        evidence = unlikely_findings(network, seed, rarest)
        exact, lw, ais = (
            METHODS[m](network, Evidence(evidence), samples, seed, 1) for m in ("ls", "lw", "ais")
        )
        unobserved = [v for v in range(len(network.names)) if v not in evidence]
        errors = [
            np.concatenate([estimate.marginals[v] - exact.marginals[v] for v in unobserved])
            for estimate in (lw, ais)
        ]
        rmse = np.sqrt(np.mean(np.square(errors), axis=1))
        figures.append([exact.log_p_evidence, *rmse, lw.effective_samples, ais.effective_samples])
    log_p, lw_error, ais_error, lw_size, ais_size = np.mean(figures, axis=0)
    return (
        *("less likely" if rarest else "random", f"{np.exp(log_p):.0e}", f"{samples:,}"),
        *(f"{lw_error:.4f}", f"{ais_error:.4f}", ratio(lw_error, ais_error)),
        *(f"{lw_size:,.0f}", f"{ais_size:,.0f}"),
    )


def errors():
    andes = load("andes")
    print_table(
        "RMSE against the exact marginals on andes with 20 findings, mean of 10 queries",
        ["states", "p(e)", "samples", "lw", "ais", "ratio", "effective, lw", "effective, ais"],
        (error_row(andes, rarest, n) for rarest in (True, False) for n in (100_000, 500_000)),
    )


def threads_row(title, work):
    work(1)
    (one, answer), (many, same) = (timed(partial(work, n)) for n in (1, available_cores()))
    assert answer == same
    return title, duration(one), duration(many), ratio(one, many)


def threads():
    def query(network, evidence, method, threads):
        posterior = METHODS[method](network, Evidence(evidence), 500_000, 0, threads)
        return np.concatenate(posterior.marginals).tolist()

    def search(threads):
        with ThreadPoolExecutor(threads) as pool:
            return sum(pool.map(partial(judge, data), np.array_split(orderings, available_cores())))

    data = read_table(data_path("alarm_10000"))
    orderings = random_orderings(data, 1000)
    queries = [
        ("link", "ls"),
        ("barley", "ls"),
        ("munin2", "ls"),
        ("andes", "lw"),
        ("andes", "ais"),
    ]
    works = {}
    for name, method in queries:
        network = load(name)
        works[f"{method} on {name}"] = partial(query, network, *random_findings(network, 1), method)
    works["LS fitness of 1,000 orderings of alarm"] = search
    print_table(
        "One thread and all cores, with equal answers",
        ["work", "1 thread", f"{available_cores()} threads", "gain"],
        map(threads_row, works, works.values()),
    )


PARTS = {part.__name__: part for part in (marginals, fitness, sampling, errors, threads)}


def main() -> None:
    pyagrum.setNumberOfThreads(1)
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()


if __name__ == "__main__":
    main()

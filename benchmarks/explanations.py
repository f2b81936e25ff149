"""Explanations: the evaluator beside pyAgrum, and proofs beside the NumPy baseline and pgmpy.

`python -m benchmarks.explanations quality` prints instead what the hybrid finds, which does not
depend on the clock.
"""

import math
import multiprocessing
import resource
import runpy
import sys
from collections.abc import Iterator
from functools import cache, partial
from statistics import mean
from typing import Any

import numpy as np

import bnfarm
from benchmarks.harness import MATERIAL, duration, explain_queries, print_table, ratio, timed
from bnfarm.inference.sampling import sample

K = 50
BATCH = 20_000
PGMPY_BYTES, PGMPY_SECONDS = 8 * 2**30, 120
# Network, variables to explain and findings. Nothing was tuned on these.
DRAWN = [
    ("alarm", 20, 8),
    ("child", 16, 3),
    ("insurance", 20, 5),
    ("win95pts", 50, 12),
    ("hailfinder", 30, 10),
    ("water", 22, 5),
    ("barley", 22, 10),
    ("pigs", 70, 50),
    ("munin2", 50, 25),
]

Query = dict[str, Any]


@cache
def network_in(file: str) -> bnfarm.Network:
    return bnfarm.read_network(MATERIAL / "networks" / file)


def explain(query: Query, **options: Any) -> bnfarm.ExplainResult:
    network = network_in(query["network"])
    return bnfarm.explain(network, query["evidence"], query["explain"], workers=1, **options)


def drawn_query(name: str, explained: int, findings: int, seed: int = 100) -> Query:
    """Random variables, with findings from one sampled case."""
    network = network_in(f"{name}.bif.gz")
    case = sample(network, 1, seed).codes[:, 0]
    shuffled = np.random.default_rng(seed).permutation(len(case))
    return {
        "network": f"{name}.bif.gz",
        "evidence": {network.names[v]: network.labels[v][case[v]] for v in shuffled[:findings]},
        "explain": [network.names[v] for v in shuffled[findings : findings + explained]],
    }


def pyagrum_seconds(query: Query, rows: list[list[str]], expected: list[float]) -> float:
    """For one p(x, e), with the faster of its two tree engines, built once and reused."""
    import pyagrum

    model, seconds = bnfarm.to_pyagrum(network_in(query["network"])), []
    for engine_class in (pyagrum.ShaferShenoyInference, pyagrum.LazyPropagation):
        engine = engine_class(model)
        engine.setNumberOfThreads(1)
        engine.setEvidence(query["evidence"] | dict(zip(query["explain"], rows[-1], strict=True)))
        engine.evidenceProbability()

        def evaluate(engine: Any = engine) -> list[float]:
            values = []
            for row in rows:
                for name, state in zip(query["explain"], row, strict=True):
                    engine.chgEvidence(name, state)
                values.append(math.log(engine.evidenceProbability()))
            return values

        took, values = timed(evaluate, enough=0.2)
        assert np.allclose(values, expected, rtol=0, atol=1e-6)
        seconds.append(took / len(rows))
    return min(seconds)


def evaluator_rows() -> Iterator[list[str]]:
    for name, query in explain_queries().items():
        network = network_in(query["network"])
        problem = bnfarm.ExplanationProblem(network, query["evidence"], query["explain"])
        # Possible configurations, because pyAgrum raises an error on the others.
        top = query["top"][::10]
        states = [entry["states"] for entry in top]
        expected = [entry["log_joint"] for entry in top]
        labels = [network.states(variable) for variable in query["explain"]]
        genes = np.array([list(map(list.index, labels, row)) for row in states], dtype=np.int16)
        assert np.allclose(problem.evaluate(genes), expected, rtol=0, atol=1e-9)
        batch = np.resize(genes, (min(BATCH, 10**9 // problem.work), len(labels)))
        ours = timed(partial(problem.evaluate, batch), enough=0.3)[0] / len(batch)
        theirs = pyagrum_seconds(query, states, expected)
        yield [name, duration(ours), duration(theirs), ratio(theirs, ours)]


def proof_rows() -> Iterator[list[str]]:
    baseline = runpy.run_path(str(MATERIAL / "explain" / "baseline.py"))
    our_total = their_total = 0.0
    for name, query in explain_queries().items():
        network_in(query["network"])
        ours, result = timed(partial(explain, query, k=K, search="exact"), enough=0.5)
        net = baseline["Net"](MATERIAL / "networks" / query["network"])
        solve = partial(baseline["solve"], net, *baseline["decode"](net, query), K)
        theirs, (found, proved, _) = timed(solve, enough=0.3)
        values = [explanation.log_joint for explanation in result.explanations]
        assert proved and result.proved
        assert np.allclose(values, [value for value, _ in found], rtol=0, atol=1e-8)
        our_total, their_total = our_total + ours, their_total + theirs
        yield [name, duration(ours), duration(theirs), ratio(theirs, ours)]
    yield ["all", duration(our_total), duration(their_total), ratio(their_total, our_total)]


def pgmpy_map(query: Query) -> tuple[float, dict[str, str]]:
    """Runs in a process of its own, because it builds the whole joint table."""
    from pgmpy.inference import VariableElimination

    engine = VariableElimination(bnfarm.to_pgmpy(network_in(query["network"])))
    resource.setrlimit(resource.RLIMIT_DATA, (PGMPY_BYTES, PGMPY_BYTES))
    ask = partial(engine.map_query, query["explain"], query["evidence"], show_progress=False)
    return timed(ask, repeats=1)


def pgmpy_row(name: str) -> list[str]:
    query = explain_queries()[name]
    ours, result = timed(partial(explain, query, search="exact"), repeats=20)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            theirs, assignment = pool.apply_async(pgmpy_map, (query,)).get(PGMPY_SECONDS)
        except MemoryError:
            return [name, duration(ours), f"over {PGMPY_BYTES >> 30} GB", ""]
        except multiprocessing.TimeoutError:
            return [name, duration(ours), f"over {PGMPY_SECONDS} s", ""]
    assert assignment == result.explanations[0].assignment
    return [name, duration(ours), duration(theirs), ratio(theirs, ours)]


def quality_rows() -> Iterator[list[object]]:
    drawn = {f"{recipe[0]}, drawn": drawn_query(*recipe) for recipe in DRAWN}
    for name, query in (explain_queries() | drawn).items():
        exact = explain(query, k=K, search="exact")
        whole = sum(found.probability for found in exact.explanations)
        row: list[object] = [name, len(query["explain"])]
        for search in ("hybrid", "ga"):
            runs = (explain(query, k=K, search=search, seed=seed) for seed in range(5))
            masses = (sum(found.probability for found in run.explanations) for run in runs)
            row.append(f"{100 * mean(masses) / whole:.1f}")
        yield row


def main() -> None:
    if sys.argv[1:] == ["quality"]:
        title = f"Percent of the top-{K} mass in 5,000 evaluations, mean of 5 seeds"
        print_table(title, ["query", "variables", "hybrid", "ga"], quality_rows())
        return
    explain(explain_queries()["paper1_alarm18"])
    print_table(
        "One p(x, e), in a batch", ["query", "bnfarm", "pyAgrum", "ratio"], evaluator_rows()
    )
    print_table(f"The {K} best, proved", ["query", "bnfarm", "baseline", "ratio"], proof_rows())
    print_table(
        "The best explanation", ["query", "bnfarm", "pgmpy", "ratio"], [pgmpy_row("paper1_alarm18")]
    )


if __name__ == "__main__":
    main()

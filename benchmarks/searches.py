"""The time of one 5,000-evaluation run of each of the papers' searches, evaluations included."""

import math
import statistics
from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.harness import MATERIAL, duration, explain_queries, print_table, timed
from bnfarm.arrays import Floats
from bnfarm.formats.networks import read_network
from bnfarm.inference.explanations.problem import ExplanationProblem
from bnfarm.inference.explanations.query import Query
from bnfarm.jobs.explain.messages import EVALUATE
from bnfarm.jobs.loop import InlineExecutor, Runner
from bnfarm.jobs.tasks import Answer
from bnfarm.search.explanations import SEARCHES
from bnfarm.search.explanations.base import ExplanationSettings

NAMES = ("ga", "umda", "mimic", "ebna", "blanket-ga")
EVALUATIONS, SEEDS = 5000, range(10)


def measure(case: dict[str, Any]) -> Iterator[str]:
    network = read_network(MATERIAL / "networks" / case["network"])
    query = Query.named(network, case["evidence"], case["explain"])
    problem = ExplanationProblem(network, case["evidence"], case["explain"])
    executor = InlineExecutor({"evaluate": lambda batch: Answer(problem.evaluate(batch.rows))})
    proved = [entry["log_joint"] for entry in case["top"]]

    def run(name: str, seed: int) -> Floats:
        search = SEARCHES[name](ExplanationSettings(*query, len(proved), seed))
        spent = Runner(executor).search(search, EVALUATE, None, EVALUATIONS, name).spent
        assert spent == EVALUATIONS
        return search.best()[1]

    for name in NAMES:
        run(name, 0)
        times, found = zip(*(timed(partial(run, name, seed)) for seed in SEEDS), strict=True)
        assert all((values <= [best + 1e-6 for best in proved]).all() for values in found)
        mass = statistics.mean(sum(map(math.exp, values)) for values in found)
        yield f"{duration(statistics.mean(times))} ({mass / sum(map(math.exp, proved)):.1%})"


def main() -> None:
    cases = {name: case for name, case in explain_queries().items() if name.startswith("paper")}
    print_table(
        f"A run of {EVALUATIONS:,} evaluations at the default population size: mean time (and "
        f"share of the top-50 mass) over {len(SEEDS)} seeds",
        ["query", *NAMES],
        ([name, *measure(case)] for name, case in cases.items()),
    )


if __name__ == "__main__":
    main()

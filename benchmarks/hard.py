"""Hard explanations from the UAI competitions, beside toulbar2 and the integer programme.

`python -m benchmarks.hard [best|lists|large]` prints some of the tables. toulbar2 is
`pip install pytoulbar2`. Reading a file is timed for no one.
"""

import gzip
import json
import runpy
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import bnfarm
from benchmarks.harness import MATERIAL, duration, print_table, ratio, timed
from bnfarm.formats.networks.uai import read_evidence, read_query

FOLDER = MATERIAL / "hard"
CASES = json.loads((FOLDER / "answers.json").read_text())
BASELINE = runpy.run_path(str(FOLDER / "baseline.py"))
LARGE = ["pedigree9_mpe", "pedigree13_mpe", "pedigree41_mpe", "Grids_26_mpe"]
PEER_SECONDS = 600


def our_seconds(name: str, k: int, workers: int) -> float:
    case = CASES[name]
    with warnings.catch_warnings(action="ignore"):
        model = bnfarm.read_model(FOLDER / case["model"])
    evidence = read_evidence(FOLDER / case["evidence"])
    over = case["query"] and read_query(FOLDER / case["query"])
    explain = partial(bnfarm.explain, model, evidence, over, k=k, workers=workers)
    seconds, result = timed(explain, repeats=1)
    values = [found.log_joint for found in result.explanations]
    assert result.proved and np.allclose(values, case["log_joints"][:k], rtol=0, atol=1e-5)
    return seconds


def toulbar2_seconds(name: str, k: int) -> float:
    import pytoulbar2

    case = CASES[name]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.uai")
        path.write_bytes(gzip.decompress((FOLDER / case["model"]).read_bytes()))
        shutil.copy(FOLDER / case["evidence"], f"{path}.evid")
        solver = pytoulbar2.CFN(resolution=7)
        solver.Read(str(path))
    seconds, (states, _, _) = timed(solver.Solve, repeats=1)
    # The cost that it reports can be off by a constant, so its answer is evaluated afresh.
    _, factors = BASELINE["read_model"](FOLDER / case["model"])
    value = sum(np.log(table[tuple(states[v] for v in scope)]) for scope, table in factors)
    assert k == 1 and abs(value - case["log_joints"][0]) < 1e-3
    return seconds


def baseline_seconds(name: str, k: int) -> float:
    case = CASES[name]
    sizes, factors = BASELINE["read_model"](FOLDER / case["model"])
    evidence = BASELINE["read_evidence"](FOLDER / case["evidence"])
    over = BASELINE["read_query"](FOLDER / case["query"]) if case["query"] else range(len(sizes))
    free = [variable for variable in over if variable not in evidence]
    solve = partial(BASELINE["best"], sizes, factors, evidence, free, k, PEER_SECONDS)
    seconds, (values, proved) = timed(solve, repeats=1)
    assert proved and np.allclose(values, case["log_joints"], rtol=0, atol=1e-5)
    return seconds


def rows(
    names: Iterable[str], k: int, peer: Callable[[str, int], float], workers: int = 1
) -> Iterator[list[str]]:
    totals = np.zeros(2)
    for name in names:
        ours, theirs = our_seconds(name, k, workers), peer(name, k)
        totals += ours, theirs
        yield [name, duration(ours), duration(theirs), ratio(theirs, ours)]
    yield ["all", *map(duration, totals), ratio(totals[1], totals[0])]


def main() -> None:
    wanted = sys.argv[1:] or ["best", "lists", "large"]
    our_seconds("Promedas_59_mpe", 10, 1)
    if "best" in wanted:
        names = [name for name in CASES if name.startswith("Promedas") and name.endswith("mpe")]
        header = ["query", "bnfarm", "toulbar2", "ratio"]
        print_table("The best explanation, proved", header, rows(names, 1, toulbar2_seconds))
    header = ["query", "bnfarm", "baseline", "ratio"]
    if "lists" in wanted:
        names = [name for name, case in CASES.items() if len(case["log_joints"]) == 10]
        print_table("The 10 best, proved", header, rows(names, 10, baseline_seconds))
    if "large" in wanted:
        print_table("Long proofs, on two cores", header, rows(LARGE, 1, baseline_seconds, 2))
        print(f"\npedigree19 is proved in {duration(our_seconds('pedigree19_mpe', 1, 2))}.")


if __name__ == "__main__":
    main()

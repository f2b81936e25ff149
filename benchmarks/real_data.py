"""The default search on real tables, beside the hill climbing of bnlearn and pyAgrum.

`python -m benchmarks.real_data [PART] [TABLE...]` runs one part, on the tables named or on all:

    ratios   the default search on one thread (the part that runs if none is named)
    minute   `--time 60` on two threads, beside the best known scores
    stops    how far past `--time 2` the search ends, also on 50 random rows of 3,000 variables
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

from benchmarks.harness import MATERIAL, duration, print_table, ratio, timed
from benchmarks.learning import bnlearn, default_run, learn, pyagrum
from bnfarm import InputWarning
from bnfarm.formats.tables import TableOptions, read_table, to_pandas
from bnfarm.model.dataset import Dataset

# The BIC that the memetic search of 0.1.0 reached, which no peer has matched.
BEST_KNOWN = {
    "plants": -227014.8,
    "jester": -224592.6,
    "accidents": -73169.8,
    "pumsb_star": -58287.8,
    "dna": -96652.5,
    "tmovie": -33339.6,
}
SMALL = ("sachs", "adult", "telco", "soybean", "wdbc", "german", "titanic", "pima", "penguins")


def read(name):
    """Numbers are binned and a gap is a state, so that every learner gets the same data."""
    if name == "wide":
        codes = np.random.default_rng(0).integers(2, size=(3000, 50))
        return Dataset([f"V{v}" for v in range(3000)], ["ny"] * 3000, codes)
    return read_table(MATERIAL / "real" / f"{name}.csv.gz", TableOptions(incomplete="state"))


def hill_climbing(data):
    with tempfile.TemporaryDirectory() as folder:
        to_pandas(data).to_csv(path := Path(folder, "data.csv"), index=False)
        return bnlearn(path, "hc(data)")


def ratio_rows(names):
    totals = np.zeros(3)
    for name in names:
        data = read(name)
        (r_seconds, r_score), (gum_seconds, gum_score) = hill_climbing(data), pyagrum(data)
        reach, seconds, result = default_run(data, r_score)
        totals += r_seconds, gum_seconds, seconds
        share = "proved" if result.proved else ""
        if name in BEST_KNOWN:
            share = f"{(result.score - r_score) / (BEST_KNOWN[name] - r_score):.0%}"
        yield (
            f"{name}, {data.rows:,} by {len(data.names)}",
            f"{r_score:.1f}, {duration(r_seconds)}",
            f"{gum_score:.1f}, {duration(gum_seconds)}",
            f"{duration(reach)} ({ratio(r_seconds, reach)})",
            f"{result.score:.1f}, {duration(seconds)}",
            share,
        )
    ours = f"{duration(totals[2])} ({ratio(min(totals[:2]), totals[2])})"
    yield "total", duration(totals[0]), duration(totals[1]), "", ours, ""


def ratios(names):
    header = ["data", "bnlearn hc", "pyAgrum hill climbing", "bnfarm reaches bnlearn's score in"]
    header += ["bnfarm, default", "gain toward the best known"]
    print_table("BIC and time", header, ratio_rows(names or [*BEST_KNOWN, *SMALL]))


def minute(names):
    def row(name):
        score = learn(read(name), threads=2, time=60).score
        return name, BEST_KNOWN[name], f"{score:.1f}", f"{score - BEST_KNOWN[name]:+.1f}"

    header = ["data", "best known", "--time 60", "difference"]
    print_table("BIC after a minute on two cores", header, map(row, names or BEST_KNOWN))


def stops(names):
    def row(name):
        data = read(name)
        seconds, result = timed(lambda: learn(data, time=2), repeats=1)
        return name, duration(seconds - 2), len(result.arcs)

    rows = map(row, names or [*BEST_KNOWN, "wide"])
    print_table("With --time 2", ["data", "ends late by", "arcs"], rows)


def main():
    parts, words = {"ratios": ratios, "minute": minute, "stops": stops}, sys.argv[1:]
    part = parts[words.pop(0)] if words and words[0] in parts else ratios
    warnings.simplefilter("ignore", InputWarning)
    for search in ("exact", "memetic"):  # Loads the kernels.
        learn(read("penguins"), search=search)
    part(words)


if __name__ == "__main__":
    main()

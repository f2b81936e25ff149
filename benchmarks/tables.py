"""Tables: loading and saving beside pandas, and learning with missing cells beside bnlearn."""

import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

import bnfarm
from benchmarks.harness import RSCRIPT, duration, network_path, print_table, ratio, timed
from bnfarm.errors import InputWarning
from bnfarm.formats.tables import TableOptions, read_table, to_pandas, write_table
from bnfarm.inference.missing import log_likelihoods
from bnfarm.inference.sampling import sample
from bnfarm.model.dataset import MISSING, Dataset
from bnfarm.model.domain import Domain
from bnfarm.model.network import Network, Node

STRUCTURAL_EM = """
library(bnlearn)
given <- commandArgs(TRUE)
held_out <- read.csv(given[2], colClasses = "factor")
cases <- read.csv(given[1], colClasses = "character")
cases[] <- Map(factor, cases, lapply(held_out, levels))
spent <- system.time(found <- structural.em(cases, fit = "bayes", fit.args = list(iss = 1),
                                            impute = given[3], return.all = TRUE))
cat(spent[[1]] + spent[[2]], logLik(found$fitted, held_out) / nrow(held_out), narcs(found$dag))
"""


def file_rows(alarm: Network, folder: Path) -> Iterator[list[str]]:
    cases, path = sample(alarm, 1_000_000, 1), folder / "million.csv"
    frame = to_pandas(cases)
    theirs, _ = timed(lambda: frame.to_csv(folder / "pandas.csv", index=False))
    ours, _ = timed(lambda: write_table(cases, path))
    assert path.read_bytes() == (folder / "pandas.csv").read_bytes()
    yield ["write", duration(ours), duration(theirs), ratio(theirs, ours)]

    defaults = pa.cpu_count(), pd.get_option("mode.max_threads")
    for threads, (arrow, pandas) in (("one thread", (1, 1)), ("default threads", defaults)):
        pa.set_cpu_count(arrow)
        pd.set_option("mode.max_threads", pandas)
        ours, read = timed(lambda: read_table(path), enough=5)
        assert np.array_equal(read.aligned(alarm).codes, cases.codes)
        for work, kind in (("read", None), ("read, pandas too giving codes", "category")):
            theirs, _ = timed(lambda kind=kind: len(pd.read_csv(path, dtype=kind)), enough=4)
            yield [f"{work}, {threads}", duration(ours), duration(theirs), ratio(theirs, ours)]


def given_nothing_missing(network: Network) -> Network:
    """Each table without the state `missing`, so that it loses no probability to that state."""
    nodes = []
    for node in network.nodes:
        family = [*node.parents, node.name]
        known = [[state != "missing" for state in network.states(name)] for name in family]
        table = np.asarray(node.table)[np.ix_(*known)]
        states = [state for state in node.states if state != "missing"]
        nodes.append(Node(node.name, states, table / table.sum(-1, keepdims=True), node.parents))
    return Network(nodes)


def missing_rows(
    alarm: Network, folder: Path, rows: int, imputations: list[str]
) -> Iterator[list[object]]:
    whole, held_out = sample(alarm, rows, 2), sample(alarm, 20_000, 3)
    gaps = np.random.default_rng(4).random(whole.codes.shape) < 0.1
    paths = [folder / name for name in ("gaps.csv", "held_out.csv")]
    write_table(Dataset(whole.names, whole.labels, np.where(gaps, MISSING, whole.codes)), paths[0])
    write_table(held_out, paths[1])

    def row(method: str, data: Dataset) -> list[object]:
        seconds, result = timed(lambda: bnfarm.learn(data, workers=1), repeats=2, enough=60)
        network = given_nothing_missing(result.network)
        fit = log_likelihoods(network, held_out.aligned(network)).mean()
        return [method, f"{data.rows:,}", len(result.arcs), f"{fit:.3f}", duration(seconds)]

    yield row("before blanking", whole)
    with_state = Domain(alarm.names, [(*states, "missing") for states in alarm.labels])
    for method, like in (("keep", alarm), ("state", with_state), ("drop", alarm)):
        data = read_table(paths[0], TableOptions(incomplete=method), like)
        yield row(f"`--incomplete {method}`", data)
    for imputation in imputations if shutil.which(RSCRIPT) else []:
        command = [RSCRIPT, "-e", STRUCTURAL_EM, *map(str, paths), imputation]
        seconds, fit, arcs = map(float, subprocess.check_output(command).split())
        method = f"bnlearn `structural.em`, `{imputation}`"
        yield [method, f"{rows:,}", int(arcs), f"{fit:.3f}", duration(seconds)]


def main() -> None:
    warnings.simplefilter("ignore", InputWarning)
    alarm = bnfarm.read_network(network_path("alarm"))
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            "A million rows of Alarm as CSV",
            ["work", "bnfarm", "pandas", "speed-up"],
            file_rows(alarm, Path(folder)),
        )
        # bayes-lw is bnlearn's default, and takes minutes on the larger table.
        for rows, imputations in ((1_000, ["parents", "bayes-lw"]), (10_000, ["parents"])):
            print_table(
                f"Learning Alarm from {rows:,} rows with 10% of the cells blanked",
                ["method", "rows used", "arcs", "held-out log likelihood a row", "time"],
                missing_rows(alarm, Path(folder), rows, imputations),
            )


if __name__ == "__main__":
    main()

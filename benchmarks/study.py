"""The whole study of de Campos et al. (2002): 8,000 runs, on a coordinator with two workers."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from statistics import mean
from typing import Any

import bnfarm
from benchmarks.harness import MATERIAL, duration, explain_queries, print_table
from bnfarm.jobs.study.spec import MASSES, Cell, StudyResult


def write_spec(path: Path, repeats: int) -> None:
    lines = [f"repeats = {repeats}"]
    for name, case in explain_queries().items():
        if name.startswith("paper"):
            lines += [
                "[[experiments]]",
                f"query = {json.dumps(str(MATERIAL.resolve() / 'explain' / f'{name}.json'))}",
                f"network = {json.dumps(str(MATERIAL.resolve() / 'networks' / case['network']))}",
            ]
    path.write_text("\n".join(lines))


@contextmanager
def local_farm(state: Path) -> Iterator[dict[str, Any]]:
    command = [sys.executable, "-m", "bnfarm", "serve", "--workers=2", "--listen=127.0.0.1:0"]
    command += [f"--state={state}", "--dashboard=off", "--metrics=off"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as coordinator:
        try:
            assert coordinator.stdout is not None
            address = coordinator.stdout.readline().removeprefix("Coordinator:").strip()
            assert address, "the coordinator did not start"
            yield {"farm": address, "token_file": state / "token"}
        finally:
            coordinator.terminate()


def check_references(result: StudyResult) -> None:
    cases = explain_queries()
    for reference in result.references:
        assert reference.log_masses is not None
        top = cases[reference.experiment]["top"][0]["log_joint"]
        assert abs(reference.log_masses[0] - top) < 1e-6


def show(result: StudyResult) -> None:
    best = result.best_cells()

    def label(cell: Cell) -> list[object]:
        return [cell.experiment, cell.search, cell.population]

    print_table(
        "Percent of the exact mass, at the best population size",
        ["experiment", "search", "population", *MASSES],
        (
            [*label(cell), *(f"{m.mean:.1f} ± {m.deviation:.1f}" for m in cell.masses.values())]
            for cell in best
        ),
    )
    print_table(
        "Mean mass50 by population size",
        ["experiment", "search", *map(str, dict.fromkeys(c.population for c in result.cells))],
        (
            [*key, *(f"{cell.mass50.mean:.1f}" for cell in cells)]
            for key, cells in groupby(result.cells, lambda cell: (cell.experiment, cell.search))
        ),
    )
    print_table(
        "Mean mass1 by evaluations, over all experiments at their best population sizes",
        ["search", *(str(point.evaluations) for point in best[0].curve)],
        (
            [
                search,
                *(
                    f"{mean(point.mass1 for point in points):.1f}"
                    for points in zip(*(c.curve for c in best if c.search == search), strict=True)
                ),
            ]
            for search in dict.fromkeys(cell.search for cell in best)
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--in-process", action="store_true", help="use two threads and no farm")
    parser.add_argument("--repeats", type=int, default=50)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        spec = Path(scratch, "study.toml")
        write_spec(spec, options.repeats)
        if options.in_process:
            result = bnfarm.study(spec, workers=2)
        else:
            with local_farm(Path(scratch, "state")) as farm:
                result = bnfarm.study(spec, **farm)
    check_references(result)
    show(result)
    where = "in process, two threads" if options.in_process else "coordinator, two workers"
    row = [where, f"{result.runs:,}", duration(result.stats.seconds)]
    print_table("The whole study", ["where", "runs", "time"], [row])


if __name__ == "__main__":
    main()

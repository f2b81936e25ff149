"""What the benchmarks share: their inputs, a timer, and Markdown tables."""

import json
import os
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

MATERIAL = Path(os.environ.get("BNFARM_MATERIAL", Path(__file__).resolve().parents[2] / "shared"))
RSCRIPT = os.environ.get("RSCRIPT", "Rscript")
# BENCHMARK_CLOCK=cpu counts this process's CPU time instead, for a machine that is not quiet.
clock = time.process_time if os.environ.get("BENCHMARK_CLOCK") == "cpu" else time.perf_counter


def network_path(name: str) -> Path:
    return MATERIAL / "networks" / f"{name}.bif.gz"


def data_path(name: str) -> Path:
    return MATERIAL / "data" / f"{name}.csv.gz"


def explain_queries() -> dict[str, dict[str, Any]]:
    """Each has a `network` file, `evidence`, an `explain` set and its proved `top` 50."""
    paths = sorted((MATERIAL / "explain").glob("*.json"))
    return {path.stem: json.loads(path.read_text()) for path in paths}


def timed(work: Callable[[], Any], repeats: int = 3, enough: float = 2.0) -> tuple[float, Any]:
    """The least seconds of up to `repeats` runs, and the last result. Slow work runs once."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < enough:
        start = clock()
        result = work()
        times.append(clock() - start)
    return min(times), result


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{_rounded(seconds / size)} {unit}"
    return f"{_rounded(seconds / 1e-9)} ns"


def ratio(theirs: float, ours: float) -> str:
    return f"{_rounded(theirs / ours)}x"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints each row as it comes."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)

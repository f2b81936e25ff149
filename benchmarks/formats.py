"""Reading and writing network files, beside pyAgrum and pgmpy."""

import logging
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyagrum
from pgmpy import readwrite

from benchmarks.harness import duration, network_path, print_table, ratio, timed
from bnfarm.formats.files import read_bytes
from bnfarm.formats.networks import read_network, write_network
from bnfarm.interop import from_pgmpy, from_pyagrum, to_pgmpy, to_pyagrum
from bnfarm.model.network import Network

HEADER = ["network", "format", "bnfarm", "pyAgrum", "ratio", "pgmpy", "ratio"]
CASES = [
    ("asia", "bif"),
    ("alarm", "bif"),
    ("hepar2", "bif"),
    ("barley", "bif"),
    ("munin2", "bif"),
    ("munin2", "bifxml"),
    ("munin2", "net"),
]
PGMPY_NAMES = {"bif": "BIF", "bifxml": "XMLBIF"}  # Its NET reader takes quadratic time.


def check(found: Network, network: Network) -> None:
    """pyAgrum keeps six digits, and the peers list parents in their own order."""
    for name in network.names:
        axes = [found.parents(name).index(parent) for parent in network.parents(name)]
        table = found.table(name).transpose(*axes, len(axes))
        np.testing.assert_allclose(table, network.table(name), atol=1e-5)


def best(work: Any) -> tuple[float, Any]:
    return timed(work, repeats=30, enough=0.7)


def row(name: str, suffix: str, ours: float, *peers: float | None) -> list[str]:
    cells = [name, suffix, duration(ours)]
    for seconds in peers:
        cells += [duration(seconds), ratio(seconds, ours)] if seconds else ["", ""]
    return cells


def pgmpy_read(path: Path) -> Any:
    return getattr(readwrite, f"{PGMPY_NAMES[path.suffix[1:]]}Reader")(str(path)).get_model()


def pgmpy_write(model: Any, path: Path) -> None:
    getattr(readwrite, f"{PGMPY_NAMES[path.suffix[1:]]}Writer")(model).write(str(path))


def reading(folder: Path) -> Iterator[list[str]]:
    for name, suffix in CASES:
        network, path = read_network(network_path(name)), folder / f"{name}.{suffix}"
        if suffix == "bif":
            path.write_bytes(read_bytes(network_path(name)))
        else:
            write_network(network, path)
        ours, found = best(partial(read_network, path))
        assert found == network
        agrum, model = best(partial(pyagrum.loadBN, str(path)))
        check(from_pyagrum(model), network)
        pgmpy = None
        if suffix in PGMPY_NAMES:
            pgmpy, model = best(partial(pgmpy_read, path))
            check(from_pgmpy(model), network)
        yield row(name, suffix, ours, agrum, pgmpy)


def writing(folder: Path) -> Iterator[list[str]]:
    for name, suffix in CASES:
        network, path = read_network(network_path(name)), folder / f"written.{suffix}"
        ours, _ = best(partial(write_network, network, path))
        assert read_network(path) == network
        save = partial(pyagrum.saveBN, to_pyagrum(network), str(path), True)
        agrum, _ = best(save)
        pgmpy = None
        if suffix in PGMPY_NAMES:
            pgmpy, _ = best(partial(pgmpy_write, to_pgmpy(network), path))
        yield row(name, suffix, ours, agrum, pgmpy)


def main() -> None:
    logging.getLogger("pgmpy").setLevel(logging.ERROR)
    pyagrum.setNumberOfThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        print_table("Reading a network", HEADER, reading(Path(folder)))
        print_table("Writing a network", HEADER, writing(Path(folder)))


if __name__ == "__main__":
    main()

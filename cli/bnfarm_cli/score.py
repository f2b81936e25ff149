from pathlib import Path
from typing import Any

import click

import bnfarm
from bnfarm.direct.score import ScoreSpec
from bnfarm.formats.tables import TableOptions
from bnfarm_cli.flags import FILE, flags, given, json_flag
from bnfarm_cli.show import show_result


@click.command()
@click.argument("network", metavar="GRAPH", type=FILE)
@click.argument("data", type=FILE)
@flags(ScoreSpec, TableOptions)
@json_flag
def score(network: Path, data: Path, as_json: bool, **values: Any) -> None:
    """Score a graph on a table, family by family. Logarithms are natural.

    It judges the graph alone. To judge a network's own probabilities, use `bnfarm validate`.
    """
    show_result(bnfarm.score(network, data, **given(values)), as_json)

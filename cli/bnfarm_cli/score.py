from pathlib import Path
from typing import Any

import click

import bnfarm
from bnfarm.direct.score import ScoreSpec
from bnfarm.formats.tables import TableOptions
from bnfarm_cli.flags import FILE, flags, given, json_flag
from bnfarm_cli.show import show_result


@click.command()
@click.argument("network", metavar="NET", type=FILE)
@click.argument("data", type=FILE)
@flags(ScoreSpec, TableOptions)
@json_flag
def score(network: Path, data: Path, as_json: bool, **values: Any) -> None:
    """Score the graph of a network on a table, family by family. Logarithms are natural."""
    show_result(bnfarm.score(network, data, **given(values)), as_json)

from pathlib import Path
from typing import Any

import click

from bnfarm.model import generate as recipes
from bnfarm.saving import check_writable, write_network
from bnfarm_cli.flags import flags, given, json_flag, output_flag
from bnfarm_cli.show import show_written


@click.command()
@output_flag("NET", "The network to write.", required=True)
@flags(recipes.GenerateSpec)
@json_flag
def generate(output: Path, as_json: bool, **values: Any) -> None:
    """Make a random network, by one of the two recipes of de Campos et al. (2002)."""
    check_writable(output)
    write_network(recipes.generate(recipes.GenerateSpec(**given(values))), output)
    show_written(output, as_json)

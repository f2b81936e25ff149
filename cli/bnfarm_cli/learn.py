from pathlib import Path
from typing import Any

import click

from bnfarm.formats.tables import TableOptions
from bnfarm.jobs.learn.spec import LearnSpec
from bnfarm.placement import Placement
from bnfarm.sources import learn_job, with_comparison
from bnfarm_cli.flags import FILE, flags, given, json_flag, output_flag, plot_flag
from bnfarm_cli.follow import Delivery
from bnfarm_cli.outputs import Outputs


@click.command()
@click.argument("data", type=FILE)
@output_flag("NET", "Save the network, in the format that the suffix names.")
@flags(LearnSpec)
@click.option("--reference", metavar="NET", type=FILE, help="Compare the result with this network.")
@flags(TableOptions, Placement)
@plot_flag
@json_flag
def learn(
    data: Path,
    output: Path | None,
    reference: Path | None,
    plot: Path | None,
    as_json: bool,
    **values: Any,
) -> None:
    """Learn a network from a table: CSV, xlsx or Parquet.

    Ctrl-C stops with the best so far.

    \b
    Example: bnfarm learn cases.csv -o learned.bif
    """
    options = given(values)
    delivery = Delivery(Placement.take(options), as_json, Outputs(plot, output))
    job, truth = learn_job(data, options, reference, delivery.placement.detach)
    if result := delivery.run(job):
        delivery.show(with_comparison(result, truth), truth)

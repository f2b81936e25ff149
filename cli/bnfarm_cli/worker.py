"""`bnfarm worker`."""

import asyncio
import os
from pathlib import Path

import click

from bnfarm.wire.limits import MAX_SLOTS
from bnfarm_cli.flags import FILE, farm_flags

json_logs_flag = click.option(
    "--json-logs",
    is_flag=True,
    envvar="BNFARM_JSON_LOGS",
    show_envvar=True,
    help="Log one JSON object a line.",
)


@click.command()
@farm_flags
@click.option(
    "--slots",
    metavar="N",
    type=click.IntRange(1, MAX_SLOTS),
    default=1,
    show_default=True,
    help="Tasks to run at once. Each takes one core, in a process of its own.",
)
@click.option(
    "--health-file",
    metavar="FILE",
    type=FILE,
    help="Keep this file fresh, for `bnfarm health --health-file`.",
)
@json_logs_flag
@click.option("--parent", type=int, hidden=True, help="End when this process does.")
def worker(
    farm: str | None,
    token_file: str | None,
    slots: int,
    health_file: Path | None,
    json_logs: bool,
    parent: int | None,
) -> None:
    """Start a worker, which takes tasks from a coordinator until it is stopped.

    It may start before the coordinator, and it reconnects by itself.
    """
    from bnfarm.wire.daemon import configure_logs, stop_signal
    from bnfarm.wire.outbox import until_first_ends
    from bnfarm_worker.health import keep_fresh
    from bnfarm_worker.worker import Worker

    async def work() -> None:
        member = Worker(farm, token_file, slots)
        parts = [member.run(stop_signal())]
        if health_file is not None:
            parts.append(keep_fresh(health_file, lambda: member.joined))
        if parent is not None:
            parts.append(_orphaned(parent))
        await until_first_ends(*parts)

    configure_logs(json_logs)
    asyncio.run(work())


async def _orphaned(parent: int) -> None:
    while os.getppid() == parent:
        await asyncio.sleep(0.5)

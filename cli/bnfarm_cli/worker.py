"""`bnfarm worker`."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click

from bnfarm.wire.limits import MAX_SLOTS
from bnfarm_cli.flags import FILE, farm_flags, worker_plugin_flag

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
@worker_plugin_flag
@json_logs_flag
@click.option("--supervised", is_flag=True, hidden=True, help="End when standard input does.")
def worker(
    farm: str | None,
    token_file: str | None,
    slots: int,
    health_file: Path | None,
    plugins: tuple[str, ...],
    json_logs: bool,
    supervised: bool,
) -> None:
    """Start a worker, which takes tasks from a coordinator until it is stopped.

    It may start before the coordinator, and it reconnects by itself.
    """
    from bnfarm.wire.daemon import stop_signal, until_first_ends
    from bnfarm.wire.logs import configure_logs
    from bnfarm_worker.health import keep_fresh
    from bnfarm_worker.worker import Worker

    async def work() -> None:
        member, stop = Worker(farm, token_file, slots, plugins), stop_signal()
        parts = [member.run(stop)]
        if health_file is not None:
            parts.append(keep_fresh(health_file, lambda: member.joined))
        if supervised:
            _when_input_ends(stop.set)
        await until_first_ends(*parts)

    configure_logs(json_logs)
    asyncio.run(work())


def _when_input_ends(action: Callable[[], None]) -> None:
    from bnfarm.wire.daemon import pipe_from_parent

    pipe, loop = pipe_from_parent(), asyncio.get_running_loop()

    def wait() -> None:
        pipe.read()
        with suppress(RuntimeError):  # The loop has ended first.
            loop.call_soon_threadsafe(action)

    threading.Thread(target=wait, daemon=True).start()

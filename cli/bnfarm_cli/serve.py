"""`bnfarm serve` and `bnfarm identity`."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bnfarm.errors import InputError
from bnfarm.wire.address import DASHBOARD_PORT, LOOPBACK, METRICS_PORT, Address
from bnfarm.wire.discovery import DEFAULT_ADDRESS, default_state
from bnfarm.wire.limits import MAX_SLOTS, TASK_TIMEOUT, WORKER_TIMEOUT
from bnfarm_cli import tell
from bnfarm_cli.flags import FILE, F, worker_plugin_flag
from bnfarm_cli.show import print_line
from bnfarm_cli.worker import json_logs_flag

if TYPE_CHECKING:
    from bnfarm_server.serve import Settings

_PEM = click.Path(exists=True, dir_okay=False, path_type=Path)


def _side_flag(name: str, text: str, port: int) -> Callable[[F], F]:
    text += f", or `off`. [default: {LOOPBACK}:{port}, or a free port]"
    return click.option(name, metavar="HOST:PORT", help=text)


@click.command()
@click.option(
    "--listen",
    metavar="HOST:PORT",
    default=str(DEFAULT_ADDRESS),
    show_default=True,
    help="The host 0.0.0.0 lets other machines join; the port 0 takes a free one.",
)
@click.option(
    "--state",
    metavar="DIR",
    type=FILE,
    default=default_state,
    help=f"Where the jobs and the join token are kept. [default: {default_state()}]",
)
@click.option(
    "--workers",
    metavar="N",
    type=click.IntRange(0, MAX_SLOTS),
    default=0,
    help="Also start this many workers here, and keep them running until the coordinator ends.",
)
@worker_plugin_flag
@_side_flag("--dashboard", "Where the dashboard listens", DASHBOARD_PORT)
@_side_flag("--metrics", "Where Prometheus finds the metrics", METRICS_PORT)
@click.option(
    "--active-jobs",
    metavar="N",
    type=click.IntRange(1, 256),
    default=8,
    show_default=True,
    help="Jobs that share the workers at once. The others wait on disk.",
)
@click.option(
    "--task-timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, min_open=True),
    default=TASK_TIMEOUT,
    show_default=True,
    help="A task that runs longer is killed and tried again. Compiling does not count.",
)
@click.option(
    "--worker-timeout",
    metavar="SECONDS",
    type=click.FloatRange(0.5, 3600),
    default=WORKER_TIMEOUT,
    show_default=True,
    help="A worker that is silent for longer is dropped, until it connects again.",
)
@click.option(
    "--share-token", metavar="FILE", type=FILE, help="Write a copy of the join token here too."
)
@click.option(
    "--identity",
    metavar="DIR",
    type=FILE,
    help="Take the key and the token from this folder, made by `bnfarm identity`.",
)
@click.option("--certificate", metavar="FILE", type=_PEM, help="Your own TLS certificate chain.")
@click.option("--key", metavar="FILE", type=_PEM, help="Its private key.")
@click.option(
    "--authority",
    metavar="FILE",
    type=_PEM,
    help="The authority that signs it. Tokens then outlast a renewal.",
)
@json_logs_flag
def serve(
    listen: str,
    workers: int,
    plugins: tuple[str, ...],
    certificate: Path | None,
    key: Path | None,
    authority: Path | None,
    json_logs: bool,
    **settings: Any,
) -> None:
    """Start a coordinator, which holds the jobs and hands their tasks to workers.

    Every call to it needs TLS and the join token, which it writes to DIR/token. Your own commands
    on this machine find both the coordinator and the token. Started again on the same folder, it
    resumes its jobs.
    """
    from bnfarm.wire.logs import configure_logs
    from bnfarm_server.identity import OwnCertificate
    from bnfarm_server.serve import Settings
    from bnfarm_worker.inventory import plugin_names

    if plugins and not workers:
        raise InputError("only workers load plug-ins", "Add --workers, or give --plugin to each.")
    if plugins:
        plugin_names(plugins)  # Workers that cannot load them would start again for ever.
    if certificate and key:
        settings["own_certificate"] = OwnCertificate(certificate, key, authority)
    elif certificate or key or authority:
        raise InputError("your own certificate needs both --certificate and --key")
    configure_logs(json_logs)
    # A plan that computes in Python would otherwise hold up each message for 5 ms.
    sys.setswitchinterval(0.0005)
    worker_flags = [f"--plugin={source}" for source in plugins] + ["--json-logs"] * json_logs
    asyncio.run(_serve(Settings(Address.parse(listen), **settings), workers, worker_flags))


async def _serve(settings: "Settings", workers: int, worker_flags: list[str]) -> None:
    from bnfarm.wire.daemon import stop_signal, until_first_ends
    from bnfarm_server.local_workers import local_workers
    from bnfarm_server.serve import serving

    stop = stop_signal()
    async with serving(settings) as farm:
        lines = {
            "Coordinator:": farm.address,
            "Join token:": farm.token_file,
            "Dashboard:": farm.dashboard,
            "Metrics:": farm.metrics,
        }
        # Like the log, these lines may have nowhere to go.
        with suppress(OSError):
            for label, value in lines.items():
                if value:
                    print_line(f"{label:12} {value}")
        flags = [f"--farm={farm.address.dialled}", f"--token-file={farm.token_file}"]
        async with local_workers(workers, flags + worker_flags):
            await until_first_ends(stop.wait(), farm.timekeeper)


@click.command()
@click.argument("folder", metavar="DIR", type=FILE)
def identity(folder: Path) -> None:
    """Make a farm's key and join token in DIR ahead of time, for `bnfarm serve --identity DIR`.

    Workers and clients need only DIR/token. An identity that is already there is kept.
    """
    from bnfarm_server.identity import KEY_FILE, TOKEN_FILE, load_identity

    load_identity(folder)
    tell(f"The key is {folder / KEY_FILE}, and the join token is {folder / TOKEN_FILE}.")

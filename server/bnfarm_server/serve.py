"""Starting a coordinator and its side servers, and stopping them again."""

import asyncio
import errno
import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

import grpc
import structlog
from filelock import FileLock, Timeout
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from bnfarm.errors import InputError
from bnfarm.wire import farm_pb2 as pb
from bnfarm.wire.address import DASHBOARD_PORT, LOOPBACK, METRICS_PORT, Address
from bnfarm.wire.channel import SERVER_OPTIONS
from bnfarm.wire.discovery import leave_note
from bnfarm.wire.farm_pb2_grpc import add_FarmServicer_to_server
from bnfarm_server.coordinator import Coordinator
from bnfarm_server.hub import Hub
from bnfarm_server.identity import TOKEN_FILE, Identity, OwnCertificate, load_identity
from bnfarm_server.metrics import start_metrics
from bnfarm_server.scheduler.machine import Scheduler
from bnfarm_server.service import Guard, Service
from bnfarm_server.store import Store

T = TypeVar("T")

OFF = "off"

log = structlog.get_logger()


@dataclass(frozen=True)
class Settings:
    listen: Address
    state: Path
    active_jobs: int
    task_timeout: float
    worker_timeout: float
    dashboard: str | None = None
    """HOST:PORT, `off`, or None for the default port or else a free one. `metrics` is alike."""
    metrics: str | None = None
    identity: Path | None = None
    own_certificate: OwnCertificate | None = None
    share_token: Path | None = None


class Serving(NamedTuple):
    address: Address
    token_file: Path
    dashboard: str | None
    metrics: str | None
    timekeeper: asyncio.Task[None]
    """It ends only by a fault, and the coordinator must then end too."""


@asynccontextmanager
async def serving(settings: Settings) -> AsyncIterator[Serving]:
    async with AsyncExitStack() as stack:
        stack.callback(_lock(settings.state).release)
        identity, token_file = _identity(settings), settings.state / TOKEN_FILE
        store = Store(settings.state / "jobs.sqlite")
        stack.callback(store.close)
        guard = Guard(identity.token)
        server = grpc.aio.server(interceptors=[guard], options=SERVER_OPTIONS)
        stack.push_async_callback(server.stop, None)
        address = _bind(server, settings.listen, identity)
        if settings.share_token is not None:
            identity.token.write(settings.share_token)
        try:
            stack.callback(leave_note(address, token_file).unlink, missing_ok=True)
        except OSError as error:
            log.info("commands on this machine will need --token-file", reason=str(error))

        hub = Hub(Scheduler(settings.task_timeout, settings.worker_timeout))
        timekeeper = asyncio.create_task(hub.keep_time())
        stack.callback(timekeeper.cancel)
        coordinator = Coordinator(store, hub, settings.active_jobs)
        stack.push_async_callback(coordinator.close)
        await _add_services(server, coordinator)
        await server.start()
        stack.push_async_callback(guard.drain)
        # Again, so that calls end before the jobs that they use.
        stack.push_async_callback(server.stop, None)

        async def dashboard(place: Address) -> str:
            from bnfarm_server.dashboard import start_dashboard

            page = await start_dashboard(coordinator, *place, identity.dashboard_token)
            stack.push_async_callback(page.close)
            return page.url

        async def metrics(place: Address) -> str:
            exporter = start_metrics(coordinator, place)
            stack.callback(exporter.server_close)
            stack.callback(exporter.shutdown)
            return f"http://{Address(place.host, exporter.server_port).dialled}/metrics"

        yield Serving(
            address,
            token_file,
            await _side_server(dashboard, settings.dashboard, DASHBOARD_PORT),
            await _side_server(metrics, settings.metrics, METRICS_PORT),
            timekeeper,
        )


def _lock(state: Path) -> FileLock:
    lock = FileLock(state / "lock", timeout=1)
    try:
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        problem, remedy = (
            "another coordinator uses this folder",
            "Stop it, or give another --state.",
        )
        raise InputError(problem, remedy, str(state)) from None
    except OSError as error:
        problem = f"cannot keep the farm's state here: {error.strerror}"
        raise InputError(problem, "Give another --state.", str(state)) from None
    return lock


def _identity(settings: Settings) -> Identity:
    identity = load_identity(settings.identity or settings.state, settings.own_certificate)
    if settings.identity is not None:
        identity.token.write(settings.state / TOKEN_FILE)
    return identity


def _bind(server: grpc.aio.Server, address: Address, identity: Identity) -> Address:
    credentials = grpc.ssl_server_credentials([(identity.key, identity.chain)])
    try:
        # gRPC binds whichever of a name's addresses are free, so two coordinators could share
        # `localhost`; and it gives no reason when it fails. One plain bind settles both.
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        with socket.create_server(address, family=family) as probe:
            host = probe.getsockname()[0]
        port = server.add_secure_port(str(Address(host, address.port)), credentials)
    except (OSError, RuntimeError) as error:
        raise _cannot_listen(address, error, "--listen") from None
    return Address(host, port)


def _cannot_listen(address: Address, error: Exception, flag: str) -> InputError:
    reason = "the port is in use"
    if isinstance(error, OSError) and error.errno and error.errno != errno.EADDRINUSE:
        # Libraries reword the system's reason.
        unknown = isinstance(error, socket.gaierror) or error.errno < 0
        reason = "there is no such host" if unknown else os.strerror(error.errno)
    remedy = f"If another coordinator runs there, use it or stop it; or give another {flag}."
    return InputError(f"cannot listen on {address}: {reason}", remedy)


async def _add_services(server: grpc.aio.Server, coordinator: Coordinator) -> None:
    add_FarmServicer_to_server(Service(coordinator), server)  # type: ignore[arg-type]
    farm, checker = pb.DESCRIPTOR.services_by_name["Farm"].full_name, health.aio.HealthServicer()
    await checker.set(farm, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checker, server)
    reflection.enable_server_reflection(
        [farm, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )


async def _side_server(
    start: Callable[[Address], Awaitable[str]], chosen: str | None, default_port: int
) -> str | None:
    if chosen == OFF:
        return None
    address = Address.parse(chosen or LOOPBACK, default_port)
    try:
        return await start(address)
    except (OSError, InputError) as error:
        if chosen is not None:
            raise _cannot_listen(address, error, f"--{start.__name__}") from None
    return await start(Address(LOOPBACK, 0))

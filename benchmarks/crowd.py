"""Workers that speak the real protocol and only wait, so that hundreds fit on a machine."""

import asyncio
import heapq
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import grpc
import numpy as np

from bnfarm.jobs.job import Job
from bnfarm.jobs.learn.messages import EVALUATE, INFER
from bnfarm.jobs.tasks import Answer
from bnfarm.wire import farm_pb2 as pb
from bnfarm.wire.address import Address
from bnfarm.wire.channel import dialling, metadata
from bnfarm.wire.check import run_check
from bnfarm.wire.codec import answer_message, read_block
from bnfarm.wire.daemon import VERSION, until_first_ends
from bnfarm.wire.farm_pb2_grpc import FarmStub
from bnfarm.wire.link import Link
from bnfarm.wire.token import Token
from tests.farm_support import Cluster


@dataclass
class Tally:
    tasks: Counter[str] = field(default_factory=Counter)
    """By worker."""
    busy_seconds: dict[bytes, float] = field(default_factory=dict)
    """By block, so that a backup copy does not count as use."""


@asynccontextmanager
async def simulated_workers(
    cluster: Cluster,
    like: Job,
    count: int,
    row_seconds: Callable[[], float],
    slots: int = 1,
    address: str | None = None,
) -> AsyncIterator[Tally]:
    """They serve learning jobs on the data of `like`, with a made-up fitness."""
    place, token = Address.parse(address or cluster.address), Token.read(cluster.token_file)
    check, operations, tally = run_check(), like.operations(), Tally()

    def outcome(task: pb.Task) -> pb.Outcome:
        if not task.job:
            return pb.Outcome(task=task.id, answer=answer_message(check))
        block = read_block(task)
        if block.operation not in (EVALUATE.name, INFER.name):
            answer = operations[block.operation](block)
            return pb.Outcome(task=task.id, answer=answer_message(answer))
        answer = Answer(block.rows @ np.arange(block.rows.shape[1], dtype=np.float64))
        seconds = sum(row_seconds() for _ in block.rows)
        tally.busy_seconds.setdefault(task.rows.data, seconds)
        return pb.Outcome(task=task.id, answer=answer_message(answer), seconds=seconds)

    async def work(name: str) -> None:
        link: Link[pb.Report, pb.Orders] = Link(pb.Report)
        hello = pb.Hello(id=name, name=name, version=VERSION, slots=slots)

        async def obey() -> None:
            loop, free_at = asyncio.get_running_loop(), [0.0] * slots
            while (orders := await call.read()) is not grpc.aio.EOF:
                for done in map(outcome, link.take(orders).tasks):
                    end = max(free_at[0], loop.time()) + done.seconds
                    heapq.heapreplace(free_at, end)
                    loop.call_at(end, link.put, pb.Report(outcomes=[done]))
                    tally.tasks[name] += 1

        async with grpc.aio.secure_channel(**dialling(place, token, bulk=True)) as channel:
            call = FarmStub(channel).Work(metadata=metadata(token))
            await call.write(pb.Report(hello=hello))
            welcome = (await call.read()).welcome
            await until_first_ends(obey(), link.speak(call.write, 0, welcome.timeout))

    async with asyncio.TaskGroup() as group:
        workers = [group.create_task(work(f"simulated:{number}")) for number in range(count)]
        yield tally
        for worker in workers:
            worker.cancel()

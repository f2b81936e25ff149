"""Workers that speak the real protocol and compute nothing, so that hundreds fit on a machine."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import grpc
import numpy as np

from bnfarm.jobs.explain.messages import EVALUATE, LOG_P_EVIDENCE, MINI_BUCKET_BOUND
from bnfarm.jobs.operation import Evaluated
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


@asynccontextmanager
async def simulated_workers(
    cluster: Cluster, count: int, row_seconds: float
) -> AsyncIterator[Counter[str]]:
    """They serve explain jobs, with a made-up fitness. Yields the tasks answered, by worker."""
    address, token, check = (
        Address.parse(cluster.address),
        Token.read(cluster.token_file),
        run_check(),
    )
    answered: Counter[str] = Counter()
    made_up = (
        EVALUATE.bind(lambda genes, _: Evaluated(-1.0 - np.sum(genes, axis=1)))
        | LOG_P_EVIDENCE.bind(lambda *_: 0.0)
        | MINI_BUCKET_BOUND.bind(lambda *_: None)
    )

    def outcome(task: pb.Task) -> pb.Outcome:
        if not task.job:
            return pb.Outcome(task=task.id, answer=answer_message(check))
        block = read_block(task)
        answer = answer_message(made_up[block.operation](block))
        return pb.Outcome(task=task.id, answer=answer, seconds=row_seconds * len(block.rows))

    async def work(name: str) -> None:
        link: Link[pb.Report, pb.Orders] = Link(pb.Report)
        hello = pb.Hello(id=name, name=name, version=VERSION, slots=1)

        async def obey() -> None:
            loop, free_at = asyncio.get_running_loop(), 0.0
            while (orders := await call.read()) is not grpc.aio.EOF:
                for done in map(outcome, link.take(orders).tasks):
                    free_at = max(free_at, loop.time()) + done.seconds
                    loop.call_at(free_at, link.put, pb.Report(outcomes=[done]))
                    answered[name] += 1

        async with grpc.aio.secure_channel(**dialling(address, token, bulk=True)) as channel:
            call = FarmStub(channel).Work(metadata=metadata(token))
            await call.write(pb.Report(hello=hello))
            welcome = (await call.read()).welcome
            await until_first_ends(obey(), link.speak(call.write, 0, welcome.timeout))

    async with asyncio.TaskGroup() as group:
        workers = [group.create_task(work(f"simulated:{number}")) for number in range(count)]
        yield answered
        for worker in workers:
            worker.cancel()

import asyncio
import random

import pytest

from bnfarm.wire import farm_pb2 as pb
from bnfarm.wire.limits import PIECE_BYTES
from bnfarm.wire.link import Link


@pytest.mark.parametrize("seed", range(10))
async def test_each_message_arrives_once_and_in_order_however_connections_break(seed):
    rng, said, heard = random.Random(seed), [], []
    worker, coordinator = Link(pb.Report), Link(pb.Orders)
    on_their_way = []

    async def write(message):
        assert message.ByteSize() < PIECE_BYTES + 100
        on_their_way.append(message.SerializeToString())
        await asyncio.sleep(0)

    def connect():
        on_their_way.clear()
        return asyncio.create_task(worker.speak(write, coordinator.received, timeout=3600))

    async def confirm(orders):
        worker.take(orders)

    connection, way_back = connect(), asyncio.create_task(coordinator.speak(confirm, 0, 3600))
    while len(heard) < 40:
        chance = rng.random()
        if chance < 0.2:
            size = rng.choice([1, 1, 1, PIECE_BYTES - 20, 3 * PIECE_BYTES])
            said.append(pb.Outcome(task=len(said), failure="x" * size))
            worker.put(pb.Report(outcomes=said[-1:]))
        elif chance < 0.25:
            connection.cancel()
            await asyncio.wait([connection])
            connection = connect()
        elif chance < 0.3:
            coordinator.put(pb.Orders())
        elif on_their_way:
            heard += coordinator.take(pb.Report.FromString(on_their_way.pop(0))).outcomes
        await asyncio.sleep(0)
    connection.cancel()
    way_back.cancel()
    assert heard == said[: len(heard)]

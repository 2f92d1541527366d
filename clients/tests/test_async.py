"""What only the asyncio client does. The tests of retrying and resuming run on both clients."""

import asyncio
import inspect
import pickle

import numpy as np
import pytest

import gridsolve
from servers import replica, wait_for

VAST = gridsolve.Sparse((250_000, 250_000), [(0, 0)])


def test_both_clients_have_the_same_methods_and_arguments():
    def methods(kind):
        return {
            name: inspect.signature(method).parameters
            for name, method in inspect.getmembers(kind, inspect.isfunction)
            if not name.startswith("_")
        }

    assert methods(gridsolve.AsyncClient) == methods(gridsolve.Client)
    assert len(methods(gridsolve.Client)) == 8


def test_calls_run_side_by_side_in_any_event_loop(server):
    client = pickle.loads(pickle.dumps(gridsolve.AsyncClient(server.address)))

    async def main():
        spread, game, totals, *rows = await asyncio.gather(
            client.spread_stones([[3, 0, 0]], include_transfers=True),
            client.grid_game([[2, 5, 4], [1, 5, 1]]),
            client.coverage_totals([[1, 0, 1]]),
            *(client.coverage([[1] + n * [0]]) for n in range(20)),
        )
        assert spread.transfers["steps"].tolist() == [1, 2]
        assert (game.second_robot_points, totals.summary.stations) == (4, 2)
        assert [row.distances.max() for row in rows] == list(range(20))

    asyncio.run(main())
    asyncio.run(main())


def test_tiles_come_by_async_for_and_then_the_totals(server):
    async def main():
        async with gridsolve.AsyncClient(server.address) as client:
            tiles = client.coverage_tiles(VAST, window=(5, 0, 900, 700))
            assert (tiles.origin, tiles.shape) == ((5, 0), (900, 700))
            return [tile.distances async for tile in tiles], tiles.totals

    parts, totals = asyncio.run(main())
    assert len(parts) > 1
    np.testing.assert_array_equal(np.vstack(parts), np.add.outer(np.arange(5, 905), np.arange(700)))
    assert totals.summary.cells.farthest == (904, 699)


def test_a_refusal_is_the_blocking_clients(server):
    async def main():
        async with gridsolve.AsyncClient(server.address) as client:
            with pytest.raises(gridsolve.DeadlineExceededError):
                await client.coverage_totals(VAST, metric="euclidean", timeout=0.1)
            await client.coverage([[7]])

    with pytest.raises(gridsolve.InvalidArgumentError) as refusal:
        asyncio.run(main())
    assert (refusal.value.field, refusal.value.__context__) == ("city", None)


async def cancel_coverage(client):
    started = asyncio.Event()
    progress = lambda fraction: fraction and started.set()  # noqa: E731
    task = asyncio.create_task(client.coverage_totals(VAST, metric="euclidean", progress=progress))
    await started.wait()
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled()


async def cancel_stones(client):
    noise = np.random.default_rng(7).integers(0, 1000, (1024, 1024))
    with pytest.raises(asyncio.TimeoutError):
        await asyncio.wait_for(client.spread_stones(noise, target=noise.T), 0.7)


async def leave_tiles(client):
    async with client.coverage_tiles(VAST) as tiles:
        assert (await anext(tiles)).distances[0, 7] == 7


@pytest.mark.parametrize("give_up", [cancel_coverage, cancel_stones, leave_tiles])
def test_giving_up_stops_the_servers_work(give_up):
    async def main(server):
        async with gridsolve.AsyncClient(server.address) as client:
            await give_up(client)
            # While the connection is still open.
            await asyncio.to_thread(wait_for, lambda: "CANCELLED" in server.log(), "the call's end")

    with replica() as server:
        asyncio.run(main(server))

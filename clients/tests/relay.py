"""A relay that breaks the real server's answers on cue, and a way to test both clients alike."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice

import grpc
import numpy as np
from google.rpc import error_details_pb2, status_pb2

import gridsolve
from gridsolve.v1 import solver_pb2

SERVICE = "gridsolve.v1.SolverService"


class Relay:
    """Passes each call on. `script` has a function for each attempt, to tamper with its answer."""

    def __init__(self, channel):
        self.channel, self.script, self.requests, self.timeouts = channel, [], [], []
        # The release to name in place of the server's own, or "" for none.
        self.release = None

    def coverage(self, request, context):
        self.requests.append(solver_pb2.ComputeCoverageRequest.FromString(request))
        yield from self.answer("ComputeCoverage", request, context)

    def unary(self, method):
        return lambda request, context: next(iter(self.answer(method, request, context)))

    def answer(self, method, request, context):
        self.timeouts.append(context.time_remaining())
        call = self.channel.unary_stream(f"/{SERVICE}/{method}")(request)
        try:
            messages = list(call)
        except grpc.RpcError:
            context.set_trailing_metadata(self.passed(call))
            context.abort(call.code(), call.details())
        context.send_initial_metadata(self.passed(call))
        return self.script.pop(0)(messages, context) if self.script else messages

    def passed(self, call):
        headers = [*call.initial_metadata(), *call.trailing_metadata()]
        named = [(k, self.release or v) for k, v in headers if k == "gridsolve-version"]
        return [] if self.release == "" else named


@contextmanager
def relaying(address):
    with grpc.insecure_channel(address) as channel, ThreadPoolExecutor(2) as pool:
        relay = Relay(channel)
        methods = {
            "ComputeCoverage": grpc.unary_stream_rpc_method_handler(relay.coverage),
            "SpreadStones": grpc.unary_unary_rpc_method_handler(relay.unary("SpreadStones")),
            "PlayGridGame": grpc.unary_unary_rpc_method_handler(relay.unary("PlayGridGame")),
        }
        front = grpc.server(pool, [grpc.method_handlers_generic_handler(SERVICE, methods)])
        relay.address = f"127.0.0.1:{front.add_insecure_port('127.0.0.1:0')}"
        front.start()
        yield relay
        front.stop(None).wait()


class Blocking:
    """An `AsyncClient` that is called as a `Client` is."""

    def __init__(self, *arguments, **settings):
        self.client = gridsolve.AsyncClient(*arguments, **settings)
        self.loop = asyncio.new_event_loop()

    def __getattr__(self, method):
        return lambda *a, **k: self.loop.run_until_complete(getattr(self.client, method)(*a, **k))

    def coverage_tiles(self, *arguments, **options):
        tiles = self.client.coverage_tiles(*arguments, **options)
        self.loop.run_until_complete(tiles.__aenter__())

        async def following():
            return await anext(tiles, None)

        return iter(lambda: self.loop.run_until_complete(following()), None)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
        self.loop.close()


def retiled(messages, width):
    """Cuts tiles into pieces of single rows, with progress after each."""
    for message in messages:
        tile = solver_pb2.ComputeCoverageResponse.FromString(message).tile
        if not tile.HasField("distances"):
            yield message
        rows, cols = tile.distances.rows, tile.distances.cols
        for row, col in ((row, col) for row in range(rows) for col in range(0, cols, width)):
            piece = solver_pb2.Tile()
            piece.CopyFrom(tile)
            piece.origin.row += row
            piece.origin.col += col
            for grid in (grid for _, grid in piece.ListFields()[1:]):
                cells = np.frombuffer(grid.packed.data, np.uint8).reshape(rows, cols, -1)
                grid.packed.data = cells[row, col : col + width].tobytes()
                grid.rows, grid.cols = 1, min(width, cols - col)
            progress = solver_pb2.Progress(done=row * cols + col, total=rows * cols)
            yield solver_pb2.ComputeCoverageResponse(tile=piece).SerializeToString()
            yield solver_pb2.ComputeCoverageResponse(progress=progress).SerializeToString()


def cut(after, width=10, code=grpc.StatusCode.UNAVAILABLE):
    def tamper(messages, context):
        yield from islice(retiled(messages, width), after)
        if code is not None:
            context.abort(code, "cut on cue")

    return tamper


def refuse(code=grpc.StatusCode.UNAVAILABLE, retry_after=0, pushback=None):
    def tamper(_, context):
        retry, status = error_details_pb2.RetryInfo(), status_pb2.Status(code=code.value[0])
        retry.retry_delay.seconds = retry_after
        status.details.add().Pack(retry)
        trailers = [("grpc-status-details-bin", status.SerializeToString())]
        trailers += [] if pushback is None else [("grpc-retry-pushback-ms", pushback)]
        context.set_trailing_metadata(trailers)
        context.abort(code, "refused on cue")

    return tamper

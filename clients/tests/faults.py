"""A relay in front of a server, which gives each call the fault that its caller asks for.

A call's bearer token is "ID:FAULT,FAULT,...". The first call with that token meets the first
fault, the next the second, and those after the last meet none. Progress counts as no message.

    pass      None.
    cutN      UNAVAILABLE after N messages, or before the summary if that is sooner.
    resetN    The same with CANCELLED, as a stream that was reset shows.
    late      UNAVAILABLE in place of the summary.
    busy      UNAVAILABLE at once, asking for a wait of a minute.
    old       No `gridsolve-version`, as from release 0.1.
    nositing  FAILED_PRECONDITION if the request has `siting`.
    split     Each route comes in two entries.
"""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
from google.rpc import error_details_pb2, status_pb2

from gridsolve.v1 import solver_pb2

UNAVAILABLE = grpc.StatusCode.UNAVAILABLE


class Relay(grpc.GenericRpcHandler):
    def __init__(self, channel):
        self.channel = channel
        self.calls = Counter()

    def service(self, details):
        token = dict(details.invocation_metadata)["authorization"]
        faults = token.partition(":")[2].split(",")[self.calls[token] :]
        self.calls[token] += 1
        # On the wire, a unary call is a stream of one message.
        return grpc.unary_stream_rpc_method_handler(
            lambda request, context: self.relay(details.method, request, context, *faults[:1])
        )

    def relay(self, method, request, context, fault="pass"):
        refuse_at_once(request, context, fault)
        call = self.channel.unary_stream(method)(request)
        context.add_callback(call.cancel)

        def passed_on(metadata):
            return [pair for pair in metadata if (fault, pair[0]) != ("old", "gridsolve-version")]

        if headers := passed_on(call.initial_metadata()):
            context.send_initial_metadata(headers)
        try:
            yield from spoil(call, context, fault) if method.endswith("Coverage") else call
        except grpc.RpcError as error:
            context.set_trailing_metadata(passed_on(error.trailing_metadata() or ()))
            context.abort(error.code(), error.details())


def refuse_at_once(request, context, fault):
    if fault == "busy":
        status = status_pb2.Status(code=UNAVAILABLE.value[0], message=fault)
        status.details.add().Pack(error_details_pb2.RetryInfo(retry_delay={"seconds": 60}))
        context.set_trailing_metadata([("grpc-status-details-bin", status.SerializeToString())])
    if fault in ("busy", "cut0"):
        context.abort(UNAVAILABLE, fault)
    if fault == "nositing" and solver_pb2.ComputeCoverageRequest.FromString(request).HasField(
        "siting"
    ):
        context.abort(grpc.StatusCode.FAILED_PRECONDITION, "the sites were chosen already")


def spoil(call, context, fault):
    kind = fault.rstrip("0123456789")
    left = int(fault.removeprefix(kind) or -1)
    for message in call:
        event = solver_pb2.ComputeCoverageResponse.FromString(message)
        if kind in ("cut", "reset", "late") and (left == 0 or event.HasField("summary")):
            # Let the caller read what was sent: some libraries drop it when a stream fails.
            time.sleep(0.2)
            context.abort(grpc.StatusCode.CANCELLED if kind == "reset" else UNAVAILABLE, fault)
        if kind == "split" and event.HasField("trips"):
            yield from split_routes(event.trips.trips)
        else:
            yield message
        left -= not event.HasField("progress")


def split_routes(trips):
    for trip in trips:
        for part, continues in ((slice(1), True), (slice(1, None), False)):
            event = solver_pb2.ComputeCoverageResponse(trips={"trips": [trip]})
            (piece,) = event.trips.trips
            piece.route_rows[:], piece.route_cols[:] = trip.route_rows[part], trip.route_cols[part]
            piece.continues = continues
            yield event.SerializeToString()


@contextmanager
def faulty(address):
    """Yields the address of a relay to the server at `address`."""
    options = [("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(address, options) as channel, ThreadPoolExecutor(8) as threads:
        server = grpc.server(threads, [Relay(channel)])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            yield f"127.0.0.1:{port}"
        finally:
            server.stop(0).wait()

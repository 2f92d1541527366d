"""A relay in front of a server, which gives each call the fault that its caller asks for.

A call's bearer token is "ID:FAULT,FAULT,...". The first call with that token meets the first
fault, the next the second, and those after the last meet none. Progress counts as no message.

    pass      None.
    cutN      UNAVAILABLE after N messages, or before the summary if that is sooner.
    resetN    The same with CANCELLED, as a stream that was reset shows.
    late      UNAVAILABLE in place of the summary.
    busy      UNAVAILABLE at once, asking for a wait of a minute.
    pushback  The same, by `grpc-retry-pushback-ms`.
    never     UNAVAILABLE at once, with a pushback that asks for no retry.
    old       The release is 0.2.
    unnamed   No `gridsolve-version`, as from release 0.1.
    nositing  FAILED_PRECONDITION if the request has `siting`.
    split     Each route, matrix row and piece of GeoJSON comes in two parts.
    midmatrix   UNAVAILABLE after a row and a half of the matrix.
    midgeojson  UNAVAILABLE after half a piece of GeoJSON.
"""

import selectors
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import deepcopy
from itertools import islice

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
            headers = dict(metadata)
            if fault in ("old", "unnamed") and headers.pop("gridsolve-version", None):
                headers |= {"gridsolve-version": "0.2.10"} if fault == "old" else {}
            return list(headers.items())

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
    if pushback := {"pushback": "60000", "never": "-1"}.get(fault):
        context.set_trailing_metadata([("grpc-retry-pushback-ms", pushback)])
    if fault in ("busy", "pushback", "never", "cut0"):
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
        pieces = {("midmatrix", "matrix_rows"): 3, ("midgeojson", "geojson"): 1}
        if count := pieces.get((kind, event.WhichOneof("event"))):
            yield from islice(split(event), count)
        is_due = left == 0 or event.HasField("summary")
        if count or (kind in ("cut", "reset", "late") and is_due):
            # Let the caller read what was sent: some libraries drop it when a stream fails.
            time.sleep(0.2)
            context.abort(grpc.StatusCode.CANCELLED if kind == "reset" else UNAVAILABLE, fault)
        yield from split(event) if kind == "split" else [message]
        left -= not event.HasField("progress")


def split(event):
    name = event.WhichOneof("event")
    if name == "geojson":
        parts = [event.geojson[:9], event.geojson[9:]]
    elif name in ("trips", "matrix_rows"):
        ((field, entries),) = getattr(event, name).ListFields()
        parts = [{field.name: [half]} for entry in entries for half in halves(entry)]
    else:
        parts = [getattr(event, name)]
    for part in parts:
        yield solver_pb2.ComputeCoverageResponse(**{name: part}).SerializeToString()


def halves(entry):
    for dropped, continues in ((slice(1, None), True), (slice(1), False)):
        half = deepcopy(entry)
        for _, value in half.ListFields():
            if hasattr(value, "append"):
                del value[dropped]
        half.continues = continues
        yield half


@contextmanager
def freezing(address):
    """Yields the address of a server that answers nothing once a request has the word "freeze".

    Like a process that is stopped, it keeps its connections, and its kernel accepts new ones.
    """
    host, port = address.split(":")
    with socket.create_server(("127.0.0.1", 0)) as door, socket.socket() as server:
        callers = []

        def pass_on():
            callers.append(caller := door.accept()[0])
            server.connect((host, int(port)))
            with selectors.DefaultSelector() as both:
                both.register(caller, selectors.EVENT_READ, server)
                both.register(server, selectors.EVENT_READ, caller)
                while True:
                    for end, _ in both.select():
                        if not (data := end.fileobj.recv(1 << 16)) or b"freeze" in data:
                            return
                        end.data.sendall(data)

        threading.Thread(target=pass_on, daemon=True).start()
        yield f"127.0.0.1:{door.getsockname()[1]}"
        for caller in callers:
            caller.close()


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

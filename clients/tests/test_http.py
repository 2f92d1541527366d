"""HTTP and JSON from curl, and the example page in a real browser."""

import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import grpc
import pytest
from google.protobuf import json_format
from playwright.sync_api import expect, sync_playwright

from curl import VERSIONS, post
from gridsolve.v1 import solver_pb2
from servers import ROOT, replica


def over_grpc(channel, rpc, request):
    """The events but progress, or the name of the failure."""
    asked, answered = (getattr(solver_pb2, rpc + part) for part in ("Request", "Response"))
    call = channel.unary_stream(
        f"/gridsolve.v1.SolverService/{rpc}", asked.SerializeToString, answered.FromString
    )
    try:
        events = list(call(json_format.ParseDict(request, asked())))
    except grpc.RpcError as error:
        return error.code().name
    return [event for event in map(json_format.MessageToDict, events) if "progress" not in event]


@pytest.mark.parametrize("version", VERSIONS)
def test_curl_gets_what_grpc_gets_for_every_published_case(server, data, version):
    files = sorted((data / "cases").glob("*.jsonl"))
    cases = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    assert len(cases) > 400
    with grpc.insecure_channel(server.address) as channel:
        for case in cases:
            _, lines = post(server.address, case["rpc"], case["request"], version=version)
            failure = lines[-1].get("error", lines[-1]).get("code")
            answer = failure or [event for event in lines if "progress" not in event]
            assert answer == over_grpc(channel, case["rpc"], case["request"]), case["name"]


@pytest.fixture(scope="module")
def site():
    handler = partial(SimpleHTTPRequestHandler, directory=ROOT / "examples/web")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as pages:
        threading.Thread(target=pages.serve_forever).start()
        yield f"http://127.0.0.1:{pages.server_port}"
        pages.shutdown()


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()


HELD = f"--grid=friction={ROOT}/samples/friction.tif"


def test_the_page_draws_isochrones_round_a_click(site, page):
    with replica(HELD, "--allow-origin", site) as server:
        page.goto(f"{site}/?server=http://{server.address}")
        expect(page.get_by_role("status")).to_contain_text("Click the map")
        page.locator("#map").click(position={"x": 200, "y": 150})
        expect(page.locator("#legend span")).to_have_text(["1", "2", "3"])
        widths = [band.bounding_box()["width"] for band in page.locator("path").all()]
        assert widths[0] > widths[1] > widths[2] > 0
        holds_click = """band => {
            const { cx, cy } = document.querySelector("circle");
            return band.isPointInFill(new DOMPoint(cx.baseVal.value, cy.baseVal.value));
        }"""
        assert page.locator("path").last.evaluate(holds_click)


def test_the_page_is_shut_out_by_default(site, page):
    with replica(HELD) as server:
        page.goto(f"{site}/?server=http://{server.address}")
        expect(page.get_by_role("status")).to_contain_text(f"--allow-origin {site}")
        assert "ComputeCoverage" not in server.log()

"""Calls in JSON, as a user of curl makes them."""

import json
import subprocess

GAME = {"points": {"rows": 2, "cols": 3, "values": [2, 5, 4, 1, 5, 1]}}
VERSIONS = {"1.1": "--http1.1", "2": "--http2-prior-knowledge"}


def post(address, method, request, *headers, version="1.1"):
    """The status, and each line of the answer."""
    command = ["curl", "-sS", "--noproxy", "*", VERSIONS[version], "--json", "@-"]
    command += [f"-H{header}" for header in headers]
    command += ["-w", "\n%{http_code}", f"http://{address}/gridsolve.v1.SolverService/{method}"]
    done = subprocess.run(
        command, input=json.dumps(request), capture_output=True, text=True, check=True
    )
    *lines, status = filter(None, done.stdout.split("\n"))
    return int(status), [json.loads(line) for line in lines]

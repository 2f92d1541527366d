"""The commands in the Dockerfile and the manifest, run directly, with loopback addresses."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import urllib.request
from pathlib import Path

import kubernetes_validate
import numpy as np
import pytest
import yaml

import gridsolve
from servers import BINARY, ROOT, free_port, running, wait_for

# Each instruction's last use, which is the final stage's where both have one.
DOCKERFILE = dict(re.findall(r"^([A-Z]+) (.*)$", (ROOT / "deploy/Dockerfile").read_text(), re.M))
DEPLOYMENT, SERVICE = yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text())
POD = DEPLOYMENT["spec"]["template"]["spec"]
(CONTAINER,) = POD["containers"]
FLAGS = dict(argument.split("=") for argument in CONTAINER["args"][1:])


class Image:
    """Stands in for the image: its one file, user and environment, in a folder."""

    def __init__(self, folder):
        self.folder, self.ports = folder, {}
        folder.chmod(0o755)
        installed = folder / DOCKERFILE["COPY"].split()[-1].lstrip("/")
        installed.parent.mkdir(parents=True)
        shutil.copy(BINARY, installed)
        name, value = DOCKERFILE["ENV"].split("=")
        self.options = {"env": {"PATH": str(installed.parent), name: self.local(value)}, "cwd": "/"}
        if os.geteuid() == 0:
            user, group = map(int, DOCKERFILE["USER"].split(":"))
            self.options |= {"user": user, "group": group, "extra_groups": []}

    def address(self, port):
        return f"127.0.0.1:{self.ports.setdefault(int(port), free_port())}"

    def local(self, word):
        word = re.sub(r"(?:0\.0\.0\.0|127\.0\.0\.1):(\d+)", lambda m: self.address(m[1]), word)
        return word.replace("=/", f"={self.folder}/")

    def start(self, arguments):
        command = [*json.loads(DOCKERFILE["ENTRYPOINT"]), *map(self.local, arguments)]
        return running(command, **self.options)

    def is_healthy(self):
        command = map(self.local, json.loads(DOCKERFILE["HEALTHCHECK"].partition(" CMD ")[2]))
        return subprocess.run(list(command), capture_output=True, **self.options).returncode == 0


@pytest.fixture
def image():
    with tempfile.TemporaryDirectory() as folder:
        yield Image(Path(folder))


def probe_passes(image, probe):
    """Asks as the kubelet does, which does not check the certificate."""
    check = CONTAINER[probe]["httpGet"]
    url = f"{check['scheme']}://{image.address(check['port'])}{check['path']}"
    command = ["curl", "--silent", "--fail", "--insecure", "--noproxy", "*", url]
    return subprocess.run(command, capture_output=True).returncode == 0


def test_the_image_and_the_manifest_open_nothing():
    assert "allow" not in (DOCKERFILE["CMD"] + DOCKERFILE["ENV"] + "".join(FLAGS)).lower()
    assert {"--token-file", "--tls-cert"} <= FLAGS.keys()
    assert FLAGS["--metrics-listen"].startswith("127.0.0.1:")


def test_the_build_command_makes_the_file_that_is_copied():
    built = ROOT / Path(DOCKERFILE["COPY"].split()[1]).relative_to(DOCKERFILE["WORKDIR"])
    assert built.name == json.loads(DOCKERFILE["ENTRYPOINT"])[0]
    if built.resolve() != BINARY:
        pytest.skip("the binary under test was built elsewhere")
    command = [*DOCKERFILE["RUN"].split(), "--message-format=json"]
    report = subprocess.run(command, cwd=ROOT, check=True, capture_output=True).stdout
    assert str(built) in [json.loads(line).get("executable") for line in report.splitlines()]


def test_the_image_serves_without_root_and_its_health_check_tells(image):
    assert int(DOCKERFILE["USER"].split(":")[0]) != 0
    with image.start([*json.loads(DOCKERFILE["CMD"]), "--allow-unauthenticated"]) as server:
        assert image.is_healthy()
        with gridsolve.Client(image.address(DOCKERFILE["EXPOSE"])) as client:
            assert client.grid_game([[2, 5, 4], [1, 5, 1]]).second_robot_points == 4
        server.terminate()
        assert server.wait() == 0
    assert not image.is_healthy()


@pytest.mark.parametrize("resource", [DEPLOYMENT, SERVICE], ids=lambda resource: resource["kind"])
def test_the_manifest_fits_the_kubernetes_schema(resource):
    assert kubernetes_validate.validate(resource, "1.33", strict=True) == "1.33"


def test_the_manifest_leaves_room_for_the_drain_and_the_budget():
    pause = CONTAINER["lifecycle"]["preStop"]["sleep"]["seconds"]
    drain = int(FLAGS["--drain-timeout"].removesuffix("s"))
    assert POD["terminationGracePeriodSeconds"] > pause + drain
    limit = int(CONTAINER["resources"]["limits"]["memory"].removesuffix("Gi"))
    assert limit >= 1.25 * int(FLAGS["--memory-budget"].removesuffix("GiB"))


def test_the_pod_passes_its_probes_and_finishes_a_stream_when_told_to_stop(image):
    tokens = image.folder / CONTAINER["volumeMounts"][0]["mountPath"].lstrip("/") / "tokens"
    tokens.parent.mkdir(parents=True)
    tokens.write_text("open-sesame-0123456789\n")
    certificate, key = tokens.with_name("tls.crt"), tokens.with_name("tls.key")
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=pod"
    make += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*make.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True
    )
    key.chmod(0o644)
    metrics_address = image.local(FLAGS["--metrics-listen"])
    address = image.address(SERVICE["spec"]["ports"][0]["port"])

    with (
        image.start(CONTAINER["args"]) as server,
        gridsolve.Client(
            address, token="open-sesame-0123456789", tls=gridsolve.Tls(ca=certificate), retries=0
        ) as client,
    ):
        assert probe_passes(image, "readinessProbe")
        assert probe_passes(image, "livenessProbe")
        tiles = client.coverage_tiles(gridsolve.Sparse((5000, 5000), [(0, 0)]))
        total = next(tiles).distances.sum()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{metrics_address}/metrics") as metrics:
            assert b"# TYPE" in metrics.read()

        server.terminate()
        wait_for(lambda: not probe_passes(image, "readinessProbe"), "the pod to turn unready")
        total += sum(tile.distances.sum() for tile in tiles)
        assert total == 2 * 5000 * np.arange(5000).sum()
        assert server.wait(POD["terminationGracePeriodSeconds"]) == 0

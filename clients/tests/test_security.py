"""TLS and tokens, with certificates made on the spot."""

import subprocess

import numpy as np
import pytest

import gridsolve
from gridsolve._transport.settings import Settings
from servers import replica

POINTS = [[2, 5, 4], [1, 5, 1]]


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")

    def issue(name, *flags):
        command = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "
            f"-subj /CN={name} -keyout {name}.key -out {name}.pem"
        )
        subprocess.run([*command.split(), *flags], cwd=folder, check=True, capture_output=True)

    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    issue("ca")
    issue("server", *signed, "-addext", "subjectAltName=IP:127.0.0.1,DNS:gridsolve.test")
    issue("client", *signed)
    return folder


def secure_replica(keys, *flags):
    return replica("--tls-cert", keys / "server.pem", "--tls-key", keys / "server.key", *flags)


def play(address, kind=gridsolve.Client, **settings):
    with kind(address, retries=0, **settings) as client:
        return client.grid_game(POINTS).second_robot_points


def test_tls_checks_the_servers_certificate(keys):
    ca = keys / "ca.pem"
    with secure_replica(keys) as server:
        assert play(server.address, tls=gridsolve.Tls(ca)) == 4
        assert play(f"https://{server.address}", tls=gridsolve.Tls(ca.read_bytes())) == 4
        assert play(server.address, tls=gridsolve.Tls(ca, server_name="gridsolve.test")) == 4
        assert play(f"ipv4:{server.address},{server.address}", tls=gridsolve.Tls(ca)) == 4
        for tls in (False, True, gridsolve.Tls(ca, server_name="other.test")):
            with pytest.raises(gridsolve.UnavailableError):
                play(server.address, tls=tls)


def test_an_https_address_never_falls_back_to_plain_text(server):
    with pytest.raises(gridsolve.UnavailableError):
        play(f"https://{server.address}")


def test_mutual_tls_presents_the_clients_certificate(keys, either_client):
    ca = keys / "ca.pem"
    with secure_replica(keys, "--tls-client-ca", ca) as server:
        tls = gridsolve.Tls(ca, cert=keys / "client.pem", key=keys / "client.key")
        assert play(server.address, either_client, tls=tls) == 4
        with pytest.raises(gridsolve.UnavailableError):
            play(server.address, tls=gridsolve.Tls(ca))


def test_the_token_goes_with_every_call(tmp_path, either_client):
    (tmp_path / "tokens").write_text("open-sesame-0123456789\n")
    with replica("--token-file", tmp_path / "tokens") as server:
        with either_client(server.address, token="open-sesame-0123456789") as client:
            assert client.grid_game(POINTS).second_robot_points == 4
            assert client.coverage([[1, 0]]).distances.tolist() == [[0, 1]]
            assert "sesame" not in repr(client)
        # The server refuses before it has read a large request.
        large = np.arange(4_000_000).reshape(2, -1)
        for token in (None, "open-barley"):
            with pytest.raises(gridsolve.UnauthenticatedError):
                gridsolve.Client(server.address, token=token).grid_game(large)


def test_a_token_leaves_this_machine_in_the_clear_only_if_that_is_allowed(either_client):
    # Each is refused before a channel is made.
    for address in (
        "gridsolve.invalid:1",
        "http://gridsolve.invalid",
        "ipv4:127.0.0.1:1,192.0.2.1:1",
    ):
        with pytest.raises(ValueError, match="allow_plaintext_token=True") as refusal:
            either_client(address, token="open-sesame")
        assert "sesame" not in str(refusal.value)
    with pytest.raises(ValueError, match="not True or False"):
        either_client("gridsolve.invalid:1", token="open-sesame", allow_plaintext_token="no")
    assert Settings("gridsolve.invalid:1", gridsolve.Tls(), "open-sesame", None, 0).metadata
    assert Settings("gridsolve.invalid:1", None, "open-sesame", None, 0, True).metadata


def test_a_token_that_no_header_can_carry_is_refused_without_being_shown():
    with pytest.raises(ValueError, match="one line") as refusal:
        gridsolve.Client("127.0.0.1:0", token="open-sesame\n")
    assert "sesame" not in str(refusal.value)

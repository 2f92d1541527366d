"""The `python` blocks of the docs run as written. Those marked `py` need other machines."""

import re

import pytest

from servers import ROOT


@pytest.mark.parametrize(
    "page", ["README.md", "clients/python/README.md", "docs/clients.md", "docs/scaling.md"]
)
def test_the_examples_run(server, page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    exec("".join(blocks).replace("127.0.0.1:50051", server.address), {})
    assert capsys.readouterr().out

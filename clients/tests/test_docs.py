"""The `python` blocks of the docs run as written. Those marked `py` need other machines."""

import re

import pytest

from servers import ROOT

BLOCK = re.compile(r"^```python\n(.*?)^```", re.M | re.S)
PAGES = [ROOT / "README.md", ROOT / "clients/python/README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "page",
    [str(page.relative_to(ROOT)) for page in PAGES if BLOCK.search(page.read_text())],
)
@pytest.mark.usefixtures("binary_on_path")
def test_the_examples_run(server, page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = BLOCK.findall((ROOT / page).read_text())
    exec("".join(blocks).replace("127.0.0.1:50051", server.address), {})
    assert capsys.readouterr().out

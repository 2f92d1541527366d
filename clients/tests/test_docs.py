"""The `python` blocks of the docs run as written, and print the `text` block after them, if any.

Those marked `py` need the outside data, and test_gis_docs.py runs them.
"""

import re

import pytest

from servers import ROOT

BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S)
PAGES = [ROOT / "README.md", ROOT / "clients/python/README.md", *sorted(ROOT.glob("docs/*.md"))]
# Every example on these pages shows what it prints.
ALWAYS_SHOWN = ("docs/python.md", "docs/gis.md", "docs/dask.md")


@pytest.mark.parametrize(
    "page",
    [str(page.relative_to(ROOT)) for page in PAGES if BLOCK.search(page.read_text())],
)
@pytest.mark.usefixtures("binary_on_path")
def test_the_examples_run(server, page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names, outputs = {}, []
    for code, shown in BLOCK.findall((ROOT / page).read_text()):
        exec(code.replace("127.0.0.1:50051", server.address), names)
        outputs.append(capsys.readouterr().out)
        assert shown in ("", outputs[-1])
        assert shown or page not in ALWAYS_SHOWN
    assert any(outputs)

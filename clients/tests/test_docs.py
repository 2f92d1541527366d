"""The `python` blocks of the docs run as written, and print the `text` block after them.

Those marked `py` need the outside data, and test_gis_docs.py runs them.
"""

import re

import pytest

from servers import ROOT

BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.M | re.S)
PAGES = [ROOT / "README.md", ROOT / "clients/python/README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "page",
    [str(page.relative_to(ROOT)) for page in PAGES if BLOCK.search(page.read_text())],
)
@pytest.mark.usefixtures("binary_on_path")
def test_the_examples_run(server, page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for code, shown in BLOCK.findall((ROOT / page).read_text()):
        exec(code.replace("127.0.0.1:50051", server.address), names)
        assert shown, f"no output is shown for:\n{code}"
        assert capsys.readouterr().out == shown


def test_rust_is_only_on_the_page_that_the_crate_runs_as_a_doctest():
    (page,) = [page for page in PAGES if "```rust" in page.read_text()]
    assert f'include_str!("../{page.relative_to(ROOT)}")' in (ROOT / "src/lib.rs").read_text()

"""Checks that each relative link of some Markdown files leads to a file, and to a heading in it.

links.py FILE...
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

CODE = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")


def prose(page: Path) -> str:
    """A page without its blocks of code."""
    return CODE.sub("", page.read_text())


def anchors(page: Path) -> set[str]:
    """The names that GitHub gives a page's headings."""
    headings = HEADING.findall(prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken(page: Path) -> Iterator[str]:
    """The page's links that lead nowhere."""
    for file, anchor in LINK.findall(prose(page)):
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{page}: no {file}#{anchor}"


if __name__ == "__main__":
    sys.exit("\n".join(link for page in sys.argv[1:] for link in broken(Path(page))) or 0)

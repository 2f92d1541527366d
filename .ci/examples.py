"""Runs the `console` blocks of Markdown files, and checks that they print what they show.

    examples.py BINARY FILE...

Commands run in a scratch folder that has the samples, beside a server on a free loopback port
that stands in for 127.0.0.1:50051 and holds the samples `town` and `friction` as grids. White space
is ignored, so that JSON may be shown folded.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

SAMPLES = Path(__file__).parent.parent / "samples"
BLOCK = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A command, which may go on after a backslash, and then its output.
EXAMPLE = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def examples(files: list[str]) -> Iterator[tuple[str, str, str]]:
    """Each example's file, command and output."""
    for file in files:
        for block in BLOCK.findall(Path(file).read_text()):
            for command, shown in EXAMPLE.findall(block):
                yield file, command, shown


def run(command: str, folder: str, binary: Path) -> str:
    """What a command prints, with its status and errors if it fails."""
    environment = {**os.environ, "PATH": f"{binary.parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    return done.stdout + (f"exit {done.returncode}: {done.stderr}" if done.returncode else "")


def main() -> int:
    """Gives 0 if there are examples and all of them hold."""
    binary, results = Path(sys.argv[1]).resolve(), []
    grids = f"--grid=town={SAMPLES}/town.asc,friction={SAMPLES}/friction.tif"
    serve = [str(binary), "serve", "--listen", "127.0.0.1:0", grids]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server,
    ):
        try:
            assert server.stderr
            address = next(line.split()[-1] for line in server.stderr if "listening on" in line)
            shutil.copytree(SAMPLES, f"{folder}/samples")
            for file, command, shown in examples(sys.argv[2:]):
                printed = run(command.replace("127.0.0.1:50051", address), folder, binary)
                results.append("".join(printed.split()) == "".join(shown.split()))
                if not results[-1]:
                    print(f"{file}: $ {command}\nshows:\n{shown}prints:\n{printed}")
        finally:
            server.terminate()
    print(f"examples: {results.count(True)} passed, {results.count(False)} failed")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

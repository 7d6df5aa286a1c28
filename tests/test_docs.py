"""The manual's examples run, and print what it shows."""

import contextlib
import doctest
import io
import operator
import os
import pty
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import utilmine as um
from scripts import generate

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def on_a_terminal(line):
    terminal, screen = pty.openpty()
    command = [sys.executable, "-m", *shlex.split(line)]
    with subprocess.Popen(command, stdout=screen, env=os.environ | {"COLUMNS": "100"}) as process:
        os.close(screen)
        shown = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal with an error.
            while part := os.read(terminal, 4096):
                shown += part
    assert process.returncode == 0, line
    return shown.decode()


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if {"console", "python"} & dict(blocks(p)).keys()],
    ids=lambda p: p.name,
)
def test_examples(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    if any('"data/' in block for _, block in blocks(page)):
        if "UTILMINE_DATA" not in os.environ:
            pytest.skip("UTILMINE_DATA does not name the public data")
        (tmp_path / "data").symlink_to(Path(os.environ["UTILMINE_DATA"]).resolve())
    monkeypatch.chdir(tmp_path)
    names, printed = {}, ""
    for kind, block in blocks(page):
        expected = block.splitlines() if kind == "text" else []
        if kind == "console":
            line, *expected = block.splitlines()
            printed = on_a_terminal(line.removeprefix("$ "))
        elif kind == "python":
            with contextlib.redirect_stdout(io.StringIO()) as captured:
                exec(block, names)
            printed = captured.getvalue()
        expected = [line for line in expected if line != "…"]
        assert printed.splitlines()[: len(expected)] == expected


@pytest.mark.parametrize("path", generate.FILES, ids=lambda path: path.name)
def test_generated_files_are_current(path):
    assert path.read_text("utf-8") == generate.FILES[path](), "Run: make generated"


@pytest.mark.parametrize("name", [*um.__all__, "Patterns.matrix"])
def test_docstring_examples(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    documented = operator.attrgetter(name)(um)
    test = doctest.DocTestParser().get_doctest(documented.__doc__, {"um": um}, name, None, 0)
    assert test.examples or isinstance(documented, type)
    assert not doctest.DocTestRunner().run(test).failed

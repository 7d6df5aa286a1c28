"""A full disk, a kill and a read-only install leave no partial output and damage nothing."""

import contextlib
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import psutil
import pytest

import utilmine as um
from utilmine.results.files import destination
from utilmine.results.files.folder import open_folder

WIDE = " ".join(map(str, range(60))) + "\n0 1\n"
ENDLESS = ["--min-utility", "1", "--unsorted"]


def with_room(size):
    """Writing past the size fails as it does on a full disk."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("kind", ["csv", "parquet", "jsonl", "txt", "xlsx", "html", "folder"])
def test_a_full_disk(command, save, tmp_path, kind):
    source, output = save(WIDE, "wide.txt"), tmp_path / f"best.{kind}"
    asked = {"xlsx": ["--top", 900], "html": ["--top", 900], "folder": [*ENDLESS, "--partitioned"]}
    before = {source: WIDE} | ({} if kind == "folder" else {save("old", output.name): "old"})
    run = command(
        "itemsets", source, *asked.get(kind, ENDLESS), "-o", output, preexec_fn=with_room(5000)
    )
    assert run.returncode == 2
    assert "Cannot write" in run.stderr
    assert "Traceback" not in run.stderr
    assert {path: path.read_text() for path in tmp_path.iterdir()} == before


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a hidden draft stays")
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_kill_while_writing(save, tmp_path, kind):
    source, output = save(WIDE, "wide.txt"), save("old", f"best.{kind}")
    line = [sys.executable, "-m", "utilmine", "itemsets", source, *ENDLESS, "-o", output]
    with subprocess.Popen(line, stderr=subprocess.DEVNULL) as process:
        while psutil.Process(process.pid).io_counters().write_chars < 20_000_000:
            time.sleep(0.02)
        process.kill()
    assert {path: path.read_text() for path in tmp_path.iterdir()} == {source: WIDE, output: "old"}


def test_writing_where_files_cannot_be_unnamed(save, tmp_path, monkeypatch):
    monkeypatch.setattr(destination, "_unnamed_file", lambda _: None)
    source, output = save("1 2:3:1 2\n", "a.txt"), save("old", "best.txt")
    um.mine_itemsets(source, top=1, output=output)
    assert (output.read_text(), len(list(tmp_path.iterdir()))) == ("1 2 #UTIL: 3\n", 2)


@pytest.mark.parametrize("has_full_disk", [False, True])
def test_it_runs_where_compiled_code_cannot_be_kept(command, save, tmp_path, has_full_disk):
    """Files stand in the way of the cache folders, since permissions would not stop root."""
    package = tmp_path / "site" / "utilmine"
    shutil.copytree(Path(um.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [] if has_full_disk else [each.parent for each in package.rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    home = str(save("", "home"))
    places = {"PYTHONPATH": str(package.parent), "HOME": home, "XDG_CACHE_HOME": home}
    settings = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | places
    limit = with_room(100) if has_full_disk else None
    source = save("1 2:3:1 2\n", "a.txt")
    run = command("itemsets", source, "--top", 1, env=settings, preexec_fn=limit)
    assert "Compiling" in run.stderr
    assert (run.returncode, run.stdout.splitlines()[1][:9]) == (0, "1 + 2,2,3")
    assert not list(package.rglob("*.kernel"))


def test_a_part_that_lands_during_the_clean_up_leaves_nothing(tmp_path, monkeypatch):
    remove = os.rmdir

    def after_a_late_part(*arguments, **settings):
        with contextlib.suppress(FileNotFoundError):
            parts.new_part().touch()
        remove(*arguments, **settings)

    monkeypatch.setattr(os, "rmdir", after_a_late_part)
    with pytest.raises(KeyboardInterrupt), open_folder(tmp_path / "found", None) as parts:
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_folder_is_never_replaced(save, tmp_path):
    source = save("1 2:3:1 2\n", "a.txt")
    with pytest.raises(um.OutputError, match="exists already"):
        um.mine_itemsets(source, output=tmp_path, partitioned=True)
    for minimum, count in [(1, 3), (9, 0)]:
        folder = tmp_path / str(count)
        um.mine_itemsets(source, min_utility=minimum, output=folder, partitioned=True)
        assert len(pl.read_parquet(folder)) == count

"""Compiled code is never stale or damaged, and kernels also run as plain Python."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODULES = {
    "constants.py": "STEP = 1\n",
    "helpers.py": """
from constants import STEP
from utilmine.runtime.jit import helper

@helper
def step(number):
    return number + STEP
""",
    "main.py": """
from typing import NamedTuple
from helpers import step
from utilmine.runtime.jit import kernel, on_compiling

class Pair(NamedTuple):
    left: int
    right: int

@kernel
def run(pair):
    return step(pair.left)

with on_compiling(lambda: print("compiling", end=" ")):
    print(run(Pair(10, 20)))
""",
}


@pytest.fixture
def run_kernel(tmp_path):
    """Run a script with one kernel; return its result, and whether it had to compile."""
    for name, text in MODULES.items():
        (tmp_path / name).write_text(text)

    def run():
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        line = [sys.executable, "-B", tmp_path / "main.py"]
        words = subprocess.check_output(line, env=settings, text=True).split()
        return int(words[-1]), len(words) > 1

    assert run() == (11, True)
    return run


def test_the_cache_follows_all_that_a_kernel_depends_on(run_kernel, tmp_path):
    edits = [
        ("helpers.py", "@helper", "# A comment.\n@helper", (11, False)),
        ("constants.py", "1", "2", (12, True)),
        ("helpers.py", "+", "-", (8, True)),
        ("main.py", "left: int\n    right", "right: int\n    left", (18, True)),
    ]
    for name, old, new, expected in edits:
        (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
        assert run_kernel() == expected


def test_a_damaged_cache_file_is_compiled_again(run_kernel, tmp_path):
    (file,) = tmp_path.rglob("*.kernel")
    whole = file.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[:500] + bytes(1000) + whole[1500:]):
        file.write_bytes(damaged)
        assert run_kernel() == (11, True)
    assert run_kernel() == (11, False)


def test_kernels_run_without_the_compiler():
    seeds = {
        "test_itemsets.py::test_every_setting_matches_brute_force": 6,
        "test_sequences.py::test_every_setting_matches_brute_force": 6,
        "test_sequence_rules.py::test_rules_match_brute_force": 4,
        "test_bundles.py::test_rules_of_bundles_match_the_definition": 1,
        "test_follow_ups.py::test_later_visits_count_alone_but_know_the_earlier": 1,
        "reading/test_spmf.py::test_blocks_long_ids_and_decimals": 1,
    }
    tests = [f"{name}[{seed}]" for name, count in seeds.items() for seed in range(count)]
    tests.append("test_output.py::test_text_files_hold_exact_decimals")
    line = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        *(f"tests/{each}" for each in tests),
    ]
    run = subprocess.run(
        line, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, cwd=ROOT, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout


def test_compiling_ahead_reaches_every_kernel():
    script = """
import importlib, pkgutil, utilmine
from utilmine.api.compile import REHEARSALS

for rehearse in REHEARSALS:
    rehearse()
for _, name, _ in pkgutil.walk_packages(utilmine.__path__, "utilmine."):
    for value in vars(importlib.import_module(name)).values() if "__main__" not in name else ():
        if getattr(value, "signatures", None) == []:
            print(value)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == ""


def test_the_compile_command(command):
    run = command("compile")
    assert (run.returncode, "Every kernel is ready" in run.stderr) == (0, True)

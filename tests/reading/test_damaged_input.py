"""Randomly damaged files give an answer or one of our errors: no crash, hang or memory blow-up."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.reading.fuzz import SAMPLES

# Each thread's stack counts toward the cap, so it must not depend on the machine's cores.
FEW_THREADS = {"POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}


@pytest.mark.parametrize("kind", SAMPLES)
def test_damage_gives_an_answer_or_a_clear_error(kind):
    line = [sys.executable, "-m", "tests.reading.fuzz", kind, "0", "300"]
    where = {"cwd": Path(__file__).parents[2], "env": os.environ | FEW_THREADS}
    run = subprocess.run(line, capture_output=True, text=True, timeout=240, **where)
    assert run.returncode == 0, run.stderr[-2000:]
    assert json.loads(run.stdout).keys() == {"answer", "error"}

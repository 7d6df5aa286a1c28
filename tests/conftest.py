import itertools
import os
import signal
import subprocess
import sys

import pytest

# Set before Numba loads, so that every kernel runs with its indices checked.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
# A shell's background job ignores Ctrl-C, and the tests that send it would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def save(tmp_path):
    """Write a file and return its path."""

    def write(content, name="input.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def command():
    """Run the utilmine command as a user would."""

    def run(*arguments, **settings):
        line = [sys.executable, "-m", "utilmine", *map(str, arguments)]
        settings = {"capture_output": True, "text": True, "timeout": 300} | settings
        return subprocess.run(line, **settings)

    return run


@pytest.fixture
def tiny_slices(monkeypatch):
    """Make searches pause, split, regrow and refill their buffers all the time."""
    from utilmine.search import driver, walk

    monkeypatch.setattr(walk, "_WORK_PER_SLICE", 1)
    monkeypatch.setattr(driver, "_BUFFER_PATTERNS", 3)
    monkeypatch.setattr(driver, "_BUFFER_TOKENS", 1)


@pytest.fixture
def ticking_clock(monkeypatch):
    """A second passes whenever a job reads its clock, so it can be stopped at any step."""
    from utilmine.runtime import clock

    monkeypatch.setattr(clock, "monotonic", itertools.count().__next__)


@pytest.fixture
def inline_cluster(monkeypatch):
    """An address at which tasks run in this process, on a folder cut into a few buckets."""
    from tests.inline_cluster import InlineCluster
    from utilmine.cluster import connection, spread

    monkeypatch.setattr(connection, "Cluster", InlineCluster)
    monkeypatch.setattr(spread, "_FEWEST_LINES", 1)
    monkeypatch.setattr(spread, "_MOST_BUCKETS", 3)
    return "inline"


QUICK_SEEDS = 4
# These start processes, workers or a browser, or simulate at length.
SLOW_FILES = ("cluster", "command", "damaged_input", "docs", "documents", "kernels", "mishaps")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="a few seeds, and no other processes")


def pytest_collection_modifyitems(config, items):
    def is_quick(test):
        seed = getattr(test, "callspec", None) and test.callspec.params.get("seed")
        is_slow = (
            test.path.stem.removeprefix("test_") in SLOW_FILES or "command" in test.fixturenames
        )
        is_early_seed = isinstance(seed, int) and seed % 100 < QUICK_SEEDS
        return test.path.stem == "test_layers" or (is_early_seed and not is_slow)

    if config.getoption("--quick"):
        items[:] = filter(is_quick, items)

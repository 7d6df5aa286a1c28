"""A forked process has none of its parent's threads, and Polars would wait for them for ever."""

import contextlib
import os
import sys
from pathlib import Path

from utilmine.errors import UsageError

_POLARS_THREADS = ("polars-0", "async-executor", "tokio")
_threads = {"started": False, "lost": False}


def refuse_after_fork() -> None:
    if _threads["lost"]:
        raise UsageError(
            "A table cannot be read in a process that was forked after Polars had run. Start "
            'processes with multiprocessing.get_context("spawn"), or read the data before forking.'
        )
    _threads["started"] = True


def _look_for_threads() -> None:
    """The program may have used Polars itself. Linux shows the names of threads."""
    if "polars" in sys.modules and not _threads["started"]:
        with contextlib.suppress(OSError):
            names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
            _threads["started"] = any(name.startswith(_POLARS_THREADS) for name in names)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_look_for_threads, after_in_child=lambda: _threads.update(lost=_threads["started"])
    )

"""The one family of exceptions that utilmine raises on purpose.

A message names an option in backticks, such as `min_support`, which the command shows as a flag.
"""

import importlib.util
import sys
from types import ModuleType

from utilmine.runtime.shell import shell_line


class UtilmineError(Exception):
    """A failure with a message meant for the user."""

    exit_status = 2


class InputError(UtilmineError, ValueError):
    """The data cannot be read as asked."""


class UsageError(UtilmineError, ValueError):
    """The options are invalid or contradict each other."""


class OutputError(UtilmineError):
    """The result cannot be written."""


class ClusterError(UtilmineError):
    """The cluster cannot be reached, or cannot do the job."""


class StoppedError(Exception):
    """Ends a job whose caller has stopped listening. Users never see it."""


class LimitError(UtilmineError):
    """The job is past a stated limit."""

    exit_status = 3


class IncompleteResultWarning(UserWarning):
    """A search ran out of time, so its result has `complete` false."""


def require(module: str) -> ModuleType:
    """Import a library that only some jobs need."""
    try:
        return importlib.import_module(module)
    except ImportError:
        # An installed tool has a Python of its own, and uv gives that one no pip.
        installer = [sys.executable, "-m", "pip", "install"]
        if not importlib.util.find_spec("pip"):
            installer = ["uv", "pip", "install", "--python", sys.executable]
        package = module.partition(".")[0]
        raise UsageError(
            f"This needs {package}. Run: {shell_line([*installer, package])}"
        ) from None

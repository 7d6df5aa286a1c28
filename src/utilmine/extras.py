"""Libraries that only some jobs need."""

import importlib
from types import ModuleType

from utilmine.errors import UsageError


def require(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise UsageError(
            f'This needs {module}. In the utilmine folder, run: pip install ".[{extra}]"'
        ) from None

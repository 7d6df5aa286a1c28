"""Exact high-utility pattern mining: the combinations that earn most."""

# Editors and type checkers read `__init__.pyi`, which `make generated` writes.

import importlib

from utilmine.options.jobs import CALLS as _CALLS

__version__ = "0.3.0"

# Names load on first use, so that `--help` waits for neither Numba nor Polars.
_MODULES = {
    **{call.function: f"api.{call.module}" for call in _CALLS.values()},
    **{f"{kind}Error": "errors" for kind in ("Cluster", "Input", "Limit", "Output", "Usage")},
    **dict.fromkeys(["UtilmineError", "IncompleteResultWarning"], "errors"),
    "Baskets": "data.baskets",
    "Description": "api.describe",
    "Patterns": "results.patterns",
    "Sequences": "data.sequences",
    "batches": "api.batches",
    "parse_pattern": "data.notation",
    "parse_sequence": "data.notation",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'utilmine' has no attribute {name!r}")
    return getattr(importlib.import_module(f"utilmine.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

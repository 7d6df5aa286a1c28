"""Getting a Dask client: the user's own, one for an address, or one for workers started here."""

import contextlib
import logging
import sys
from importlib.machinery import ModuleSpec
from typing import Any

import utilmine
from utilmine.errors import ClusterError, UsageError, require

_CONNECT_SECONDS = 10


def open_client(wanted: Any, local_workers: int, stack: contextlib.ExitStack) -> Any:
    """Whatever is started here ends with the stack."""
    dask = require("distributed")
    if isinstance(wanted, dask.Client):
        return wanted
    if not isinstance(wanted, str):
        raise UsageError('`cluster` is a Dask client, a scheduler\'s address, or "local".')
    # They would print tracebacks beside our errors.
    for log in map(logging.getLogger, ("distributed", "distributed.client")):
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
    address = _start_local(dask, local_workers, stack) if wanted == "local" else wanted
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise ClusterError(f"Cannot reach a Dask scheduler at {wanted}: {error}") from None
    stack.callback(client.close)
    return client


def installed_version() -> str:
    return utilmine.__version__


def check_versions(client: Any) -> None:
    ours = installed_version()
    for worker, theirs in client.run(installed_version, on_error="return").items():
        if theirs != ours:
            raise ClusterError(f"Worker {worker} needs utilmine {ours}, as is installed here.")


def _start_local(dask: Any, workers: int, stack: contextlib.ExitStack) -> Any:
    # Without this, each worker would run the user's script again as it starts.
    main = sys.modules["__main__"]
    stack.callback(setattr, main, "__spec__", getattr(main, "__spec__", None))
    main.__spec__ = ModuleSpec("__main__", None)
    local = dask.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # The scheduler serves health checks even so, by default on the shared port 8787.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        # Ctrl-C in a terminal reaches the workers too, but ending them is the client's job.
        preload="import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)",
        silence_logs=logging.CRITICAL,
    )
    return stack.enter_context(local)

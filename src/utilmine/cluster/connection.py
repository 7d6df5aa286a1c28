"""Running tasks on a Dask cluster, and waiting for them without ever hanging."""

import contextlib
import queue
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any, TypeAlias

from utilmine.cluster.clients import check_versions, open_client
from utilmine.errors import ClusterError, require
from utilmine.search.driver import POLL_SECONDS

Future: TypeAlias = Any

_SECONDS_WITHOUT_WORKERS = 60
_SECONDS_A_TRY = 1
_ASSUMED_MEMORY = 4 * 2**30  # Of a worker that states no limit.
_LOST = "The connection to the cluster's scheduler was lost, or the job was cancelled there."


class Cluster(contextlib.ExitStack):
    """One job's use of a client, an address, or "local" for that many workers on this machine.

    `on_wait` is called ten times a second while waiting, and may raise to give up.
    """

    def __init__(self, wanted: Any, local_workers: int, on_wait: Callable[[], None]) -> None:
        super().__init__()
        self._dask, self._on_wait = require("distributed"), on_wait
        self._done: queue.SimpleQueue[Future] = queue.SimpleQueue()
        self._workers: dict[str, Any] = {}
        self._asked = self._staffed = time.monotonic()
        with contextlib.ExitStack() as opening, self._explained():
            self._client = open_client(wanted, local_workers, opening)
            self._ask_for_workers()
            while not self._workers:
                time.sleep(POLL_SECONDS)
                self._check()
            check_versions(self._client)
            self.push(opening.pop_all())

    @property
    def threads(self) -> int:
        return max(1, sum(worker["nthreads"] for worker in self._workers.values()))

    @property
    def memory_per_thread(self) -> float:
        """Bytes, on the worker that has least."""
        shares = [
            (worker["memory_limit"] or _ASSUMED_MEMORY) / worker["nthreads"]
            for worker in self._workers.values()
        ]
        return float(min(shares, default=_ASSUMED_MEMORY))

    def submit(self, task: Callable[..., Any], *arguments: Any, on: str | None = None) -> Future:
        """Tasks that others depend on must be deterministic: Dask repeats those that it loses.

        `on` is the worker to prefer.
        """
        hint = {"workers": [on], "allow_other_workers": True} if on else {}
        with self._explained():
            return self._client.submit(task, *arguments, pure=False, **hint)

    def idlest(self, loads: Counter[str | None], last: str | None) -> str | None:
        """The worker with the fewest tasks for its threads; among equals, the `last` one."""

        def busyness(address: str) -> tuple[float, bool]:
            return loads[address] / self._workers[address]["nthreads"], address != last

        return min(self._workers, key=busyness, default=None)

    def share(self, value: object) -> Future:
        """Send a value once. Unlike scattered data, it outlives the workers that hold it."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.submit(_Parcel.open, _Parcel(value))

    def watch(self, future: Future) -> Future:
        """Have `finished` return it."""
        future.add_done_callback(self._done.put)
        return future

    def finished(self) -> Future | None:
        """A watched future that is done, or None if none is within a moment."""
        self._check()
        with contextlib.suppress(queue.Empty):
            return self._done.get(timeout=POLL_SECONDS)
        return None

    def result(self, future: Future) -> Any:
        with self._explained():
            if future.status == "error" and isinstance(error := future.exception(), OSError):
                raise ClusterError(f"A worker failed: {error}.")
            while True:  # A finished result can still die with the only worker that holds it.
                with contextlib.suppress(TimeoutError):
                    return future.result(timeout=_SECONDS_A_TRY)
                self._check()

    def results(self, futures: Iterable[Future]) -> Iterator[Any]:
        """The futures' results, in order."""
        waiting = [*map(self.watch, futures)][::-1]
        while waiting:
            if waiting[-1].done():
                yield self.result(waiting.pop())
            else:
                self.finished()

    def total(self, task: Callable[..., Any], parts: list[Future], *shared: object) -> Any:
        """The sum of `task(part, *shared)` over the parts."""
        sent = [self.share(each) for each in shared]
        return sum(self.results(self.submit(task, part, *sent) for part in parts))

    def _check(self) -> None:
        self._on_wait()
        if self._client.status != "running":
            raise ClusterError(_LOST)
        if time.monotonic() > self._asked + 1:
            self._ask_for_workers()
        if time.monotonic() > self._staffed + _SECONDS_WITHOUT_WORKERS:
            raise ClusterError(
                f"For {_SECONDS_WITHOUT_WORKERS} s the cluster has had no worker, or only ones "
                "that are paused for lack of memory."
            )

    def _ask_for_workers(self) -> None:
        with self._explained():
            self._workers = self._client.scheduler_info(n_workers=-1).get("workers", {})
        self._asked = time.monotonic()
        if any(worker["status"] == "running" for worker in self._workers.values()):
            self._staffed = self._asked

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self._dask.KilledWorker:
            raise ClusterError(
                "Workers keep dying on one task, most likely for lack of memory. Give each thread "
                "more, or raise the minimum."
            ) from None
        except (CancelledError, OSError, self._dask.client.ClosedClientError):
            raise ClusterError(_LOST) from None


class _Parcel:
    """Keeps Dask from looking for futures inside a value."""

    def __init__(self, value: object) -> None:
        self._value = value

    def open(self) -> object:
        return self._value

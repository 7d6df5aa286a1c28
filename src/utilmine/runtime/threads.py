"""Spreading short, independent tasks over threads."""

import contextlib
import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def usable_cores(root: Path = Path("/")) -> int:
    """Those that the process may run on, but no more than a container's CPU quota pays for."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *_cpu_quotas(root)])


def _cpu_quotas(root: Path) -> Iterator[int]:
    """In cores: the quota of this process's Linux control group, and of each group above it."""
    with contextlib.suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)  # Version 2 names no controllers.
            if controllers and "cpu" not in controllers.split(","):
                continue
            names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
            for each in (own := Path(group.lstrip("/")), *own.parents):
                folder = root / "sys/fs/cgroup" / controllers / each
                with contextlib.suppress(OSError):
                    quota, period = " ".join((folder / n).read_text() for n in names).split()
                    if quota.isdigit():
                        yield math.ceil(int(quota) / int(period))


def in_order(
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int
) -> Iterator[Result]:
    """Like `map`, but only a few tasks ahead: memory stays bounded, and Ctrl-C is prompt."""
    tasks = iter(tasks)
    first = list(islice(tasks, 2))
    if threads == 1 or len(first) < 2:
        yield from map(work, chain(first, tasks))
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Result]] = deque()
        for task in chain(first, tasks):
            running.append(pool.submit(work, task))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def run_all(work: Callable[[Task], object], tasks: Iterable[Task], threads: int) -> None:
    deque(in_order(work, tasks, threads), maxlen=0)

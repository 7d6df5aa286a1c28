"""Spreading short, independent tasks over threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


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

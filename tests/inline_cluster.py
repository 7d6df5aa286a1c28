"""A stand-in for Dask that runs each task at once, and pickles all that would cross the network."""

import contextlib
import pickle
import random
from collections import deque

from utilmine.cluster import connection


class Done:
    def __init__(self, value):
        self.value = value

    def release(self):
        pass


class InlineCluster(connection.Cluster):
    """Now and then it runs a task twice, as Dask does when a worker dies."""

    threads, memory_per_thread = 3, 1

    def __init__(self, *_):
        contextlib.ExitStack.__init__(self)
        self.rng, self.done, self._workers = random.Random(0), deque(), {}

    def submit(self, task, *arguments, on=None):
        for _ in range(self.rng.choice([1, 1, 1, 2])):
            value = task(*map(self.arrived, arguments))
        return Done(pickle.loads(pickle.dumps(value)))

    def arrived(self, argument):
        if isinstance(argument, list):
            return [*map(self.arrived, argument)]
        return (
            argument.value if isinstance(argument, Done) else pickle.loads(pickle.dumps(argument))
        )

    def share(self, value):
        return Done(self.arrived(value))

    def watch(self, future):
        self.done.insert(self.rng.randint(0, len(self.done)), future)
        return future

    def finished(self):
        return self.done.pop()

    def result(self, future):
        return self.arrived(future.value)

    def results(self, futures):
        return map(self.result, futures)

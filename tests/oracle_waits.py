"""The typical waits of a sequence, by trying every choice of steps."""

from itertools import combinations, pairwise
from statistics import median


def median_waits(histories, pattern, max_gap=None, max_span=None, **_):
    """A history is a list of (day, basket). A limit is ("steps", n) or ("time", n)."""

    def within(limit, history, earlier, later):
        distances = {"steps": later - earlier, "time": history[later][0] - history[earlier][0]}
        return limit is None or distances[limit[0]] <= limit[1]

    waits = []
    for history in histories:
        for places in combinations(range(len(history)), len(pattern)):
            if (
                all({*step} <= {*history[at][1]} for step, at in zip(pattern, places, strict=True))
                and all(within(max_gap, history, *pair) for pair in pairwise(places))
                and within(max_span, history, places[0], places[-1])
            ):
                waits.append([history[b][0] - history[a][0] for a, b in pairwise(places)])
                break
    return [median(column) for column in zip(*waits, strict=True)]

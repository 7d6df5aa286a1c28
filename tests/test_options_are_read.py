"""A job accepts only options that it reads, as a spy on the option groups shows."""

import sys
from dataclasses import fields

import pytest

import utilmine as um
from utilmine.cluster.driver import ClusterDriver
from utilmine.options.declaration import OptionGroup
from utilmine.options.jobs import JOBS
from utilmine.options.query import Query
from utilmine.options.reading import ReadOptions
from utilmine.options.running import RunOptions
from utilmine.search.driver import Driver

SAMPLED = {"min_share": "5%", "approximate": True, "slack": 0.9, "delta": 0.9}
SAMPLERS = [SAMPLED, SAMPLED | {"sampler": "uniform", "slack": None, "epsilon": 0.04}]
# Besides its defaults, each job runs with these, since some options are read only under others.
FURTHER_RUNS = {
    "rules": [{"measure": "total", "min_utility": 4000}],
    "itemsets": SAMPLERS,
    "contrast": [*SAMPLERS, {"correction": "westfall-young", "permutations": 5}],
    "explain": [{"by": "group"}, {"pattern": "0203 > 0401"}],
}
# These copy every field, and the next check or display some, whether or not the job uses them.
COPIERS = {"changed", "__eq__", "replace", "_replace", "resolved", "_local_driver"}
CHECKERS = {"__post_init__", "layout", "_origin"}


@pytest.fixture
def unread_options(monkeypatch):
    read = set()

    def spy(self, name):
        frame = sys._getframe(1)
        reader, its_caller = frame.f_code.co_name, frame.f_back.f_code.co_name
        if reader not in COPIERS | CHECKERS and its_caller not in CHECKERS:
            read.add((type(self), name))
        return object.__getattribute__(self, name)

    monkeypatch.setattr(OptionGroup, "__getattribute__", spy)
    monkeypatch.setattr(Driver, "__getattribute__", spy)

    def unread(job):
        needed = {"pattern": "0203"} if "pattern" in job.options else {}
        for options in [{}, *FURTHER_RUNS.get(job.command, [])]:
            getattr(um, job.function)("examples/shop.csv", **needed | options)
        read.update((RunOptions, f.name) for f in fields(Driver) if (Driver, f.name) in read)
        # The reader is handed all its options, and refuses those that do not suit the data.
        others = (each for each in job.options.values() if each.group is not ReadOptions)
        return {each.keyword for each in others if (each.group, each.keyword) not in read}

    return unread


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_a_job_reads_every_option_that_it_takes(job, unread_options):
    assert unread_options(job) == set()


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("bundles", *Query.options("no_repeats")),
        ("sequences", *Query.options("maximal")),
        ("contrast", *RunOptions.options("unsorted")),
        ("describe", *RunOptions.options("seed")),
    ],
)
def test_an_idle_option_is_seen(command, option, unread_options, monkeypatch):
    monkeypatch.setitem(JOBS[command].options, option.keyword, option)
    assert unread_options(JOBS[command]) == {option.keyword}


@pytest.mark.parametrize("command", [name for name in JOBS if "cluster" in JOBS[name].options])
def test_a_job_that_takes_a_cluster_searches_there(command, inline_cluster, monkeypatch):
    """Every job connects, so that the option is read shows nothing."""
    runs, run = [], ClusterDriver.run
    monkeypatch.setattr(ClusterDriver, "run", lambda *a, **k: runs.append(1) or run(*a, **k))
    options = FURTHER_RUNS["rules"][0] if command == "rules" else {}
    getattr(um, JOBS[command].function)("examples/shop.csv", cluster=inline_cluster, **options)
    assert runs

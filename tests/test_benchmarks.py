"""The benchmarks still fit the product."""

from benchmarks.cases import CASES
from utilmine.options.jobs import JOBS


def test_the_cases_cover_every_job_with_known_options():
    assert {case.job for case in CASES} == JOBS.keys()
    for case in CASES:
        assert case.options.keys() <= JOBS[case.job].options.keys(), case.name

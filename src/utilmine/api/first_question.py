"""What a job looks for when it is told nothing about how many patterns, or how large."""

from dataclasses import replace

from utilmine.api.run import Run
from utilmine.data.database import Dataset

# Without a cap, the best patterns of long rows are one customer's whole year.
FIRST_LENGTH = 3
# How long an uncapped first question may search, and how much longer for each line of data.
_FIRST_SECONDS, _FIRST_SECONDS_A_LINE = 20, 2e-6


def keep_first_question_short(run: Run) -> None:
    """With no top, minimum or length given, cap the length, and say so."""
    if not _is_first_question(run):
        return
    length = max(FIRST_LENGTH, len(run.query.include))
    run.query = replace(run.query, max_length=length)
    run.notes.append(f"Looked at patterns of up to {length} items. `max_length` changes that.")


def keep_first_question_quick(run: Run, data: Dataset) -> None:
    """For a job that mostly ends soon without a cap: give its first question a time limit."""
    if _is_first_question(run) and not run.is_given("time_limit"):
        seconds = _FIRST_SECONDS + _FIRST_SECONDS_A_LINE * data.overview.summary.lines
        run.driver.seconds = seconds
        run.driver.why_stopped = (
            f"A search with no `top`, minimum or length stops after {seconds:.0f} s, so the result "
            f"is incomplete. `top={run.query.top}` lets it run."
        )


def _is_first_question(run: Run) -> bool:
    return not run.is_given("top", "min_utility", "min_share", "min_length", "max_length")

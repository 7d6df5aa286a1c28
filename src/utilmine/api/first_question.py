"""What a job looks for when it is told nothing about how many patterns, or how large."""

from dataclasses import replace

from utilmine.api.run import Run

# Without a cap, the best patterns of long rows are one customer's whole year.
FIRST_LENGTH = 3


def keep_first_question_short(run: Run) -> None:
    """With no top, minimum or length given, cap the length, and say so."""
    if run.is_given("top", "min_utility", "min_share", "min_length", "max_length"):
        return
    length = max(FIRST_LENGTH, len(run.query.include))
    run.query = replace(run.query, max_length=length)
    run.notes.append(f"Looked at patterns of up to {length} items. `max_length` changes that.")

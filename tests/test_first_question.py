"""With no top, minimum or length, the jobs that would never end look at short patterns."""

import pytest

import utilmine as um
from tests import generate

HISTORIES = [[(day, {day: 5}) for day in range(6)]] * 2
JOBS = [um.mine_sequences, um.mine_next_steps, um.sample_itemsets]


def longest_and_notes(job, **options):
    if job is um.sample_itemsets:
        found = job(generate.encode([dict.fromkeys(range(6), 5)]), n=500, **options)
    else:
        found = job(generate.encode_histories(HISTORIES), **options)
    return max(len(pattern) for pattern, _, _ in generate.rows(found)), " ".join(found.notes)


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("options", [{}, {"min_support": 1}])
def test_patterns_are_short_and_a_note_says_so(job, options):
    longest, notes = longest_and_notes(job, **options)
    assert longest == 3
    assert "up to 3 items" in notes


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    "options", [{"min_utility": 1}, {"min_share": "1%"}, {"min_length": 2}, {"max_length": 9}]
)
def test_a_minimum_or_a_length_lifts_the_cap(job, options):
    longest, notes = longest_and_notes(job, **options)
    assert longest == 6
    assert "up to" not in notes


def test_a_top_lifts_the_cap():
    assert longest_and_notes(um.mine_sequences, top=20)[0] == 6


def test_the_cap_leaves_room_for_the_included_items():
    assert longest_and_notes(um.mine_sequences, include=[0, 1, 2, 3])[0] == 4

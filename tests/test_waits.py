"""The typical waits between the steps of sequences and next steps."""

import random

import polars as pl
import pytest

import utilmine as um
from tests.generate import as_folder, history_table, random_histories, random_order_limits, rows
from tests.oracle_waits import median_waits
from utilmine.api import waits
from utilmine.search.driver import Driver
from utilmine.sequences import waits as medians

JOBS = um.mine_sequences, um.mine_next_steps
# Tea, then jam after 2, 3 and 10 days, and then buns after 30, 40 and 41.
HABITS = history_table(
    [
        [(0, {"tea": 5}), (jam, {"jam": 4}), (jam + buns, {"buns": 3})]
        for jam, buns in [(2, 41), (3, 30), (10, 40)]
    ]
)


@pytest.mark.parametrize("seed", range(60))
def test_waits_match_brute_force(seed, monkeypatch):
    monkeypatch.setattr(medians, "_WAITS_AT_ONCE", 100)
    rng = random.Random(seed)
    histories, (order, limits) = random_histories(rng), random_order_limits(rng)
    data, asked = um.read_sequences(history_table(histories)), {"top": 60, **order}
    found = um.mine_sequences(data, **asked)
    expected = [median_waits(histories, pattern, **limits) for pattern, *_ in rows(found)]
    assert found["median_delays"].to_list() == expected
    steps = um.mine_next_steps(data, same_step=seed % 2 == 0, **asked)
    assert steps["median_delay"].to_list() == [
        median_waits(histories, pattern, **limits)[-1] if len(pattern[-1]) == 1 else 0
        for pattern, *_ in rows(steps)
    ]


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("seed", range(6))
def test_a_cluster_gives_the_same_waits(seed, job, inline_cluster, tmp_path):
    rng = random.Random(seed)
    histories = [history for _ in range(3) for history in random_histories(rng)]
    folder, (order, _) = as_folder(history_table(histories), tmp_path), random_order_limits(rng)
    asked = {"top": 50, "max_length": 3, **order}
    here = job(folder, **asked).to_polars()
    assert here.columns[-1].startswith("median_delay")
    assert job(folder, cluster=inline_cluster, **asked).to_polars().equals(here)


@pytest.mark.parametrize("measure", ["total", "average"])
def test_a_large_result_has_waits_for_its_best_rows_and_says_so(measure, monkeypatch):
    table = history_table([[(d * n, {d % 4: 1 + d % 3}) for d in range(9)] for n in (1, 2, 5)])
    asked = {"min_utility": 1, "min_length": 2, "measure": measure}
    whole = um.mine_sequences(table, **asked)["median_delays"].to_list()
    monkeypatch.setattr(waits, "TIMED_ROWS", 25)
    found = um.mine_sequences(table, **asked)
    assert all(whole)
    assert found["median_delays"].to_list() == whole[:25] + [[]] * (len(whole) - 25)
    assert "Only the best 25 rows have typical waits." in found.notes


def test_waits_stop_at_the_time_limit_and_say_so(monkeypatch):
    monkeypatch.setattr(medians, "_WAITS_AT_ONCE", 1)

    def then_late(*arguments):
        monkeypatch.setattr(Driver, "is_out_of_time", lambda _: True)
        return medians.median_waits(*arguments)

    monkeypatch.setattr(waits, "median_waits", then_late)
    found = um.mine_sequences(HABITS, min_length=2)
    assert found["median_delays"].to_list() == [[3, 40], [], [], []]
    assert any("as time ran out" in note for note in found.notes)


@pytest.mark.parametrize("job", JOBS)
def test_there_are_no_waits_without_dates_or_in_a_stream(job, tmp_path):
    undated = job(HABITS.with_columns(pl.col("time").rank("dense")))
    assert len(undated) > 0
    assert "delay" not in " ".join([*undated.columns, *undated.notes]).lower()
    streamed = job(HABITS, unsorted=True, output=tmp_path / "rows.csv")
    assert "Rows that are written unsorted have no typical waits." in streamed.notes


def test_waits_are_shown(tmp_path):
    found, steps = um.mine_sequences(HABITS), um.mine_next_steps(HABITS)
    assert "3 > 40  tea > jam > buns" in found.to_text(width=120)
    assert "40  tea > jam > buns" in steps.to_text(width=120)
    assert "Delays are in days." in found.notes
    for result, words in (found, "3 &gt; 40"), (steps, "The typical wait was 40 days."):
        result.write(page := tmp_path / "page.html")
        assert words in page.read_text("utf-8")
    found.write(path := tmp_path / "rows.csv")
    assert pl.read_csv(path)["median_delays"][0] == "[3.0,40.0]"


def test_a_screen_shows_only_the_first_waits():
    days = [f"2024-01-{day:02}" for day in (1, 2, 4, 7, 11, 16)]
    visits = pl.DataFrame({"customer": 1, "time": days, "item": "tea", "utility": 1})
    found = um.mine_sequences(visits, top=1)
    assert found[0].median_delays == [1, 2, 3, 4, 5]
    assert " 1 > 2 > 3 > …  tea" in found.to_text(width=120)


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "xlsx", "txt"])
def test_saved_results_still_open_in_explain(job, suffix, tmp_path):
    found = job(HABITS, output=(path := tmp_path / f"rows.{suffix}"))
    for patterns in (path, found):
        again = um.explain(HABITS, patterns=patterns).to_polars()
        assert again["pattern", "utility"].equals(found.to_polars()["pattern", "utility"])

"""Baskets that were read once answer as the file would."""

import random

import polars as pl
import pytest

import utilmine as um


def sales(seed):
    rng, lines = random.Random(seed), []
    for basket in range(60):
        when = f"2024-0{rng.randint(1, 3)}-{rng.randint(13, 15)}T{rng.choice(['01', '23'])}:00"
        facts = [rng.choice([*"abcde", None]), when + rng.choice(["Z", "+09:00"])]
        facts += [rng.choice(["FR", "fr", "UK", None]), rng.choice(["web", "till"])]
        items = rng.sample([*range(8), 100 + basket], rng.randint(1, 3))
        lines += [[basket, *facts, item, rng.randint(-2, 9)] for item in items]
    headers = ["basket", "customer", "time", "Country", "Channel", "item", "utility"]
    return pl.DataFrame(lines, headers, orient="row")


FILTERS = [
    {},
    {"since": "2024-02-14"},
    {"since": "2024-01-14T20:00Z", "until": "2024-03-13"},
    {"where": "country=FR"},
    {"where": ["Country!=UK", "channel=web"], "until": "2024-02-29"},
    {"where": ["country=", "customer!=a"]},
    {"where": {"month": ["2024-01", "2024-03"]}},
]


@pytest.mark.parametrize("filters", FILTERS)
@pytest.mark.parametrize("seed", range(3))
def test_filters_and_sequences_give_the_rows_of_the_table(seed, filters):
    baskets = um.read_baskets(table := sales(seed), keep=["country", "channel"])
    questions = [
        (um.mine_itemsets, {"top": 50}),
        (um.mine_sequences, {"top": 50, "max_length": 3, "max_gap": "40d"}),
        (um.mine_sequences, {"top": 50, "max_length": 3, "step": "1d"}),
        (um.explain, {"pattern": "1", "by": "channel"}),
        (um.explain, {"pattern": "1 > 2"}),
    ]
    for job, question in questions:
        again, once = (job(each, **question, **filters).to_polars() for each in (table, baskets))
        assert len(once) and once.equals(again), (job, question)
    assert um.describe(baskets, **filters).items == um.describe(table, **filters).items
    assert len(baskets) == 60


def test_a_kept_column_is_a_group():
    baskets = um.read_baskets(table := sales(0).drop("customer"), keep=["country", "channel"])
    found = [um.contrast_itemsets(each, group="channel") for each in (table, baskets)]
    assert found[0].notes[0] == found[1].notes[0]
    assert "baskets in 'till' against" in found[1].notes[0]


@pytest.mark.parametrize(
    ("reading", "question", "words"),
    [
        ({}, {"where": "country=FR"}, "no values of 'country'.*`keep`"),
        ({"keep": "item"}, {"where": "item=1"}, "more than one item"),
        ({"keep": "country"}, {"where": "country=DE"}, "No line has 'DE'"),
        ({}, {"since": "2030-01-01"}, "60 baskets skipped: before `since`"),
        ({"time": ""}, {"since": "2024-01-01"}, "needs the dates"),
        ({}, {"returns": "net"}, "not read yet"),
    ],
)
def test_what_was_not_kept_is_named(reading, question, words):
    with pytest.raises(um.UtilmineError, match=words):
        um.mine_itemsets(um.read_baskets(sales(0), **reading), **question)


def test_sequences_need_customers_and_times():
    with pytest.raises(um.UsageError, match="`customer` and a `time`"):
        um.mine_sequences(um.read_baskets(sales(0), customer=""))
    numbered = sales(0).with_columns(time=pl.col("basket") / 2)
    found = [
        um.mine_sequences(each, step=4).to_polars()
        for each in (numbered, um.read_baskets(numbered))
    ]
    assert found[0].equals(found[1])

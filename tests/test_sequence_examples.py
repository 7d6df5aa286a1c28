"""Worked examples, and the small inputs on which published pruning rules lose patterns.

`(a4 c16)(e21) | (b6)` is two histories; `(ac)(e)` is a pattern.
"""

import re
from fractions import Fraction

import polars as pl
import pytest

import utilmine as um
from utilmine.search.admission import Bar, discount

# TKAUS's running example, with its profits multiplied in.
Q1 = "(a4 c16)(e21 f9)(a1 b3)(d8 g4)(a1 c24 e7 f18)(b3 d4)"
Q2 = "(a3 d4)(a5 f9)(c8 d6 e7 g8)(b6)"
Q3 = "(b6 c8)(a1 b3 e7)(a2 b6 f18)(g12)"
Q4 = "(c8 e7)(a1 b9 g16)(f18)"
Q5 = "(c8 f18)(a1 b3 f9 g12)(b3 e7 g12)"
E = " | ".join([Q1, Q2, Q3, Q4, Q5])


def lines(text):
    return [
        (customer, time, item, int(value))
        for customer, history in enumerate(text.split("|"))
        for time, step in enumerate(history.split(")"))
        for item, value in re.findall(r"([a-z])(-?\d+)", step)
    ]


def read(text):
    columns = ["customer", "time", "item", "utility"]
    return um.read_sequences(pl.DataFrame(lines(text), schema=columns, orient="row"))


def table(text, job=um.mine_sequences, **query):
    spelled = pl.col("pattern").list.eval("(" + pl.element().list.join("") + ")").list.join("")
    return job(read(text), **query).to_polars().with_columns(spelled)


def mine(text, job=um.mine_sequences, **query):
    return dict(table(text, job, **query).select("pattern", "utility").rows())


def test_thresholds():
    assert read(E).positive_total == 374
    assert [len(mine(E, min_utility=m)) for m in (1, 80, 100)] == [17_139, 3513, 641]
    assert mine(E, min_utility=1, max_length=1) == {
        f"({item})": utility
        for item, utility in zip("abcdefg", [13, 27, 56, 14, 49, 81, 52], strict=True)
    }
    assert mine(E, min_utility=100, min_support=2) == {
        "(c)(ab)(f)": 104,
        "(c)(f)": 103,
        "(c)(b)(f)": 101,
    }
    assert mine(E, min_utility=120) == {
        "(ac)(ef)(ab)(dg)(acef)(bd)": 123,
        "(ac)(ef)(ab)(dg)(cef)(bd)": 122,
        "(ac)(ef)(b)(dg)(acef)(bd)": 122,
        "(ac)(ef)(b)(dg)(cef)(bd)": 121,
        "(ac)(ef)(a)(dg)(acef)(bd)": 120,
        "(ac)(ef)(ab)(dg)(acef)(d)": 120,
    }


@pytest.mark.parametrize(("k", "count", "lowest"), [(3, 3, 122), (5, 6, 120), (10, 13, 119)])
def test_top_k_with_ties(k, count, lowest):
    found = mine(E, top=k, ties=True)
    assert (len(found), min(found.values())) == (count, lowest)
    assert len(mine(E, top=k)) == k


def test_average_utility():
    assert list(mine(E, top=10, ties=True, measure="average").items()) == [
        *{"(f)": 81, "(c)": 56, "(g)": 52, "(c)(f)": 103, "(e)": 49, "(f)(g)": 90}.items(),
        *{"(e)(f)": 89, "(c)(g)": 84, "(c)(b)": 83, "(a)(f)": 72, "(b)(f)": 72}.items(),
    ]
    assert [len(mine(E, top=k, ties=True, measure="average")) for k in (3, 5)] == [3, 5]
    assert [len(mine(E, min_utility=t, measure="average")) for t in (20, 30, 40, 50)] == [
        62,
        19,
        9,
        4,
    ]


@pytest.mark.parametrize(
    ("text", "pattern", "utility"),
    [
        (Q1, "(ef)(g)", 34),
        (Q4, "(ce)(f)", 3 * 11),
        (Q2, "(cdeg)", 29),
        (Q1, "(ac)", 25),
        (Q1, "(a)(d)", 12),
        (E, "(a)(d)", 23),
        (E, "(c)(ab)(g)", 4 * 19),
        (Q5, "(f)(g)(beg)", 18 + 12 + 22),
    ],
)
def test_the_papers_worked_numbers(text, pattern, utility):
    assert mine(text, min_utility=1, max_length=5)[pattern] == utility


@pytest.mark.parametrize(("bar", "expected"), [(20, 153.2121), (40, 104.1558)])
def test_the_discounted_bound_of_c_then_b(bar, expected):
    gains = dict(zip("abcdefg", [3, 12, 24, 8, 21, 63, 44], strict=True))
    factors = {item: discount(Bar.at(Fraction(bar), True), gain) for item, gain in gains.items()}
    ceilings = [
        max(
            c_value + value + sum(v * factors[i] for _, _, i, v in history[place + 1 :])
            for place, (_, time, item, value) in enumerate(history)
            for _, c_time, c_item, c_value in history
            if (c_item, item) == ("c", "b") and c_time < time
        )
        for history in map(lines, [Q1, Q2, Q3, Q4, Q5])
    ]
    assert sum(ceilings) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "k", "expected"),
    [
        ("(a9)(b1)(c9) | (d6) | (e6)", 4, {"(a)": 9, "(c)": 9, "(a)(c)": 18, "(a)(b)(c)": 19}),
        ("(a9)(b1)", 2, {"(a)": 9, "(a)(b)": 10}),
        ("(a3)(b9)(b1) | (c5)", 2, {"(b)": 9, "(a)(b)": 12}),
        ("(a1)(b4) | (a1)(b4) | (c4)", 2, {"(b)": 8, "(a)(b)": 10}),
        ("(a9)(a1)", 2, {"(a)": 9, "(a)(a)": 10}),
    ],
)
def test_what_tkaus_loses(text, k, expected):
    assert mine(text, top=k, ties=True, measure="average") == expected


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        # HUSP-SP loses (a)(b)(b).
        (
            "(a1)(b1)(a9)(b1)(b1)",
            {"min_utility": 11},
            {"(a)(b)(a)(b)(b)": 13, "(a)(b)(a)(b)": 12, "(a)(a)(b)(b)": 12, "(b)(a)(b)(b)": 12}
            | dict.fromkeys(["(a)(b)(a)", "(a)(b)(b)", "(a)(a)(b)", "(b)(a)(b)"], 11),
        ),
        # Seeding with the same pattern twice loses (a).
        ("(a5)(b1)", {"top": 2}, {"(a)(b)": 6, "(a)": 5}),
        # The richest history's parts are no seed when others lose on them.
        ("(a5)(b5)(c5) | (a-9)(b-9)(c-9) | (d1)", {"top": 1}, {"(d)": 1}),
        ("(a2)(a5)(b1) | (a1)(b4)", {"top": 2}, {"(a)(b)": 11, "(a)(a)(b)": 8}),
        (
            "(a1 b2)(c4) | (a1)(b2)(c4)",
            {"min_utility": 7},
            {"(b)(c)": 12, "(a)(c)": 10, "(c)": 8, "(ab)(c)": 7, "(a)(b)(c)": 7},
        ),
        (
            "(a9)(c1)(a2)(b3)",
            {"min_utility": 5, "max_gap": 1},
            {
                "(a)(c)(a)(b)": 15,
                "(a)(c)(a)": 12,
                "(a)(c)": 10,
                "(a)": 9,
                "(c)(a)(b)": 6,
                "(a)(b)": 5,
            },
        ),
        ("(a9)(b1) | (a9)", {"top": 1, "min_length": 2}, {"(a)(b)": 10}),
        (
            "(a5)(b-2)(c4) | (a-7)(c3) | (b6)",
            {"min_utility": 3},
            {"(c)": 7, "(a)(b)(c)": 7, "(a)(c)": 5, "(b)": 4, "(a)(b)": 3},
        ),
    ],
)
def test_known_answers(text, query, expected):
    assert mine(text, **query) == expected


def next_steps(text, minimum, weight=0.5):
    options = {"min_utility": minimum, "utility_weight": weight, "same_step": True}
    return table(text, um.mine_next_steps, **options)


def test_next_steps_of_the_example():
    best = next_steps(E, 120)
    assert best["association"].to_list() == [0.5] * 6
    assert best["aug"].round(6).to_list() == [
        0.618808,
        0.618835,
        0.618835,
        0.618864,
        0.618892,
        0.618892,
    ]
    found = next_steps(E, 100)
    assert (found.height, found["utility"].sum()) == (491, 52_173)
    common = found.filter(pl.col("support") > 1)
    assert common.select("pattern", pl.col("growth", "association", "aug").round(6)).rows() == [
        ("(c)(ab)(f)", 0.828603, 0.5, 0.664301),
        ("(c)(f)", 0.862864, 0.666667, 0.764765),
        ("(c)(b)(f)", 0.771512, 0.428571, 0.600042),
    ]


@pytest.mark.parametrize(
    ("weight", "total", "winner", "aug"),
    [(0.5, 213_852, "(c)(b)", 0.907448), (0.9, 214_068, "(c)(f)", 0.843244)],
)
def test_the_weight_picks_among_siblings(weight, total, winner, aug):
    found = next_steps(E, 80, weight)
    assert (found.height, found["utility"].sum()) == (2360, total)
    after_c = [row for row in found.iter_rows(named=True) if row["parent"] == [["c"]]]
    assert [(row["pattern"], round(row["aug"], 6)) for row in after_c] == [(winner, aug)]


def test_next_steps_pass_through_a_fall_and_break_ties():
    assert next_steps("(a5)(b1)(c9) | (a5)", 15)["pattern"].to_list() == ["(a)(b)(c)"]
    assert set(next_steps("(a1 b2)(b2)", 3)["pattern"]) == {"(ab)", "(b)(b)", "(ab)(b)"}


def test_next_steps_are_later_visits_by_default():
    found = table("(a1 b2)(b2)", um.mine_next_steps, min_utility=3)
    assert set(found["pattern"]) == {"(a)(b)", "(b)(b)", "(ab)(b)"}

"""SPMF and PAMI text."""

import gzip
import random
from decimal import Decimal

import pytest

import utilmine as um
from tests.generate import utilities

EXPECTED = {"1 2": 8, "2": 7, "1": 5}


def everything(path):
    return utilities(um.mine_itemsets(path, min_utility="1e-9"))


@pytest.mark.parametrize(
    "content",
    [
        "1 2:8:5 3\n2:4:4\n",
        "2 1:999:3 5\r\n\r\n2:0:4",
        " 1  2 :8: 5 3 \r2 :4:4 \r",
        "# made by hand\n% too\n@CONVERTED_FROM_TEXT\n1 2:8:5 3\n2:4:4\n",
        "1\t2:8:5\t3:7\t7\t\n2:4:4:1\n",
        "1 2 1:8:2 3.0 3\n2:4.0:0.4E1\n",
        "1 2:8:5 3\n2:4:4\n".encode("utf-16"),
        gzip.compress(b"1 2:8:5 3\n2:4:4\n"),
    ],
)
def test_forms_of_one_file(save, content):
    assert everything(save(content, "input.csv")) == EXPECTED


def test_names_and_text_ids(save):
    path = save("@ITEM=1=apple: red\n@ITEM=9=unused\n1 007:3:1 2\n", "input.txt")
    assert everything(path) == {"apple: red 007": 3, "007": 2, "apple: red": 1}
    path = save("whole milk\ttea :3:1\t2\ntea:1:1\n", "input.txt")
    assert everything(path) == {"tea whole milk": 3, "tea": 3, "whole milk": 1}


@pytest.mark.parametrize("content", ["1 2 \n2 \n", "1\t2\n2\n", "a b\nb\n"])
def test_without_utilities_every_item_is_worth_1(save, content):
    assert sorted(everything(save(content, "input.dat")).values()) == [1, 2, 2]


@pytest.mark.parametrize("seed", range(5))
def test_blocks_long_ids_and_decimals(save, seed, tiny_blocks):
    rng = random.Random(seed)
    ids = [
        f"{rng.choice(['', 'product-'])}{rng.randrange(10 ** rng.randint(1, 12))}"
        for _ in range(900)
    ]
    lines = [(i, Decimal(rng.randint(-9999, 9999)).scaleb(-rng.randint(0, 4))) for i in ids]
    data = um.read_baskets(save("".join(f"{i}:0:{value}\n" for i, value in lines), "input.txt"))
    read = zip(data.items, data.values.tolist(), strict=True)
    assert [(data.catalog.ids[i], Decimal(v).scaleb(-data.scale)) for i, v in read] == lines


def test_float_noise_is_rounded_away(save):
    data = um.read_baskets(save("1 2 3:0:284.52000000000004 5.6E-17 0.0999999999999999999999\n"))
    assert (data.values.tolist(), data.scale) == ([28452, 0, 10], 2)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("1 2:3:1", "numbers of items and of utilities differ"),
        ("1:3:1 2", "numbers of items and of utilities differ"),
        ("1 2:3:1 2x", "'2x' is not a number"),
        ("1:3:1e", "'1e' is not a number"),
        ("1:3:99999999999999999999", "too large"),
        ("1 2:3", "form of the other lines"),
        ("1 2", "form of the other lines"),
    ],
)
def test_a_bad_line_is_named(save, line, words):
    with pytest.raises(um.InputError, match=f"Line 3 of .*{words}"):
        um.read_baskets(save(f"1:1:1\n1:1:1\n{line}\n"))


def test_what_is_not_for_this_reader(save):
    with pytest.raises(um.InputError, match="holds sequences"):
        um.read_baskets(save("1[2] -1 -2 SUtility:2\n"))
    with pytest.raises(um.UsageError, match="`item` is for tables"):
        um.read_baskets(save("1:1:1\n"), item="code")
    with pytest.raises(um.InputError, match="no items"):
        um.read_baskets(save("@CONVERTED_FROM_TEXT\n"))

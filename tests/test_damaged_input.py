"""Randomly damaged files give an answer or one of our errors, never another failure."""

import random
from collections import Counter

import pytest

import utilmine as um

SAMPLES = {
    "baskets": (um.mine_itemsets, "@ITEM=1=a\n1 2 3:6.5:1 2 3.5\n2 x:4:1e1 -4\n1\t4:1:2\t3\n"),
    "sequences": (um.mine_sequences, "1[1] 2[4.5] -1 3[10] -1 -2 SUtility:15\n2[-3] -1 -2\n"),
    "plain sequences": (um.mine_sequences, "1 2 -1 3 -1 -2\n2 -1 -2\n3 -1 -2\n"),
    "numbers": (um.mine_itemsets, 'basket;item;quantity;price\n1;a;2;1.234,5\n1;"b";(1);€ 3\n'),
    "dates": (
        um.mine_sequences,
        "customer,time,item,utility\n1,31/01/2024 9:05 PM,a,1\n1,2024-02-01T10:00+01:00,b,2\n",
    ),
}
SCRAPS = [
    *'\n\r\t :;,.-+[]"e0@#\0é٣',
    "-1",
    "-2",
    "9" * 25,
    "e999",
    "e-999",
    "\n\n",
    "1e18",
    "0000",
]


def damaged(text, rng):
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(text))
        text = text[:place] + rng.choice([*SCRAPS, ""]) + text[place + rng.choice([0, 0, 1, 4]) :]
    return text


@pytest.mark.parametrize("kind", SAMPLES)
def test_damage_gives_an_answer_or_a_clear_error(save, kind):
    (mine, sample), rng, outcomes = SAMPLES[kind], random.Random(0), Counter()
    for _ in range(250):
        try:
            mine(save(damaged(sample, rng), "input.txt"), top=3).to_polars()
            outcomes["answer"] += 1
        except um.UtilmineError:
            outcomes["error"] += 1
    assert outcomes.keys() == {"answer", "error"}

"""Feed randomly damaged files to the readers, under a memory cap. Prints the outcomes as JSON.

Run `python -m tests.reading.fuzz KIND FIRST_SEED COUNT`. Any failure but one of our errors ends it.
"""

import json
import random
import resource
import sys
import tempfile
from collections import Counter
from pathlib import Path

import utilmine as um

MEMORY_CAP = 3 * 2**30
SAMPLES = {
    "baskets": (um.mine_itemsets, "@ITEM=1=a\n1 2 3:6.5:1 2 3.5\n2 x:4:1e1 -4\n1\t4:1:2\t3\n"),
    "sequences": (um.mine_sequences, "1[1] 2[4.5] -1 3[10] -1 -2 SUtility:15\n2[-3] -1 -2\n"),
    "plain sequences": (um.mine_sequences, "1 2 -1 3 -1 -2\n2 -1 -2\n3 -1 -2\n"),
    "numbers": (um.mine_itemsets, 'basket;item;quantity;price\n1;a;2;1.234,5\n1;"b";(1);€ 3\n'),
    "rows": (um.mine_itemsets, 'tea,jam,"oat, milk"\ntea,jam\nrye\njam,tea,rye\n'),
    "matrix": (um.mine_itemsets, "id,tea,jam\n1,1,0\n2,true,1\n3,,1\n"),
    "lists": (um.mine_sequences, "steps\n\"['a', 'b']\"\n\"['b', 2]\"\n"),
    "json": (um.mine_itemsets, '[{"basket": 1, "lines": [{"item": "a", "utility": 2.5}]},\n{}]'),
    "dates": (
        um.mine_sequences,
        "customer,time,item,utility\n1,31/01/2024 9:05 PM,a,1\n1,2024-02-01T10:00+01:00,b,2\n",
    ),
}
SCRAPS = [
    *'\n\r\t :;,.-+[]"e0@#{}\0é٣',
    "-1",
    "-2",
    "9" * 25,
    "e999",
    "e-999",
    "\n\n",
    "1e18",
    "0000",
    "1e-99999999999",
    "9999999",
    "10000000",
    "+99:99",
    "1," * 300,
    "7" * 5000,
]


def damaged(text, rng):
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(text))
        text = text[:place] + rng.choice([*SCRAPS, ""]) + text[place + rng.choice([0, 0, 1, 4]) :]
    return text


def main(kind, first_seed, count):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    (mine, sample), outcomes = SAMPLES[kind], Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(int(first_seed), int(first_seed) + int(count)):
            print(seed, file=sys.stderr, flush=True)
            (path := Path(scratch, "input.txt")).write_bytes(
                damaged(sample, random.Random(seed)).encode()
            )
            try:
                mine(path, top=3, threads=1).to_polars()
                outcomes["answer"] += 1
            except um.UtilmineError as error:
                outcomes["out of memory" if "Out of memory" in str(error) else "error"] += 1
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Seeded random databases and queries, and conversions for comparing results."""

import random
from datetime import date, timedelta

import polars as pl

import utilmine as um
from tests import oracle
from tests.oracle import items_of
from utilmine.search import walk

VALUE_RANGES = [(1, 9), (1, 1), (0, 2), (-9, 9), (-2, 20), (-20, 3), (1, 1000), (-(10**15), 10**15)]


def random_baskets(rng, items=13, baskets=25):
    """Dense or sparse, with equal baskets, rare and common items, ties, zeros and signs."""
    chances = [rng.choice([0.1, 0.4, 0.7, 0.9, 1]) for _ in range(rng.randint(1, items))]
    low, high = rng.choice(VALUE_RANGES)
    shapes = [
        [item for item, chance in enumerate(chances) if rng.random() < chance] or [0]
        for _ in range(rng.randint(1, baskets))
    ]
    shapes += rng.choices(shapes, k=rng.randint(0, 3))
    return [{item: rng.randint(low, high) for item in shape} for shape in shapes]


def random_query(rng, scored, length=len):
    """Its minimum is often exactly some pattern's score, where a bound that is off shows."""
    query = {}
    if rng.random() < 0.4:
        query["measure"] = "average"
    if rng.random() < 0.3:
        query["min_length"] = rng.randint(1, 4)
    if rng.random() < 0.35:
        query["max_length"] = query.get("min_length", 1) + rng.randint(0, 4)
    if rng.random() < 0.3:
        query["min_support"] = rng.randint(1, 5)
    if rng.random() < 0.5:
        query["top"] = rng.choice([1, 2, 5, 20, 300])
        query["ties"] = rng.random() < 0.3
    if "top" not in query or rng.random() < 0.3:
        sample = rng.choices(list(scored), k=rng.choice([1, 5, 50]))
        best = max(scored[p][0] // (length(p) if "measure" in query else 1) for p in sample)
        query["min_utility"] = f"{max(best, 1)}{rng.choice(['', '', '.5'])}"
    return query


def basket_table(baskets):
    lines = [(n, item, value) for n, basket in enumerate(baskets) for item, value in basket.items()]
    return pl.DataFrame(lines, schema=["basket", "item", "utility"], orient="row")


def encode(baskets):
    return um.read_baskets(basket_table(baskets))


def rows(patterns):
    """A result in the oracle's form."""
    table = patterns.to_polars().select("pattern", "utility", "support")
    return [(_as_numbers(pattern), *scores) for pattern, *scores in table.iter_rows()]


def _as_numbers(pattern):
    return int(pattern) if isinstance(pattern, str) else tuple(map(_as_numbers, pattern))


def utilities(patterns):
    """A result as {"a b": utility}."""
    table = patterns.to_polars().select("pattern", "utility")
    return {" ".join(pattern): utility for pattern, utility in table.iter_rows()}


def random_histories(rng):
    """Lists of (day, basket), over few items so that they repeat."""
    items, widest, (low, high) = (
        rng.randint(1, 6),
        rng.choice([1, 1, 2, 3]),
        rng.choice(VALUE_RANGES),
    )
    histories = []
    for _ in range(rng.randint(1, 8)):
        days = sorted(rng.sample(range(20), rng.randint(1, 10 // widest + 1)))
        steps = [rng.choices(range(items), k=rng.randint(1, widest)) for _ in days]
        baskets = [{item: rng.randint(low, high) for item in step} for step in steps]
        histories.append(list(zip(days, baskets, strict=True)))
    return histories


def long_histories():
    """Their best uncapped pattern is a longest common subsequence, which no search can find."""
    rng = random.Random(0)
    return [[(day, {rng.randrange(6): 1}) for day in range(300)] for _ in range(30)]


def encode_histories(histories):
    return um.read_sequences(history_table(histories))


def history_table(histories):
    lines = [
        (customer, date(2026, 1, 1) + timedelta(day), item, value)
        for customer, history in enumerate(histories)
        for day, basket in history
        for item, value in basket.items()
    ]
    columns = ["customer", "time", "item", "utility"]
    return pl.DataFrame(lines[::-1], schema=columns, orient="row")


def random_order_limits(rng):
    """The same limits as options, and in the oracle's form."""
    options, limits = {}, {}
    for keyword in ("max_gap", "max_span"):
        if rng.random() < 0.35:
            unit, size = rng.choice([("steps", rng.randint(0, 4)), ("time", rng.randint(1, 9))])
            options[keyword], limits[keyword] = (
                size if unit == "steps" else f"{size}d",
                (unit, size),
            )
    if rng.random() < 0.25:
        options["no_repeats"] = limits["no_repeats"] = True
    return options, limits


def toy():
    """The running example of the HUPSampler paper, with items A to F as 0 to 5."""
    text = "B20 C12 E30 | A2 C16 F10 | A8 B15 E20 F6 | B5 D6 | A6 B15 C8 D6 E20 | A6 C8 D6"
    return [{"ABCDEF".index(w[0]): int(w[1:]) for w in part.split()} for part in text.split("|")]


def random_items_asked(rng, scored, query):
    """Random --include and --exclude options that go with the query."""
    items = sorted({item for pattern in scored for item in items_of(pattern)})
    rng.shuffle(items)
    included = min(rng.choice([0, 1, 1, 2, 3]), query.get("max_length", 3))
    return {"include": items[:included], "exclude": items[included:][: rng.randint(0, 2)]}


def random_question(rng, scored):
    """A random itemset query, with some of the options that ask about items and supports."""
    query = random_query(rng, scored)
    choices = [
        random_items_asked(rng, scored, query),
        {"closed": True},
        {"maximal": "min_utility" in query},
        {"min_lift": rng.choice([0.9, 1, 1.25, 2])},
        {"min_all_confidence": rng.choice([0.1, 0.25, 0.5, 1])},
    ]
    for choice in rng.sample(choices, rng.choice([0, 1, 1, 2, 3])):
        query |= choice
    return query


class TopCase:
    """A random database and top-k query for one of the three jobs."""

    def __init__(self, seed):
        rng = random.Random(seed)
        self.job = [um.mine_itemsets, um.mine_sequences, um.mine_next_steps][seed % 4 % 3]
        if self.job is um.mine_itemsets:
            baskets = random_baskets(rng, items=10)
            self.table, self.scored = basket_table(baskets), oracle.score_itemsets(baskets)
            self.query, self.length, self.order = (
                random_question(rng, self.scored),
                len,
                {},
            )
            self.query.pop("maximal", None)
            self.known = {"baskets": len(baskets)}
        else:
            histories = random_histories(rng)
            self.order, limits = random_order_limits(rng)
            self.table, self.length = history_table(histories), oracle.sequence_length
            self.scored, self.known = oracle.score_sequences(histories, **limits), {}
            self.query = random_query(rng, self.scored, self.length)
            if self.job is um.mine_next_steps:
                self._keep_next_steps()
            elif rng.random() < 0.3:
                self.query |= random_items_asked(rng, self.scored, self.query)
        self.query |= {"top": rng.choice([1, 3, 10, 40]), "ties": False}

    def _keep_next_steps(self):
        self.query = {k: v for k, v in self.query.items() if k not in ("measure", "max_length")}
        least = self.query.get("min_utility", 0), self.query.get("min_support", 1)
        self.scored = {p: self.scored[p] for p in oracle.best_next_steps(self.scored, 0.01, *least)}

    def mine(self, **options):
        return self.job(self.table, **self.query, **self.order, **options)

    def answer(self, **changes):
        return oracle.answer(self.scored, self.length, **self.known, **self.query | changes)


def as_folder(table, path, files=3):
    """A Parquet folder in which every basket and customer is spread over the files."""
    shuffled = table.sample(fraction=1, shuffle=True, seed=0)
    for number in range(files):
        (part := path / f"store={number}").mkdir(parents=True)
        shuffled.gather_every(files, number).write_parquet(part / "lines.parquet")
    return path


def drop_nodes_eagerly(monkeypatch):
    """Make walks start a new block for almost every node."""
    monkeypatch.setattr(walk, "_FULL_BLOCKS", [(0, 1)])
    monkeypatch.setattr(walk, "_SHALLOW", 0)
    monkeypatch.setattr(walk, "_room_below", lambda _: 1)
    monkeypatch.setattr(walk.Walk, "_grow", walk.Walk._allocate)

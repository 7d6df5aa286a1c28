"""Recognising baskets and customers: on the first rows, and then by a check of all the lines."""

from operator import attrgetter

import numpy as np
import polars as pl

from utilmine.data.calendar import DAY
from utilmine.reading.formats.cells import as_text
from utilmine.reading.formats.part import SAMPLE_ROWS
from utilmine.reading.table.checks import JOINERS
from utilmine.reading.table.choice import Choice, MissingColumnsError
from utilmine.reading.table.column import Column
from utilmine.reading.table.labels import number_groups
from utilmine.reading.table.recognise.sample import Candidate, Sample, grouped, prefer
from utilmine.reading.table.table import Table
from utilmine.reading.table.times import holds_dates
from utilmine.reading.words import meanings_of
from utilmine.runtime.jit import Codes, Ints, Marks

SLIPS = 0.02  # The share of baskets that may have two days or customers, and still be baskets.
_LONGEST_COUNTER = 15  # Characters. An id with more is not one that restarts.
_ORDERS = {"order", "invoice", "deal"}
_NOT_ORDERS = {"item", "status", "category", "other", "customer"}
_TILLS = 50  # The lines of this many orders may be mixed. The first rows have shown that.
_LONGEST_ORDER = DAY // 2  # It may go on past midnight.


def recognise_basket(sample: Sample, customers: list[Candidate]) -> None:
    """A basket groups lines, with one day and one customer. Or else it is a customer's day."""
    choice, is_open = sample.choice, sample.is_open("basket")
    if is_open:
        _pick_basket(sample, sample.chosen.get("customer", customers)[:1])
    elif "basket" in sample.chosen:
        customers = [each for each in customers if share_mixed(sample.baskets, each.codes) <= SLIPS]
    sample.pick("customer", customers, attrgetter("codes"))
    has_dates = sample.days() is not None or (
        choice.time_format or sample.request.options.time_format
    )
    lacks_ids = "basket" not in sample.chosen and not sample.request.has_steps
    groups_lines = any(each.repeats for each in sample.chosen.get("basket", []))
    if is_open and not groups_lines and not sample.request.has_steps:
        # A header that is hard to read may yet name the orders.
        orders = sample.free([n for n, h in enumerate(sample.part.headers) if _may_name_orders(h)])
        sample.ask("basket", [each for each in orders if each.repeats and not each.is_rounded])
    if lacks_ids and has_dates and "customer" in sample.chosen and "basket" not in choice.rivals:
        sample.take("basket", sample.chosen["customer"])
        choice.has_day = True
        choice.needs += ["customer", "time"]


def _may_name_orders(header: str) -> bool:
    meanings = meanings_of(header)
    return "id" in meanings and bool(meanings & _ORDERS) and not meanings & _NOT_ORDERS


def _pick_basket(sample: Sample, customers: list[Candidate]) -> None:
    facts = [each.codes for each in customers] + ([] if (days := sample.days()) is None else [days])
    stores = sample.proposed("store")[:1]

    def is_one_order(column: Candidate) -> bool:
        return all(share_mixed(column.codes, each) <= SLIPS for each in facts)

    def is_one_order_a_day(column: Candidate) -> bool:
        keys = [column.codes, *facts[len(customers) :], *(each.codes for each in stores)]
        return all(share_mixed(grouped(keys), each.codes) <= SLIPS for each in customers)

    # A bare "id" or "name" has to show every sign of it.
    bare = [each for each in sample.proposed("id") if each.share(r"\d") == 1 and each.repeats]
    bare = [each for each in bare if each.is_in_runs and is_one_order(each) and not each.is_rounded]
    columns = [each for each in sample.proposed("basket") if each.distinct > 1 or each.share(r"\d")]
    columns = [each for each in (*columns, *bare) if not each.holds_dates]
    columns = prefer(
        columns,
        lambda each: not each.is_rounded,  # If all are, reading them says so.
        lambda each: each.filled > 0.9,
        attrgetter("repeats"),
        is_one_order,
        is_one_order_a_day,
    )
    if sample.request.has_steps:  # There it only fills blanks, so it must be beyond doubt.
        sample.take("basket", [c for c in columns if is_one_order(c) and not c.is_rounded][:1])
    elif columns:
        ids = columns[0]
        # The first rows of a large, shuffled table may show no two lines of one basket.
        is_unseen = not ids.repeats and len(ids.codes) == SAMPLE_ROWS
        sample.pick("basket", columns, id if is_unseen else attrgetter("codes"))
        sample.take("store", stores := [each for each in stores if _stays_in_orders(each, ids)])
        has_one_store = all(share_mixed(ids.codes, each.codes) <= SLIPS for each in stores)
        is_sure = ids.repeats and is_one_order(ids) and has_one_store
        is_sure = is_sure and not _come_back(ids.codes[ids.codes >= 0])
        sample.choice.wants_all = sample.choice.doubts_basket = not is_sure


def _stays_in_orders(place: Candidate, ids: Candidate) -> bool:
    """A place that changes from line to line of an order is a shelf or a depot."""
    is_same_order = np.diff(ids.codes) == 0
    changes = np.count_nonzero(np.diff(place.codes)[is_same_order])
    return bool(changes <= 0.4 * is_same_order.sum())


def _come_back(codes: Ints | Codes) -> bool:
    """Whether ids, numbered as they first appear, recur further down than busy tills explain."""
    is_earlier = codes[1:] < codes[:-1]
    return bool(is_earlier.any() and (np.maximum.accumulate(codes) - codes > _TILLS).any())


def share_mixed(groups: Ints, facts: Ints) -> float:
    return float(_are_mixed(groups, facts).mean())


def _are_mixed(groups: Ints, facts: Ints, tolerance: int = 0) -> Marks:
    """The groups whose facts differ by more than that. Either is blank at -1."""
    is_known, count = (groups >= 0) & (facts != -1), int(groups.max(initial=0)) + 1
    groups, facts = (groups, facts) if is_known.all() else (groups[is_known], facts[is_known])
    some, is_mixed = np.zeros(count, np.int64), np.zeros(count, bool)
    some[groups] = facts
    is_mixed[groups[abs(facts - some[groups]) > tolerance]] = True
    return is_mixed


def is_in_doubt(table: Table, choice: Choice) -> bool:
    """Ids that come back further down may have restarted. Ids that never repeat may be lines'."""
    if "basket" not in choice.recognised or choice.has_day:
        return False
    ids = table["basket"]
    codes = ids.codes[~ids.is_blank()] if ids.values.has_nulls() else ids.codes
    return choice.doubts_basket or ids.values.count() == len(codes) or _come_back(codes)


def check_all_baskets(table: Table, choice: Choice) -> None:
    """Numbers that restart take the store, the day or both."""
    ids = table.columns["basket"]
    stores, customers = table.columns.get("store", []), table.columns.get("customer", [])
    days = [day_column(table["time"])] if "time" in table and holds_dates(table["time"]) else []
    if len(ids[0].codes) == ids[0].values.count():
        items = as_text(table["item"].values)
        may_be_lists = items.str.contains(f"[{JOINERS}]").sum() > len(items) / 3
        are_known = days and customers and not table.has_blanks("customer") and not may_be_lists
        if are_known and number_groups(customers + days).max() + 1 < len(ids[0].codes):
            _use(customers + days, days, table, choice)
        return None
    may_restart = as_text(ids[0].values.head(100)).str.len_chars().le(_LONGEST_COUNTER).any()
    tries = [(ids, []), (ids + stores, []), (ids, days), (ids + stores, days)]
    for keys, day in tries if may_restart else tries[:1]:
        if _are_orders(keys + day, table, has_day=bool(day), is_counter=may_restart):
            return _use(keys + day, days, table, choice)
    raise MissingColumnsError(
        f"{ids[0].header!r} looks like the basket, but its ids have several days, stores or "
        "customers. Name the columns that make a basket with `basket`.",
        [f'`basket="{ids[0].header}"`'],
    )


def _are_orders(keys: list[Column], table: Table, has_day: bool, is_counter: bool) -> bool:
    """Whether each group has one day and one customer. Only a sure order may have two stores."""
    groups = number_groups(keys).astype(np.int64)
    groups[keys[0].is_blank()] = -1
    columns = {role: table[role] for role in ("customer", "store") if role in table}
    mixed = {r: _are_mixed(groups, _by_line(c.values.rank("dense"), c)) for r, c in columns.items()}
    has_clock = False
    if "time" in table and holds_dates(table["time"]):
        times = [_by_line(c.about["local"], c) for c in table.columns["time"] if "local" in c.about]
        if is_counter and not has_day and _are_mixed(groups, times[0], 2 * DAY).any():
            return False
        mixed["time"] = _are_mixed(groups, times[0], _LONGEST_ORDER) & (not has_day)
        has_clock = bool((times[-1][:SAMPLE_ROWS] % DAY).any())
        if has_clock and "store" in mixed:
            mixed["store"] &= _are_mixed(groups, times[-1])
    if "customer" in mixed and not has_clock:
        mixed.pop("store", None)
    return all(each.mean() <= SLIPS for each in mixed.values())


def _use(keys: list[Column], days: list[Column], table: Table, choice: Choice) -> None:
    choice.has_day = bool(days) and keys[-1] is days[0]
    # A line with a receipt's number is a sale, even if it lacks the store or the day.
    others = [each._replace(values=as_text(each.values).fill_null("")) for each in keys[1:]]
    table.columns["basket"] = [keys[0], *others]
    if choice.has_day and "time" in choice.rivals:
        raise choice.question(["time"])
    choice.headers["basket"] = [each.header for each in (keys[:-1] if choice.has_day else keys)]


def day_column(times: Column) -> Column:
    return times._replace(values=times.about["local"].dt.date())


def _by_line(numbers: pl.Series, column: Column) -> Ints:
    return numbers.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()[column.codes]

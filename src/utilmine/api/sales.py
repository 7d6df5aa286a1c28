"""The sales that the shop jobs mine: without charges, in groups, and with later ones kept back."""

import re
from typing import NamedTuple

import numpy as np

from utilmine.api.run import Rows, Run
from utilmine.bundles.charges import find_charges
from utilmine.data.baskets import Baskets
from utilmine.data.calendar import before_and_from, groups_of, months_of
from utilmine.data.database import Database
from utilmine.data.money import Amounts, shown_money
from utilmine.data.sequences import Sequences
from utilmine.data.summary import counted
from utilmine.errors import InputError, UsageError
from utilmine.follow_ups.visits import steps_as_baskets
from utilmine.options.rules import BundleOptions, RuleOptions
from utilmine.reading.sources import can_reopen, each_source
from utilmine.results.view import Cell, money_cells
from utilmine.runtime.jit import Ints
from utilmine.search.admission import named_items

_CHARGES_NAMED = 10


class Charge(NamedTuple):
    """An item that was left out, and all that it earned."""

    name: str
    utility: Cell


def read_sales(run: Run, *needs: str) -> Baskets:
    """With the columns that `test_from`, `within` and `across` call for."""
    needs += ("time",) if run.settings(BundleOptions).test_from else ()
    return _read(run, Baskets, needs)


def _read(run: Run, kind: type[Rows], needs: tuple[str, ...] = ()) -> Rows:
    across = None if isinstance(run.source, Database) else run.reading.across
    within = run.settings(BundleOptions).within
    try:
        return run.read(kind, needs, ("customer", "time"), keep=within, across=across)
    except (InputError, UsageError) as error:
        if "`keep`" not in str(error):
            raise
        raise type(error)(re.sub("`keep(?=[`=])", "`within", str(error))) from None


def read_histories(run: Run) -> Baskets:
    """The baskets that have a customer and a time. Where there are only steps, each is one."""
    if isinstance(run.source, Sequences):
        return steps_as_baskets(_read(run, Sequences))
    try:
        data = read_sales(run, "customer", "time")
    except InputError:
        if isinstance(run.source, Database) or not all(map(can_reopen, each_source(run.source))):
            raise
        return steps_as_baskets(_read(run, Sequences))
    if not {"customer", "moment"} <= data.tags.keys():
        raise UsageError(
            "This job needs each basket's `customer` and `time`, or else a file of sequences."
        )
    is_known = (groups_of(data, "customer").codes >= 0) & (data.tags["moment"].codes >= 0)
    if not is_known.any():
        raise InputError("No basket has both a customer and a time.")
    if is_known.all():
        return data
    unknown = counted(int(np.count_nonzero(~is_known)), "basket")
    run.notes.append(f"Left out: {unknown} without a customer or a time.")
    return data.take(np.flatnonzero(is_known))


def only_products(run: Run, data: Baskets) -> tuple[Baskets, tuple[Charge, ...]]:
    """Without the excluded items, or the charges that nobody asked for; and those charges."""
    catalog, (included, excluded) = data.catalog, named_items(run.asked, data.catalog)
    named = {*included, *excluded, *map(catalog.find_one, run.settings(RuleOptions).given)}
    found = [] if run.settings(BundleOptions).keep_charges else find_charges(catalog)
    codes, charges = [code for code in found if code not in named], list[Charge]()
    if codes:
        utilities, supports = data.item_totals
        codes = sorted(filter(supports.__getitem__, codes), key=lambda code: -abs(utilities[code]))
        earned = Amounts(utilities[codes], data.scale)
        charges += map(Charge, map(catalog.label, codes), money_cells(earned))
        run.notes += [_note_on(charges, earned)] if charges else []
    if not codes and not len(excluded):
        return data, ()
    is_product = np.ones(len(catalog), bool)
    is_product[[*codes, *excluded]] = False
    data = data.only_entries(is_product[data.items])
    if not len(data.items):
        hint = " `keep_charges=True` keeps the charges." if charges else ""
        cause = "`exclude`" if len(excluded) else "Leaving out the charges"
        raise UsageError(f"{cause} leaves nothing to mine.{hint}")
    return data.take(np.flatnonzero(np.diff(data.offsets))), tuple(charges)


def _note_on(charges: list[Charge], earned: Amounts) -> str:
    listed = [f"{name!r} ({utility.text})" for name, utility in charges[:_CHARGES_NAMED]]
    if len(others := earned.units[_CHARGES_NAMED:]):
        (total,) = shown_money(Amounts(others.sum(keepdims=True), earned.scale))
        listed.append(f"{len(others):,} more ({total})")
    return f"Left out as charges: {', '.join(listed)}. `keep_charges=True` keeps them."


def periods(run: Run, data: Baskets) -> tuple[Baskets, Baskets | None]:
    """The baskets to mine; and under `test_from`, the later ones."""
    if not (test_from := run.settings(BundleOptions).test_from):
        return data, None
    earlier, later = map(np.flatnonzero, before_and_from(data, test_from, "`test_from`"))
    if undated := len(data) - len(earlier) - len(later):
        run.notes.append(f"Left out: {counted(undated, 'basket')} without a time.")
    return data.take(earlier), data.take(later)


def groupings(run: Run, data: Baskets) -> list[Ints]:
    """Each basket's month, and then its group in each column of `within`."""
    columns = run.settings(BundleOptions).within
    return [months_of(data), *(groups_of(data, name).codes for name in columns)]

"""Recognising what a line is worth."""

from functools import partial
from operator import attrgetter

import numpy as np

from utilmine.reading.request import NUMBER_ROLES
from utilmine.reading.table.checks import repeats_per_order
from utilmine.reading.table.recognise.sample import Candidate, Sample, prefer
from utilmine.reading.words import UNKNOWN

_MONEY = {"sales", "total", "sum", "price", "cost", "profit", "net", "gross"}
_NUMBERS = attrgetter("numbers")
_MOST = 0.7  # Of the lines. Offers and slips make the rest differ.
_NET_FIRST = (
    lambda each: each.filled > 0.5,
    lambda each: not each.is_product,
    lambda each: "order" not in each.meanings or each.meanings & {"item", "line"},
    lambda each: "net" in each.meanings,
    lambda each: "gross" not in each.meanings,
)


def recognise_value(sample: Sample) -> None:
    """The line's net amount; or quantity × price; or a price alone; or profit; or else 1."""
    choice, named = sample.choice, sample.chosen.keys() & {*NUMBER_ROLES}
    if sample.is_open("quantity"):
        quantities = _quantities(sample)
        sample.pick("quantity", prefer(quantities, lambda c: _of_lines(sample, [c])), _NUMBERS)
    quantity = sample.chosen.get("quantity", [None])[0]
    may_net = not sample.request.options.returns and {"customer", "time"} <= sample.chosen.keys()
    if quantity and may_net:
        choice.wants_all |= quantity.holds_numbers and bool((quantity.numbers < 0).any())
    if not choice.counts and not named & {"utility", "price"}:
        prices, amounts = _prices_and_amounts(sample, quantity)
        if prices and quantity:
            amounts = [each for each in amounts if _fits(each, prices[0], quantity)]
        if amounts and not named - {"quantity"} and not (named and prices):
            amounts = prefer(amounts, *_NET_FIRST)
            sample.pick(
                "utility", prefer(amounts, partial(_is_net, amounts), _is_surely_money), _NUMBERS
            )
        elif prices:
            sample.pick("price", prices, _NUMBERS)
        elif named - {"quantity"}:
            choice.rivals["price"] = []
        elif not named and not sample.part.may_lack_values:
            _do_without_revenue(sample)
    if choice.counts or "utility" in sample.chosen:  # Then it only tells the returns.
        choice.rivals.pop("quantity", None)


def _do_without_revenue(sample: Sample) -> None:
    if sample.is_open("utility"):
        sample.pick("utility", _of_lines(sample, sample.proposed("profit")), _NUMBERS)
    if sample.is_open("utility"):
        sample.ask("utility", _of_lines(sample, [*filter(_may_be_money, sample.free())]))
    if "utility" not in sample.chosen:
        sample.choice.counts = True
        sample.choice.recognised.add("count")
        sample.choice.remarks.append("no money was found, so each line is worth 1")


def _may_be_money(column: Candidate) -> bool:
    if column.meanings <= {UNKNOWN}:
        return column.holds_numbers and bool(np.nansum(column.numbers % 1))
    return bool(column.meanings & _MONEY) and "id" not in column.meanings


def _quantities(sample: Sample) -> list[Candidate]:
    """An "amount" is one if it is small and whole, beside money that it is no multiple of."""

    def is_count(column: Candidate) -> bool:
        others = sample.proposed("price") + sample.proposed("utility")
        money = _of_lines(sample, [each for each in others if "quantity" not in each.ranks])
        if not money or np.nansum(column.numbers % 1):
            return False
        with np.errstate(all="ignore"):
            ratios = np.round(column.numbers / money[0].numbers, 2)
            is_multiple = (ratios % 1 == 0) & (ratios >= 1)
        is_small = np.nanmedian(column.numbers) < max(10, np.nanmedian(money[0].numbers) / 2)
        return bool(is_small and is_multiple.mean() < 0.5)

    columns = [each for each in sample.proposed("quantity") if each.holds_numbers]
    return [c for c in columns if "quantity" in c.meanings or is_count(c)]


def _of_lines(sample: Sample, columns: list[Candidate]) -> list[Candidate]:
    """Those that hold numbers, which belong to the line and not to its order."""

    def is_of_order(column: Candidate) -> bool:
        least = 1 if "order" in column.meanings or column.join else 3
        items = sample.chosen["item"][0].codes
        return len(sample.baskets) > 0 and repeats_per_order(
            sample.baskets, items, column.codes, least
        )

    return [c for c in columns if c.holds_numbers and (c.is_product or not is_of_order(c))]


def _prices_and_amounts(
    sample: Sample, quantity: Candidate | None
) -> tuple[list[Candidate], list[Candidate]]:
    """Unit prices, and lines' amounts. A "net price" may be either, which quantities show."""
    prices, amounts = list[Candidate](), list[Candidate]()
    for column in _of_lines(
        sample, [*dict.fromkeys(sample.proposed("price") + sample.proposed("utility"))]
    ):
        grows = None
        if quantity and quantity.holds_numbers and "unit" not in column.meanings:
            grows = _grows_with(quantity, column, sample.chosen["item"][0])
        is_amount = "price" not in column.ranks if grows is None else grows
        if sample.is_open("utility" if is_amount else "price"):
            (amounts if is_amount else prices).append(column)
    return prefer(prices, *_NET_FIRST), amounts


def _grows_with(quantity: Candidate, value: Candidate, item: Candidate) -> bool | None:
    """Whether an item's value goes up with its quantity, or stays; None if that is unclear."""
    lines = np.flatnonzero((quantity.numbers > 0) & (value.numbers > 0))
    lines = lines[item.codes[lines].argsort(kind="stable")]
    more, dearer = (np.diff(np.log(each.numbers[lines])) for each in (quantity, value))
    tells = (np.diff(item.codes[lines]) == 0) & (more != 0)
    for grows, gap in ((True, dearer - more), (False, dearer)):
        if tells.sum() >= 3 and (abs(gap[tells]) < abs(more[tells]) / 4).mean() > _MOST:
            return grows
    return None


def _is_surely_money(amount: Candidate) -> bool:
    return "quantity" not in amount.ranks


def _is_net(amounts: list[Candidate], amount: Candidate) -> bool:
    """Whether the others are the same or somewhat more, as with tax or before discounts."""
    with np.errstate(all="ignore"):
        ratios = [each.numbers / amount.numbers for each in amounts]
    return all(not (each < 1).any() and (each > 1.5).mean() < 0.5 for each in ratios)


def _fits(amount: Candidate, price: Candidate, quantity: Candidate) -> bool:
    """Above quantity × price, an amount includes tax or postage. Far below, it is another thing."""
    with np.errstate(all="ignore"):
        ratios = amount.numbers / (price.numbers * quantity.numbers)
    fitting = ((ratios > 0.3) & (ratios < 1.005)).sum()
    return "net" in amount.meanings or bool(fitting > _MOST * np.isfinite(ratios).sum())

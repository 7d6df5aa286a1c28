"""Choosing the columns: those that are named, and then those that are recognised.

A wrong guess is far worse than a question. So where two columns would give different answers, and
no rule prefers one, the user is asked.
"""

import difflib
from operator import attrgetter

import numpy as np

from utilmine.data.calendar import CALENDAR_PARTS
from utilmine.reading.formats.part import SAMPLE_ROWS, Part
from utilmine.reading.request import DAY, NUMBER_ROLES, ROW_LABEL, ColumnRequest, fold
from utilmine.reading.table.choice import SHOWN_ROLES, Choice, MissingColumnsError
from utilmine.reading.table.recognise.baskets import SLIPS, recognise_basket, share_mixed
from utilmine.reading.table.recognise.money import recognise_value
from utilmine.reading.table.recognise.sample import Candidate, Sample, prefer
from utilmine.reading.words import UNKNOWN, proposed

_NUMBERED_DATES = {"%Y%m%d": r"^(19|20)\d\d[01]\d[0-3]\d$", "%s": r"^1\d{9}(\.\d+)?$"}
_MOST_STATUSES, _MOST_LISTED = 15, 60
_CODES = attrgetter("codes")
_OTHER_SHAPES = (
    'For a basket in each row use `layout="rows"`, for a column for each item `layout="matrix"`, '
    "and if the first row is data `no_header=True`."
)


def choose_columns(part: Part, request: ColumnRequest) -> Choice:
    sample = Sample(part, request, choice := _named(part, request))
    _recognise_time(sample)
    customers = sample.proposed("customer")
    if not customers:  # The first rows of a long table may all be guests'.
        columns = sample.columns(proposed("customer", part.headers))
        customers = [
            each for each in columns if not each.filled and len(each.values) == SAMPLE_ROWS
        ]
    customers = [each for each in customers if not each.is_rounded]
    recognise_basket(sample, customers if sample.is_open("customer") else [])
    _recognise_item(sample)
    if "item" in sample.chosen:
        _recognise_name(sample)
        recognise_value(sample)
    _recognise_status(sample)
    if request.has_steps:  # A line's basket may fill its blanks.
        roles = sample.chosen.keys() & {"customer", "time", "status", "where", "group"}
        choice.wants_all = any(each.filled < 1 for role in roles for each in sample.chosen[role])
    lacking = [
        r for r in dict.fromkeys(choice.needs) if r not in choice.headers or r in choice.rivals
    ]
    if lacking := lacking + [role for role in choice.rivals if role in NUMBER_ROLES]:
        for role in lacking:
            _suggest(sample, role)
        question = choice.question(lacking)
        question.problem += f" {_listed(part.headers)}"
        question.problem += "" if "item" in choice.headers else f" {_OTHER_SHAPES}"
        raise question
    choice.headers = {role: headers for role, headers in choice.headers.items() if headers}
    return choice


def _named(part: Part, request: ColumnRequest) -> Choice:
    """The columns that options name, and those with a role's own name."""
    options, present = request.options, {fold(header): header for header in part.headers}
    needs = [*request.needs, *(["customer", "time"] if options.returns == "net" else [])]
    choice = Choice(headers := dict(request.named), needs, counts=options.count)
    for role in headers.keys() & {"basket", "group", "where", "keep"}:
        words = {*([DAY] if role == "basket" else CALENDAR_PARTS)} - present.keys()
        if any(fold(each) in words for each in headers[role]):
            headers[role] = [each for each in headers[role] if fold(each) not in words]
            choice.has_day |= role == "basket"
            needs.append("time")
    _refuse_unknown(headers, part.headers)
    own = present.keys() & {*SHOWN_ROLES, "group", ROW_LABEL} - request.absent
    roles = [ROW_LABEL, *({"group"} & {*needs, *request.uses})]
    # A table that needs no other names is taken at its word, even if it has likelier columns.
    if part.may_lack_values or {*needs} <= own | headers.keys():
        roles += ["basket", "item", "customer", "time"]
        roles += ["quantity"] if part.may_lack_values and not options.count else []
        if "utility" in own and not headers.keys() & {*NUMBER_ROLES} and not options.count:
            roles.append("utility")
        elif "price" in own | headers.keys() and not (options.count or options.utility):
            is_joined = any(
                place in part.joined for place in request.places_of("price", part.headers)
            )
            has_units = "quantity" in own | headers.keys() or part.may_lack_values or is_joined
            roles += ["quantity", "price"] if has_units else []
    for role in own.intersection(roles):
        headers.setdefault(role, [present[role]])
    for place in (place for place, join in part.joined.items() if join.is_product):
        is_name = fold(part.headers[place]).rpartition(".")[2] == "name"
        if is_name and not (options.level or "name" in request.absent):
            headers.setdefault("name", [part.headers[place]])
        if "item" not in headers:
            headers["item"] = [part.joined[place].key]
            choice.recognised.add("item")
    if [*map(fold, headers.get("time", []))] == ["time"] and "date" in present:
        headers["time"] = [present["date"], *headers["time"]]
    return choice


def _refuse_unknown(named: dict[str, list[str]], headers: list[str]) -> None:
    problems, suggested, present = [], [], {*map(fold, headers)}
    for role, name in ((each.split()[0], name) for each in named for name in named[each]):
        if fold(name) not in present:
            problems.append(f"There is no column {name!r} for `{role}`.")
            near = [] if role == "where" else difflib.get_close_matches(name, headers, 1)
            suggested += [f'`{role}="{header.strip()}"`' for header in near]
    if problems:
        raise MissingColumnsError(" ".join([*problems, _listed(headers)]), suggested)


def _listed(headers: list[str]) -> str:
    found = [repr(each.strip()[:60]) for each in headers if each.strip()]
    ending = ", …" if len(found) > _MOST_LISTED else "."
    return f"The columns found are {', '.join(found[:_MOST_LISTED])}{ending}"


def _suggest(sample: Sample, role: str) -> None:
    """Where no header proposes a role, offer what the data allows."""
    if role in sample.choice.rivals:
        return
    offered = [headers[0] for headers in sample.choice.rivals.values() if headers]
    columns = [each for each in sample.free() if each.header not in offered]
    columns = [each for each in columns if each.holds_dates == (role == "time")]
    if role != "time":
        columns = [each for each in columns if each.repeats and not each.is_rounded]
        columns = prefer(
            sorted(columns, key=attrgetter("distinct"), reverse=True),
            lambda each: each.meanings <= {UNKNOWN, "id", "name", "category", "item"},
            lambda each: each.is_in_runs == (role == "basket"),
            lambda each: role != "item" or not each.holds_numbers,
        )
    sample.ask(role, columns[:3])


def _recognise_time(sample: Sample) -> None:
    """When the order was made. A date takes the time of day beside it."""
    if not sample.is_open("time"):
        return
    columns = sample.proposed("time")
    if any(UNKNOWN in each.meanings for each in columns):  # Such a header serves the only date.
        dates = [each for each in sample.free() if each.holds_dates]
        columns = [each for each in columns if UNKNOWN not in each.meanings or dates == [each]]
    if dates := prefer([c for c in columns if c.holds_dates], lambda each: each.filled > 0.5):
        sample.pick("time", dates, attrgetter("days"))
        same = [each for each in dates[1:] if np.array_equal(each.days, dates[0].days)]
        time = max([dates[0], *same], key=attrgetter("distinct")) if same else dates[0]
    else:  # Numbers order the lines, unless they are only the days of a month.
        numbers = [each for each in columns if each.holds_numbers]
        numbers = [c for c in numbers if np.nanmax(c.numbers) > 31 or fold(c.header) == "time"]
        if not numbers:
            return
        time = prefer(numbers, lambda each: "date" in each.meanings)[0]
        forms = [form for form, pattern in _NUMBERED_DATES.items() if time.share(pattern) == 1]
        sample.choice.time_format = (
            None if sample.request.options.time_format else next(iter(forms), None)
        )
    has_clock = time.share(r"[1-9]0?:\d\d|:0?[1-9]") > 0
    sample.take("time", [time, *[c for c in columns if not has_clock and c.holds_clocks][:1]])


def _recognise_item(sample: Sample) -> None:
    """It repeats across baskets, and is not a line's number. An id comes before its text."""
    if not sample.is_open("item"):
        return
    columns = sample.proposed("item")
    columns = columns or [c for c in sample.proposed("name") if _varies_in_baskets(sample, c)]
    fullest = max((each.filled for each in columns if not each.is_rounded), default=0)
    columns = prefer(
        columns,
        lambda each: not each.is_rounded,
        lambda each: each.filled > 0.98 * fullest,
        lambda each: not _numbers_lines(sample, each),
        attrgetter("repeats"),
    )
    sample.pick("item", columns, _CODES)
    # A header such as order_item_id may as well be a line's own.
    for item in columns[:1]:
        is_doubtful = "id" in item.meanings and item.meanings & {"line", "order", UNKNOWN}
        if is_doubtful and (not item.repeats or _numbers_lines(sample, item)):
            sample.ask("item", columns)


def _numbers_lines(sample: Sample, column: Candidate) -> bool:
    """Whether it goes 1, 2, 3 or 10, 20, 30 in nearly every basket."""
    if not column.holds_numbers or not len(sample.baskets):
        return False
    lines = np.lexsort((column.numbers, sample.baskets))
    places = np.arange(len(lines)) - sample.baskets[lines].searchsorted(sample.baskets[lines]) + 1
    return any((column.numbers[lines] == step * places).mean() > 0.9 for step in (1, 10))


def _varies_in_baskets(sample: Sample, column: Candidate) -> bool:
    """Or in customers' histories, where there are no baskets."""
    buyers = [] if "basket" in sample.chosen else sample.chosen.get("customer", [])
    groups = buyers[0].codes if buyers else sample.baskets
    return len(groups) > 0 and share_mixed(groups, column.codes) > SLIPS


def _recognise_name(sample: Sample) -> None:
    """Text that goes with the item, unless the item is its own name."""
    item = sample.chosen["item"][0]
    has_texts = sample.part.joined or sample.proposed("name")
    if not sample.is_open("name") or sample.request.options.level or not has_texts:
        return

    def fits(name: Candidate) -> bool:
        if name.is_product or share_mixed(item.codes, name.codes) > 0.25:
            return name.is_product
        is_buyers = _varies_in_baskets(sample, item) and not _varies_in_baskets(sample, name)
        return not is_buyers and 2 * name.distinct > item.distinct * name.filled

    is_code = item.share(r"^\S*\d") > 0.5 or bool(item.meanings & {"id", "sku", "barcode"})
    names = [
        each
        for each in sample.proposed("name")
        if is_code or each.is_product or fold(each.header) == "name"
    ]
    names = prefer(
        [c for c in names if c.share(r"\p{L}") > 0.5 and fits(c)], attrgetter("is_product")
    )
    sample.take("name", names[:1])
    if is_code and not names:
        columns = sample.free([n for n, join in sample.part.joined.items() if join.is_product])
        texts = [each for each in columns if each.share(r"^\p{L}") > 0.5]
        for text in sorted(texts, key=attrgetter("distinct"))[-1:]:
            remark = (
                f'items are shown by id; `name="{text.header}"` shows the product table\'s text'
            )
            sample.choice.remarks.append(remark)


def _recognise_status(sample: Sample) -> None:
    """Every such column, since its first rows may well have no cancelled line."""
    asked = [each for role in ("where", "group", "keep") for each in sample.chosen.get(role, [])]
    columns = sample.columns(
        proposed("status", sample.part.headers) if sample.is_open("status") else []
    )
    columns = [each for each in columns if each not in asked and not each.is_product]
    sample.take(
        "status",
        [
            c
            for c in columns
            if "void" in c.meanings or (c.distinct <= _MOST_STATUSES and not c.holds_numbers)
        ],
    )

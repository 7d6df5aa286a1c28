"""The options that say how to read the data."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from utilmine.errors import UsageError
from utilmine.options.declaration import OptionGroup, Value, option
from utilmine.options.values import (
    COLUMN,
    COLUMNS,
    DATE,
    ITEMS,
    SWITCH,
    TEXT,
    anything,
    choice,
    texts,
)


class Condition(NamedTuple):
    column: str
    is_equal: bool
    value: str

    @classmethod
    def of(cls, text: str) -> "Condition":
        column, sign, value = text.partition("=")
        if not sign or not column.removesuffix("!").strip() or column.endswith(("<", ">")):
            raise ValueError
        return cls(column.removesuffix("!").strip(), not column.endswith("!"), value.strip())


def _conditions(given: Any) -> tuple[str, ...]:
    if isinstance(given, Mapping):
        if not all(values := [texts(each) for each in given.values()]):
            raise ValueError
        given = [f"{column}={v}" for column, vs in zip(given, values, strict=True) for v in vs]
    for text in (conditions := texts(given)):
        Condition.of(text)
    return conditions


def _tables(given: Any) -> tuple[Any, ...]:
    """A list of dicts is one table."""
    is_several = isinstance(given, list | tuple) and not (given and isinstance(given[0], Mapping))
    return tuple(given) if is_several else (given,)


def _encoding(name: Any) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError from None
    return str(name)


_TABLES = Value("Source", "TABLE", _tables, "one or more tables", default=(), repeatable=True)
_CONDITIONS = Value(
    "str | Iterable[str] | dict[str, Any]",
    "COLUMN=VALUE",
    _conditions,
    "COLUMN=VALUE or COLUMN!=VALUE",
    default=(),
    repeatable=True,
)
_ENCODING = Value("str", "NAME", _encoding, "the name of an encoding, such as cp1250")

# Those that `read_database` acts on whatever the job, so that every job takes them.
TABLE_OPTIONS = """
    basket item name utility quantity price cost discount customer time level items items_key join
    where since until status returns layout split fill_down no_header sheet encoding time_format
    count case_sensitive decimal
"""


@dataclass(frozen=True, eq=False, repr=False)
class ReadOptions(OptionGroup):
    heading = "Reading the data"

    basket: tuple[str, ...] = option(COLUMNS, "What names a basket: a column, or the word day.")
    item: str | None = option(COLUMN, "What was bought.")
    name: str | None = option(COLUMN, "A label to show for the item.")
    utility: str | None = option(COLUMN, "The value of the line.")
    quantity: str | None = option(COLUMN, "The value is quantity × (price − cost).")
    price: str | None = option(COLUMN, "The unit price.")
    cost: str | None = option(COLUMN, "The unit cost, to mine profit.")
    discount: str | None = option(COLUMN, "A rate off the price, such as 0.25 or 25%.")
    customer: str | None = option(COLUMN, "Whose purchase it was.")
    time: tuple[str, ...] = option(
        COLUMNS, "When: a timestamp, a number, or a date and then a time of day."
    )
    step: str | None = option(TEXT, "Make one step of each hour, day, week or month.", "1d")
    group: str | None = option(
        COLUMN, "The basket's group: a column, or hour, weekday, week, month, quarter or year."
    )
    keep: tuple[str, ...] = option(
        COLUMNS, "A column of whole baskets, to keep for a later `where`, `by` or `group`."
    )
    level: tuple[str, ...] = option(
        COLUMNS, "Mine these categories in place of the items. Several, finest first, mix levels."
    )
    across: str | None = option(
        COLUMN, "Only patterns whose items all differ in this column, such as their category."
    )
    taxonomy: Any = option(
        anything("Source", "TABLE"), "Lines of child,parent: mine items and categories together."
    )
    items: Any = option(
        anything("Source", "TABLE"), "A product table with names, prices or categories."
    )
    items_key: str | None = option(COLUMN, "Its item column, if that has another header.")
    join: tuple[Any, ...] = option(
        _TABLES, "Add a table's columns, on the one column that it shares with the lines."
    )
    where: tuple[str, ...] = option(
        _CONDITIONS, "Keep the lines with this value, or with != those without it."
    )
    since: date | None = option(DATE, "Keep the lines from this date on.")
    until: date | None = option(DATE, "Keep the lines up to and including this date.")
    status: tuple[str, ...] = option(COLUMNS, "Skip the lines that it marks cancelled or void.")
    returns: str | None = option(
        choice("keep", "drop", "net")._replace(default=None),
        "net, the default where it can, cancels each against the customer's earlier purchase.",
    )
    layout: str | None = option(
        choice("lines", "rows", "matrix")._replace(default=None),
        "If unclear: a line for each purchase, a row for each basket, or a column for each item.",
    )
    split: str | None = option(TEXT, "What separates several items in one cell.", "MARK")
    fill_down: bool = option(SWITCH, "A line without a basket id belongs to the basket above.")
    no_header: bool = option(SWITCH, "The first row is data, and the columns are 1, 2, …")
    sheet: tuple[str, ...] = option(
        ITEMS, "The sheet, zipped file or SQLite table, by name or number.", "NAME"
    )
    encoding: str | None = option(_ENCODING, "The encoding of text, if it is not recognised.")
    time_format: str | None = option(TEXT, "For ambiguous dates, such as %d/%m/%Y.", "FORMAT")
    count: bool = option(SWITCH, "Every line is worth 1.")
    case_sensitive: bool = option(SWITCH, "Keep items apart that differ only in case.")
    decimal: str | None = option(
        choice(".", ",")._replace(default=None), "The decimal mark, if ambiguous."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.items_key and self.items is None:
            raise UsageError("`items_key` needs `items`.")
        if len(self.level) > 1 and self.taxonomy is not None:
            raise UsageError("Give a `taxonomy` or several `level` columns, not both.")
        if self.layout in ("rows", "matrix") and (self.item or self.utility or self.quantity):
            named = next(each for each in ("item", "utility", "quantity") if getattr(self, each))
            raise UsageError(f'`{named}` names a column of lines, not of `layout="{self.layout}"`.')

    @property
    def mixes_levels(self) -> bool:
        return len(self.level) > 1 or self.taxonomy is not None

    @property
    def other_tables(self) -> tuple[Any, ...]:
        return self.items, self.taxonomy, *self.join

    @property
    def conditions(self) -> list[Condition]:
        return [*map(Condition.of, self.where)]

"""The options that say how to read the data."""

from dataclasses import dataclass
from typing import Any

from utilmine.errors import UsageError
from utilmine.options.declaration import OptionGroup, option
from utilmine.options.values import COLUMN, COLUMNS, ITEMS, SWITCH, TEXT, anything, choice


@dataclass(frozen=True)
class ReadOptions(OptionGroup):
    heading = "Reading the data"

    basket: tuple[str, ...] = option(COLUMNS, "What names a basket.")
    item: str | None = option(COLUMN, "What was bought.")
    name: str | None = option(COLUMN, "A label to show for the item.")
    utility: str | None = option(COLUMN, "The value of the line.")
    quantity: str | None = option(COLUMN, "The value is quantity × (price − cost).")
    price: str | None = option(COLUMN, "The unit price.")
    cost: str | None = option(COLUMN, "The unit cost, to mine profit.")
    customer: str | None = option(COLUMN, "Whose purchase it was.")
    time: str | None = option(COLUMN, "When: a date, a timestamp or a number.")
    step: str | None = option(TEXT, "Make one step of each hour, day, week or month.", "1d")
    group: str | None = option(
        COLUMN, "The basket's group: a column, or hour, weekday, month, quarter or year."
    )
    level: str | None = option(COLUMN, "Mine these categories in place of the items.")
    items: Any = option(
        anything("Source", "TABLE"), "A product table with names, prices or categories."
    )
    items_key: str | None = option(COLUMN, "Its item column, if that has another header.")
    returns: str = option(
        choice("keep", "drop", "net"), "net cancels each against the customer's earlier purchase."
    )
    sheet: tuple[str, ...] = option(ITEMS, "The sheet of a workbook, by name or number.", "NAME")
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

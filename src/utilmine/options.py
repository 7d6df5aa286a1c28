"""Every keyword of the API, declared once. The command line makes its flags from these."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Any, BinaryIO, Literal, NamedTuple, TypeAlias, TypedDict

from utilmine.errors import UsageError

FilePath: TypeAlias = str | os.PathLike[str]
Distance: TypeAlias = int | str | timedelta
Number: TypeAlias = int | float | Decimal | str


class Help(NamedTuple):
    metavar: str
    text: str


def _column(text: str) -> Help:
    return Help("COLUMN", text)


class LineOptions(TypedDict, total=False):
    """Reading a table"""

    item: Annotated[str | None, _column("What was bought.")]
    name: Annotated[str | None, _column("A label to show for the item.")]
    utility: Annotated[str | None, _column("The value of the line.")]
    quantity: Annotated[str | None, _column("The value is quantity × (price − cost).")]
    price: Annotated[str | None, _column("The unit price.")]
    cost: Annotated[str | None, _column("The unit cost, to mine profit.")]
    count: Annotated[bool, Help("", "Every line is worth 1.")]
    case_sensitive: Annotated[bool, Help("", "Keep items apart that differ only in case.")]
    decimal: Annotated[Literal[".", ","] | None, Help(".|,", "The decimal mark, if ambiguous.")]


class BasketOptions(LineOptions, total=False):
    """Reading a table"""

    basket: Annotated[str | Sequence[str] | None, _column("What names a basket. Repeatable.")]


class HistoryOptions(LineOptions, total=False):
    """Reading a table"""

    customer: Annotated[str | None, _column("Whose purchase it was.")]
    time: Annotated[str | None, _column("When: a date, a timestamp or a number.")]
    time_format: Annotated[str | None, Help("FORMAT", "For ambiguous dates, such as %d/%m/%Y.")]
    step: Annotated[str | int | None, Help("1d", "Make one step of each hour, day, week or month.")]


class RankingOptions(TypedDict, total=False):
    """Which patterns"""

    min_utility: Annotated[Number | None, Help("X", "Score at least X.")]
    min_share: Annotated[Number | None, Help("SHARE", "The same, as a share: 0.5% or 0.005.")]
    top: Annotated[int | None, Help("K", "The K best. Without a minimum, 20.")]
    ties: Annotated[bool, Help("", "With --top, also all that tie with the last.")]
    min_length: Annotated[int | None, Help("N", "At least N items.")]
    max_length: Annotated[int | None, Help("N", "At most N items.")]
    min_support: Annotated[int | None, Help("N", "In at least N baskets or sequences.")]


class QueryOptions(RankingOptions, total=False):
    """Which patterns"""

    measure: Annotated[
        Literal["total", "average"], Help("total|average", "Score by utility, or by it per item.")
    ]


class OrderOptions(TypedDict, total=False):
    """Which patterns"""

    max_gap: Annotated[
        Distance | None, Help("N|7d", "From one step to the next: steps, or a time.")
    ]
    max_span: Annotated[Distance | None, Help("N|7d", "From the first step to the last.")]
    no_repeats: Annotated[bool, Help("", "No item twice in a pattern.")]


class WeightOptions(TypedDict, total=False):
    """Which patterns"""

    utility_weight: Annotated[
        float | None, Help("W", "The weight of growth against association. By default, 0.01.")
    ]


class RunOptions(TypedDict, total=False):
    """Running"""

    threads: Annotated[int | None, Help("N", "By default, every core.")]
    progress: Annotated[bool, Help("", "Show the summary and progress on standard error.")]


class ResultOptions(RunOptions, total=False):
    """Running"""

    output: Annotated[
        FilePath | BinaryIO | None, Help("FILE", "Write .csv, .tsv, .parquet, .jsonl or .txt.")
    ]
    unsorted: Annotated[bool, Help("", "Skip the sort, and stream to the output.")]
    max_patterns: Annotated[int | None, Help("N", "Refuse to hold more. By default, 10 million.")]
    time_limit: Annotated[float | None, Help("SECONDS", "Stop, and keep what was found.")]


class ItemsetOptions(BasketOptions, QueryOptions, ResultOptions, total=False):
    pass


class SequenceOptions(HistoryOptions, QueryOptions, OrderOptions, ResultOptions, total=False):
    pass


class NextStepOptions(
    HistoryOptions, RankingOptions, OrderOptions, WeightOptions, ResultOptions, total=False
):
    pass


class DescribeOptions(BasketOptions, HistoryOptions, RunOptions, total=False):
    pass


def given(options: Mapping[str, Any], group: type) -> dict[str, Any]:
    """The options of one group that are set."""
    return {k: v for k, v in options.items() if k in group.__annotations__ and v is not None}


def check_known(options: Iterable[str], group: type) -> None:
    if unknown := sorted(set(options) - set(group.__annotations__)):
        known = ", ".join(sorted(group.__annotations__))
        raise UsageError(f"Unknown option {unknown[0]!r}. The options are: {known}.")


def flag(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")

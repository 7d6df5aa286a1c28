"""Every keyword of the API, declared once. The command line makes its flags from these.

A group's docstring is its heading in `--help`. Groups without one only combine others.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, BinaryIO, Literal, NamedTuple, TypeAlias, TypedDict

from utilmine.errors import UsageError

FilePath: TypeAlias = str | os.PathLike[str]
Distance: TypeAlias = int | str | timedelta
Number: TypeAlias = int | float | Decimal | Fraction | str


class Help(NamedTuple):
    metavar: str
    text: str
    opposite: str = ""  # The flag that turns it off.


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


class GroupOptions(TypedDict, total=False):
    """Reading a table"""

    group: Annotated[str | None, _column("The group that the basket is in.")]
    customer: Annotated[str | None, _column("Whose purchase it was.")]


class ReadBasketOptions(BasketOptions, GroupOptions, total=False):
    pass


class LimitOptions(TypedDict, total=False):
    """Which patterns"""

    min_utility: Annotated[Number | None, Help("X", "Score at least X.")]
    min_share: Annotated[Number | None, Help("SHARE", "The same, as a share: 0.5% or 0.005.")]
    min_length: Annotated[int | None, Help("N", "At least N items.")]
    max_length: Annotated[int | None, Help("N", "At most N items.")]
    min_support: Annotated[int | None, Help("N", "In at least N baskets or sequences.")]


class TopOptions(TypedDict, total=False):
    """Which patterns"""

    top: Annotated[int | None, Help("K", "The K best. Without a minimum, 20.")]
    ties: Annotated[bool, Help("", "With --top, also all that tie with the last.")]


class MeasureOptions(TypedDict, total=False):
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


class SeedOptions(TypedDict, total=False):
    """Running"""

    seed: Annotated[int | None, Help("N", "Fixes whatever is random. By default, 0.")]


class DrawOptions(TypedDict, total=False):
    """Drawing"""

    n: Annotated[int | None, Help("N", "How many draws. By default, 20.")]
    method: Annotated[
        Literal["exact", "hupsampler"], Help("exact|hupsampler", "Only exact is proportional.")
    ]


class SamplerOptions(TypedDict, total=False):
    """Mining a sample"""

    approximate: Annotated[bool, Help("", "Mine a sample of the baskets. Needs a minimum.")]
    sampler: Annotated[
        Literal["verified", "uniform", "weighted"],
        Help("NAME", "verified (the default), uniform or weighted."),
    ]
    verify: Annotated[bool, Help("", "Check on all the data, or report estimates.", "--no-verify")]
    slack: Annotated[float | None, Help("SHARE", "verified: how far to lower the minimum.")]
    epsilon: Annotated[float | None, Help("SHARE", "uniform, weighted: the error in a share.")]
    delta: Annotated[float | None, Help("P", "The chance of failure. By default, 0.05.")]


class SignificanceOptions(TypedDict, total=False):
    """Testing"""

    groups: Annotated[str | Sequence[str] | None, Help("A [B]", "A against B, or the rest.")]
    alpha: Annotated[float | None, Help("P", "The error rate. By default, 0.05.")]
    correction: Annotated[
        Literal["by", "bh", "tarone", "westfall-young", "rb20"],
        Help("NAME", "by (the default), bh, tarone, westfall-young or rb20."),
    ]
    holdout: Annotated[bool, Help("", "Find on one half, test on the other.", "--no-holdout")]
    permutations: Annotated[int | None, Help("N", "For westfall-young. By default, 1000.")]


class RunOptions(TypedDict, total=False):
    """Running"""

    threads: Annotated[int | None, Help("N", "By default, every core.")]
    progress: Annotated[bool, Help("", "Show the summary and progress on stderr.", "--quiet")]


class OutputOptions(TypedDict, total=False):
    """Running"""

    output: Annotated[
        FilePath | BinaryIO | None, Help("FILE", "Write .csv, .tsv, .parquet, .jsonl or .txt.")
    ]
    max_patterns: Annotated[int | None, Help("N", "Refuse to hold more. By default, 10 million.")]


class StreamOptions(TypedDict, total=False):
    """Running"""

    unsorted: Annotated[bool, Help("", "Skip the sort, and stream to the output.")]
    time_limit: Annotated[float | None, Help("SECONDS", "Stop, and keep what was found.")]


class QueryOptions(TopOptions, LimitOptions, MeasureOptions, total=False):
    pass


class ResultOptions(OutputOptions, StreamOptions, RunOptions, total=False):
    pass


class ItemsetOptions(
    BasketOptions, QueryOptions, SamplerOptions, ResultOptions, SeedOptions, total=False
):
    pass


class SequenceOptions(HistoryOptions, QueryOptions, OrderOptions, ResultOptions, total=False):
    pass


class NextStepOptions(
    HistoryOptions,
    TopOptions,
    LimitOptions,
    OrderOptions,
    WeightOptions,
    ResultOptions,
    total=False,
):
    pass


class SampleOptions(
    BasketOptions,
    DrawOptions,
    LimitOptions,
    MeasureOptions,
    OutputOptions,
    RunOptions,
    SeedOptions,
    total=False,
):
    pass


class ContrastOptions(
    ReadBasketOptions,
    QueryOptions,
    SignificanceOptions,
    SamplerOptions,
    ResultOptions,
    SeedOptions,
    total=False,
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
    return ("--" if len(keyword) > 1 else "-") + keyword.replace("_", "-")

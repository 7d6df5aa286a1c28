# Written by `make generated` from `options/`. Do not edit.

from collections.abc import Iterable
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from os import PathLike
from typing import IO, Any, BinaryIO, Literal, Protocol, TypeAlias

from utilmine.api.batches import batches as batches
from utilmine.api.describe import Description as Description
from utilmine.data.baskets import Baskets as Baskets
from utilmine.data.notation import parse_pattern as parse_pattern
from utilmine.data.notation import parse_sequence as parse_sequence
from utilmine.data.sequences import Sequences as Sequences
from utilmine.errors import ClusterError as ClusterError
from utilmine.errors import IncompleteResultWarning as IncompleteResultWarning
from utilmine.errors import InputError as InputError
from utilmine.errors import LimitError as LimitError
from utilmine.errors import OutputError as OutputError
from utilmine.errors import UsageError as UsageError
from utilmine.errors import UtilmineError as UtilmineError
from utilmine.results.patterns import Patterns as Patterns

__version__: str

class _ArrowTable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = ...) -> Any: ...

class _LazyTable(Protocol):
    def collect_schema(self) -> Any: ...

FilePath: TypeAlias = str | PathLike[str]
_Table: TypeAlias = _ArrowTable | _LazyTable | Iterable[Any]
Source: TypeAlias = FilePath | IO[Any] | _Table | Baskets | Sequences
Client: TypeAlias = Any  # Of Dask, which need not be installed.

def mine_bundles(
    data: Source,
    *,
    basket: str | Iterable[str] | None = (),
    item: str | None = None,
    name: str | None = None,
    utility: str | None = None,
    quantity: str | None = None,
    price: str | None = None,
    cost: str | None = None,
    discount: str | None = None,
    customer: str | None = None,
    time: str | Iterable[str] | None = (),
    level: str | Iterable[str] | None = (),
    items: Source | None = None,
    items_key: str | None = None,
    join: Source | None = (),
    where: str | Iterable[str] | dict[str, Any] | None = (),
    since: str | date | None = None,
    until: str | date | None = None,
    status: str | Iterable[str] | None = (),
    returns: Literal["keep", "drop", "net"] | None = None,
    layout: Literal["lines", "rows", "matrix"] | None = None,
    split: str | None = None,
    fill_down: bool = False,
    no_header: bool = False,
    sheet: str | int | Iterable[str | int] | None = (),
    encoding: str | None = None,
    time_format: str | None = None,
    count: bool = False,
    case_sensitive: bool = False,
    decimal: Literal[".", ","] | None = None,
    top: int | None = None,
    ties: bool = False,
    min_utility: int | float | Decimal | Fraction | str | None = None,
    min_share: int | float | Decimal | Fraction | str | None = None,
    min_length: int | None = 1,
    max_length: int | None = None,
    min_support: int | str | None = 1,
    include: str | int | Iterable[str | int] | None = (),
    exclude: str | int | Iterable[str | int] | None = (),
    alpha: float | str | None = 0.05,
    min_customers: int | None = 3,
    within: str | Iterable[str] | None = (),
    across: str | None = None,
    keep_charges: bool = False,
    overlap: bool = False,
    test_from: str | date | None = None,
    output: FilePath | BinaryIO | None = None,
    max_patterns: int | None = 10000000,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Patterns:
    """Find the sets of items that earn more together than chance explains, without near copies.

    They are ranked by `extra`: what a bundle earned in the baskets beyond those `expected` by
    chance, with its two largest customers capped. This is association, not cause.

    Parameters
    ----------
    data : Source
        A path, an open file, a table, or a list of them; or what `read_baskets` or `read_sequences` returned.
    basket : str | Iterable[str]
        What names a basket: a column, or the word day.
    item : str
        What was bought.
    name : str
        A label to show for the item.
    utility : str
        The value of the line.
    quantity : str
        The value is quantity × (price − cost).
    price : str
        The unit price.
    cost : str
        The unit cost, to mine profit.
    discount : str
        A rate off the price, such as 0.25 or 25%.
    customer : str
        Whose purchase it was.
    time : str | Iterable[str]
        When: a timestamp, a number, or a date and then a time of day.
    level : str | Iterable[str]
        Mine these categories in place of the items. Several, finest first, mix levels.
    items : Source
        A product table with names, prices or categories.
    items_key : str
        Its item column, if that has another header.
    join : Source
        Add a table's columns, on the one column that it shares with the lines.
    where : str | Iterable[str] | dict[str, Any]
        Keep the lines with this value, or with != those without it.
    since : str | date
        Keep the lines from this date on.
    until : str | date
        Keep the lines up to and including this date.
    status : str | Iterable[str]
        Skip the lines that it marks cancelled or void.
    returns : Literal["keep", "drop", "net"]
        net, the default where it can, cancels each against the customer's earlier purchase.
    layout : Literal["lines", "rows", "matrix"]
        If unclear: a line for each purchase, a row for each basket, or a column for each item.
    split : str
        What separates several items in one cell.
    fill_down : bool
        A line without a basket id belongs to the basket above.
    no_header : bool
        The first row is data, and the columns are 1, 2, …
    sheet : str | int | Iterable[str | int]
        The sheet, zipped file or SQLite table, by name or number.
    encoding : str
        The encoding of text, if it is not recognised.
    time_format : str
        For ambiguous dates, such as %d/%m/%Y.
    count : bool
        Every line is worth 1.
    case_sensitive : bool
        Keep items apart that differ only in case.
    decimal : Literal[".", ","]
        The decimal mark, if ambiguous.
    top : int
        The K best. Without a minimum, 20.
    ties : bool
        With `top`, also all that tie with the last.
    min_utility : int | float | Decimal | Fraction | str
        Score at least this.
    min_share : int | float | Decimal | Fraction | str
        The same, as a share of all: 0.5% or 0.005.
    min_length : int
        At least this many items.
    max_length : int
        At most this many items.
    min_support : int | str
        In at least this many baskets or sequences, or this percentage.
    include : str | int | Iterable[str | int]
        With this item.
    exclude : str | int | Iterable[str | int]
        Without this item.
    alpha : float | str
        The chance of a false finding to allow. By default, 0.05.
    min_customers : int
        Bought by at least this many customers. By default, 3.
    within : str | Iterable[str]
        As with months, allow for chance in each store or such, or hour, weekday or week.
    across : str
        Only patterns whose items all differ in this column, such as their category.
    keep_charges : bool
        Take postage, fees and the like for products.
    overlap : bool
        Also those that share an item with a better one.
    test_from : str | date
        Mine the baskets before this date; check on the rest.
    output : FilePath | BinaryIO
        Write .csv, .tsv, .parquet, .jsonl, .txt, .xlsx or .html.
    max_patterns : int
        Refuse to hold more. By default, 10000000.
    time_limit : float
        Stop searching then, and keep what was found. A search with no minimum and no cluster gets 30 s, and 5 s more a million lines.
    threads : int
        By default, every core, within a container's CPU quota.
    progress : bool
        Show the summary and progress on standard error.

    Examples
    --------
    >>> best = um.mine_bundles("examples/shop.csv")[0]
    >>> best.pattern, best.support, round(best.expected)
    (['Brie de Meaux', 'Fig chutney', 'Rioja Reserva'], 109, 25)
    """

def mine_rules(
    data: Source,
    *,
    basket: str | Iterable[str] | None = (),
    item: str | None = None,
    name: str | None = None,
    utility: str | None = None,
    quantity: str | None = None,
    price: str | None = None,
    cost: str | None = None,
    discount: str | None = None,
    customer: str | None = None,
    time: str | Iterable[str] | None = (),
    level: str | Iterable[str] | None = (),
    items: Source | None = None,
    items_key: str | None = None,
    join: Source | None = (),
    where: str | Iterable[str] | dict[str, Any] | None = (),
    since: str | date | None = None,
    until: str | date | None = None,
    status: str | Iterable[str] | None = (),
    returns: Literal["keep", "drop", "net"] | None = None,
    layout: Literal["lines", "rows", "matrix"] | None = None,
    split: str | None = None,
    fill_down: bool = False,
    no_header: bool = False,
    sheet: str | int | Iterable[str | int] | None = (),
    encoding: str | None = None,
    time_format: str | None = None,
    count: bool = False,
    case_sensitive: bool = False,
    decimal: Literal[".", ","] | None = None,
    top: int | None = None,
    ties: bool = False,
    min_utility: int | float | Decimal | Fraction | str | None = None,
    min_share: int | float | Decimal | Fraction | str | None = None,
    min_length: int | None = 1,
    max_length: int | None = None,
    min_support: int | str | None = 1,
    include: str | int | Iterable[str | int] | None = (),
    exclude: str | int | Iterable[str | int] | None = (),
    measure: Literal["extra", "total"] | None = "extra",
    max_antecedent: int | None = None,
    max_consequent: int | None = 1,
    min_confidence: int | float | Decimal | Fraction | str | None = None,
    min_utility_confidence: int | float | Decimal | Fraction | str | None = None,
    min_antecedent_utility: int | float | Decimal | Fraction | str | None = None,
    per_item: int | None = None,
    given: str | int | Iterable[str | int] | None = (),
    alpha: float | str | None = 0.05,
    min_customers: int | None = 3,
    within: str | Iterable[str] | None = (),
    across: str | None = None,
    keep_charges: bool = False,
    overlap: bool = False,
    test_from: str | date | None = None,
    output: FilePath | BinaryIO | None = None,
    max_patterns: int | None = 10000000,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: bool = False,
    unsorted: bool = False,
    cluster: str | Client | None = None,
) -> Patterns:
    """Find rules such as "A + B => C": baskets with the antecedent tend to hold the consequent.

    By default they are the splits of bundles, ranked by the `extra` that the consequent earned
    beyond chance. With `measure="total"` they are the splits of high-utility itemsets, ranked by
    utility. This is association, not cause.

    Parameters
    ----------
    data : Source
        A path, an open file, a table, or a list of them; or what `read_baskets` or `read_sequences` returned.
    basket : str | Iterable[str]
        What names a basket: a column, or the word day.
    item : str
        What was bought.
    name : str
        A label to show for the item.
    utility : str
        The value of the line.
    quantity : str
        The value is quantity × (price − cost).
    price : str
        The unit price.
    cost : str
        The unit cost, to mine profit.
    discount : str
        A rate off the price, such as 0.25 or 25%.
    customer : str
        Whose purchase it was.
    time : str | Iterable[str]
        When: a timestamp, a number, or a date and then a time of day.
    level : str | Iterable[str]
        Mine these categories in place of the items. Several, finest first, mix levels.
    items : Source
        A product table with names, prices or categories.
    items_key : str
        Its item column, if that has another header.
    join : Source
        Add a table's columns, on the one column that it shares with the lines.
    where : str | Iterable[str] | dict[str, Any]
        Keep the lines with this value, or with != those without it.
    since : str | date
        Keep the lines from this date on.
    until : str | date
        Keep the lines up to and including this date.
    status : str | Iterable[str]
        Skip the lines that it marks cancelled or void.
    returns : Literal["keep", "drop", "net"]
        net, the default where it can, cancels each against the customer's earlier purchase.
    layout : Literal["lines", "rows", "matrix"]
        If unclear: a line for each purchase, a row for each basket, or a column for each item.
    split : str
        What separates several items in one cell.
    fill_down : bool
        A line without a basket id belongs to the basket above.
    no_header : bool
        The first row is data, and the columns are 1, 2, …
    sheet : str | int | Iterable[str | int]
        The sheet, zipped file or SQLite table, by name or number.
    encoding : str
        The encoding of text, if it is not recognised.
    time_format : str
        For ambiguous dates, such as %d/%m/%Y.
    count : bool
        Every line is worth 1.
    case_sensitive : bool
        Keep items apart that differ only in case.
    decimal : Literal[".", ","]
        The decimal mark, if ambiguous.
    top : int
        The K best. Without a minimum, 20.
    ties : bool
        With `top`, also all that tie with the last.
    min_utility : int | float | Decimal | Fraction | str
        Score at least this.
    min_share : int | float | Decimal | Fraction | str
        The same, as a share of all: 0.5% or 0.005.
    min_length : int
        At least this many items.
    max_length : int
        At most this many items.
    min_support : int | str
        In at least this many baskets or sequences, or this percentage.
    include : str | int | Iterable[str | int]
        With this item.
    exclude : str | int | Iterable[str | int]
        Without this item.
    measure : Literal["extra", "total"]
        Split bundles, or high-utility itemsets. By default, extra.
    max_antecedent : int
        At most this many items before the arrow.
    max_consequent : int
        At most this many after it. By default, 1.
    min_confidence : int | float | Decimal | Fraction | str
        Holds in this share of its chances.
    min_utility_confidence : int | float | Decimal | Fraction | str
        This share of the antecedent's utility is earned with the consequent.
    min_antecedent_utility : int | float | Decimal | Fraction | str
        The antecedent alone earns this.
    per_item : int
        Each item's N best rules that start from it alone.
    given : str | int | Iterable[str | int]
        An item of a cart: what to add to that cart.
    alpha : float | str
        The chance of a false finding to allow. By default, 0.05.
    min_customers : int
        Bought by at least this many customers. By default, 3.
    within : str | Iterable[str]
        As with months, allow for chance in each store or such, or hour, weekday or week.
    across : str
        Only patterns whose items all differ in this column, such as their category.
    keep_charges : bool
        Take postage, fees and the like for products.
    overlap : bool
        Also those that share an item with a better one.
    test_from : str | date
        Mine the baskets before this date; check on the rest.
    output : FilePath | BinaryIO
        Write .csv, .tsv, .parquet, .jsonl, .txt, .xlsx or .html.
    max_patterns : int
        Refuse to hold more. By default, 10000000.
    time_limit : float
        Stop searching then, and keep what was found. A search with no minimum and no cluster gets 30 s, and 5 s more a million lines.
    threads : int
        By default, every core, within a container's CPU quota.
    progress : bool
        Show the summary and progress on standard error.
    unsorted : bool
        Skip the sort, and stream to the output.
    cluster : str | Client
        Search on this Dask scheduler's workers, or: local.

    Examples
    --------
    >>> best = um.mine_rules("examples/shop.csv", given="Brie de Meaux")[0]
    >>> best.pattern, round(best.confidence, 2)
    ('Brie de Meaux => Rioja Reserva', 0.69)
    """

def mine_follow_ups(
    data: Source,
    *,
    basket: str | Iterable[str] | None = (),
    item: str | None = None,
    name: str | None = None,
    utility: str | None = None,
    quantity: str | None = None,
    price: str | None = None,
    cost: str | None = None,
    discount: str | None = None,
    customer: str | None = None,
    time: str | Iterable[str] | None = (),
    level: str | Iterable[str] | None = (),
    items: Source | None = None,
    items_key: str | None = None,
    join: Source | None = (),
    where: str | Iterable[str] | dict[str, Any] | None = (),
    since: str | date | None = None,
    until: str | date | None = None,
    status: str | Iterable[str] | None = (),
    returns: Literal["keep", "drop", "net"] | None = None,
    layout: Literal["lines", "rows", "matrix"] | None = None,
    split: str | None = None,
    fill_down: bool = False,
    no_header: bool = False,
    sheet: str | int | Iterable[str | int] | None = (),
    encoding: str | None = None,
    time_format: str | None = None,
    count: bool = False,
    case_sensitive: bool = False,
    decimal: Literal[".", ","] | None = None,
    top: int | None = None,
    ties: bool = False,
    min_utility: int | float | Decimal | Fraction | str | None = None,
    min_share: int | float | Decimal | Fraction | str | None = None,
    min_support: int | str | None = 1,
    include: str | int | Iterable[str | int] | None = (),
    exclude: str | int | Iterable[str | int] | None = (),
    min_confidence: int | float | Decimal | Fraction | str | None = None,
    per_item: int | None = None,
    given: str | int | Iterable[str | int] | None = (),
    alpha: float | str | None = 0.05,
    min_customers: int | None = 3,
    within: str | Iterable[str] | None = (),
    across: str | None = None,
    keep_charges: bool = False,
    overlap: bool = False,
    test_from: str | date | None = None,
    output: FilePath | BinaryIO | None = None,
    max_patterns: int | None = 10000000,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Patterns:
    """Find pairs such as "A => B": customers who bought A go on to try B, beyond chance.

    They are ranked by the `extra` that B earned in those first purchases. `prospects` has the
    customers who have bought A and never B. This is association, not cause.

    Parameters
    ----------
    data : Source
        A path, an open file, a table, or a list of them; or what `read_baskets` or `read_sequences` returned.
    basket : str | Iterable[str]
        What names a basket: a column, or the word day.
    item : str
        What was bought.
    name : str
        A label to show for the item.
    utility : str
        The value of the line.
    quantity : str
        The value is quantity × (price − cost).
    price : str
        The unit price.
    cost : str
        The unit cost, to mine profit.
    discount : str
        A rate off the price, such as 0.25 or 25%.
    customer : str
        Whose purchase it was.
    time : str | Iterable[str]
        When: a timestamp, a number, or a date and then a time of day.
    level : str | Iterable[str]
        Mine these categories in place of the items. Several, finest first, mix levels.
    items : Source
        A product table with names, prices or categories.
    items_key : str
        Its item column, if that has another header.
    join : Source
        Add a table's columns, on the one column that it shares with the lines.
    where : str | Iterable[str] | dict[str, Any]
        Keep the lines with this value, or with != those without it.
    since : str | date
        Keep the lines from this date on.
    until : str | date
        Keep the lines up to and including this date.
    status : str | Iterable[str]
        Skip the lines that it marks cancelled or void.
    returns : Literal["keep", "drop", "net"]
        net, the default where it can, cancels each against the customer's earlier purchase.
    layout : Literal["lines", "rows", "matrix"]
        If unclear: a line for each purchase, a row for each basket, or a column for each item.
    split : str
        What separates several items in one cell.
    fill_down : bool
        A line without a basket id belongs to the basket above.
    no_header : bool
        The first row is data, and the columns are 1, 2, …
    sheet : str | int | Iterable[str | int]
        The sheet, zipped file or SQLite table, by name or number.
    encoding : str
        The encoding of text, if it is not recognised.
    time_format : str
        For ambiguous dates, such as %d/%m/%Y.
    count : bool
        Every line is worth 1.
    case_sensitive : bool
        Keep items apart that differ only in case.
    decimal : Literal[".", ","]
        The decimal mark, if ambiguous.
    top : int
        The K best. Without a minimum, 20.
    ties : bool
        With `top`, also all that tie with the last.
    min_utility : int | float | Decimal | Fraction | str
        Score at least this.
    min_share : int | float | Decimal | Fraction | str
        The same, as a share of all: 0.5% or 0.005.
    min_support : int | str
        In at least this many baskets or sequences, or this percentage.
    include : str | int | Iterable[str | int]
        With this item.
    exclude : str | int | Iterable[str | int]
        Without this item.
    min_confidence : int | float | Decimal | Fraction | str
        Holds in this share of its chances.
    per_item : int
        Each item's N best rules that start from it alone.
    given : str | int | Iterable[str | int]
        An item of a cart: what to add to that cart.
    alpha : float | str
        The chance of a false finding to allow. By default, 0.05.
    min_customers : int
        Bought by at least this many customers. By default, 3.
    within : str | Iterable[str]
        As with months, allow for chance in each store or such, or hour, weekday or week.
    across : str
        Only patterns whose items all differ in this column, such as their category.
    keep_charges : bool
        Take postage, fees and the like for products.
    overlap : bool
        Also those that share an item with a better one.
    test_from : str | date
        Mine the baskets before this date; check on the rest.
    output : FilePath | BinaryIO
        Write .csv, .tsv, .parquet, .jsonl, .txt, .xlsx or .html.
    max_patterns : int
        Refuse to hold more. By default, 10000000.
    time_limit : float
        Stop searching then, and keep what was found. A search with no minimum and no cluster gets 30 s, and 5 s more a million lines.
    threads : int
        By default, every core, within a container's CPU quota.
    progress : bool
        Show the summary and progress on standard error.

    Examples
    --------
    >>> best = um.mine_follow_ups("examples/shop.csv")[0]
    >>> best.pattern, best.support, best.exposed, len(best.prospects)
    ('Pour-over kit => Hand grinder', 23, 33, 11)
    """

def mine_itemsets(
    data: Source,
    *,
    basket: str | Iterable[str] | None = (),
    item: str | None = None,
    name: str | None = None,
    utility: str | None = None,
    quantity: str | None = None,
    price: str | None = None,
    cost: str | None = None,
    discount: str | None = None,
    customer: str | None = None,
    time: str | Iterable[str] | None = (),
    level: str | Iterable[str] | None = (),
    items: Source | None = None,
    items_key: str | None = None,
    join: Source | None = (),
    where: str | Iterable[str] | dict[str, Any] | None = (),
    since: str | date | None = None,
    until: str | date | None = None,
    status: str | Iterable[str] | None = (),
    returns: Literal["keep", "drop", "net"] | None = None,
    layout: Literal["lines", "rows", "matrix"] | None = None,
    split: str | None = None,
    fill_down: bool = False,
    no_header: bool = False,
    sheet: str | int | Iterable[str | int] | None = (),
    encoding: str | None = None,
    time_format: str | None = None,
    count: bool = False,
    case_sensitive: bool = False,
    decimal: Literal[".", ","] | None = None,
    taxonomy: Source | None = None,
    top: int | None = None,
    ties: bool = False,
    min_utility: int | float | Decimal | Fraction | str | None = None,
    min_share: int | float | Decimal | Fraction | str | None = None,
    min_length: int | None = 1,
    max_length: int | None = None,
    min_support: int | str | None = 1,
    include: str | int | Iterable[str | int] | None = (),
    exclude: str | int | Iterable[str | int] | None = (),
    measure: Literal["total", "average"] | None = "total",
    closed: bool = False,
    maximal: bool = False,
    min_lift: int | float | Decimal | Fraction | str | None = None,
    min_all_confidence: int | float | Decimal | Fraction | str | None = None,
    losses: bool = False,
    approximate: bool = False,
    sampler: Literal["verified", "uniform", "weighted"] | None = "verified",
    verify: bool = True,
    slack: float | str | None = None,
    epsilon: float | str | None = None,
    delta: float | str | None = 0.05,
    output: FilePath | BinaryIO | None = None,
    max_patterns: int | None = 10000000,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: bool = False,
    unsorted: bool = False,
    partitioned: bool = False,
    cluster: str | Client | None = None,
    seed: int | None = 0,
) -> Patterns:
    """Find, exactly, the sets of items that earn most together.

    Parameters
    ----------
    data : Source
        A path, an open file, a table, or a list of them; or what `read_baskets` or `read_sequences` returned.
    basket : str | Iterable[str]
        What names a basket: a column, or the word day.
    item : str
        What was bought.
    name : str
        A label to show for the item.
    utility : str
        The value of the line.
    quantity : str
        The value is quantity × (price − cost).
    price : str
        The unit price.
    cost : str
        The unit cost, to mine profit.
    discount : str
        A rate off the price, such as 0.25 or 25%.
    customer : str
        Whose purchase it was.
    time : str | Iterable[str]
        When: a timestamp, a number, or a date and then a time of day.
    level : str | Iterable[str]
        Mine these categories in place of the items. Several, finest first, mix levels.
    items : Source
        A product table with names, prices or categories.
    items_key : str
        Its item column, if that has another header.
    join : Source
        Add a table's columns, on the one column that it shares with the lines.
    where : str | Iterable[str] | dict[str, Any]
        Keep the lines with this value, or with != those without it.
    since : str | date
        Keep the lines from this date on.
    until : str | date
        Keep the lines up to and including this date.
    status : str | Iterable[str]
        Skip the lines that it marks cancelled or void.
    returns : Literal["keep", "drop", "net"]
        net, the default where it can, cancels each against the customer's earlier purchase.
    layout : Literal["lines", "rows", "matrix"]
        If unclear: a line for each purchase, a row for each basket, or a column for each item.
    split : str
        What separates several items in one cell.
    fill_down : bool
        A line without a basket id belongs to the basket above.
    no_header : bool
        The first row is data, and the columns are 1, 2, …
    sheet : str | int | Iterable[str | int]
        The sheet, zipped file or SQLite table, by name or number.
    encoding : str
        The encoding of text, if it is not recognised.
    time_format : str
        For ambiguous dates, such as %d/%m/%Y.
    count : bool
        Every line is worth 1.
    case_sensitive : bool
        Keep items apart that differ only in case.
    decimal : Literal[".", ","]
        The decimal mark, if ambiguous.
    taxonomy : Source
        Lines of child,parent: mine items and categories together.
    top : int
        The K best. Without a minimum, 20.
    ties : bool
        With `top`, also all that tie with the last.
    min_utility : int | float | Decimal | Fraction | str
        Score at least this.
    min_share : int | float | Decimal | Fraction | str
        The same, as a share of all: 0.5% or 0.005.
    min_length : int
        At least this many items.
    max_length : int
        At most this many items.
    min_support : int | str
        In at least this many baskets or sequences, or this percentage.
    include : str | int | Iterable[str | int]
        With this item.
    exclude : str | int | Iterable[str | int]
        Without this item.
    measure : Literal["total", "average"]
        Score by utility, or by utility per item. By default, total.
    closed : bool
        No larger set is in the same baskets.
    maximal : bool
        No larger set qualifies. Needs a minimum.
    min_lift : int | float | Decimal | Fraction | str
        Together this many times as often as by chance.
    min_all_confidence : int | float | Decimal | Fraction | str
        In this share of the baskets of its commonest item.
    losses : bool
        Rank by money lost, worst first. A minimum is a loss's size.
    approximate : bool
        Mine a sample of the baskets. Needs a minimum.
    sampler : Literal["verified", "uniform", "weighted"]
        How to sample. By default, verified.
    verify : bool
        Check on all the data, or report estimates.
    slack : float | str
        verified: how far to lower the minimum.
    epsilon : float | str
        uniform, weighted: the error in a share.
    delta : float | str
        The chance of failure. By default, 0.05.
    output : FilePath | BinaryIO
        Write .csv, .tsv, .parquet, .jsonl, .txt, .xlsx or .html.
    max_patterns : int
        Refuse to hold more. By default, 10000000.
    time_limit : float
        Stop searching then, and keep what was found. A search with no minimum and no cluster gets 30 s, and 5 s more a million lines.
    threads : int
        By default, every core, within a container's CPU quota.
    progress : bool
        Show the summary and progress on standard error.
    unsorted : bool
        Skip the sort, and stream to the output.
    partitioned : bool
        Write `output` as a folder of Parquet files, unsorted.
    cluster : str | Client
        Search on this Dask scheduler's workers, or: local.
    seed : int
        Fixes whatever is random. By default, 0.

    Examples
    --------
    >>> um.mine_itemsets("examples/shop.csv", name="name", min_length=2, top=1)
     utility   share  support  lift  pattern
    4,636.00  13.36%      109  18.2  Brie de Meaux + Fig chutney + Rioja Reserva
    """

def mine_sequences(
    data: Source,
    *,
    basket: str | Iterable[str] | None = (),
    item: str | None = None,
    name: str | None = None,
    utility: str | None = None,
    quantity: str | None = None,
    price: str | None = None,
    cost: str | None = None,
    discount: str | None = None,
    customer: str | None = None,
    time: str | Iterable[str] | None = (),
    level: str | Iterable[str] | None = (),
    items: Source | None = None,
    items_key: str | None = None,
    join: Source | None = (),
    where: str | Iterable[str] | dict[str, Any] | None = (),
    since: str | date | None = None,
    until: str | date | None = None,
    status: str | Iterable[str] | None = (),
    returns: Literal["keep", "drop", "net"] | None = None,
    layout: Literal["lines", "rows", "matrix"] | None = None,
    split: str | None = None,
    fill_down: bool = False,
    no_header: bool = False,
    sheet: str | int | Iterable[str | int] | None = (),
    encoding: str | None = None,
    time_format: str | None = None,
    count: bool = False,
    case_sensitive: bool = False,
    decimal: Literal[".", ","] | None = None,
    step: str | None = None,
    top: int | None = None,
    ties: bool = False,
    min_utility: int | float | Decimal | Fraction | str | None = None,
    min_share: int | float | Decimal | Fraction | str | None = None,
    min_length: int | None = 1,
    max_length: int | None = None,
    min_support: int | str | None = 1,
    include: str | int | Iterable[str | int] | None = (),
    exclude: str | int | Iterable[str | int] | None = (),
    measure: Literal["total", "average"] | None = "total",
    max_gap: int | str | timedelta | None = None,
    max_span: int | str | timedelta | None = None,
    no_repeats: bool = False,
    output: FilePath | BinaryIO | None = None,
    max_patterns: int | None = 10000000,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: bool = False,
    unsorted: bool = False,
    partitioned: bool = False,
    cluster: str | Client | None = None,
) -> Patterns:
    """Find, exactly, the orders of purchase that earn most.

    A customer counts once, at the pattern's best occurrence. With no `top`, minimum or length,
    patterns have up to 3 items. Where there are dates, the best 1,000 rows have `median_delays`:
    the typical days from each step to the next.

    Parameters
    ----------
    data : Source
        A path, an open file, a table, or a list of them; or what `read_baskets` or `read_sequences` returned.
    basket : str | Iterable[str]
        What names a basket: a column, or the word day.
    item : str
        What was bought.
    name : str
        A label to show for the item.
    utility : str
        The value of the line.
    quantity : str
        The value is quantity × (price − cost).
    price : str
        The unit price.
    cost : str
        The unit cost, to mine profit.
    discount : str
        A rate off the price, such as 0.25 or 25%.
    customer : str
        Whose purchase it was.
    time : str | Iterable[str]
        When: a timestamp, a number, or a date and then a time of day.
    level : str | Iterable[str]
        Mine these categories in place of the items. Several, finest first, mix levels.
    items : Source
        A product table with names, prices or categories.
    items_key : str
        Its item column, if that has another header.
    join : Source
        Add a table's columns, on the one column that it shares with the lines.
    where : str | Iterable[str] | dict[str, Any]
        Keep the lines with this value, or with != those without it.
    since : str | date
        Keep the lines from this date on.
    until : str | date
        Keep the lines up to and including this date.
    status : str | Iterable[str]
        Skip the lines that it marks cancelled or void.
    returns : Literal["keep", "drop", "net"]
        net, the default where it can, cancels each against the customer's earlier purchase.
    layout : Literal["lines", "rows", "matrix"]
        If unclear: a line for each purchase, a row for each basket, or a column for each item.
    split : str
        What separates several items in one cell.
    fill_down : bool
        A line without a basket id belongs to the basket above.
    no_header : bool
        The first row is data, and the columns are 1, 2, …
    sheet : str | int | Iterable[str | int]
        The sheet, zipped file or SQLite table, by name or number.
    encoding : str
        The encoding of text, if it is not recognised.
    time_format : str
        For ambiguous dates, such as %d/%m/%Y.
    count : bool
        Every line is worth 1.
    case_sensitive : bool
        Keep items apart that differ only in case.
    decimal : Literal[".", ","]
        The decimal mark, if ambiguous.
    step : str
        Make one step of each hour, day, week or month.
    top : int
        The K best. Without a minimum, 20.
    ties : bool
        With `top`, also all that tie with the last.
    min_utility : int | float | Decimal | Fraction | str
        Score at least this.
    min_share : int | float | Decimal | Fraction | str
        The same, as a share of all: 0.5% or 0.005.
    min_length : int
        At least this many items.
    max_length : int
        At most this many items.
    min_support : int | str
        In at least this many baskets or sequences, or this percentage.
    include : str | int | Iterable[str | int]
        With this item.
    exclude : str | int | Iterable[str | int]
        Without this item.
    measure : Literal["total", "average"]
        Score by utility, or by utility per item. By default, total.
    max_gap : int | str | timedelta
        From one step to the next: steps, or a time.
    max_span : int | str | timedelta
        From the first step to the last.
    no_repeats : bool
        No item twice in a pattern.
    output : FilePath | BinaryIO
        Write .csv, .tsv, .parquet, .jsonl, .txt, .xlsx or .html.
    max_patterns : int
        Refuse to hold more. By default, 10000000.
    time_limit : float
        Stop searching then, and keep what was found. A search with no minimum and no cluster gets 30 s, and 5 s more a million lines.
    threads : int
        By default, every core, within a container's CPU quota.
    progress : bool
        Show the summary and progress on standard error.
    unsorted : bool
        Skip the sort, and stream to the output.
    partitioned : bool
        Write `output` as a folder of Parquet files, unsorted.
    cluster : str | Client
        Search on this Dask scheduler's workers, or: local.

    Examples
    --------
    >>> best = um.mine_sequences("examples/shop.csv", name="name", step="1d", max_length=3,
    ...                          include="Pour-over kit", no_repeats=True)
    >>> best[0].pattern
    [['Pour-over kit'], ['Coffee beans', 'Hand grinder']]
    """

def mine_next_steps(
    data: Source,
    *,
    basket: str | Iterable[str] | None = (),
    item: str | None = None,
    name: str | None = None,
    utility: str | None = None,
    quantity: str | None = None,
    price: str | None = None,
    cost: str | None = None,
    discount: str | None = None,
    customer: str | None = None,
    time: str | Iterable[str] | None = (),
    level: str | Iterable[str] | None = (),
    items: Source | None = None,
    items_key: str | None = None,
    join: Source | None = (),
    where: str | Iterable[str] | dict[str, Any] | None = (),
    since: str | date | None = None,
    until: str | date | None = None,
    status: str | Iterable[str] | None = (),
    returns: Literal["keep", "drop", "net"] | None = None,
    layout: Literal["lines", "rows", "matrix"] | None = None,
    split: str | None = None,
    fill_down: bool = False,
    no_header: bool = False,
    sheet: str | int | Iterable[str | int] | None = (),
    encoding: str | None = None,
    time_format: str | None = None,
    count: bool = False,
    case_sensitive: bool = False,
    decimal: Literal[".", ","] | None = None,
    step: str | None = None,
    top: int | None = None,
    ties: bool = False,
    min_utility: int | float | Decimal | Fraction | str | None = None,
    min_share: int | float | Decimal | Fraction | str | None = None,
    min_length: int | None = 1,
    max_length: int | None = None,
    min_support: int | str | None = 1,
    exclude: str | int | Iterable[str | int] | None = (),
    max_gap: int | str | timedelta | None = None,
    max_span: int | str | timedelta | None = None,
    no_repeats: bool = False,
    same_step: bool = False,
    utility_weight: float | None = 0.01,
    output: FilePath | BinaryIO | None = None,
    max_patterns: int | None = 10000000,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: bool = False,
    unsorted: bool = False,
    partitioned: bool = False,
    cluster: str | Client | None = None,
) -> Patterns:
    """Find each sequence's best next item, among those that raise its utility (CUASPM).

    The best has the highest `aug`: `utility_weight` times its `growth`, plus the rest times its
    `association`. It comes in a later step, unless `same_step` allows the last one too. With no
    `top`, minimum or length, patterns have up to 3 items. Where there are dates, the best 1,000
    rows have a `median_delay`: the typical days before the next item.

    Parameters
    ----------
    data : Source
        A path, an open file, a table, or a list of them; or what `read_baskets` or `read_sequences` returned.
    basket : str | Iterable[str]
        What names a basket: a column, or the word day.
    item : str
        What was bought.
    name : str
        A label to show for the item.
    utility : str
        The value of the line.
    quantity : str
        The value is quantity × (price − cost).
    price : str
        The unit price.
    cost : str
        The unit cost, to mine profit.
    discount : str
        A rate off the price, such as 0.25 or 25%.
    customer : str
        Whose purchase it was.
    time : str | Iterable[str]
        When: a timestamp, a number, or a date and then a time of day.
    level : str | Iterable[str]
        Mine these categories in place of the items. Several, finest first, mix levels.
    items : Source
        A product table with names, prices or categories.
    items_key : str
        Its item column, if that has another header.
    join : Source
        Add a table's columns, on the one column that it shares with the lines.
    where : str | Iterable[str] | dict[str, Any]
        Keep the lines with this value, or with != those without it.
    since : str | date
        Keep the lines from this date on.
    until : str | date
        Keep the lines up to and including this date.
    status : str | Iterable[str]
        Skip the lines that it marks cancelled or void.
    returns : Literal["keep", "drop", "net"]
        net, the default where it can, cancels each against the customer's earlier purchase.
    layout : Literal["lines", "rows", "matrix"]
        If unclear: a line for each purchase, a row for each basket, or a column for each item.
    split : str
        What separates several items in one cell.
    fill_down : bool
        A line without a basket id belongs to the basket above.
    no_header : bool
        The first row is data, and the columns are 1, 2, …
    sheet : str | int | Iterable[str | int]
        The sheet, zipped file or SQLite table, by name or number.
    encoding : str
        The encoding of text, if it is not recognised.
    time_format : str
        For ambiguous dates, such as %d/%m/%Y.
    count : bool
        Every line is worth 1.
    case_sensitive : bool
        Keep items apart that differ only in case.
    decimal : Literal[".", ","]
        The decimal mark, if ambiguous.
    step : str
        Make one step of each hour, day, week or month.
    top : int
        The K best. Without a minimum, 20.
    ties : bool
        With `top`, also all that tie with the last.
    min_utility : int | float | Decimal | Fraction | str
        Score at least this.
    min_share : int | float | Decimal | Fraction | str
        The same, as a share of all: 0.5% or 0.005.
    min_length : int
        At least this many items.
    max_length : int
        At most this many items.
    min_support : int | str
        In at least this many baskets or sequences, or this percentage.
    exclude : str | int | Iterable[str | int]
        Without this item.
    max_gap : int | str | timedelta
        From one step to the next: steps, or a time.
    max_span : int | str | timedelta
        From the first step to the last.
    no_repeats : bool
        No item twice in a pattern.
    same_step : bool
        Also suggest items for the last visit, as CUASPM does.
    utility_weight : float
        The weight of growth against association. By default, 0.01.
    output : FilePath | BinaryIO
        Write .csv, .tsv, .parquet, .jsonl, .txt, .xlsx or .html.
    max_patterns : int
        Refuse to hold more. By default, 10000000.
    time_limit : float
        Stop searching then, and keep what was found. A search with no minimum and no cluster gets 30 s, and 5 s more a million lines.
    threads : int
        By default, every core, within a container's CPU quota.
    progress : bool
        Show the summary and progress on standard error.
    unsorted : bool
        Skip the sort, and stream to the output.
    partitioned : bool
        Write `output` as a folder of Parquet files, unsorted.
    cluster : str | Client
        Search on this Dask scheduler's workers, or: local.

    Examples
    --------
    >>> best = um.mine_next_steps("examples/shop.csv", max_length=2, top=5)
    >>> best.columns[-5:]
    ['parent', 'growth', 'association', 'aug', 'median_delay']
    """

def mine_sequence_rules(
    data: Source,
    *,
    basket: str | Iterable[str] | None = (),
    item: str | None = None,
    name: str | None = None,
    utility: str | None = None,
    quantity: str | None = None,
    price: str | None = None,
    cost: str | None = None,
    discount: str | None = None,
    customer: str | None = None,
    time: str | Iterable[str] | None = (),
    level: str | Iterable[str] | None = (),
    items: Source | None = None,
    items_key: str | None = None,
    join: Source | None = (),
    where: str | Iterable[str] | dict[str, Any] | None = (),
    since: str | date | None = None,
    until: str | date | None = None,
    status: str | Iterable[str] | None = (),
    returns: Literal["keep", "drop", "net"] | None = None,
    layout: Literal["lines", "rows", "matrix"] | None = None,
    split: str | None = None,
    fill_down: bool = False,
    no_header: bool = False,
    sheet: str | int | Iterable[str | int] | None = (),
    encoding: str | None = None,
    time_format: str | None = None,
    count: bool = False,
    case_sensitive: bool = False,
    decimal: Literal[".", ","] | None = None,
    step: str | None = None,
    top: int | None = None,
    ties: bool = False,
    min_utility: int | float | Decimal | Fraction | str | None = None,
    min_share: int | float | Decimal | Fraction | str | None = None,
    min_length: int | None = 1,
    max_length: int | None = None,
    min_support: int | str | None = 1,
    include: str | int | Iterable[str | int] | None = (),
    exclude: str | int | Iterable[str | int] | None = (),
    measure: Literal["total", "average"] | None = "total",
    max_antecedent: int | None = None,
    max_consequent: int | None = 1,
    min_confidence: int | float | Decimal | Fraction | str | None = None,
    first_purchases: bool = False,
    output: FilePath | BinaryIO | None = None,
    max_patterns: int | None = 10000000,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: bool = False,
    unsorted: bool = False,
    partitioned: bool = False,
    cluster: str | Client | None = None,
) -> Patterns:
    """Find rules such as "A + B => C": customers who bought A and B, in any order, later buy C.

    A customer counts once, at the cut between two steps where the rule is worth most.
    `median_delay` is how long the consequent takes: in days, or in steps if there are no dates.
    With no `top`, minimum or length, rules have up to 3 items.

    Parameters
    ----------
    data : Source
        A path, an open file, a table, or a list of them; or what `read_baskets` or `read_sequences` returned.
    basket : str | Iterable[str]
        What names a basket: a column, or the word day.
    item : str
        What was bought.
    name : str
        A label to show for the item.
    utility : str
        The value of the line.
    quantity : str
        The value is quantity × (price − cost).
    price : str
        The unit price.
    cost : str
        The unit cost, to mine profit.
    discount : str
        A rate off the price, such as 0.25 or 25%.
    customer : str
        Whose purchase it was.
    time : str | Iterable[str]
        When: a timestamp, a number, or a date and then a time of day.
    level : str | Iterable[str]
        Mine these categories in place of the items. Several, finest first, mix levels.
    items : Source
        A product table with names, prices or categories.
    items_key : str
        Its item column, if that has another header.
    join : Source
        Add a table's columns, on the one column that it shares with the lines.
    where : str | Iterable[str] | dict[str, Any]
        Keep the lines with this value, or with != those without it.
    since : str | date
        Keep the lines from this date on.
    until : str | date
        Keep the lines up to and including this date.
    status : str | Iterable[str]
        Skip the lines that it marks cancelled or void.
    returns : Literal["keep", "drop", "net"]
        net, the default where it can, cancels each against the customer's earlier purchase.
    layout : Literal["lines", "rows", "matrix"]
        If unclear: a line for each purchase, a row for each basket, or a column for each item.
    split : str
        What separates several items in one cell.
    fill_down : bool
        A line without a basket id belongs to the basket above.
    no_header : bool
        The first row is data, and the columns are 1, 2, …
    sheet : str | int | Iterable[str | int]
        The sheet, zipped file or SQLite table, by name or number.
    encoding : str
        The encoding of text, if it is not recognised.
    time_format : str
        For ambiguous dates, such as %d/%m/%Y.
    count : bool
        Every line is worth 1.
    case_sensitive : bool
        Keep items apart that differ only in case.
    decimal : Literal[".", ","]
        The decimal mark, if ambiguous.
    step : str
        Make one step of each hour, day, week or month.
    top : int
        The K best. Without a minimum, 20.
    ties : bool
        With `top`, also all that tie with the last.
    min_utility : int | float | Decimal | Fraction | str
        Score at least this.
    min_share : int | float | Decimal | Fraction | str
        The same, as a share of all: 0.5% or 0.005.
    min_length : int
        At least this many items.
    max_length : int
        At most this many items.
    min_support : int | str
        In at least this many baskets or sequences, or this percentage.
    include : str | int | Iterable[str | int]
        With this item.
    exclude : str | int | Iterable[str | int]
        Without this item.
    measure : Literal["total", "average"]
        Score by utility, or by utility per item. By default, total.
    max_antecedent : int
        At most this many items before the arrow.
    max_consequent : int
        At most this many after it. By default, 1.
    min_confidence : int | float | Decimal | Fraction | str
        Holds in this share of its chances.
    first_purchases : bool
        Only each customer's first purchase of each item.
    output : FilePath | BinaryIO
        Write .csv, .tsv, .parquet, .jsonl, .txt, .xlsx or .html.
    max_patterns : int
        Refuse to hold more. By default, 10000000.
    time_limit : float
        Stop searching then, and keep what was found. A search with no minimum and no cluster gets 30 s, and 5 s more a million lines.
    threads : int
        By default, every core, within a container's CPU quota.
    progress : bool
        Show the summary and progress on standard error.
    unsorted : bool
        Skip the sort, and stream to the output.
    partitioned : bool
        Write `output` as a folder of Parquet files, unsorted.
    cluster : str | Client
        Search on this Dask scheduler's workers, or: local.

    Examples
    --------
    >>> best = um.mine_sequence_rules("examples/shop.csv", include="Pour-over kit",
    ...                               first_purchases=True, max_length=2)[0]
    >>> best.pattern, best.support
    ('Pour-over kit => Hand grinder', 23)
    """

def sample_itemsets(
    data: Source,
    *,
    basket: str | Iterable[str] | None = (),
    item: str | None = None,
    name: str | None = None,
    utility: str | None = None,
    quantity: str | None = None,
    price: str | None = None,
    cost: str | None = None,
    discount: str | None = None,
    customer: str | None = None,
    time: str | Iterable[str] | None = (),
    level: str | Iterable[str] | None = (),
    items: Source | None = None,
    items_key: str | None = None,
    join: Source | None = (),
    where: str | Iterable[str] | dict[str, Any] | None = (),
    since: str | date | None = None,
    until: str | date | None = None,
    status: str | Iterable[str] | None = (),
    returns: Literal["keep", "drop", "net"] | None = None,
    layout: Literal["lines", "rows", "matrix"] | None = None,
    split: str | None = None,
    fill_down: bool = False,
    no_header: bool = False,
    sheet: str | int | Iterable[str | int] | None = (),
    encoding: str | None = None,
    time_format: str | None = None,
    count: bool = False,
    case_sensitive: bool = False,
    decimal: Literal[".", ","] | None = None,
    n: int | None = 20,
    method: Literal["exact", "hupsampler"] | None = "exact",
    min_utility: int | float | Decimal | Fraction | str | None = None,
    min_share: int | float | Decimal | Fraction | str | None = None,
    min_length: int | None = 1,
    max_length: int | None = None,
    min_support: int | str | None = 1,
    measure: Literal["total", "average"] | None = "total",
    output: FilePath | BinaryIO | None = None,
    max_patterns: int | None = 10000000,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: bool = False,
    seed: int | None = 0,
) -> Patterns:
    """Draw `n` itemsets independently, each with a chance in proportion to its score.

    The result has a row for each draw, in draw order, with exact utilities. It is empty if nothing
    qualifies. With no minimum or length, itemsets have up to 3 items.

    Parameters
    ----------
    data : Source
        A path, an open file, a table, or a list of them; or what `read_baskets` or `read_sequences` returned.
    basket : str | Iterable[str]
        What names a basket: a column, or the word day.
    item : str
        What was bought.
    name : str
        A label to show for the item.
    utility : str
        The value of the line.
    quantity : str
        The value is quantity × (price − cost).
    price : str
        The unit price.
    cost : str
        The unit cost, to mine profit.
    discount : str
        A rate off the price, such as 0.25 or 25%.
    customer : str
        Whose purchase it was.
    time : str | Iterable[str]
        When: a timestamp, a number, or a date and then a time of day.
    level : str | Iterable[str]
        Mine these categories in place of the items. Several, finest first, mix levels.
    items : Source
        A product table with names, prices or categories.
    items_key : str
        Its item column, if that has another header.
    join : Source
        Add a table's columns, on the one column that it shares with the lines.
    where : str | Iterable[str] | dict[str, Any]
        Keep the lines with this value, or with != those without it.
    since : str | date
        Keep the lines from this date on.
    until : str | date
        Keep the lines up to and including this date.
    status : str | Iterable[str]
        Skip the lines that it marks cancelled or void.
    returns : Literal["keep", "drop", "net"]
        net, the default where it can, cancels each against the customer's earlier purchase.
    layout : Literal["lines", "rows", "matrix"]
        If unclear: a line for each purchase, a row for each basket, or a column for each item.
    split : str
        What separates several items in one cell.
    fill_down : bool
        A line without a basket id belongs to the basket above.
    no_header : bool
        The first row is data, and the columns are 1, 2, …
    sheet : str | int | Iterable[str | int]
        The sheet, zipped file or SQLite table, by name or number.
    encoding : str
        The encoding of text, if it is not recognised.
    time_format : str
        For ambiguous dates, such as %d/%m/%Y.
    count : bool
        Every line is worth 1.
    case_sensitive : bool
        Keep items apart that differ only in case.
    decimal : Literal[".", ","]
        The decimal mark, if ambiguous.
    n : int
        How many draws. By default, 20.
    method : Literal["exact", "hupsampler"]
        Only exact is proportional to utility. By default, exact.
    min_utility : int | float | Decimal | Fraction | str
        Score at least this.
    min_share : int | float | Decimal | Fraction | str
        The same, as a share of all: 0.5% or 0.005.
    min_length : int
        At least this many items.
    max_length : int
        At most this many items.
    min_support : int | str
        In at least this many baskets or sequences, or this percentage.
    measure : Literal["total", "average"]
        Score by utility, or by utility per item. By default, total.
    output : FilePath | BinaryIO
        Write .csv, .tsv, .parquet, .jsonl, .txt, .xlsx or .html.
    max_patterns : int
        Refuse to hold more. By default, 10000000.
    time_limit : float
        Stop searching then, and keep what was found. A search with no minimum and no cluster gets 30 s, and 5 s more a million lines.
    threads : int
        By default, every core, within a container's CPU quota.
    progress : bool
        Show the summary and progress on standard error.
    seed : int
        Fixes whatever is random. By default, 0.

    Examples
    --------
    >>> len(um.sample_itemsets("examples/shop.csv", n=50, max_length=3))
    50
    """

def contrast_itemsets(
    data: Source,
    *,
    basket: str | Iterable[str] | None = (),
    item: str | None = None,
    name: str | None = None,
    utility: str | None = None,
    quantity: str | None = None,
    price: str | None = None,
    cost: str | None = None,
    discount: str | None = None,
    customer: str | None = None,
    time: str | Iterable[str] | None = (),
    level: str | Iterable[str] | None = (),
    items: Source | None = None,
    items_key: str | None = None,
    join: Source | None = (),
    where: str | Iterable[str] | dict[str, Any] | None = (),
    since: str | date | None = None,
    until: str | date | None = None,
    status: str | Iterable[str] | None = (),
    returns: Literal["keep", "drop", "net"] | None = None,
    layout: Literal["lines", "rows", "matrix"] | None = None,
    split: str | None = None,
    fill_down: bool = False,
    no_header: bool = False,
    sheet: str | int | Iterable[str | int] | None = (),
    encoding: str | None = None,
    time_format: str | None = None,
    count: bool = False,
    case_sensitive: bool = False,
    decimal: Literal[".", ","] | None = None,
    group: str | None = None,
    top: int | None = None,
    ties: bool = False,
    min_utility: int | float | Decimal | Fraction | str | None = None,
    min_share: int | float | Decimal | Fraction | str | None = None,
    min_length: int | None = 1,
    max_length: int | None = None,
    min_support: int | str | None = 1,
    include: str | int | Iterable[str | int] | None = (),
    exclude: str | int | Iterable[str | int] | None = (),
    measure: Literal["total", "average"] | None = "total",
    closed: bool = False,
    maximal: bool = False,
    min_lift: int | float | Decimal | Fraction | str | None = None,
    min_all_confidence: int | float | Decimal | Fraction | str | None = None,
    groups: str | int | Iterable[str | int] | None = (),
    alpha: float | str | None = 0.05,
    correction: Literal["by", "bh", "tarone", "westfall-young", "rb20"] | None = "by",
    holdout: bool = True,
    permutations: int | None = 1000,
    approximate: bool = False,
    sampler: Literal["verified", "uniform", "weighted"] | None = "verified",
    verify: bool = True,
    slack: float | str | None = None,
    epsilon: float | str | None = None,
    delta: float | str | None = 0.05,
    output: FilePath | BinaryIO | None = None,
    max_patterns: int | None = 10000000,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: bool = False,
    cluster: str | Client | None = None,
    seed: int | None = 0,
) -> Patterns:
    """Find the high-utility itemsets that occur significantly more in one group than another.

    With a `customer` column, customers are counted rather than baskets. If some are in both groups,
    as with `group="month"`, rates are over baskets and the test allows for each customer's habits.
    By default, patterns are found on half the customers and tested on the other half, with the
    false discovery rate held at `alpha`. Without a minimum, the top 1,000 itemsets and the top
    1,000 single items are tested. The widest gap between the two groups' rates comes first.

    Parameters
    ----------
    data : Source
        A path, an open file, a table, or a list of them; or what `read_baskets` or `read_sequences` returned.
    basket : str | Iterable[str]
        What names a basket: a column, or the word day.
    item : str
        What was bought.
    name : str
        A label to show for the item.
    utility : str
        The value of the line.
    quantity : str
        The value is quantity × (price − cost).
    price : str
        The unit price.
    cost : str
        The unit cost, to mine profit.
    discount : str
        A rate off the price, such as 0.25 or 25%.
    customer : str
        Whose purchase it was.
    time : str | Iterable[str]
        When: a timestamp, a number, or a date and then a time of day.
    level : str | Iterable[str]
        Mine these categories in place of the items. Several, finest first, mix levels.
    items : Source
        A product table with names, prices or categories.
    items_key : str
        Its item column, if that has another header.
    join : Source
        Add a table's columns, on the one column that it shares with the lines.
    where : str | Iterable[str] | dict[str, Any]
        Keep the lines with this value, or with != those without it.
    since : str | date
        Keep the lines from this date on.
    until : str | date
        Keep the lines up to and including this date.
    status : str | Iterable[str]
        Skip the lines that it marks cancelled or void.
    returns : Literal["keep", "drop", "net"]
        net, the default where it can, cancels each against the customer's earlier purchase.
    layout : Literal["lines", "rows", "matrix"]
        If unclear: a line for each purchase, a row for each basket, or a column for each item.
    split : str
        What separates several items in one cell.
    fill_down : bool
        A line without a basket id belongs to the basket above.
    no_header : bool
        The first row is data, and the columns are 1, 2, …
    sheet : str | int | Iterable[str | int]
        The sheet, zipped file or SQLite table, by name or number.
    encoding : str
        The encoding of text, if it is not recognised.
    time_format : str
        For ambiguous dates, such as %d/%m/%Y.
    count : bool
        Every line is worth 1.
    case_sensitive : bool
        Keep items apart that differ only in case.
    decimal : Literal[".", ","]
        The decimal mark, if ambiguous.
    group : str
        The basket's group: a column, or hour, weekday, week, month, quarter or year.
    top : int
        The K best. Without a minimum, 20.
    ties : bool
        With `top`, also all that tie with the last.
    min_utility : int | float | Decimal | Fraction | str
        Score at least this.
    min_share : int | float | Decimal | Fraction | str
        The same, as a share of all: 0.5% or 0.005.
    min_length : int
        At least this many items.
    max_length : int
        At most this many items.
    min_support : int | str
        In at least this many baskets or sequences, or this percentage.
    include : str | int | Iterable[str | int]
        With this item.
    exclude : str | int | Iterable[str | int]
        Without this item.
    measure : Literal["total", "average"]
        Score by utility, or by utility per item. By default, total.
    closed : bool
        No larger set is in the same baskets.
    maximal : bool
        No larger set qualifies. Needs a minimum.
    min_lift : int | float | Decimal | Fraction | str
        Together this many times as often as by chance.
    min_all_confidence : int | float | Decimal | Fraction | str
        In this share of the baskets of its commonest item.
    groups : str | int | Iterable[str | int]
        A against B, or A against the rest. Commas join values into one group.
    alpha : float | str
        The error rate. By default, 0.05.
    correction : Literal["by", "bh", "tarone", "westfall-young", "rb20"]
        For testing many patterns: by, bh, tarone, westfall-young or rb20. By default, by.
    holdout : bool
        Find on one half, test on the other.
    permutations : int
        Shuffles of the groups, for westfall-young. By default, 1000.
    approximate : bool
        Mine a sample of the baskets. Needs a minimum.
    sampler : Literal["verified", "uniform", "weighted"]
        How to sample. By default, verified.
    verify : bool
        Check on all the data, or report estimates.
    slack : float | str
        verified: how far to lower the minimum.
    epsilon : float | str
        uniform, weighted: the error in a share.
    delta : float | str
        The chance of failure. By default, 0.05.
    output : FilePath | BinaryIO
        Write .csv, .tsv, .parquet, .jsonl, .txt, .xlsx or .html.
    max_patterns : int
        Refuse to hold more. By default, 10000000.
    time_limit : float
        Stop searching then, and keep what was found. A search with no minimum and no cluster gets 30 s, and 5 s more a million lines.
    threads : int
        By default, every core, within a container's CPU quota.
    progress : bool
        Show the summary and progress on standard error.
    cluster : str | Client
        Search on this Dask scheduler's workers, or: local.
    seed : int
        Fixes whatever is random. By default, 0.

    Examples
    --------
    >>> widest = um.contrast_itemsets("examples/shop.csv", name="name", min_share="5%")[0]
    >>> widest.pattern, round(widest.rate_guest, 2), round(widest.rate_member, 2)
    (['Water crackers', 'Rioja Reserva'], 0.28, 0.59)
    """

def explain(
    data: Source,
    *,
    basket: str | Iterable[str] | None = (),
    item: str | None = None,
    name: str | None = None,
    utility: str | None = None,
    quantity: str | None = None,
    price: str | None = None,
    cost: str | None = None,
    discount: str | None = None,
    customer: str | None = None,
    time: str | Iterable[str] | None = (),
    level: str | Iterable[str] | None = (),
    items: Source | None = None,
    items_key: str | None = None,
    join: Source | None = (),
    where: str | Iterable[str] | dict[str, Any] | None = (),
    since: str | date | None = None,
    until: str | date | None = None,
    status: str | Iterable[str] | None = (),
    returns: Literal["keep", "drop", "net"] | None = None,
    layout: Literal["lines", "rows", "matrix"] | None = None,
    split: str | None = None,
    fill_down: bool = False,
    no_header: bool = False,
    sheet: str | int | Iterable[str | int] | None = (),
    encoding: str | None = None,
    time_format: str | None = None,
    count: bool = False,
    case_sensitive: bool = False,
    decimal: Literal[".", ","] | None = None,
    taxonomy: Source | None = None,
    step: str | None = None,
    pattern: str | Iterable[Any] | None = None,
    patterns: Patterns | FilePath | Iterable[Any] | None = None,
    by: str | None = None,
    max_gap: int | str | timedelta | None = None,
    max_span: int | str | timedelta | None = None,
    first_purchases: bool = False,
    output: FilePath | BinaryIO | None = None,
    max_patterns: int | None = 10000000,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Patterns:
    """Score given patterns: their utility, support, each item's part, and who is behind them.

    `pattern` is text such as "tea + jam", "tea > jam" or "tea => jam", a result's row or its
    pattern, or several of these. `patterns` is a result, a slice of one, or the file it was saved
    to, and may come from other data.

    Baskets and customers are listed by what they spent on the pattern. With `by`, there is a row of
    totals for each pattern and group instead.

    Parameters
    ----------
    data : Source
        A path, an open file, a table, or a list of them; or what `read_baskets` or `read_sequences` returned.
    basket : str | Iterable[str]
        What names a basket: a column, or the word day.
    item : str
        What was bought.
    name : str
        A label to show for the item.
    utility : str
        The value of the line.
    quantity : str
        The value is quantity × (price − cost).
    price : str
        The unit price.
    cost : str
        The unit cost, to mine profit.
    discount : str
        A rate off the price, such as 0.25 or 25%.
    customer : str
        Whose purchase it was.
    time : str | Iterable[str]
        When: a timestamp, a number, or a date and then a time of day.
    level : str | Iterable[str]
        Mine these categories in place of the items. Several, finest first, mix levels.
    items : Source
        A product table with names, prices or categories.
    items_key : str
        Its item column, if that has another header.
    join : Source
        Add a table's columns, on the one column that it shares with the lines.
    where : str | Iterable[str] | dict[str, Any]
        Keep the lines with this value, or with != those without it.
    since : str | date
        Keep the lines from this date on.
    until : str | date
        Keep the lines up to and including this date.
    status : str | Iterable[str]
        Skip the lines that it marks cancelled or void.
    returns : Literal["keep", "drop", "net"]
        net, the default where it can, cancels each against the customer's earlier purchase.
    layout : Literal["lines", "rows", "matrix"]
        If unclear: a line for each purchase, a row for each basket, or a column for each item.
    split : str
        What separates several items in one cell.
    fill_down : bool
        A line without a basket id belongs to the basket above.
    no_header : bool
        The first row is data, and the columns are 1, 2, …
    sheet : str | int | Iterable[str | int]
        The sheet, zipped file or SQLite table, by name or number.
    encoding : str
        The encoding of text, if it is not recognised.
    time_format : str
        For ambiguous dates, such as %d/%m/%Y.
    count : bool
        Every line is worth 1.
    case_sensitive : bool
        Keep items apart that differ only in case.
    decimal : Literal[".", ","]
        The decimal mark, if ambiguous.
    taxonomy : Source
        Lines of child,parent: mine items and categories together.
    step : str
        Make one step of each hour, day, week or month.
    pattern : str | Iterable[Any]
        Such as 'tea + jam', 'tea > jam' or 'tea => jam'.
    patterns : Patterns | FilePath | Iterable[Any]
        A result, or the file it was saved to, to score on this data.
    by : str
        A row for each value of this column, or each hour, weekday, week, month, quarter or year.
    max_gap : int | str | timedelta
        From one step to the next: steps, or a time.
    max_span : int | str | timedelta
        From the first step to the last.
    first_purchases : bool
        Only each customer's first purchase of each item.
    output : FilePath | BinaryIO
        Write .csv, .tsv, .parquet, .jsonl, .txt, .xlsx or .html.
    max_patterns : int
        Refuse to hold more. By default, 10000000.
    time_limit : float
        Stop searching then, and keep what was found. A search with no minimum and no cluster gets 30 s, and 5 s more a million lines.
    threads : int
        By default, every core, within a container's CPU quota.
    progress : bool
        Show the summary and progress on standard error.

    Examples
    --------
    >>> why = um.explain("examples/shop.csv", pattern="Brie de Meaux + Rioja Reserva")
    >>> why[0].utility, why[0].support, len(why[0].baskets)
    (4579.6, 129, 129)
    """

def describe(
    data: Source,
    *,
    basket: str | Iterable[str] | None = (),
    item: str | None = None,
    name: str | None = None,
    utility: str | None = None,
    quantity: str | None = None,
    price: str | None = None,
    cost: str | None = None,
    discount: str | None = None,
    customer: str | None = None,
    time: str | Iterable[str] | None = (),
    level: str | Iterable[str] | None = (),
    items: Source | None = None,
    items_key: str | None = None,
    join: Source | None = (),
    where: str | Iterable[str] | dict[str, Any] | None = (),
    since: str | date | None = None,
    until: str | date | None = None,
    status: str | Iterable[str] | None = (),
    returns: Literal["keep", "drop", "net"] | None = None,
    layout: Literal["lines", "rows", "matrix"] | None = None,
    split: str | None = None,
    fill_down: bool = False,
    no_header: bool = False,
    sheet: str | int | Iterable[str | int] | None = (),
    encoding: str | None = None,
    time_format: str | None = None,
    count: bool = False,
    case_sensitive: bool = False,
    decimal: Literal[".", ","] | None = None,
    taxonomy: Source | None = None,
    step: str | None = None,
    output: FilePath | BinaryIO | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Description:
    """Size up the data, and find the minimum utilities that give 10, 100 and 1,000 patterns.

    A table is read as baskets, or as sequences if `time` or `step` is given. `output` gets the
    patterns from which those minimums were read.

    Parameters
    ----------
    data : Source
        A path, an open file, a table, or a list of them; or what `read_baskets` or `read_sequences` returned.
    basket : str | Iterable[str]
        What names a basket: a column, or the word day.
    item : str
        What was bought.
    name : str
        A label to show for the item.
    utility : str
        The value of the line.
    quantity : str
        The value is quantity × (price − cost).
    price : str
        The unit price.
    cost : str
        The unit cost, to mine profit.
    discount : str
        A rate off the price, such as 0.25 or 25%.
    customer : str
        Whose purchase it was.
    time : str | Iterable[str]
        When: a timestamp, a number, or a date and then a time of day.
    level : str | Iterable[str]
        Mine these categories in place of the items. Several, finest first, mix levels.
    items : Source
        A product table with names, prices or categories.
    items_key : str
        Its item column, if that has another header.
    join : Source
        Add a table's columns, on the one column that it shares with the lines.
    where : str | Iterable[str] | dict[str, Any]
        Keep the lines with this value, or with != those without it.
    since : str | date
        Keep the lines from this date on.
    until : str | date
        Keep the lines up to and including this date.
    status : str | Iterable[str]
        Skip the lines that it marks cancelled or void.
    returns : Literal["keep", "drop", "net"]
        net, the default where it can, cancels each against the customer's earlier purchase.
    layout : Literal["lines", "rows", "matrix"]
        If unclear: a line for each purchase, a row for each basket, or a column for each item.
    split : str
        What separates several items in one cell.
    fill_down : bool
        A line without a basket id belongs to the basket above.
    no_header : bool
        The first row is data, and the columns are 1, 2, …
    sheet : str | int | Iterable[str | int]
        The sheet, zipped file or SQLite table, by name or number.
    encoding : str
        The encoding of text, if it is not recognised.
    time_format : str
        For ambiguous dates, such as %d/%m/%Y.
    count : bool
        Every line is worth 1.
    case_sensitive : bool
        Keep items apart that differ only in case.
    decimal : Literal[".", ","]
        The decimal mark, if ambiguous.
    taxonomy : Source
        Lines of child,parent: mine items and categories together.
    step : str
        Make one step of each hour, day, week or month.
    output : FilePath | BinaryIO
        Write .csv, .tsv, .parquet, .jsonl, .txt, .xlsx or .html.
    time_limit : float
        Stop searching then, and keep what was found. A search with no minimum and no cluster gets 30 s, and 5 s more a million lines.
    threads : int
        By default, every core, within a container's CPU quota.
    progress : bool
        Show the summary and progress on standard error.

    Examples
    --------
    >>> um.describe("examples/shop.csv").rows
    1087
    """

def read_baskets(
    source: Source,
    *,
    basket: str | Iterable[str] | None = (),
    item: str | None = None,
    name: str | None = None,
    utility: str | None = None,
    quantity: str | None = None,
    price: str | None = None,
    cost: str | None = None,
    discount: str | None = None,
    customer: str | None = None,
    time: str | Iterable[str] | None = (),
    level: str | Iterable[str] | None = (),
    items: Source | None = None,
    items_key: str | None = None,
    join: Source | None = (),
    where: str | Iterable[str] | dict[str, Any] | None = (),
    since: str | date | None = None,
    until: str | date | None = None,
    status: str | Iterable[str] | None = (),
    returns: Literal["keep", "drop", "net"] | None = None,
    layout: Literal["lines", "rows", "matrix"] | None = None,
    split: str | None = None,
    fill_down: bool = False,
    no_header: bool = False,
    sheet: str | int | Iterable[str | int] | None = (),
    encoding: str | None = None,
    time_format: str | None = None,
    count: bool = False,
    case_sensitive: bool = False,
    decimal: Literal[".", ","] | None = None,
    taxonomy: Source | None = None,
    group: str | None = None,
    keep: str | Iterable[str] | None = (),
    across: str | None = None,
) -> Baskets:
    """Read a sales table or an SPMF file into a database that can be mined many times.

    `summary` on the result has the `columns` that were read, and counts what was skipped. Each
    basket keeps its customer, time and group, and any column named in `keep`. So jobs can still
    take `where`, `since` and `until`, and can mine the baskets as sequences.

    Parameters
    ----------
    source : Source
        A path, an open file, a table, or a list of them.
    basket : str | Iterable[str]
        What names a basket: a column, or the word day.
    item : str
        What was bought.
    name : str
        A label to show for the item.
    utility : str
        The value of the line.
    quantity : str
        The value is quantity × (price − cost).
    price : str
        The unit price.
    cost : str
        The unit cost, to mine profit.
    discount : str
        A rate off the price, such as 0.25 or 25%.
    customer : str
        Whose purchase it was.
    time : str | Iterable[str]
        When: a timestamp, a number, or a date and then a time of day.
    level : str | Iterable[str]
        Mine these categories in place of the items. Several, finest first, mix levels.
    items : Source
        A product table with names, prices or categories.
    items_key : str
        Its item column, if that has another header.
    join : Source
        Add a table's columns, on the one column that it shares with the lines.
    where : str | Iterable[str] | dict[str, Any]
        Keep the lines with this value, or with != those without it.
    since : str | date
        Keep the lines from this date on.
    until : str | date
        Keep the lines up to and including this date.
    status : str | Iterable[str]
        Skip the lines that it marks cancelled or void.
    returns : Literal["keep", "drop", "net"]
        net, the default where it can, cancels each against the customer's earlier purchase.
    layout : Literal["lines", "rows", "matrix"]
        If unclear: a line for each purchase, a row for each basket, or a column for each item.
    split : str
        What separates several items in one cell.
    fill_down : bool
        A line without a basket id belongs to the basket above.
    no_header : bool
        The first row is data, and the columns are 1, 2, …
    sheet : str | int | Iterable[str | int]
        The sheet, zipped file or SQLite table, by name or number.
    encoding : str
        The encoding of text, if it is not recognised.
    time_format : str
        For ambiguous dates, such as %d/%m/%Y.
    count : bool
        Every line is worth 1.
    case_sensitive : bool
        Keep items apart that differ only in case.
    decimal : Literal[".", ","]
        The decimal mark, if ambiguous.
    taxonomy : Source
        Lines of child,parent: mine items and categories together.
    group : str
        The basket's group: a column, or hour, weekday, week, month, quarter or year.
    keep : str | Iterable[str]
        A column of whole baskets, to keep for a later `where`, `by` or `group`.
    across : str
        Only patterns whose items all differ in this column, such as their category.

    Examples
    --------
    >>> um.read_baskets("examples/shop.csv")
    <1,087 baskets of 24 items>
    """

def read_sequences(
    source: Source,
    *,
    basket: str | Iterable[str] | None = (),
    item: str | None = None,
    name: str | None = None,
    utility: str | None = None,
    quantity: str | None = None,
    price: str | None = None,
    cost: str | None = None,
    discount: str | None = None,
    customer: str | None = None,
    time: str | Iterable[str] | None = (),
    level: str | Iterable[str] | None = (),
    items: Source | None = None,
    items_key: str | None = None,
    join: Source | None = (),
    where: str | Iterable[str] | dict[str, Any] | None = (),
    since: str | date | None = None,
    until: str | date | None = None,
    status: str | Iterable[str] | None = (),
    returns: Literal["keep", "drop", "net"] | None = None,
    layout: Literal["lines", "rows", "matrix"] | None = None,
    split: str | None = None,
    fill_down: bool = False,
    no_header: bool = False,
    sheet: str | int | Iterable[str | int] | None = (),
    encoding: str | None = None,
    time_format: str | None = None,
    count: bool = False,
    case_sensitive: bool = False,
    decimal: Literal[".", ","] | None = None,
    step: str | None = None,
    group: str | None = None,
    keep: str | Iterable[str] | None = (),
    across: str | None = None,
) -> Sequences:
    """Read customers' histories, from a table or an SPMF file, to mine them many times.

    A table needs `customer` and `time` columns. Lines at one time form a step, or with
    `step="1d"` the lines of one day.

    Parameters
    ----------
    source : Source
        A path, an open file, a table, or a list of them.
    basket : str | Iterable[str]
        What names a basket: a column, or the word day.
    item : str
        What was bought.
    name : str
        A label to show for the item.
    utility : str
        The value of the line.
    quantity : str
        The value is quantity × (price − cost).
    price : str
        The unit price.
    cost : str
        The unit cost, to mine profit.
    discount : str
        A rate off the price, such as 0.25 or 25%.
    customer : str
        Whose purchase it was.
    time : str | Iterable[str]
        When: a timestamp, a number, or a date and then a time of day.
    level : str | Iterable[str]
        Mine these categories in place of the items. Several, finest first, mix levels.
    items : Source
        A product table with names, prices or categories.
    items_key : str
        Its item column, if that has another header.
    join : Source
        Add a table's columns, on the one column that it shares with the lines.
    where : str | Iterable[str] | dict[str, Any]
        Keep the lines with this value, or with != those without it.
    since : str | date
        Keep the lines from this date on.
    until : str | date
        Keep the lines up to and including this date.
    status : str | Iterable[str]
        Skip the lines that it marks cancelled or void.
    returns : Literal["keep", "drop", "net"]
        net, the default where it can, cancels each against the customer's earlier purchase.
    layout : Literal["lines", "rows", "matrix"]
        If unclear: a line for each purchase, a row for each basket, or a column for each item.
    split : str
        What separates several items in one cell.
    fill_down : bool
        A line without a basket id belongs to the basket above.
    no_header : bool
        The first row is data, and the columns are 1, 2, …
    sheet : str | int | Iterable[str | int]
        The sheet, zipped file or SQLite table, by name or number.
    encoding : str
        The encoding of text, if it is not recognised.
    time_format : str
        For ambiguous dates, such as %d/%m/%Y.
    count : bool
        Every line is worth 1.
    case_sensitive : bool
        Keep items apart that differ only in case.
    decimal : Literal[".", ","]
        The decimal mark, if ambiguous.
    step : str
        Make one step of each hour, day, week or month.
    group : str
        The basket's group: a column, or hour, weekday, week, month, quarter or year.
    keep : str | Iterable[str]
        A column of whole baskets, to keep for a later `where`, `by` or `group`.
    across : str
        Only patterns whose items all differ in this column, such as their category.

    Examples
    --------
    >>> len(um.read_sequences("examples/shop.csv", step="1d").catalog)
    24
    """

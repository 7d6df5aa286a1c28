"""The sizes past which input is refused. docs/scale.md lists them for users."""

from utilmine.errors import LimitError

LINES = 4_000_000_000  # Entries are indexed by 32 bits.
DISTINCT_ITEMS = 20_000_000
BASKET_ITEMS = 1_000_000
LISTED_IDS = 500_000_000  # Baskets and customers in one result of `explain`.
PROSPECTS = 100_000_000  # The buyers of each row's first item, in one result of `follow-ups`.
LINE_BYTES = 64 * 2**20
# Workbooks, and binary files that are piped or compressed, are held whole.
HELD_BYTES = 4 * 2**30
JSON_BYTES = 2 * 2**30  # Of one document or record, which takes several times that once parsed.
SHEET_CELLS = 100_000_000  # In the rectangle around a sheet's values. Each takes 32 bytes.
# Sales tables shrink 3 to 30 times. Small files may do better, and do no harm.
UNPACKED_RATIO, UNPACKED_FREE_BYTES = 200, 256 * 2**20


def check(amount: int, limit: int, what: str, advice: str) -> None:
    """`what` says what is too large, with a {} for the limit. It must not hold users' text."""
    if amount > limit:
        raise LimitError(f"{what.format(f'{limit:,}')}, which is the limit. {advice}")


def check_lines(count: int) -> None:
    check(count, LINES, "There are over {} lines", "Mine a Parquet folder with `cluster`.")


def check_items(count: int) -> None:
    advice = "Check that `item` names products, and not lines or orders."
    check(count, DISTINCT_ITEMS, "There are over {} distinct items", advice)


def check_listed(count: int) -> None:
    advice = "Explain fewer patterns at once, or give `by` for totals in place of ids."
    check(count, LISTED_IDS, "These patterns occur over {} times", advice)

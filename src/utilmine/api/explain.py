"""What is this pattern worth, and who bought it?"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from utilmine import limits
from utilmine.api.given import GivenPatterns
from utilmine.api.question import Question
from utilmine.api.run import Run, public
from utilmine.api.sales import read_histories
from utilmine.data.baskets import Baskets
from utilmine.data.calendar import CALENDAR_PARTS, groups_of
from utilmine.data.database import Database, Tags
from utilmine.data.money import Amounts
from utilmine.data.notation import printable
from utilmine.data.patterns import ITEM_BITS, Occurrences
from utilmine.data.runs import offsets_of, run_sums
from utilmine.data.sequences import Sequences
from utilmine.data.summary import counted
from utilmine.errors import InputError, LimitError
from utilmine.follow_ups.visits import Visits
from utilmine.options.query import ExplainOptions
from utilmine.options.rules import RuleOptions
from utilmine.results.patterns import Patterns
from utilmine.results.report.document import Sentence, Sentences, Strong, named
from utilmine.results.report.figures import Bar, Figure, earnings, entry_of
from utilmine.results.report.glossary import Meanings
from utilmine.results.report.presentation import Presentation
from utilmine.results.report.rules import rule_sentence
from utilmine.results.table import Columns, Labels, Lists, PatternTable, joined_lists
from utilmine.results.view import Row
from utilmine.runtime.jit import Codes, Ints
from utilmine.search.driver import Driver, Stop
from utilmine.sequence_rules.evaluate import first_purchases

_PATTERNS_SAID, _PATTERNS_DRAWN, _GROUPS_DRAWN, _SOURCES_DRAWN = 3, 4, 31, 8


@public
def explain(run: Run) -> Patterns:
    """Score given patterns: their utility, support, each item's part, and who is behind them.

    `pattern` is text such as "tea + jam", "tea > jam" or "tea => jam", a result's row or its
    pattern, or several of these. `patterns` is a result, a slice of one, or the file it was saved
    to, and may come from other data.

    Baskets and customers are listed by what they spent on the pattern. With `by`, there is a row of
    totals for each pattern and group instead.

    >>> why = um.explain("examples/shop.csv", pattern="Brie de Meaux + Rioja Reserva")
    >>> why[0].utility, why[0].support, len(why[0].baskets)
    (4579.6, 129, 129)
    """
    options = run.settings(ExplainOptions)
    given, only_firsts = GivenPatterns(options), run.settings(RuleOptions).first_purchases
    needs_steps = given.needs_steps or only_firsts or run.is_given("max_gap", "max_span")
    read: Database
    if given.are_follow_ups and not run.is_given("step", "by"):
        read = Visits(read_histories(run), run.threads).histories
    else:
        read = _read(run, options.by, needs_steps)
    if given.are_follow_ups:
        only_firsts = True
        run.notes.append(
            "Follow-ups are scored as sequential rules of first purchases, so both items' money "
            "counts, and confidence is over all who bought the first."
        )
    if only_firsts and isinstance(read, Sequences):
        read = first_purchases(read)
    kind, data, patterns = given.encode(read)
    if absent := len(data.catalog) - len(read.catalog):
        run.notes.append(f"Not in this data: {counted(absent, 'item')} of these patterns.")
    question = Question(run, data, top=None, is_search=False)
    layout = question.layout(kind, "confidence", "lift", "median_delay").with_rows(patterns)
    batches = _in_time(
        kind.occurrences(data, patterns, question.query, run.threads), question.driver
    )
    with question.searching():
        if options.by:
            table, supports = _by_group(run, layout, batches, groups_of(data, options.by))
        else:
            table = _with_buyers(layout, batches, data, run.threads)
            supports = table.patterns.supports
    stop = None
    if len(supports) < patterns.size:
        stop = Stop(f"Only the first {len(supports):,} of {patterns.size:,} patterns were scored.")
    if kind.is_rule and not data.has_steps and not absent and not supports.all():
        how = "use `read_sequences`" if isinstance(run.source, Database) else 'add `step="1d"`'
        run.notes.append(
            f"A rule with a support of 0 is never in one basket. To ask about later visits, {how}."
        )
    return question.deliver(table, GroupPresentation if options.by else ExplainPresentation, stop)


def _in_time(batches: Iterable[Occurrences], driver: Driver) -> Iterator[Occurrences]:
    """An empty batch, so that there is always one, and then as many as there is time for."""
    yield Occurrences.joined([])
    for batch in batches:
        yield batch
        if driver.is_out_of_time():
            return


def _read(run: Run, by: str | None, needs_steps: bool) -> Database:
    by_time = (by or "").strip().casefold() in CALENDAR_PARTS
    kind: Any = Sequences if needs_steps else Baskets if by_time else Database
    try:
        return run.read(kind, uses=("customer",), group=by)
    except InputError as error:
        raise InputError(str(error).replace("`group`", "`by`")) from None


def _by_group(
    run: Run, table: PatternTable, batches: Iterable[Occurrences], groups: Tags
) -> tuple[PatternTable, Ints]:
    """A row for each pattern and each group that has rows; and each pattern's whole support."""
    sizes = np.bincount(groups.codes + 1)[1:]
    present = np.flatnonzero(sizes)
    if len(table) * len(present) > run.options.max_patterns:
        raise LimitError(
            f"{len(table):,} patterns in {len(present):,} groups make over "
            f"{run.options.max_patterns:,} rows. Raise `max_patterns`."
        )
    totals, whole = [], []
    for found in batches:
        codes = groups.codes[found.rows]
        cells = found.patterns() * len(present) + present.searchsorted(codes)
        sums = np.zeros((2, (len(found.offsets) - 1) * len(present)), np.int64)
        np.add.at(sums[0], cells[codes >= 0], found.utilities[codes >= 0])
        np.add.at(sums[1], cells[codes >= 0], 1)
        totals.append(sums)
        whole.append(np.diff(found.offsets))
    (utilities, supports), scored = np.hstack(totals), np.concatenate(whole)
    patterns = table.patterns.take(np.arange(len(scored)).repeat(len(present)))
    codes = np.tile(present, len(scored))
    columns: Columns = {"group": Labels(codes, groups.names), "rate": supports / sizes[codes]}
    table = table.with_rows(patterns._replace(utilities=utilities, supports=supports), columns)
    shown, fields = ("group", "utility", "support", "rate"), ("utility",)
    return replace(table, shown=shown, spmf_fields=fields, has_measures=False), scored


def _with_buyers(
    table: PatternTable, batches: Iterable[Occurrences], data: Database, threads: int
) -> PatternTable:
    """With each pattern's figures, and the baskets and customers behind it."""
    tags = {"basket" if isinstance(data, Baskets) else "customer": data.tags.get("id")}
    if "customer" in data.tags:
        tags["customer"] = data.tags["customer"]
    parts, supports, listed = [], [], 0
    lists: defaultdict[str, list[Lists]] = defaultdict(list)
    for found in batches:
        limits.check_listed(listed := listed + len(found.rows))
        parts.append(found.parts)
        supports.append(np.diff(found.offsets))
        for noun, each in tags.items():
            offsets, codes, spent = _by_spending(found, each)
            lists[f"{noun}s"].append(Lists(offsets, Labels(codes, each.names if each else None)))
            lists[f"{noun}_utilities"].append(Lists(offsets, Amounts(spent, data.scale)))
    item_parts, patterns = np.concatenate(parts), table.patterns.between(0, sum(map(len, supports)))
    utilities = run_sums(item_parts, patterns.offsets)
    patterns = patterns._replace(utilities=utilities, supports=np.concatenate(supports))
    columns = table.kind.scored_columns(data, patterns, item_parts, threads)
    columns["item_utilities"] = Lists(patterns.offsets, Amounts(item_parts, data.scale))
    columns |= {name: joined_lists(lists.pop(name)) for name in list(lists)}
    return table.with_rows(patterns, columns)


def _by_spending(found: Occurrences, tags: Tags | None) -> tuple[Ints, Codes, Ints]:
    """For each pattern, the distinct tags of its rows and what each spent, the largest first."""
    codes = tags.codes[found.rows] if tags else found.rows
    spent = pl.DataFrame({"pattern": found.patterns(), "code": codes, "utility": found.utilities})
    if tags and tags.header:  # Ids have no header, and are distinct already.
        spent = spent.filter(pl.col("code") >= 0).group_by("pattern", "code").sum()
    spent = spent.sort("pattern", "utility", "code", descending=[False, True, False])
    counts = np.bincount(spent["pattern"].to_numpy(), minlength=len(found.offsets) - 1)
    codes = spent["code"].to_numpy().astype(np.uint32)
    return offsets_of(counts), codes, spent["utility"].to_numpy(writable=True)


class ExplainPresentation(Presentation):
    row_noun, splits_bars = "pattern", False

    def meanings(self) -> Meanings:
        return super().meanings() | {
            "baskets": ("Baskets", "The baskets that have it, those where it earned most first."),
            "basket_utilities": ("Earned per basket", "What it earned in each of those baskets."),
            "customers": ("Customers", "Who bought it, those who spent most on it first."),
            "customer_utilities": ("Earned per customer", "What it earned from each of them."),
        }

    def why_empty(self) -> Sentences:
        yield Strong("There are no patterns"), " to show."

    def findings(self) -> Sentences:
        for row in self.rows[:_PATTERNS_SAID]:
            if not row["support"].value:
                yield self._never(row)
                continue
            utility, (noun, sources) = row["utility"], [*row.sources.items()][-1]
            largest = ""
            if sources.size > 1 and utility.value > 0:
                ((name, spent),) = sources.first(1)
                buyers = counted(sources.size, noun)
                largest = f" The largest of its {buyers}, {name}, brought {spent.text}."
            yield (
                named(row),
                " lost " if utility.value < 0 else " earned ",
                Strong(utility.text.removeprefix("-")),
                f" {'from' if self.data.has_steps else 'in'} {self.support(row)}.{largest}",
            )
            if self.table.kind.is_rule:
                yield rule_sentence(self, row)

    def _never(self, row: Row) -> Sentence:
        if self.data.has_steps or not self.data.supports[row.tokens & ITEM_BITS].all():
            return named(row), " never occurs in this data."
        later = " To ask about later visits, add --step 1d." if self.table.kind.is_rule else ""
        return named(row), f" is never in one basket.{later}"

    def figures(self, rows: list[Row]) -> Iterator[Figure]:
        yield earnings(self, rows)
        if not (bought := [row for row in rows if row["support"].value][:_PATTERNS_DRAWN]):
            return
        noun = [noun for row in bought for noun, each in row.sources.items() if each.size][-1]
        entries = []
        for row in bought:
            if (sources := row.sources[noun]).size:
                bars = [Bar.of(spent, printable(n)) for n, spent in sources.first(_SOURCES_DRAWN)]
                entries.append(entry_of(row, bars, counted(sources.size, noun)))
        caption = f"What it earned from its largest {noun}s. The table below lists them all."
        yield Figure(f"The {noun}s behind it", caption, "utility", entries)


class GroupPresentation(ExplainPresentation):
    title, row_noun = "How does this pattern vary between groups?", "row"

    def meanings(self) -> Meanings:
        return super().meanings() | {
            "group": ("Group", f"The {self.noun}s that this row's figures cover."),
            "rate": ("Rate", f"The share of the group's {self.noun}s that have the pattern."),
        }

    def cautions_on_rows(self) -> Iterator[str]:
        return iter(())  # Each pattern's findings cover all its groups, which share no basket.

    def findings(self) -> Sentences:
        for rows in self._by_pattern(_PATTERNS_SAID):
            highest, richest = self.highest("rate", rows), self.highest("utility", rows)
            lowest = min(rows, key=lambda row: row["rate"].value)
            if not highest["support"].value:
                where = "occurs" if self.data.has_steps else "occurs in one basket"
                yield named(highest), f" never {where} in these groups."
                continue
            yield (
                named(highest),
                " is commonest in ",
                Strong(highest["group"].text),
                ", at ",
                Strong(highest["rate"].text),
                f" of {self.noun}s ({highest['support'].text} of them), and rarest in "
                f"{lowest['group'].text}, at {lowest['rate'].text}. It earned most in "
                f"{richest['group'].text}: {richest['utility'].text}.",
            )

    def figures(self, rows: list[Row]) -> Iterator[Figure]:
        entries, is_cut = [], False
        for groups in self._by_pattern(min(len(rows), _PATTERNS_DRAWN)):
            if is_cut := len(groups) > _GROUPS_DRAWN:
                groups = sorted(groups, key=lambda row: -row["utility"].value)[:_GROUPS_DRAWN]
            cells = [(row["rate"], row["support"].text, row["group"].text) for row in groups]
            bars = [Bar(rate.value, f"{rate.text} ({n})", group) for rate, n, group in cells]
            entries.append(entry_of(groups[0], bars))
        caption = f"The share of each group's {self.noun}s that had it, and their number."
        if is_cut:
            caption += f" These are the {_GROUPS_DRAWN} groups where it earned most."
        if len(entries) == _PATTERNS_DRAWN:
            caption += f" The first {_PATTERNS_DRAWN} patterns are drawn."
        yield Figure("How common it is in each group", caption, "rate", entries)

    def _by_pattern(self, most: int) -> list[list[Row]]:
        """All the rows of each of the first patterns, even those past the document's own."""
        patterns, waiting, rows = self.whole.patterns, np.arange(self.total), list[list[Row]]()
        while len(waiting) and len(rows) < most:
            tokens = patterns.tokens_of(waiting[0])
            same = waiting[patterns.lengths[waiting] == len(tokens)]
            same = same[(patterns.take(same).tokens.reshape(len(same), -1) == tokens).all(axis=1)]
            rows.append(self.rows_of(self.whole.take(same)))
            waiting = np.setdiff1d(waiting, same, assume_unique=True)
        return rows

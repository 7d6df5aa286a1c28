"""What a result shows, in plain sentences. Each is true of the rows in whatever order they come."""

from collections.abc import Callable, Iterator

import numpy as np

from utilmine.data.summary import counted
from utilmine.options.declaration import with_flags
from utilmine.results.document import Document
from utilmine.results.view import Row

_ITEMS_NAMED = 4
_FEW = 5
_LIMITING_FLAGS = "--min-", "--max-", "--include", "--exclude", "--given", "--no-repeats"
_CLEAR_MARGIN = 1.1  # Over chance, as a bundle must be.


class Strong(str):
    """The part of a sentence that a skimming reader should see."""


Sentence = tuple[str, ...]
Sentences = Iterator[Sentence]


def findings(document: Document) -> list[Sentence]:
    if not document.rows:
        return [*_why_empty(document)]
    return [*_BY_SUBJECT.get(document.subject, _earners)(document), *_later(document)]


def cautions(document: Document) -> list[str]:
    """What the figures do not say."""
    said = []
    if document.origin.is_excerpt:
        said.append("These rows were chosen from a larger result, and only they are compared.")
    if len(document.rows) < len(document.result) and document.subject != "by group":
        said.append(f"The findings cover the first {len(document.rows):,} rows.")
    if document.was_asked("--count"):
        said.append("Each line counts as 1, so what is called earned here is a count, not money.")
    if document.was_asked("--first-purchases"):
        said.append("Only each customer's first purchase of an item counts.")
    if document.subject != "by group" and document.item_counts.max() > 1:
        said.append("Rows share items, so do not add up what they earned.")
    if document.table.kind.is_rule or document.job in ("bundles", "next-steps", "contrast"):
        said.append(
            "This is association, not cause: it shows what was bought, and not what an offer "
            "would change."
        )
    return said


def _why_empty(document: Document) -> Sentences:
    query, data, origin = document.query, document.data, document.origin
    limits = [each for each in origin.asked if each.startswith(_LIMITING_FLAGS)]
    if all(each.startswith("--max-length") for each in limits):
        limits = []  # Alone, a cap on the length leaves the shortest patterns.
    if origin.stopped and not origin.is_excerpt:
        yield (Strong("Nothing was found"), " before the search was stopped.")
    elif origin.is_excerpt:
        yield (Strong("No row was chosen"), " from the result.")
    elif document.job == "contrast":
        yield (Strong("No difference was shown"), " between the groups. There may still be one.")
    elif document.job in ("explain", "describe"):
        yield (Strong("There are no patterns"), " to show.")
    elif not query.losses and not data.positive_total:
        yield (Strong("Nothing earns anything here:"), " no line has a positive value.")
    elif limits:
        yield (
            Strong(f"No {document.row_noun} meets these limits:"),
            f" {', '.join(limits)}. Looser ones may find some.",
        )
        if query.has_minimum and not query.losses:
            yield (
                f"For scale, the best single item earned {data.money(int(data.utilities.max()))}, "
                f"and all the data {data.money(data.positive_total)}.",
            )
    elif "expected" in document.columns:
        yield (
            Strong("Nothing beats chance here."),
            " No items earn more together than their own sales and the sizes of the baskets "
            "explain. More baskets, or broader categories, can bring out weaker ties.",
        )
    elif document.table.kind.is_rule or document.job == "next-steps":
        needs = "a customer with two visits" if data.has_steps else "a basket with two items"
        yield (Strong("Nothing was found."), f" It takes {needs} that earn something together.")
    else:
        verb = "loses" if query.losses else "earns"
        yield (Strong(f"No {document.row_noun} {verb} anything"), " in this data.")
    yield from ((with_flags(note),) for note in origin.why_empty)


def _bundles(document: Document) -> Sentences:
    rows = document.rows
    best = _highest(rows, "extra")
    yield (
        "Here is " if len(document.result) == 1 else "Here are ",
        Strong(counted(len(document.result), "bundle")),
        " of items that are bought together more often than chance explains.",
    )
    yield (
        _name(best),
        f" is worth most. It was in {_support(document, best)}, where chance would give "
        f"{_about(best.cells['expected'].value)}, and earned ",
        Strong(f"{best.cells['extra'].text} beyond chance"),
        ".",
    )
    tightest = max(rows, key=times_chance)
    if tightest is not best:
        yield (
            _name(tightest),
            " belong together most closely, at ",
            Strong(f"{rounded(times_chance(tightest))} times chance"),
            f", in {_support(document, tightest)}.",
        )


def _rules(document: Document) -> Sentences:
    rows, score = document.rows, document.score
    best = _highest(rows, score)
    earned = Strong(best.cells[score].text)
    if score == "extra_per_basket":
        yield (
            "For this cart, the best item to suggest is ",
            _name(best, best.sides()[1]),
            ". It earned ",
            earned,
            " beyond chance for each basket like it.",
        )
        yield _rule(document, best)
        return
    if document.was_asked("--per-item"):
        yield ("These are each item's best partners, for its shelf or its product page.",)
    worth: Sentence
    if score == "extra":
        worth = " Those sales earned ", earned, " beyond chance, the most of any rule here."
    else:
        worth = " Together they earned ", earned, f"{_per_item(document)}, the most here."
    if "median_delay" in best.cells:
        wait = rounded(best.cells["median_delay"].value)
        unit = document.delay_unit if wait == "1" else f"{document.delay_unit}s"
        worth += (f" The typical wait was {wait} {unit}.",)
    yield *_rule(document, best), *worth
    surest = _highest(rows, "confidence")
    if surest.cells["confidence"].value > best.cells["confidence"].value:
        yield "The most reliable rule: ", *_rule(document, surest)
    yield from _one_off(document, best)


def _rule(document: Document, row: Row) -> Sentence:
    leading, following = (_name(row, side) for side in row.sides())
    confidence, noun, support = row.cells["confidence"], document.noun, row.cells["support"]
    if not support.value:
        return (_name(row), " never occurs in this data.")
    has, also = (
        (" who bought ", " later bought ") if document.data.has_steps else (" with ", " also had ")
    )
    return (
        Strong(confidence.text),
        f" of {noun}s{has}",
        leading,
        also,
        following,
        f" ({support.text} of {support.value / confidence.value:,.0f}). Of all {noun}s, "
        f"{percent(usual_share(row))} {'bought' if document.data.has_steps else 'had'} it.",
    )


def _earners(document: Document) -> Sentences:
    rows, score, noun = document.rows, document.score, document.noun
    if "estimated" in document.columns:
        yield (Strong("These figures are estimates"), " from a sample of the baskets.")
    elif document.origin.sampled_rows:
        yield (
            f"These were found in a sample of {counted(document.origin.sampled_rows, noun)}, so a "
            "few could be missing. Their figures are exact.",
        )
    if document.query.losses:
        best = min(rows, key=lambda row: row.cells[score].value)
        verb, total = "lost", "all losses"
    else:
        best, verb, total = _highest(rows, score), "earned", "all earnings"
    amount = best.cells[score].text.removeprefix("-" if document.query.losses else "")
    where = "from" if document.data.has_steps else "in"
    yield (
        _name(best),
        f" {verb} most{' of those found' if document.origin.stopped else ''}: ",
        Strong(amount + _per_item(document)),
        f", {where} {_support(document, best)}. ",
        f"{'Its total' if document.query.average else 'That'} is {best.cells['share'].text} ",
        f"of {total}.",
    )
    yield from _one_off(document, best)
    commonest = _highest(rows, "support")
    if commonest.cells["support"].value > best.cells["support"].value:
        yield (
            "The commonest here is ",
            _name(commonest),
            ", with ",
            Strong(_support(document, commonest)),
            ".",
        )
    yield from _shared_item(document)


def _next_steps(document: Document) -> Sentences:
    yield ("Each row ends in the best item to offer next, after the purchases before it.",)
    best, closest = (_highest(document.rows, name) for name in ("utility", "association"))
    picks = [(best, "earned most"), (closest, "is the strongest habit")]
    for row, reason in picks[: 1 if closest is best else 2]:
        so_far, step = (_name(row, side) for side in row.sides())
        yield (
            "After ",
            so_far,
            ", offer ",
            step,
            f". That path {reason} here: {_support(document, row)} took it, for "
            f"{row.cells['utility'].text}.",
        )
    yield from _one_off(document, best)


def _draws(document: Document) -> Sentences:
    is_exact = "--method hupsampler" not in document.origin.asked
    yield (
        Strong(counted(len(document.result), "combination")),
        " came up at random"
        + (
            f", each with a chance in proportion to what it earned{_per_item(document)}"
            if is_exact
            else ""
        )
        + ". They are ideas to look into, and not a ranking.",
    )
    best = _highest(document.rows, document.score)
    yield (
        "The most valuable draw is ",
        _name(best),
        ", with ",
        Strong(best.cells[document.score].text + _per_item(document)),
        f" in {_support(document, best)}.",
    )
    yield from _one_off(document, best)


def _contrast(document: Document) -> Sentences:
    assert document.origin.comparison
    names, sizes, unit = document.origin.comparison
    yield (
        Strong(counted(len(document.result), "combination")),
        f" here {'differs' if len(document.result) == 1 else 'differ'} by more than luck explains "
        f"between the groups “{names[0]}” ({counted(sizes[0], unit)}) and “{names[1]}” "
        f"({sizes[1]:,}).",
    )

    def gap(row: Row) -> float:
        return row.cells[f"rate_{names[0]}"].value - row.cells[f"rate_{names[1]}"].value

    leads = [(max(document.rows, key=gap), 1), (min(document.rows, key=gap), -1)]
    for row, sign in sorted(leads, key=lambda lead: -abs(gap(lead[0]))):
        if gap(row) * sign > 0:
            more, less = names[::sign]
            yield (
                _name(row),
                " leans most towards ",
                Strong(f"“{more}”"),
                ": ",
                Strong(row.cells[f"rate_{more}"].text),
                f" of {unit}s there had it, against ",
                Strong(row.cells[f"rate_{less}"].text),
                f" in “{less}”.",
            )


def _explained(document: Document) -> Sentences:
    for row in document.rows[:3]:
        if not row.cells["support"].value:
            yield (_name(row), " never occurs in this data.")
            continue
        utility = row.cells["utility"]
        sentence: Sentence = (
            _name(row),
            " lost " if utility.value < 0 else " earned ",
            Strong(utility.text.removeprefix("-")),
            f" {'from' if document.data.has_steps else 'in'} {_support(document, row)}.",
        )
        noun, sources = [*row.sources.items()][-1]
        if sources.size > 1 and utility.value > 0:
            ((name, spent),) = sources.first(1)
            sentence += (
                f" The largest of its {counted(sources.size, noun)}, {name}, brought {spent.text}.",
            )
        yield sentence
        if document.table.kind.is_rule:
            yield _rule(document, row)


def _by_group(document: Document) -> Sentences:
    for rows in rows_by_pattern(document, 3):
        highest, lowest = _highest(rows, "rate"), min(rows, key=lambda row: row.cells["rate"].value)
        if not highest.cells["support"].value:
            yield (_name(highest), " never occurs in these groups.")
            continue
        richest = _highest(rows, "utility")
        yield (
            _name(highest),
            " is commonest in ",
            Strong(highest.cells["group"].text),
            ", at ",
            Strong(highest.cells["rate"].text),
            f" of {document.noun}s ({highest.cells['support'].text} of them), and rarest in "
            f"{lowest.cells['group'].text}, at {lowest.cells['rate'].text}. It earned most in "
            f"{richest.cells['group'].text}: {richest.cells['utility'].text}.",
        )


def _description(document: Document) -> Sentences:
    data, rows = document.data, document.rows
    best = int(data.utilities.argmax())
    yield (
        "The data has ",
        Strong(counted(data.rows, document.noun)),
        " and ",
        Strong(counted(len(data.catalog), "item")),
        f". They earned {data.money(data.positive_total)}, before any negative lines.",
    )
    yield (
        "The best item is ",
        Strong(data.catalog.label(best)),
        f", with {data.money(int(data.utilities[best]))}.",
    )
    utilities = sorted((row.cells["utility"] for row in rows), key=lambda cell: -cell.value)
    counts = sorted({min(count, len(rows)) for count in (10, 100, 1000)})
    minimums = (f"{utilities[count - 1].text} gives about {count:,}" for count in counts)
    cap = f" of up to {document.query.max_length} items" if document.query.max_length else ""
    noun = document.row_noun
    yield (f"To choose how many {noun}s{cap} to see, set a minimum: {'; '.join(minimums)}.",)


def _later(document: Document) -> Sentences:
    if "later_support" not in document.columns:
        return
    checked = [times_chance(row, "later_") for row in document.rows]
    if checked := [ratio for ratio in checked if not np.isnan(ratio)]:
        held = sum(ratio > _CLEAR_MARGIN for ratio in checked)
        yield (
            Strong(f"{held:,} of {len(checked):,} held up later."),
            " In the baskets that were kept back from the search, they were still over a tenth "
            "above chance.",
        )


def _one_off(document: Document, best: Row) -> Sentences:
    rare = sum(row.cells["support"].value <= 2 for row in document.rows)
    if 2 * rare > len(document.rows) > 1:
        subject = f"{rare:,} of these {len(document.rows):,} rest on one or two {document.noun}s"
    elif best.cells["support"].value <= 2:
        subject = f"the most valuable one rests on {_support(document, best)}"
    else:
        return
    if document.data.rows > _FEW:
        yield (Strong("Take care:"), f" {subject}. To see habits, ask for a minimum support.")


def _shared_item(document: Document) -> Sentences:
    counts, size = document.item_counts, len(document.rows)
    if size >= _FEW and 2 * counts.max() > size and not document.query.include:
        yield (
            Strong(document.data.catalog.label(int(counts.argmax()))),
            f" is in {counts.max():,} of these {size:,}, so many are variations on one theme.",
        )


def rows_by_pattern(document: Document, most: int) -> list[list[Row]]:
    """Of a result by group: the first patterns' rows, even those past the document's own."""
    table, rows = document.result.table(), list[list[Row]]()
    patterns = table.patterns
    waiting = np.arange(len(table))
    while len(waiting) and len(rows) < most:
        tokens = patterns.tokens_of(waiting[0])
        same = waiting[patterns.lengths[waiting] == len(tokens)]
        same = same[(patterns.take(same).tokens.reshape(len(same), -1) == tokens).all(axis=1)]
        rows.append(document.rows_of(table.take(same)))
        waiting = np.setdiff1d(waiting, same, assume_unique=True)
    return rows


def times_chance(row: Row, period: str = "") -> float:
    support, expected = (row.cells[period + name].value for name in ("support", "expected"))
    return support / expected if expected else 0.0


def usual_share(rule: Row) -> float:
    """The share of all rows that have the rule's consequent."""
    return rule.cells["confidence"].value / rule.cells["lift"].value


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def percent(share: float) -> str:
    return f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"


def _about(count: float) -> str:
    return f"about {count:,.0f}" if count >= 1 else "fewer than one"


def _highest(rows: list[Row], column: str) -> Row:
    return max(rows, key=lambda row: row.cells[column].value)


def _name(row: Row, places: slice = slice(None)) -> Strong:
    return Strong(row.text(_ITEMS_NAMED, places))


def _support(document: Document, row: Row) -> str:
    return counted(int(row.cells["support"].value), document.noun)


def _per_item(document: Document) -> str:
    return " per item" if document.query.average else ""


_BY_SUBJECT: dict[str, Callable[[Document], Sentences]] = {
    "bundles": _bundles,
    "rules": _rules,
    "sequence-rules": _rules,
    "next-steps": _next_steps,
    "sample": _draws,
    "contrast": _contrast,
    "explain": _explained,
    "by group": _by_group,
    "describe": _description,
}

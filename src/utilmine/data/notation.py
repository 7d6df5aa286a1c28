"""How a pattern is written as one piece of text, and read back."""

import json
import re

from utilmine.errors import InputError

ITEM_JOINER, STEP_JOINER, RULE_JOINER = " + ", " > ", " => "
# A workbook's cell that is too long ends in this mark, and this sheet has its whole text.
CUT_MARK, CUT_SHEET = " … (cut to fit a cell)", "Long cells"

# A spreadsheet may run a cell that starts so as a formula.
FORMULA_START = r'^["=+\-@\s\x00]'
# Such names, and those that would read back wrongly.
_NEEDS_QUOTES = re.compile(rf"{FORMULA_START}|\s$| (\+|=?>)( |$)|^> |^>$|[\x00-\x1f\x7f-\x9f]")
_NEEDS_QUOTES_IN_SPMF = re.compile(r'^["#\ufeff]|[\s,\x00-\x1f\x7f-\x9f]|^-[12]$|^==>$')
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
# Only plain spaces set a joiner off: a name may hold a + between no-break spaces.
_ITEM = r'\s*(?:("(?:[^"\\]|\\.)*")|(\S.*?))(?:[ \t]+(\+|{})[ \t]+|\s*$)'


def quoted(names: list[str]) -> list[str]:
    """Names as they stand in a pattern: bare, or as JSON strings where that is not safe."""
    return [_quote(name) if _NEEDS_QUOTES.search(name) else name for name in names]


def quoted_for_spmf(ids: list[str]) -> list[str]:
    if "".join(ids).isalnum():
        return ids
    return [_quote(item) if _NEEDS_QUOTES_IN_SPMF.search(item) else item for item in ids]


def printable(text: str) -> str:
    """Text that a terminal cannot take for a command."""
    return _CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def _quote(name: str) -> str:
    return printable(json.dumps(name, ensure_ascii=False))


def parse_pattern(text: str) -> list[str]:
    """The items of an itemset, as CSV and TSV files spell it.

    >>> um.parse_pattern('Milk + "A + B"')
    ['Milk', 'A + B']
    """
    items, *later_steps = parse_sequence(text)
    if later_steps:
        raise InputError(f"{text!r} is a sequence, not a set of items.")
    return items


def parse_sequence(text: str) -> list[list[str]]:
    """The steps of a sequence, as CSV and TSV files spell it.

    >>> um.parse_sequence("Kit > Beans + Filters")
    [['Kit'], ['Beans', 'Filters']]
    """
    return parse_parts(text, STEP_JOINER)


def parse_parts(text: str, joiner: str) -> list[list[str]]:
    """The items between the joiners: a sequence's steps, or a rule's sides."""
    parts: list[list[str]] = [[]]
    item, at = re.compile(_ITEM.format(joiner.strip())), 0
    while at < len(text) or not parts[-1]:
        if not (match := item.match(text, at)):
            raise InputError(f"{text!r} is not a pattern.")
        try:
            parts[-1].append(json.loads(match[1]) if match[1] else match[2])
        except ValueError:
            raise InputError(f"{match[1]} is not a properly quoted name.") from None
        if match[3] == joiner.strip():
            parts.append([])
        at = match.end()
    return parts

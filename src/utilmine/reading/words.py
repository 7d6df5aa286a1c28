"""What the words of a header propose. The data has the last word, in `table/recognise/`."""

import re
import tomllib
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files

UNKNOWN = "?"
TOTAL = (
    r"(?i)^\s*(\S+ |sub-?)?(totals?|totale|totaal|sum|summe|gesamt(ergebnis)?|all|toplam|итого?"
    r"|[总総合][计計])( g[eé]n[eé]ral| geral)?\s*:?\s*$"
)
_LONGEST_HEADER = 80
# For each role, the forms of its header from the likeliest on. In a form, the header has one of
# the meanings of each group before the last, and may have those of the last too.
_FORMS = {
    "basket": [
        "order invoice; id name sales deal",
        "deal; id sales",
        "sales; id; ",
        "order invoice deal; id; ? customer",
    ],
    "item": [
        "item stock sku; id sku; description",
        "sku; item id line",
        "barcode; item id line",
        "item; name line order sales",
        "item; name description line order sales",
        "description; name line order",
        "item stock; id name sku; ? line order",
    ],
    "name": ["item stock; name; line order", "item description; name line order", "name; "],
    "customer": [
        "customer; id; user order",
        "user; id; ",
        "contact; customer user order id",
        "customer user; name order",
        "customer user; id; ?",
    ],
    "time": [
        "order; date clock made; id sales deal",
        "invoice deal sales; date clock made; id",
        "date clock; made id line item",
        "made; ",
        "date clock; ?",
    ],
    "quantity": ["quantity; sum total order deal sales item line net", "sum; item order sales"],
    "price": [
        "price; unit item line order sales net gross",
        "unit; sum total sales price; net gross item",
    ],
    "utility": ["sales total sum net gross; price paid line item order invoice deal"],
    "profit": ["profit; total sum net gross line item order"],
    "status": [
        "status; order invoice deal sales item line name other ?",
        "void; order item line date status",
    ],
    "store": ["store; id sales", "store; name sales"],
    "id": ["id name; "],
}


@lru_cache(1 << 16)
def roles_of(header: str) -> dict[str, int]:
    """The roles that a header proposes, each with its rank among that role's forms."""
    meanings, ranks = meanings_of(header), dict[str, int]()
    for role, rank, needed, allowed in _forms() if meanings else ():
        if meanings <= allowed and all(meanings & group for group in needed):
            ranks.setdefault(role, rank)
    return ranks


def count_roles(headers: Sequence[str]) -> int:
    """How many different things a row of headers speaks of."""
    return len({next(iter(roles)) for header in headers if (roles := roles_of(header))} - {"id"})


def proposed(role: str, headers: Sequence[str]) -> list[int]:
    """The places of the headers that propose a role, the likeliest first."""
    places = [place for place, header in enumerate(headers) if role in roles_of(header)]
    return sorted(places, key=lambda place: roles_of(headers[place])[role])


@cache
def _forms() -> list[tuple[str, int, list[set[str]], set[str]]]:
    forms = [(role, n, form.split(";")) for role in _FORMS for n, form in enumerate(_FORMS[role])]
    return [(r, n, [{*g.split()} for g in f[:-1]], {*" ".join(f).split()}) for r, n, f in forms]


@lru_cache(1 << 16)
def meanings_of(text: str) -> frozenset[str]:
    """The meanings that words.toml gives its words, and `UNKNOWN` for any that it lacks."""
    if len(text) > _LONGEST_HEADER:
        return frozenset([UNKNOWN])
    text = text.replace("OnLine", "Online")  # It is no line.
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text)
    words = re.findall(r"[^\W\d_]+", _plain(text.replace("#", " no ").replace("°", "o")))
    return frozenset(each for word in words for each in _split(word) or [UNKNOWN]) - {"filler"}


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))
    return re.sub("[\u0300-\u036f\u3099\u309a]", "", text)


@lru_cache(1 << 16)
def _split(word: str, may_end: bool = False) -> tuple[str, ...] | None:
    """The meanings of a compound's parts, the longest first; None unless all are known."""
    meanings, endings = _vocabulary()
    is_unspaced = max(word) >= "\u3000"  # Chinese and Japanese have no spaces between words.
    for length in range(len(word), 0, -1):
        start, rest = word[:length], word[length:]
        is_part = (
            length > 2
            or is_unspaced
            or not (rest or may_end)
            or meanings.get(start) in ("id", "name")
        )
        meaning = meanings.get(start) if is_part else None
        if not meaning and may_end and start in endings:
            meaning = "filler"
        if meaning and (others := _split(rest, meaning != "filler") if rest else ()) is not None:
            return meaning, *others
    if is_unspaced:
        return UNKNOWN, *((word[1:] and _split(word[1:])) or ())
    return ("filler",) if len(word) == 1 and not may_end else None


@cache
def _vocabulary() -> tuple[dict[str, str], set[str]]:
    """Each word's meaning in the first language that has it; and the endings."""
    languages = tomllib.loads(files("utilmine.reading").joinpath("words.toml").read_text("utf-8"))
    entries = [entry for language in reversed(languages.values()) for entry in language.items()]
    pairs = [(word, meaning) for meaning, words in entries for word in _plain(words).split()]
    endings = {word for word, meaning in pairs if meaning == "ending"}
    return {word: meaning for word, meaning in pairs if meaning != "ending"}, endings

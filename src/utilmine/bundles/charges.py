"""Telling charges, such as postage, from products: by their names."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files

from utilmine.data.catalog import Catalog

_WORD = re.compile(r"[^\W_]+")


def find_charges(catalog: Catalog) -> list[int]:
    """The codes of the items whose names are those of charges."""
    last_words, names = _vocabulary()
    texts = enumerate(catalog.names)
    spelled = ((code, _words(text)) for code, text in texts if not text.isdigit())
    return [code for code, words in spelled if words in names or words[-1:] in last_words]


def _words(name: str) -> tuple[str, ...]:
    """In lower case, and without accents."""
    if not name.isascii():
        name = unicodedata.normalize("NFKD", name.casefold().replace("ı", "i"))
        name = "".join(each for each in name if not unicodedata.combining(each))
    return tuple(_WORD.findall(name.lower()))


@cache
def _vocabulary() -> tuple[set[tuple[str, ...]], set[tuple[str, ...]]]:
    lists = tomllib.loads(files("utilmine.bundles").joinpath("charges.toml").read_text("utf-8"))
    names = (name for language in lists["whole_names"].values() for name in language.split(","))
    return {*map(_words, lists["last_words"].split())}, {*map(_words, names)}

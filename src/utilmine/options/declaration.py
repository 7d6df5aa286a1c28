"""How an option is declared: as a field of a frozen group, with its kind of value and its help.

Signatures, docstrings, flags, validation and the reference page are all made from these fields.

Messages and help name an option in backticks, as Python spells it: `min_support`, `count=True`
or `returns="net"`. The command shows them through `with_flags`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple

from utilmine.errors import UsageError
from utilmine.runtime.shell import shell_line

_KEYWORDS: set[str] = set()
# Users' text stands in quotes, and is passed over.
_MENTION = re.compile(r"""(?<!\w)'(?:[^'\\]|\\.)*'(?!\w)|`(\w+)(?:=([^`]+))?`""")


class Value(NamedTuple):
    """A kind of value. `check` gives its one inner form, or raises ValueError or TypeError."""

    hint: str  # The type that callers may pass.
    metavar: str  # Empty for a switch.
    check: Callable[[Any], Any]
    expected: str  # Completes "must be ...".
    default: Any = None
    from_text: type = str  # What the command makes of its argument.
    repeatable: bool = False

    @property
    def full_hint(self) -> str:
        """Every option but a switch also takes None, for its default."""
        return f"{self.hint} | None" if self.metavar else self.hint


class Option(NamedTuple):
    keyword: str
    value: Value
    help: str
    group: type["OptionGroup"]

    @property
    def flags(self) -> list[str]:
        """A switch that is on by default has a second flag, which turns it off."""
        other = {"output": "-o", "progress": "--quiet"}.get(self.keyword)
        other = flag(f"no_{self.keyword}") if self.value.default is True else other
        return [flag(self.keyword), other] if other else [flag(self.keyword)]

    @property
    def is_input(self) -> bool:
        """Whether its value may be a file that the job reads."""
        return self.value.metavar in ("FILE", "TABLE") and self.keyword != "output"

    @property
    def described(self) -> str:
        """The help, with the default where there is one to tell."""
        default = self.value.default
        is_told = default not in (None, (), 1) and default is not False
        return f"{self.help} By default, {default}." if is_told else self.help

    def checked(self, given: Any) -> Any:
        try:
            return self.value.default if given is None else self.value.check(given)
        except (ValueError, TypeError):
            is_plain = isinstance(given, str | int | float | list | tuple)
            shown = repr(given)[:80] if is_plain else f"a {type(given).__name__}"
            raise UsageError(
                f"`{self.keyword}` must be {self.value.expected}, not {shown}."
            ) from None


def option(value: Value, help: str, metavar: str = "", default: Any = None) -> Any:
    """Declare a field of an `OptionGroup`."""
    default = value.default if default is None else default
    value = value._replace(metavar=metavar or value.metavar, default=default)
    return field(default=default, metadata={"value": value, "help": help})


@dataclass(frozen=True, eq=False, repr=False)
class OptionGroup:
    """Options that travel together. Making one checks every value; None means the default."""

    heading: ClassVar[str]  # In `--help` and the reference.

    def __init_subclass__(cls) -> None:
        _KEYWORDS.update(cls.__annotations__)

    def __post_init__(self) -> None:
        for each in self.options():
            object.__setattr__(self, each.keyword, each.checked(getattr(self, each.keyword)))

    @classmethod
    def options(cls, keywords: str = "") -> list[Option]:
        """Those with these keywords, which are separated by spaces; by default, all."""
        declared = {f.name: Option(f.name, **f.metadata, group=cls) for f in fields(cls)}
        return [declared[name] for name in keywords.split() or declared]

    def changed(self) -> list[str]:
        """The keywords whose values are not the default."""
        values = ((f.name, getattr(self, f.name), f.default) for f in fields(self))
        return [
            name
            for name, value, default in values
            if type(value) is not type(default) or value != default
        ]


def flag(keyword: str) -> str:
    return ("--" if len(keyword) > 1 else "-") + keyword.replace("_", "-")


def with_flags(text: str, join: Callable[[list[str]], str] = shell_line) -> str:
    """The text as the command shows it: `min_support=5` becomes --min-support 5."""

    def respell(mention: re.Match[str]) -> str:
        keyword, value = mention.groups()
        if keyword not in _KEYWORDS:
            return mention[0]
        if value in (None, "True", "False"):
            return flag(f"no_{keyword}" if value == "False" else keyword)
        words = re.findall(r'"([^"]*)"', value) or [value]
        return join([flag(keyword), *words])

    return _MENTION.sub(respell, text)

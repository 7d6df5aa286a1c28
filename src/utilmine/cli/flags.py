"""Command-line flags, made from the keywords that `options` declares."""

import inspect
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin, get_type_hints, is_typeddict

import typer

from utilmine import options
from utilmine.options import flag

_SHORT_FLAGS = {"output": ["-o"]}


def parameters(job_options: type) -> list[inspect.Parameter]:
    """A parameter for each keyword. One that is not set is None."""
    found = []
    for keyword, hint in get_type_hints(job_options, include_extras=True).items():
        kind, about = get_args(hint)
        option = typer.Option(
            "/".join(filter(None, [flag(keyword), about.opposite])),
            *_SHORT_FLAGS.get(keyword, []),
            metavar=about.metavar or " ",  # Typer would show a switch as <bool>.
            help=about.text,
            rich_help_panel=_heading(keyword),
            show_default=False,
        )
        annotation = Annotated[_flag_type(kind) | None, option]  # type: ignore[valid-type]
        found.append(
            inspect.Parameter(
                keyword, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
            )
        )
    return found


def spread_groups(arguments: list[str]) -> list[str]:
    """Turn `--groups A B` into the repeated flag that Typer can parse, unless B is the input."""
    for place, argument in enumerate(arguments[:-2]):
        second = arguments[place + 2]
        is_flag = re.match("--?[a-z]", second)
        if argument == "--groups" and not is_flag and not Path(second).is_file():
            return [*arguments[: place + 2], "--groups", *arguments[place + 2 :]]
    return arguments


def _heading(keyword: str) -> str | None:
    groups = filter(is_typeddict, vars(options).values())
    return next(group.__doc__ for group in groups if keyword in group.__annotations__)


def _flag_type(kind: Any) -> Any:
    """Plain types are parsed here. The rest reach the API as typed, and are checked there."""
    choices = [each for each in get_args(kind) or [kind] if each is not type(None)]
    if any(get_origin(each) is Sequence for each in choices):
        return list[str]
    return choices[0] if len(choices) == 1 and choices[0] in (bool, int, float) else str

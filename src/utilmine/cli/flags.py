"""Command-line flags, made from the keywords that `options` declares."""

import inspect
from collections.abc import Sequence
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import typer

from utilmine.options import flag

_SHORT_FLAGS = {"output": ["-o"]}


def parameters(groups: Sequence[type]) -> list[inspect.Parameter]:
    """A parameter for each keyword, shown under its group's docstring. Unset ones are None."""
    found = {}
    for group in groups:
        for keyword, hint in get_type_hints(group, include_extras=True).items():
            kind, about = get_args(hint)
            names = [flag(keyword), *_SHORT_FLAGS.get(keyword, [])]
            option = typer.Option(
                *(["--progress/--quiet"] if keyword == "progress" else names),
                metavar=about.metavar or None,
                help=about.text,
                rich_help_panel=group.__doc__,
                show_default=False,
            )
            annotation = Annotated[_flag_type(kind) | None, option]  # type: ignore[valid-type]
            found[keyword] = inspect.Parameter(
                keyword, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
            )
    return list(found.values())


def _flag_type(kind: Any) -> Any:
    """Plain types are parsed here. The rest reach the API as typed, and are checked there."""
    choices = [each for each in get_args(kind) or [kind] if each is not type(None)]
    if any(get_origin(each) is Sequence for each in choices):
        return list[str]
    return choices[0] if len(choices) == 1 and choices[0] in (bool, int, float) else str

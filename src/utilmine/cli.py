"""The `utilmine` command: flags in, one function call, text out."""

import errno
import gc
import os
import re
import shlex
import shutil
import signal
import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

import utilmine
from utilmine.data.notation import printable
from utilmine.errors import LimitError, UsageError, UtilmineError
from utilmine.options.declaration import Option, flag, with_flags
from utilmine.options.jobs import JOBS, Call
from utilmine.runtime.shell import shell_line

_INTERRUPTED, _CLOSED_PIPE = 130, 141
_ABOUT = "Find the combinations and sequences that earn most, in a sales table or an SPMF file."
_ABOUT_FILES = "FILE is a table, a Parquet folder, or an SPMF or PAMI file. - is standard input."


class _Commands(click.Group):
    """Only the command that is asked for gets built."""

    def list_commands(self, context: click.Context) -> list[str]:
        return [*JOBS, "compile"]

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        return _JobCommand(JOBS[name]) if name in JOBS else {"compile": _compile}.get(name)


@click.command("compile")
def _compile() -> None:
    """Build every kernel now, so that no job has to"""
    from utilmine.api.compile import compile_all

    try:
        compile_all()
    except UtilmineError as error:
        _fail(str(error), error.exit_status)


class _JobCommand(click.Command):
    def __init__(self, job: Call) -> None:
        files = click.Argument(["files"], nargs=-1, required=True, metavar="FILE...")
        super().__init__(
            job.command,
            callback=partial(_run, job),
            params=[files, *map(_flag_of, job.options.values())],
            help=f"{job.question}\n\n{_ABOUT_FILES}",
            short_help=job.question,
            no_args_is_help=True,
        )
        self.job = job

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        """List the flags under the headings of their groups."""
        sections: dict[str, list[Any]] = {}
        for parameter, option in zip(self.params[1:], self.job.options.values(), strict=True):
            sections.setdefault(option.group.heading, []).append(parameter.get_help_record(context))
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


def _flag_of(option: Option) -> click.Option:
    """Every value is collected, so that `_keywords` can refuse a flag that is given twice."""
    names, value, help = option.flags, option.value, with_flags(option.described)
    if not value.metavar:
        return click.Option(
            [option.keyword, "/".join(names)], is_flag=True, default=None, help=help
        )
    return click.Option(
        [option.keyword, *names],
        type=value.from_text,
        multiple=True,
        metavar=value.metavar,
        help=f"{help} Repeatable." if value.repeatable else help,
    )


def _keywords(job: Call, flags: dict[str, Any]) -> dict[str, Any]:
    keywords: dict[str, Any] = {"progress": True}
    for keyword, given in flags.items():
        if isinstance(given, tuple) and not job.options[keyword].value.repeatable:
            if len(given) > 1:
                raise UsageError(f"`{keyword}` is given {len(given)} times, but takes one value.")
            given = given[0] if given else None
        if given not in (None, ()):
            keywords[keyword] = given
    if job.gives_rows and "output" not in keywords and not sys.stdout.isatty():
        keywords["output"] = sys.stdout.buffer
    return keywords


def _run(job: Call, files: tuple[str, ...], **flags: Any) -> None:
    from utilmine.api.progress import IN_COMMAND

    IN_COMMAND.set(True)
    try:
        keywords = _keywords(job, flags)
        result = getattr(utilmine, job.function)(list(files), **keywords)
        if "output" not in keywords or not job.gives_rows:
            print(result.to_text(width=shutil.get_terminal_size().columns))
        sys.stdout.flush()
        if not getattr(result, "complete", True):
            raise LimitError(result.stopped)
    except UtilmineError as error:
        if suggested := getattr(error, "suggested", None):
            _fail(error.problem, error.exit_status, _mended_command(suggested))  # type: ignore[attr-defined]
        _fail(str(error), error.exit_status)
    except OSError as error:
        # Windows reports a closed pipe as an invalid argument.
        if isinstance(error, BrokenPipeError) or (os.name, error.errno) == ("nt", errno.EINVAL):
            sys.exit(_CLOSED_PIPE)
        _fail(f"Cannot write the result: {error.strerror}.", UtilmineError.exit_status)
    except KeyboardInterrupt:
        _fail("Interrupted.", _INTERRUPTED)


def _mended_command(suggested: list[str]) -> str:
    """What was typed, with the suggested flags in place of any of the same names."""
    added = shlex.split(with_flags(" ".join(suggested), shlex.join))
    replaced = {word for word in added if word.startswith("--")}
    words, kept = iter(sys.argv[1:]), []
    for word in words:
        if word in replaced:
            next(words, None)
        elif word.partition("=")[0] not in replaced:
            kept.append(word)
    return shell_line(["utilmine", *kept, *added])


def _fail(message: str, status: int, command: str = "") -> None:
    print(f"utilmine: {printable(with_flags(message))}", file=sys.stderr)
    if command:
        print(f"Try: {printable(command)}", file=sys.stderr)
    sys.exit(status)


def _spread_groups(arguments: list[str]) -> list[str]:
    """Turn `--groups A B` into the repeated flag that Click can parse, unless B is the input."""
    for place, argument in enumerate(arguments[:-2]):
        second = arguments[place + 2]
        is_flag = re.match("--?[a-z]", second)
        if argument == flag("groups") and not is_flag and not Path(second).is_file():
            return [*arguments[: place + 2], argument, *arguments[place + 2 :]]
    return arguments


def main() -> None:
    # Loading Numba makes many objects and no garbage; collecting less often saves a tenth.
    gc.set_threshold(1_000_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # No job needs its threads, which spin.
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that drafts are removed.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
    commands = _Commands(help=_ABOUT, context_settings=settings)
    click.version_option(utilmine.__version__, message="%(prog)s %(version)s")(commands)
    try:
        commands(_spread_groups(sys.argv[1:]), prog_name="utilmine")
    except SystemExit as stop:
        # Everything is written by now. An orderly exit would spend a tenth of a second freeing
        # memory, and after Ctrl-C it could pull the compiler from under a running thread.
        sys.stderr.flush()
        if stop.code == 0:
            sys.stdout.flush()
        os._exit(int(stop.code or 0))

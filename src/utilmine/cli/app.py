"""The `utilmine` command."""

import gc
import inspect
import os
import shutil
import signal
import sys
from typing import Annotated, Any

import typer

import utilmine
from utilmine import options
from utilmine.cli.flags import parameters, spread_groups
from utilmine.errors import INCOMPLETE, LimitError, UtilmineError

_INTERRUPTED = 130
_CLOSED_PIPE = 141

app = typer.Typer(
    help="Find the combinations and sequences that earn most, in a sales table or an SPMF file.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _add_command(name: str, function: str, job_options: type) -> None:
    def command(files: list[str], **flags: Any) -> None:
        keywords = {"progress": True} | {k: v for k, v in flags.items() if v is not None}
        if name != "describe" and "output" not in keywords and not sys.stdout.isatty():
            keywords["output"] = sys.stdout.buffer
        raise typer.Exit(_run(function, files, keywords))

    about = typer.Argument(
        metavar="FILE...", help="Tables, or SPMF or PAMI files. - is standard input."
    )
    file = inspect.Parameter(
        "files", inspect.Parameter.KEYWORD_ONLY, annotation=Annotated[list[str], about]
    )
    signature = inspect.Signature([file, *parameters(job_options)])
    command.__signature__ = signature  # type: ignore[attr-defined]
    command.__annotations__ = {p.name: p.annotation for p in signature.parameters.values()}
    app.command(name, help=options.QUESTIONS[job_options], no_args_is_help=True)(command)


def _run(function: str, files: list[str], keywords: dict[str, Any]) -> int:
    """Run one job, and return the exit status."""
    try:
        result = getattr(utilmine, function)(files, **keywords)
        if "output" not in keywords or function == "describe":
            print(result.to_text(width=shutil.get_terminal_size().columns))
        sys.stdout.flush()
        if not getattr(result, "complete", True):
            raise LimitError(INCOMPLETE)
    except UtilmineError as error:
        return _fail(str(error), error.exit_status)
    except BrokenPipeError:
        return _CLOSED_PIPE
    except OSError as error:
        return _fail(f"Cannot write the result: {error.strerror}.", UtilmineError.exit_status)
    except KeyboardInterrupt:
        return _fail("Interrupted.", _INTERRUPTED)
    return 0


def _fail(message: str, status: int) -> int:
    from utilmine.results.notation import printable

    print(f"utilmine: {printable(message)}", file=sys.stderr)
    return status


_add_command("itemsets", "mine_itemsets", options.ItemsetOptions)
_add_command("sequences", "mine_sequences", options.SequenceOptions)
_add_command("next-steps", "mine_next_steps", options.NextStepOptions)
_add_command("sample", "sample_itemsets", options.SampleOptions)
_add_command("contrast", "contrast_itemsets", options.ContrastOptions)
_add_command("explain", "explain", options.ExplainOptions)
_add_command("describe", "describe", options.DescribeOptions)


def main() -> None:
    # Loading Numba makes many objects and no garbage; collecting less often saves a tenth.
    gc.set_threshold(200_000)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that drafts are removed.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(spread_groups(sys.argv[1:]), prog_name="utilmine")
    except SystemExit as stop:
        # Everything is written by now. An orderly exit would spend a tenth of a second freeing
        # memory, and after Ctrl-C it could pull the compiler from under a running thread.
        sys.stderr.flush()
        if stop.code == 0:
            sys.stdout.flush()
        os._exit(int(stop.code or 0))

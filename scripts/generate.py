"""Write what follows from the declared options: the package's type stub and the reference page."""

import inspect
import subprocess
import sys
import textwrap
from pathlib import Path

import utilmine as um
from utilmine.options.declaration import with_flags
from utilmine.options.jobs import CALLS, JOBS

ROOT = Path(__file__).parents[1]
_STUB_START = """\
# Written by `make generated` from `options/`. Do not edit.

from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from os import PathLike
from typing import IO, Any, BinaryIO, Literal, Protocol, TypeAlias

{imports}

__version__: str

class _ArrowTable(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = ...) -> Any: ...

class _LazyTable(Protocol):
    def collect_schema(self) -> Any: ...

FilePath: TypeAlias = str | PathLike[str]
_Table: TypeAlias = _ArrowTable | _LazyTable | Iterable[Any]
Source: TypeAlias = FilePath | IO[Any] | _Table | Baskets | Sequences
Client: TypeAlias = Any  # Of Dask, which need not be installed.
"""


def stub() -> str:
    others = [name for name in um.__all__ if name not in CALLS]
    imports = [f"from {getattr(um, name).__module__} import {name} as {name}" for name in others]
    parts = [_STUB_START.format(imports="\n".join(imports))]
    for name in CALLS:
        function = getattr(um, name)
        first, *keywords = (signature := inspect.signature(function)).parameters.values()
        listed = "".join(f"{p.name}: {p.annotation} = {p.default!r}, " for p in keywords)
        about = textwrap.indent(f'"""{function.__doc__}"""', "    ")
        head = f"def {name}({first.name}: Source, *, {listed}) -> {signature.return_annotation}:"
        parts.append(f"{head}\n{about}\n")
    text = "\n".join(parts)
    for action in (["check", "--select", "I,F401", "--fix", "--quiet"], ["format"]):
        ruff = [sys.executable, "-m", "ruff", *action, "--stdin-filename", "src/utilmine/a.pyi"]
        text = subprocess.check_output(ruff, input=text, encoding="utf-8", cwd=ROOT)
    return text


def reference() -> str:
    lines = [
        "# Reference",
        "",
        "<!-- Written by `make generated`. Do not edit. -->",
        "",
        "Each flag `--a-b` is the keyword `a_b`. In Python, a repeatable flag takes any iterable.",
        "",
        "| Command | Function | Question |",
        "|---|---|---|",
        *(f"| `{job.command}` | `{job.function}` | {job.question} |" for job in JOBS.values()),
    ]
    sections: dict[str, dict[tuple[str, str], list[str]]] = {}
    for job in JOBS.values():
        for option in job.options.values():
            flags = " / ".join(f"`{each}`" for each in option.flags)
            if metavar := option.value.metavar.replace("|", "\\|"):
                flags += f" `{metavar}`"
            about = with_flags(option.described)
            about += " Repeatable." if option.value.repeatable else ""
            rows = sections.setdefault(option.group.heading, {})
            rows.setdefault((flags, about), []).append(job.command)
    for heading, rows in sections.items():
        lines += ["", f"## {heading}", "", "| Option | Meaning | Jobs |", "|---|---|---|"]
        for (flags, about), jobs in rows.items():
            lacking = [command for command in JOBS if command not in jobs]
            but = f"all but {', '.join(lacking)}" if lacking else "all"
            lines.append(f"| {flags} | {about} | {min(', '.join(jobs), but, key=len)} |")
    return "\n".join([*lines, ""])


FILES = {ROOT / "src/utilmine/__init__.pyi": stub, ROOT / "docs/reference.md": reference}

if __name__ == "__main__":
    for path, make in FILES.items():
        path.write_text(make(), "utf-8")

"""Output files that appear whole or not at all."""

import contextlib
import errno
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from utilmine.errors import OutputError, UsageError


def check_destination(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, a file that cannot or must not be written."""
    with _explained(path):
        if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
            raise UsageError(f"{path} is the input file. Write the result to another.")
        if not (target := path.resolve()).parent.is_dir():
            raise OutputError(f"Cannot write {path}: there is no folder {path.parent}.")
        if target.exists() and not target.is_file():
            raise OutputError(f"Cannot write {path}: it is not a regular file.")
        if not all(os.access(each, os.W_OK) for each in (target, target.parent) if each.exists()):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only if the block ends well."""
    target = path.resolve()
    draft = target.with_name(f".utilmine-{secrets.token_hex(6)}.part")
    with _explained(path):
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from None

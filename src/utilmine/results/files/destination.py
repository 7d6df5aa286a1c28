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

_OPEN_FILES = Path("/proc/self/fd")


def check_destination(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, a file that cannot or must not be written."""
    with explained(path):
        files = filter(os.path.exists, inputs)  # Unlike Path.exists, it never raises.
        if path.exists() and any(map(path.samefile, files)):
            raise UsageError(f"{path} is the input file. Write the result to another.")
        if not (target := path.resolve()).parent.is_dir():
            raise OutputError(f"Cannot write {path}: there is no folder {path.parent}.")
        if target.exists() and not target.is_file():
            raise OutputError(f"Cannot write {path}: it is not a regular file.")
        if not all(os.access(each, os.W_OK) for each in (target, target.parent) if each.exists()):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def draft_of(target: Path) -> Path:
    return target.with_name(f".utilmine-{secrets.token_hex(6)}.part")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only if the block ends well."""
    draft = draft_of(target := path.resolve())
    with explained(path):
        try:
            with _unnamed_file(target.parent) or draft.open("xb") as file:
                is_unnamed = isinstance(file.name, int)
                own_path = _OPEN_FILES / str(file.fileno()) if is_unnamed else draft
                if target.exists():
                    shutil.copymode(target, own_path)
                yield file
                file.flush()
                if is_unnamed:  # Any `src_dir_fd` makes Python ask for the link to be followed.
                    os.link(own_path, draft, src_dir_fd=file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _unnamed_file(folder: Path) -> BinaryIO | None:
    """On Linux, a file that vanishes with its process, even if that is killed outright."""
    if hasattr(os, "O_TMPFILE") and _OPEN_FILES.is_dir():
        with contextlib.suppress(OSError):  # Not every file system has them.
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from None

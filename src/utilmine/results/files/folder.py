"""A result as a folder of Parquet files, which several machines can write at once."""

import contextlib
import secrets
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from utilmine.data.patterns import PatternArrays
from utilmine.errors import OutputError, UsageError
from utilmine.results.files.destination import draft_of, explained
from utilmine.results.files.writers import open_writer
from utilmine.results.table import PatternTable


@dataclass
class PartFolder:
    """Any worker may write a file into the draft. Only those in `parts` become the result."""

    draft: Path
    tabulate: Callable[[PatternArrays], PatternTable]
    parts: list[Path] = field(default_factory=list)

    def new_part(self) -> Path:
        return self.draft / f"{secrets.token_hex(8)}.parquet"

    @contextlib.contextmanager
    def writing(self, part: Path) -> Iterator[Callable[[PatternArrays], None]]:
        with open_writer(part, self.tabulate(PatternArrays.blank())) as writer:
            yield lambda patterns: writer.write_batch(self.tabulate(patterns))

    def add(self, table: PatternTable) -> None:
        with open_writer(part := self.new_part(), table) as writer:
            writer.write_in_order(table, None, threads=1)
        self.parts.append(part)

    def __call__(self, patterns: PatternArrays) -> None:
        self.add(self.tabulate(patterns))


def check_folder(output: Any) -> None:
    if not isinstance(output, str | Path):
        raise UsageError("`partitioned` needs `output`, the folder to write.")
    with explained(path := Path(output).expanduser()):
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise OutputError(f"{path} exists already. Name a new folder, or an empty one.")
        if not path.resolve().parent.is_dir():
            raise OutputError(f"Cannot write {path}: there is no folder {path.parent}.")


@contextlib.contextmanager
def open_folder(
    output: Any, tabulate: Callable[[PatternArrays], PatternTable]
) -> Iterator[PartFolder]:
    """The folder appears only if the block ends well."""
    path = Path(output).expanduser()
    folder = PartFolder(draft_of(path.resolve()), tabulate)
    with explained(path):
        try:
            (result := folder.draft / "result").mkdir(parents=True)
            yield folder
            if not folder.parts:
                folder(PatternArrays.blank())
            for number, part in enumerate(folder.parts):
                part.rename(result / f"part-{number:05}.parquet")
            if path.exists():  # Windows cannot rename over a folder, even an empty one.
                path.resolve().rmdir()
            result.replace(path.resolve())
        finally:
            # Workers may still be writing. Moved first, the draft can gain no part as it goes.
            with contextlib.suppress(FileNotFoundError):
                shutil.rmtree(folder.draft.rename(draft_of(folder.draft)), ignore_errors=True)

"""Commands that a user can paste into this system's shell."""

import re
import shlex
import sys
from collections.abc import Iterable


def shell_line(words: Iterable[str]) -> str:
    return " ".join(map(_for_windows if sys.platform == "win32" else shlex.quote, words))


def _for_windows(word: str) -> str:
    """cmd.exe takes only double quotes. Backslashes are doubled where they precede one."""
    if re.fullmatch(r"[\w./\\:=+-]+", word):
        return word
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '\\"') + '"'

"""How a result came about."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from utilmine.options.query import Query
from utilmine.runtime.jit import Ints


@dataclass(frozen=True)
class Origin:
    """Code reads the typed fields. The text in `notes` and `stopped` is only ever shown."""

    job: str  # Its command, such as "next-steps".
    question: str
    asked: Mapping[str, str]  # The options that shaped it: each keyword, and its flags.
    query: Query
    notes: tuple[str, ...]
    timings: dict[str, float]
    inputs: tuple[Path, ...]  # The files that were read, which must never be written over.
    stopped: str = ""  # Why the search was cut short, if it was.
    exact_up_to: int | None = None
    sampled_rows: int | None = None
    confidence: float | None = None
    delay_unit: str = ""  # Of `median_delay`: "day" or "step".
    is_excerpt: bool = False  # Some of the job's rows were left out afterwards.
    facts: Any = None  # The job's own, whose type its presentation declares.
    # Each item's part in the first patterns, by their tokens. Charts need no data, given these.
    item_utilities: Mapping[bytes, Ints] = field(default_factory=dict)

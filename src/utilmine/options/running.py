"""The options that say how to run a job, and where its result goes."""

from dataclasses import dataclass
from typing import Any

from utilmine.options.declaration import OptionGroup, option
from utilmine.options.values import COUNT, OUTPUT, SECONDS, SEED, SWITCH, anything

DEFAULT_MAX_PATTERNS = 10_000_000
DEFAULT_SECONDS, DEFAULT_SECONDS_A_MILLION_LINES = 30, 5


@dataclass(frozen=True, eq=False, repr=False)
class RunOptions(OptionGroup):
    heading = "Running"

    output: Any = option(OUTPUT, "Write .csv, .tsv, .parquet, .jsonl, .txt, .xlsx or .html.")
    max_patterns: int = option(COUNT, "Refuse to hold more.", default=DEFAULT_MAX_PATTERNS)
    unsorted: bool = option(SWITCH, "Skip the sort, and stream to the output.")
    partitioned: bool = option(SWITCH, "Write `output` as a folder of Parquet files, unsorted.")
    time_limit: float | None = option(
        SECONDS,
        "Stop searching then, and keep what was found. A search with no minimum and no cluster "
        f"gets {DEFAULT_SECONDS} s, and {DEFAULT_SECONDS_A_MILLION_LINES} s more a million lines.",
    )
    threads: int | None = option(COUNT, "By default, every core, within a container's CPU quota.")
    cluster: Any = option(
        anything("str | Client", "ADDRESS"), "Search on this Dask scheduler's workers, or: local."
    )
    seed: int = option(SEED, "Fixes whatever is random.", default=0)
    progress: bool = option(SWITCH, "Show the summary and progress on standard error.")

"""What it takes to show encoded patterns: item names, the decimal scale and the total."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from utilmine.data.catalog import Catalog
from utilmine.data.database import Database
from utilmine.data.patterns import PatternArrays
from utilmine.data.sequences import Sequences
from utilmine.results.notation import ITEM_JOINER, STEP_JOINER, quoted, quoted_for_spmf
from utilmine.results.spelling import Labels

# Gives a job's own columns for a batch: arrays of numbers, `Amounts`, or other patterns.
ExtraColumns = Callable[[PatternArrays], dict[str, Any]]


@dataclass(frozen=True)
class Legend:
    catalog: Catalog
    scale: int
    positive_total: int
    input_files: tuple[Path, ...]
    has_steps: bool
    extra_columns: ExtraColumns = lambda _: {}

    @classmethod
    def of(cls, data: Database) -> "Legend":
        has_steps = isinstance(data, Sequences)
        return cls(data.catalog, data.scale, data.positive_total, data.summary.files, has_steps)

    @cached_property
    def name_labels(self) -> Labels:
        return Labels.of(quoted(self.catalog.names), ITEM_JOINER, STEP_JOINER * self.has_steps)

    @cached_property
    def id_labels(self) -> Labels:
        return Labels.of(quoted(self.catalog.ids), ITEM_JOINER, STEP_JOINER * self.has_steps)

    @cached_property
    def spmf_labels(self) -> Labels:
        return Labels.of(quoted_for_spmf(self.catalog.ids), " ", " -1 " * self.has_steps)

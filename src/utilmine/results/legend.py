"""What it takes to show encoded patterns: item names, the decimal scale and the total."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from utilmine.data.baskets import Baskets
from utilmine.data.catalog import Catalog
from utilmine.results.notation import ITEM_JOINER, quoted, quoted_for_spmf
from utilmine.results.spelling import Labels


@dataclass(frozen=True)
class Legend:
    catalog: Catalog
    scale: int
    positive_total: int
    input_files: tuple[Path, ...]

    @classmethod
    def of(cls, data: Baskets) -> "Legend":
        return cls(data.catalog, data.scale, data.positive_total, data.summary.files)

    @cached_property
    def name_labels(self) -> Labels:
        return Labels.of(quoted(self.catalog.names), ITEM_JOINER)

    @cached_property
    def id_labels(self) -> Labels:
        return Labels.of(quoted(self.catalog.ids), ITEM_JOINER)

    @cached_property
    def spmf_labels(self) -> Labels:
        return Labels.of(quoted_for_spmf(self.catalog.ids), " ")

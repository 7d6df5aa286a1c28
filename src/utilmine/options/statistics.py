"""The options of drawing patterns, mining a sample and testing a contrast."""

from dataclasses import dataclass

from utilmine.errors import UsageError
from utilmine.options.declaration import OptionGroup, option
from utilmine.options.values import COUNT, ITEMS, PROBABILITY, SWITCH, choice


@dataclass(frozen=True, eq=False, repr=False)
class DrawOptions(OptionGroup):
    heading = "Drawing"

    n: int = option(COUNT, "How many draws.", default=20)
    method: str = option(choice("exact", "hupsampler"), "Only exact is proportional to utility.")


@dataclass(frozen=True, eq=False, repr=False)
class SampleOptions(OptionGroup):
    heading = "Mining a sample"

    approximate: bool = option(SWITCH, "Mine a sample of the baskets. Needs a minimum.")
    sampler: str = option(choice("verified", "uniform", "weighted"), "How to sample.", "NAME")
    verify: bool = option(SWITCH, "Check on all the data, or report estimates.", default=True)
    slack: float | None = option(PROBABILITY, "verified: how far to lower the minimum.", "SHARE")
    epsilon: float | None = option(PROBABILITY, "uniform, weighted: the error in a share.", "SHARE")
    delta: float = option(PROBABILITY, "The chance of failure.", default=0.05)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (changed := self.changed()) and not self.approximate:
            raise UsageError(f"`{changed[0]}` needs `approximate=True`.")
        if (foreign := "epsilon" if self.sampler == "verified" else "slack") in changed:
            raise UsageError(f'`{foreign}` is not a setting of `sampler="{self.sampler}"`.')


@dataclass(frozen=True, eq=False, repr=False)
class ContrastOptions(OptionGroup):
    heading = "Testing"

    groups: tuple[str, ...] = option(
        ITEMS, "A against B, or A against the rest. Commas join values into one group.", "A [B]"
    )
    alpha: float = option(PROBABILITY, "The error rate.", default=0.05)
    correction: str = option(
        choice("by", "bh", "tarone", "westfall-young", "rb20"),
        "For testing many patterns: by, bh, tarone, westfall-young or rb20.",
        "NAME",
    )
    holdout: bool = option(SWITCH, "Find on one half, test on the other.", default=True)
    permutations: int = option(COUNT, "Shuffles of the groups, for westfall-young.", default=1000)

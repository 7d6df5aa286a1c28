"""Exact amounts: 64-bit integers at one decimal scale."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from utilmine.errors import InputError
from utilmine.runtime.jit import Floats, Ints

MAX_DECIMALS = 9
# Half the range of int64, so that a bound may add two sums and still not wrap.
MAX_TOTAL = 2**62


class Amounts(NamedTuple):
    """Values equal to `units / 10**scale`; `rounded` if digits were given up to fit."""

    units: Ints
    scale: int
    rounded: bool = False

    def times(self, other: "Amounts") -> "Amounts | None":
        """None if the exact products would not fit."""
        scale = self.scale + other.scale
        if scale > 2 * MAX_DECIMALS or _largest(self.units) * _largest(other.units) >= MAX_TOTAL:
            return None
        return Amounts(self.units * other.units, scale, self.rounded or other.rounded)

    def minus(self, other: "Amounts") -> "Amounts":
        left, right = aligned([self, other])
        return Amounts(left.units - right.units, left.scale, left.rounded or right.rounded)

    def quotients(self, divisors: Ints | int) -> Floats:
        """The floats nearest to the exact values over those divisors."""
        divisors = np.broadcast_to(divisors * 10**self.scale, self.units.shape)
        quotients = self.units / divisors
        # NumPy rounds larger integers before it divides them; Python does not.
        if _largest(self.units) > 2**53:
            quotients[:] = self.units.astype(object) / divisors.astype(object)
        return quotients

    def at_scale(self, scale: int) -> "Amounts":
        """Restate at another scale, rounding halves away from zero."""
        if scale == self.scale:
            return self
        units, rounded = _shifted(self.units, np.array(scale - self.scale))
        return Amounts(units, scale, self.rounded or rounded)


def from_digits(digits: Ints, decimals: NDArray[np.int8]) -> Amounts:
    """Amounts from numbers that each have their own count of decimals."""
    if not decimals.any():
        return Amounts(digits, 0)
    scale = finest_scale(float(np.abs(digits / 10.0**decimals).max()), int(decimals.max()))
    units, rounded = _shifted(digits, scale - decimals.astype(np.int64))
    return Amounts(units, scale, rounded)


def aligned(parts: Sequence[Amounts]) -> list[Amounts]:
    """Bring amounts to the finest of their scales at which every one fits."""
    largest = max(_largest(part.units) / 10**part.scale for part in parts)
    scale = finest_scale(largest, max(part.scale for part in parts))
    return [part.at_scale(scale) for part in parts]


def summable(parts: Sequence[Amounts]) -> Amounts:
    """Join amounts at the smallest scale that holds them and lets no sum of them overflow."""
    scale = min(MAX_DECIMALS, max(part.scale for part in parts))
    if (
        sum(_largest(p.units) * len(p.units) / 10**p.scale for p in parts) * 10**scale
        > MAX_TOTAL / 2
    ):
        scale = finest_scale(sum(map(magnitude, parts)), scale)
    parts = [part.at_scale(scale) for part in parts]
    units = np.concatenate([part.units for part in parts]) if len(parts) > 1 else parts[0].units
    # The first few values nearly always settle it without a pass over them all.
    while scale and not (units[:1000] % 10).any() and not (units % 10).any():
        units = units // 10
        scale -= 1
    return Amounts(units, scale, any(part.rounded for part in parts))


def magnitude(amounts: Amounts) -> float:
    """The sum of the absolute values, roughly."""
    return float(np.abs(amounts.units).sum(dtype=np.float64)) / 10**amounts.scale


def finest_scale(magnitude: float, wanted: int) -> int:
    """The most decimals, up to `wanted`, at which `magnitude` stays in range."""
    for scale in range(wanted, -1, -1):
        if magnitude * 10**scale < MAX_TOTAL:
            return scale
    raise InputError(
        f"The values reach {magnitude:.3g} in total, and exact sums would overflow past "
        f"{MAX_TOTAL:.3g}. Check that the value column holds amounts, or use a larger unit."
    )


def as_decimal(units: int, scale: int) -> Decimal:
    return Decimal(f"{units}e-{scale}")


def shown_money(amounts: Amounts) -> list[str]:
    """For a screen: to the cent, unless an amount is too small for that. Files keep every digit."""
    values = [as_decimal(units, amounts.scale) for units in amounts.units.tolist()]
    decimals = amounts.scale if all(abs(value) < 1 for value in values) else min(amounts.scale, 2)
    return [
        f"{value:,.{decimals if abs(value) >= 0.01 or not value else amounts.scale}f}"
        for value in values
    ]


def _largest(units: Ints) -> int:
    return max(int(units.max(initial=0)), -int(units.min(initial=0)))


def _shifted(units: Ints, places: Ints) -> tuple[Ints, bool]:
    """Multiply by `10**places`; also say whether that lost any digit."""
    units = units * 10 ** np.maximum(places, 0)
    if places.min() >= 0:
        return units, False
    step = 10 ** np.maximum(-places, 0)
    shifted = np.sign(units) * ((np.abs(units) + step // 2) // step)
    return shifted, bool((shifted * step != units).any())

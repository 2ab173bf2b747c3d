"""Coordinates for the plot of outcomes around a bound. A template turns them into SVG."""

import math
from dataclasses import dataclass
from random import Random

PLOT_WIDTH = 420
MAX_DOTS = 120  # of each outcome


@dataclass(frozen=True)
class Strip:
    """Outcomes along one quantity, around a bound."""

    dots: list[tuple[float, float, bool]]  # x, y, and whether it was a success
    bound: float
    above: bool  # the precondition holds to the right of the bound
    ticks: list[tuple[float, str]]
    shown: int
    total: int


def strip(bound: float, above: bool, outcomes: list[tuple[float, bool]]) -> Strip:
    """The axis covers the bound's neighbourhood; values beyond it are drawn at its ends."""
    values = [value for value, _ in outcomes]
    reach = 1.5 * max(abs(bound), 1)
    low, high = max(min(bound, *values), bound - reach), min(max(bound, *values), bound + reach)
    if (high if above else low) == bound:  # or the shaded side would have no width
        margin = (high - low or 1) / 3
        low, high = (low, high + margin) if above else (low - margin, high)

    def x(value: float) -> float:
        return round(
            70 + (PLOT_WIDTH - 95) * (min(max(value, low), high) - low) / (high - low or 1), 1
        )

    rng, dots = Random(0), []
    for success in (True, False):
        group = [value for value, outcome in outcomes if outcome == success]
        thinned = group[:: math.ceil(len(group) / MAX_DOTS) or 1]
        dots += [
            (x(value), round((16 if success else 44) + rng.uniform(-8, 8), 1), success)
            for value in thinned
        ]
    ends = [(low, "≤ " * (min(values) < low)), (high, "≥ " * (max(values) > high))]
    ticks = [
        (x(value), f"{sign}{value:.3g}")
        for value, sign in ends
        if abs(x(value) - x(bound)) > 45 and min(values) <= value <= max(values)
    ]
    return Strip(
        dots, x(bound), above, [*ticks, (x(bound), f"{bound:g}")], len(dots), len(outcomes)
    )

"""The two duels in which anchor-point controllers are evolved, compiled by numba."""

from collections.abc import Callable
from typing import Any

import numpy as np

from drillmaster.kb.cache import compiled
from drillmaster.priors.rts.tactics.anchors import SPAN, Controller

Profile = Callable[[Any], Any]  # damage a unit of time, for an array of distances

SPEED, DRAIN, LONGEST = 2.0, 1.0, 30.0  # the paper omits the first two; these reproduce its score
SAMPLES = 1001  # of a damage profile
REACH = SPAN / 2  # where the kiter's reach lies on the chase's first axis


@compiled
def control(controller: Controller, x: float, y: float) -> tuple[float, float]:
    nearest, least = 0, np.inf
    for at in range(len(controller)):
        distance = (controller[at, 0] - x) ** 2 + (controller[at, 1] - y) ** 2
        if distance < least:
            nearest, least = at, distance
    return controller[nearest, 2], controller[nearest, 3]


class Siege:
    """The paper's duel: an attacker with limited energy, against a defender that cannot move."""

    def __init__(
        self,
        attacker: Profile = lambda d: 2 * np.exp(-2 * d / 5),
        defender: Profile = lambda d: np.exp(-d / 5),
    ) -> None:
        distances = np.linspace(0, SPAN, SAMPLES)
        self._profiles = np.array([attacker(distances), defender(distances)], float)

    def utility(self, controller: Controller, step: float, grid: int = 21) -> float:
        """The mean damage dealt less damage taken, over a grid of starting distances and energies."""
        return float(_siege(controller, self._profiles, step, grid))


@compiled
def _siege(controller: Controller, profiles: Any, step: float, grid: int) -> float:
    total = 0.0
    for start in range(grid * grid):
        distance, energy = SPAN * (start // grid) / (grid - 1), SPAN * (start % grid) / (grid - 1)
        for _ in range(int(LONGEST / step)):
            move, fire = control(controller, distance, energy)
            burst = min(fire * step, energy / DRAIN)
            sample = int(distance / SPAN * (SAMPLES - 1) + 0.5)
            total += burst * profiles[0, sample] - step * profiles[1, sample]
            distance, energy = max(0.0, distance + move * SPEED * step), energy - burst * DRAIN
            if distance >= SPAN - 1e-9:
                break
    return total / grid**2


@compiled
def chase(controller: Controller) -> float:
    """A kiter against slower pursuers of shorter reach: its shots, less the blows that it takes.

    The state is the gap, and the part of its cooldown that is left. A unit that fires stands still.
    """
    score, frames = 0.0, 10  # a cooldown
    for case in range(12):
        gap, cooldown = SPAN * (0.15 + 0.25 * (case % 3)), 0.0
        own_step = REACH * 1.2 / frames
        their_step, their_reach = (
            own_step * (0.5 + 0.3 * (case // 3 % 2)),
            REACH * (0.1 + 0.1 * (case // 6)),
        )
        for _ in range(12 * frames):
            move, fire = control(controller, min(gap, SPAN), cooldown)
            if fire and gap <= REACH:
                score += cooldown == 0
                cooldown = cooldown or SPAN
            else:
                gap += own_step * (-1 if fire else move)
            gap = max(0.0, gap - their_step)
            # Being near counts a little, so that it keeps what room it can.
            score -= (gap <= their_reach) + 0.005 * max(0.0, 1 - gap / REACH)
            cooldown = max(0.0, cooldown - SPAN / frames)
    return score

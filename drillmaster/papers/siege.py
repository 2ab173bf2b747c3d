"""The duel of Androulakakis and Fuchs, compiled by numba."""

from collections.abc import Callable
from typing import Any

import numpy as np

from drillmaster.kb.cache import compiled
from drillmaster.priors.rts.tactics.anchors import SPAN, Controller
from drillmaster.priors.rts.tactics.duels import control

Profile = Callable[[Any], Any]  # damage a unit of time, for an array of distances

SPEED, DRAIN, LONGEST = 2.0, 1.0, 30.0  # the paper omits the first two; these reproduce its score
SAMPLES = 1001  # of a damage profile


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

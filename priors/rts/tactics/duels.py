"""The duel in which the controller of `kite` is evolved, compiled by numba."""

import numpy as np

from drillmaster.kb.cache import compiled
from drillmaster.priors.rts.tactics.anchors import SPAN, Controller

REACH = SPAN / 2  # where the kiter's reach lies on the chase's first axis


@compiled
def control(controller: Controller, x: float, y: float) -> tuple[float, float]:
    nearest, least = 0, np.inf
    for at in range(len(controller)):
        distance = (controller[at, 0] - x) ** 2 + (controller[at, 1] - y) ** 2
        if distance < least:
            nearest, least = at, distance
    return controller[nearest, 2], controller[nearest, 3]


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

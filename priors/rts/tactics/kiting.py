"""`kite`: fires at the nearest enemy when the weapon is ready, and keeps away while it is not."""

import math
from functools import cache

import numpy as np

from drillmaster.kb.relations import Id
from drillmaster.kb.state import Point, State
from drillmaster.priors.rts.battlefield import gap_between, hostiles_in, onto_map
from drillmaster.priors.rts.tactics import duels
from drillmaster.priors.rts.tactics.anchors import SPAN, Controller, evolve, refined

DIRECTIONS = 24
LOOK_AHEAD = (8, 24)  # frames


@cache
def kiting_controller() -> Controller:
    rng = np.random.default_rng(0)
    return refined(evolve(duels.chase, 40, rng), duels.chase, 400, 1.0, rng)


class Kiter:
    def __init__(self, unit: Id, aim: Id) -> None:
        self.unit, self.aim = unit, aim
        self._fired_at = -math.inf

    def decision(self, state: State) -> Id | Point:
        """An enemy to go for, or a point to walk to."""
        unit, role = self.unit, state.by_role
        loaded = role(unit, "loaded")
        self._fired_at = state.frame if loaded else self._fired_at
        near = [  # there is no keeping away from one that reaches as far
            e
            for e in hostiles_in(state)
            if role(e, "speed")
            and role(e, "reach") < role(unit, "reach")
            and gap_between(state, unit, e) <= 2 * role(unit, "reach")
        ]
        enemy = min([self.aim, *near], key=lambda e: gap_between(state, unit, e))
        cooling = (
            0
            if loaded
            else max(0.0, 1 - (state.frame - self._fired_at) / (role(unit, "period") or 1))
        )
        gap = duels.REACH * gap_between(state, unit, enemy) / (role(unit, "reach") or 1)
        move, fire = duels.control(kiting_controller(), min(gap, SPAN), SPAN * cooling)
        retreats = not fire and move > 0 and enemy in near
        return _refuge(state, unit, near) if retreats else enemy


def _refuge(state: State, unit: Id, pursuers: list[Id]) -> Point:
    """The direction that keeps the most room from the pursuers, and from the map's corners."""
    angles = np.linspace(0, 2 * np.pi, DIRECTIONS, endpoint=False)
    steps = state.by_role(unit, "speed") * np.column_stack([np.cos(angles), np.sin(angles)])
    size, threats = np.array(state.size), np.array([state.position(enemy) for enemy in pursuers])
    room, reach = np.zeros(DIRECTIONS), state.by_role(unit, "reach")
    for frames in LOOK_AHEAD:
        spots = np.clip(np.array(state.position(unit)) + frames * steps, 0, size)
        room += np.linalg.norm(spots[:, None] - threats, axis=2).min(axis=1)
    # Near an edge it pays to curve away, before there is nowhere left to run.
    cramp = np.clip(1 - np.minimum(spots, size - spots) / (1.5 * reach), 0, None)
    return onto_map(state, tuple(spots[(room - reach * (cramp**2).sum(axis=1)).argmax()]))

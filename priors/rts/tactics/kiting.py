"""`kite`: fires at the nearest enemy when the weapon is ready, and keeps away while it is not."""

import math
from functools import cache

import numpy as np

from drillmaster.kb.relations import Id
from drillmaster.kb.state import Point, State
from drillmaster.priors.rts.battlefield import onto_map
from drillmaster.priors.rts.fights import form, kernel
from drillmaster.priors.rts.fights.model import FightModel
from drillmaster.priors.rts.tactics import duels
from drillmaster.priors.rts.tactics.anchors import SPAN, Controller, evolve, refined


@cache
def kiting_controller() -> Controller:
    rng = np.random.default_rng(0)
    return refined(evolve(duels.chase, 40, rng), duels.chase, 400, 1.0, rng)


class Kiter:
    def __init__(self, model: FightModel, unit: Id, aim: Id) -> None:
        self.model, self.unit, self.aim = model, unit, aim
        self._fired_at = -math.inf

    def decision(self, state: State) -> Id | Point:
        """An enemy to go for, or a point to walk to."""
        scene, loaded = self.model.scene(state), state.by_role(self.unit, "loaded")
        units, me = scene.units, scene.row[self.unit]
        self._fired_at = state.frame if loaded else self._fired_at
        near = [at for at in range(len(units)) if kernel.is_pursuer(units, me, at)]
        enemy = min([scene.row[self.aim], *near], key=lambda at: kernel.gap(units, me, at))
        cooling = max(0.0, 1 - (state.frame - self._fired_at) / units[me, form.PERIOD])
        gap = duels.REACH * kernel.gap(units, me, enemy) / (units[me, form.REACH] or 1)
        move, fire = duels.control(
            kiting_controller(), min(gap, SPAN), SPAN * cooling * (not loaded)
        )
        if not fire and move > 0 and enemy in near:
            return onto_map(state, kernel.refuge(units, me, *map(float, state.size)))
        return scene.ids[enemy]

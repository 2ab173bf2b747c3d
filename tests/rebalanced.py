"""Skirmish with other rules behind the same schema."""

from random import Random

from drillmaster.agent_bridge.games.skirmish import units as c
from drillmaster.agent_bridge.games.skirmish.game import Skirmish

# By type, the factors on its damage and on its cooldown.
FACTORS = {kind: [Random(kind + n).uniform(0.55, 1.7) for n in "dc"] for kind in c.TYPES}


class Rebalanced(Skirmish):
    def edit(self, edit):
        super().edit(edit)
        for unit in edit.place:
            row, columns = self.world.units[self.world.index[unit["id"]]], [c.DAMAGE, c.COOLDOWN]
            row[columns] = (row[columns] * FACTORS[unit["type"]]).round()

"""What units are worth against the enemy's, from the schema's effort figure and roles."""

from collections.abc import Iterable
from functools import cached_property

from drillmaster.kb.relations import HUGE, Id
from drillmaster.kb.state import State
from drillmaster.priors.rts.battlefield import gap_between, hostiles_in
from drillmaster.priors.rts.situation import Situation

MOST_KILLS = 5  # that a unit is credited with, however great its advantage


class Forces:
    """Both sides at one frame. A fighter is a unit that can move and deal with an enemy."""

    def __init__(self, state: State) -> None:
        self.state, self._at = state, Situation(state)
        self.ours, self.foes = state.ready(state.schema.player), hostiles_in(state)

    def effort(self, a: Id, b: Id) -> float:
        frames = self._at.value((self.state.schema.role["effort"], a, b))
        return HUGE if frames is None else frames

    def mobile(self, unit: Id) -> bool:
        return bool(self.state.by_role(unit, "speed"))

    @cached_property
    def fighters(self) -> list[Id]:
        return [u for u in self.ours if self.mobile(u) and self.effort(u, u) < HUGE / 10]

    @cached_property
    def threats(self) -> list[Id]:
        return [e for e in self.foes if self.effort(e, e) < HUGE / 10]

    @cached_property
    def assets(self) -> list[Id]:
        """What of ours cannot get away."""
        return [unit for unit in self.ours if not self.mobile(unit)]

    def frames_to(self, unit: Id, other: Id) -> float:
        """How long the unit would walk to have the other within reach."""
        spare = gap_between(self.state, unit, other) - self.state.by_role(unit, "reach")
        return 0 if spare <= 1e-6 else spare / (self.state.by_role(unit, "speed") or 1 / HUGE)

    def kills(self, unit: Id, enemy: Id) -> float:
        """How many such enemies the unit would deal with, one after another, before it fell."""
        role = self.state.by_role
        head_start = (role(unit, "reach") - role(enemy, "reach")) / (
            role(enemy, "speed") or 1 / HUGE
        )
        their_start = -head_start * role(enemy, "speed") / (role(unit, "speed") or 1 / HUGE)
        ours = self.effort(unit, enemy) + max(0, their_start)
        return float(min(MOST_KILLS, (self.effort(enemy, unit) + max(0, head_start)) / ours))

    def worth(self, units: Iterable[Id], against: list[Id]) -> float:
        """How many enemies of that mix the units are a match for."""
        return (
            sum(len(against) / sum(1 / self.kills(u, e) for e in against) for u in units)
            if against
            else HUGE
        )

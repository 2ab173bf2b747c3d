"""Staying alive, since no goal is reached after the end: which threats to meet before the goal."""

from collections.abc import Iterator, Mapping
from math import inf

from drillmaster.kb.relations import Id, Relation
from drillmaster.kb.state import State
from drillmaster.planner.threats import Hazard, Reserve, Threats

MARGIN = 70  # steps that a reserve should still last when its remedy is reached
AT_HAND = 4  # steps, for a remedy that is taken whenever there is room for it
BARGAIN = 0.12  # steps worth spending, for each that a reserve would then last longer
CALM = 50  # frames without a hazard in sight, after which the player may lay itself open to it


class Upkeep:
    def __init__(self, threats: Threats) -> None:
        self.threats, self._life = threats, -inf
        self._alarmed = self._hurt = -inf  # frames

    def watch(self, state: State) -> None:
        life = sum(state.get(state.schema.player, name) or 0 for name in self.threats.vital)
        self._hurt = state.frame if life < self._life else self._hurt
        self._life = life
        if next(self.hazards(state), None) or self._hurt == state.frame:
            self._alarmed = state.frame

    def hazards(self, state: State) -> Iterator[tuple[Id, Hazard]]:
        """Those in sight."""
        for hazard in self.threats.hazards:
            for entity in state.living():
                is_meant = state.schema.is_a(state.get(entity, "type") or "", hazard.type)
                if is_meant and state.by_role(entity, "visible", True):
                    yield entity, hazard

    def pressing(self, state: State) -> list[Relation]:
        """To be rid of each hazard that has come up to the player."""
        here, exists = state.position(state.schema.player), state.schema.role.get("existence")
        near = (
            entity
            for entity, hazard in self.hazards(state)
            if here and (there := state.position(entity))
            if abs(here[0] - there[0]) + abs(here[1] - there[1]) <= 1
        )
        return [("not", (exists, entity)) for entity in dict.fromkeys(near) if exists]

    def refills(self, state: State) -> dict[Relation, Reserve]:
        """To have more of each reserve that is not full."""
        player = state.schema.player
        return {
            (">=", (reserve.name, player), level + 1): reserve
            for reserve in self.threats.reserves
            if (level := state.get(player, reserve.name)) is not None
            if level < self._ceiling(reserve, state)
        }

    def needs(self, state: State) -> set[object]:
        """When this gains a member, it is time to think again."""
        low = (goal for goal, r in self.refills(state).items() if self.lasts(r, state) < 2 * MARGIN)
        is_calm = state.frame > self._alarmed + CALM
        return {*self.pressing(state), *low, self._hurt, *["calm"] * is_calm}

    def due(self, state: State, costs: Mapping[Relation, float]) -> list[Relation]:
        """The refills that are urgent, or cheap for what they give; the most urgent first."""
        found = []
        for goal, reserve in self.refills(state).items():
            left, cost = self.lasts(reserve, state), costs.get(goal, inf)
            full = (self._ceiling(reserve, state) - reserve.floor) / reserve.rate
            if goal in costs and (
                left < MARGIN + 2 * cost or cost <= AT_HAND + BARGAIN * (full - left)
            ):
                found.append((left - cost, goal))
        return [goal for _, goal in sorted(found)]

    def is_short(self, state: State, costs: Mapping[Relation, float]) -> bool:
        """Whether a reserve runs low, with no remedy known."""
        refills = self.refills(state).items()
        return any(costs.get(g, inf) > MARGIN and self.lasts(r, state) < MARGIN for g, r in refills)

    def is_exposed(self, state: State, flags: set[str]) -> bool:
        """Whether it is no time to have these flags."""
        is_calm = state.frame > self._alarmed + CALM
        return not is_calm and any(h.flags and h.flags <= flags for h in self.threats.hazards)

    def lasts(self, reserve: Reserve, state: State) -> float:
        return float(state.get(state.schema.player, reserve.name) - reserve.floor) / reserve.rate

    def _ceiling(self, reserve: Reserve, state: State) -> float:
        """Without a declared limit, as much as lasts for some time."""
        limit = state.get(state.schema.player, state.schema.attribute[reserve.name].limit or "")
        return float(reserve.floor + 4 * MARGIN * reserve.rate if limit is None else limit)

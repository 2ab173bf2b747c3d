"""Reasons for a squad to go somewhere. The one with the highest priority is acted on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from drillmaster.kb.relations import Id
from drillmaster.kb.state import Point, State
from drillmaster.priors.rts.battlefield import hostiles_in
from drillmaster.priors.rts.fights.model import FightModel

HOLD, ATTACK, KEEP_TOGETHER, GUARD, DEFEND = 0, 100, 200, 300, 400  # enemies in sight add to these
NEAR = 1.25  # times the greatest sight in a squad


@dataclass(frozen=True)
class Trigger:
    priority: float
    point: Point


class Field:
    """Who stands where, at one frame."""

    def __init__(self, state: State) -> None:
        self.state, self.foes = state, hostiles_in(state)
        self.at = {e: at for e in state.living() if (at := state.position(e))}
        self.threats = [enemy for enemy in self.foes if state.by_role(enemy, "damage")]

    def split(self, owner: str) -> tuple[list[Id], list[Id]]:
        """The owner's units that can move, and its buildings."""
        units = self.state.ready(owner)
        mobile = [unit for unit in units if self.state.by_role(unit, "speed")]
        return mobile, [unit for unit in units if unit not in mobile]

    def centre(self, units: list[Id]) -> Point:
        x, y = zip(*(self.at[unit] for unit in units), strict=True)
        return fmean(x), fmean(y)

    def nearest(self, units: list[Id], point: Point) -> Id:
        return min(units, key=lambda unit: math.dist(self.at[unit], point))

    def radius(self, units: list[Id]) -> float:
        return NEAR * max((self.state.by_role(unit, "sight") for unit in units), default=0.0)

    def threats_to(self, units: list[Id]) -> list[Id]:
        places, radius = [self.at[unit] for unit in units], self.radius(units)
        return [e for e in self.threats if any(math.dist(self.at[e], p) <= radius for p in places)]

    def answer(self, priority: float, units: list[Id]) -> Iterator[Trigger]:
        """A call to the enemies that are near these units. The more they are, the more urgent."""
        if enemies := self.threats_to(units):
            enemy = self.nearest(enemies, self.centre(units))
            yield Trigger(priority + len(enemies), self.at[enemy])

    def guard(self, squad: list[Id], wards: list[Id], model: FightModel) -> Iterator[Trigger]:
        """A call to the most threatened of the longest-ranged wards, if the squad is close to it."""
        role, here = self.state.by_role, self.centre(squad)
        longest = max((role(unit, "reach") for unit in wards), default=0)
        close = [
            unit
            for unit in wards
            if role(unit, "reach") == longest
            and math.dist(self.at[unit], here) <= 2 * self.radius(squad)
        ]

        def threat(ward: Id) -> float:
            kinds = (self.state.get(enemy, "type") for enemy in self.threats_to([ward]))
            return sum(model.rate(kind, self.state.get(ward, "type")) for kind in kinds)

        yield from self.answer(GUARD, [max(close, key=threat)] if close else [])

"""What a force is worth against another, after the point system: damage * life / period * share.

The share of useful damage is learned for each pair of types, and weighted by the other side's mix.
Values add up by their square roots, since twice the units deal twice the damage for twice as long.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Id
from drillmaster.kb.state import State
from drillmaster.priors.rts.battlefield import life_of
from drillmaster.priors.rts.situation import Situation

ROLES = ("life", "damage", "period", "effort")
EDGE = 1.08  # of a unit over one that it outranges
CROWDING = 0.3  # the larger a force, the less of it gets to fire


@dataclass(frozen=True)
class Group:
    """A force's units of one type."""

    unit: Id  # any one of them
    number: int
    life: float  # of them all


class Valuation:
    def __init__(self, knowledge: Knowledge, state: State) -> None:
        self.shares, self.state, self._figures = knowledge.shares, state, Situation(state)

    @staticmethod
    def is_possible(knowledge: Knowledge) -> bool:
        return all(role in knowledge.schema.role for role in ROLES) and bool(knowledge.shares)

    def force(self, units: Iterable[Id]) -> list[Group]:
        """A unit that is listed several times stands for so many."""
        by_type: dict[str, list[Id]] = {}
        for unit in units:
            by_type.setdefault(self.state.get(unit, "type"), []).append(unit)
        return [
            Group(us[0], len(us), sum(life_of(self.state, u) for u in us))
            for us in by_type.values()
        ]

    def value(self, group: Group, against: list[Group]) -> float:
        """Of one unit. A type of victim counts by the blows that it takes to be rid of them all."""
        blows = sum(other.life / self.useful_damage(group.unit, other.unit) for other in against)
        damage = sum(other.life for other in against) / blows
        return float(
            damage * group.life / group.number / (self.state.by_role(group.unit, "period") or 1)
        )

    def useful_damage(self, unit: Id, victim: Id) -> float:
        """Of one blow. For a pair that has never met, the schema's effort figure stands in."""
        state, role = self.state, self.state.by_role
        if share := self.shares.get((state.get(unit, "type"), state.get(victim, "type"))):
            return float(share * role(unit, "damage") * role(unit, "hits", 1))
        effort = self._figures.value((state.schema.role["effort"], unit, victim))
        return float(life_of(state, victim) / (1 + effort // (role(unit, "period") or 1)))

    def strength(self, force: list[Group], against: list[Group]) -> float:
        total = sum(
            g.number * self.value(g, against) ** 0.5 * self._edge(g, against) for g in force
        )
        return float(total / sum(group.number for group in force) ** CROWDING)

    def odds(self, units: Iterable[Id], enemies: Iterable[Id]) -> float:
        """Our strength over theirs. There must be enemies."""
        ours, theirs = self.force(units), self.force(enemies)
        return self.strength(ours, theirs) / self.strength(theirs, ours) if ours else 0.0

    def _edge(self, group: Group, against: list[Group]) -> float:
        own, *theirs = (self.state.by_role(each.unit, "reach") for each in (group, *against))
        edges = [EDGE ** ((own > reach) - (own < reach)) for reach in theirs]
        return fmean(edges, [other.number for other in against])

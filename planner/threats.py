"""What the world's events threaten the game with, found by regressing its end through them.

the game ends if a number runs out -> events lower that number -> their conditions
-> another number that runs out by itself (a reserve), or an entity that is near (a hazard)
"""

from collections.abc import Iterator
from typing import NamedTuple

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import METRICS
from drillmaster.kb.events import WORLD, Knowledge
from drillmaster.kb.operators import Operator, operators
from drillmaster.planner.problem import sites

SLIGHT = 0.02  # a loss for each step that is not worth avoiding


class Reserve(NamedTuple):
    """A number of the player's that the world draws on. At `floor`, harm begins."""

    name: str
    floor: float
    rate: float  # for each step


class Hazard(NamedTuple):
    """Entities of a type do harm within a distance."""

    type: str
    distance: float
    loss: float  # for each step
    flags: frozenset[str]  # of the player's, that must hold for it


class Threats:
    def __init__(self, knowledge: Knowledge) -> None:
        schema = knowledge.schema
        self._player = t.Const(schema.player)
        self._world = [o for _, o in operators(knowledge) if o.command == WORLD]
        end = t.Assign(t.Fluent(schema.role.get("over", ""), (self._player,)), t.ONE)
        causes = (
            condition
            for event in self._world
            for site in sites(event.effects)
            if site.effect == end
            for condition in site.conditions or t.conjuncts(event.condition)
        )
        self.vital = list(dict(each for cause in causes for each in self._shortages(cause)))
        harms = [
            (e, loss) for name in self.vital for e, loss in self._drains(name) if loss > SLIGHT
        ]
        floors = dict(each for event, _ in harms for each in self._shortages(event.condition))
        self.reserves = [
            Reserve(name, floor, rate)
            for name, floor in floors.items()
            if name not in self.vital and (rate := sum(loss for _, loss in self._drains(name)))
        ]
        self.hazards = [hazard for harm in harms for hazard in self._hazards(*harm)]

    def _drains(self, name: str) -> Iterator[tuple[Operator, float]]:
        """The events that lower one of the player's numbers, with the loss to expect."""
        for event in self._world:
            for site in sites(event.effects):
                match site.effect, event.chance:
                    case t.Increase(fluent, t.Const(amount), -1), t.Const(chance) if (
                        fluent == t.Fluent(name, (self._player,))
                    ):
                        yield event, float(amount) * float(chance)

    def _shortages(self, condition: t.Term) -> Iterator[tuple[str, float]]:
        match condition:
            case t.And(parts) | t.Or(parts):
                yield from (each for part in parts for each in self._shortages(part))
            case t.Compare(
                "<=" | "<" | "=" as op, t.Fluent(name, (self._player,)), t.Const(int(n) | float(n))
            ):
                yield name, n - (op == "<")

    def _hazards(self, event: Operator, loss: float) -> Iterator[Hazard]:
        parts = t.conjuncts(event.condition)
        flags = frozenset(
            p.symbol for p in parts if isinstance(p, t.Fluent) and p.args == (self._player,)
        )
        for part in (part for part in parts if isinstance(part, t.Exists) and part.type != t.ANY):
            for bound in t.conjuncts(part.body):
                match bound:
                    case t.Compare("<=" | "=", t.Fluent(metric), t.Const(distance)) if (
                        metric in METRICS
                    ):
                        yield Hazard(part.type, float(distance), loss, flags)

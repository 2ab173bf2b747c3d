"""One player's decisions: fill a squad, attack with it when it is full, and defend the base.

Each way of cooperating adds triggers, or patients, and can be switched off.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Command, Id, Relation
from drillmaster.kb.state import Point, State
from drillmaster.priors.rts.battlefield import gap_between, onto_map
from drillmaster.priors.rts.recipes import Recipes
from drillmaster.priors.rts.route import Leg
from drillmaster.priors.rts.tactics.basics import Basics
from drillmaster.priors.rts.tactics.team import triggers as t
from drillmaster.priors.rts.tactics.team.teammate import Teammate
from drillmaster.priors.rts.tactics.team.triggers import Field, Trigger

ASSIST, DEFEND, ATTACK = WAYS = ("assist", "defend", "attack")
READY, BEATEN = 0.75, 0.3  # shares of a full squad: enough to join an attack, too few to go on


class Commander:
    def __init__(self, knowledge: Knowledge, squad: dict[str, int], ways: Collection[str]) -> None:
        """`squad` gives the number of each type to train, and `ways` are the ways to cooperate."""
        self.knowledge, self.wanted, self.ways = knowledge, Counter(squad), ways
        self.basics, self.recipes, self.mate = Basics(knowledge), Recipes(knowledge), Teammate()
        self.announcement: Relation = ("defend",)
        self._attacking = self._joined = False
        self._training: dict[Id, str] = {}
        self._doing: dict[Id, Id | Point] = {}  # the patient, or where the unit was sent

    def orders(self, state: State, ended: list[Id]) -> list[Command]:
        """`ended` are the units whose orders have ended since the last call."""
        self.state, self.field = state, Field(state)
        for unit in ended:
            self._training.pop(unit, None)
            self._doing.pop(unit, None)
        schema = state.schema
        self.squad, self.buildings = self.field.split(schema.player)
        self.mate.squad, self.mate.buildings = self.field.split(schema.ally)
        orders = list(self._production())
        self._take_stance()
        if self.squad and self.field.foes:
            orders += self._errands(max(self._triggers(), key=lambda each: each.priority).point)
        return orders

    def _production(self) -> Iterator[Command]:
        state, player = self.state, self.state.schema.player
        have = Counter(
            [*(state.get(unit, "type") for unit in self.squad), *self._training.values()]
        )
        stocks = {name: state.get(player, name) for name in state.schema.stocks}
        for kind in (self.wanted - have).elements():
            recipe = self.recipes.by_product[kind]
            idle = [unit for unit in self.buildings if unit not in self._training]
            maker = next((unit for unit in idle if state.get(unit, "type") in recipe.actors), None)
            able = all(len(state.ready(o, k)) >= n for (k, o), n in recipe.requires.items())
            if maker is not None and able and all(stocks[n] >= c for n, c in recipe.costs.items()):
                stocks |= {name: stocks[name] - cost for name, cost in recipe.costs.items()}
                self._training[maker] = kind
                yield recipe.command(maker, None, None)

    def _take_stance(self) -> None:
        filled, complete = len(self.squad) / self.wanted.total(), not self._training
        if ATTACK in self.ways and self.mate.buildings:
            ready = complete or filled >= READY
            begins = ready and self.mate.stance != "defend"
            if self._attacking:  # it is the two squads together that must not be beaten
                filled = (filled + len(self.mate.squad) / self.wanted.total()) / 2
        else:
            ready = begins = complete
        self._attacking = (filled > BEATEN or complete) if self._attacking else begins
        self._joined = self._joined and self._attacking
        self.announcement = ("ready",) if ready or self._attacking else ("defend",)

    def _triggers(self) -> Iterator[Trigger]:
        field, mate = self.field, self.mate
        yield Trigger(t.HOLD, self._post())
        yield from field.answer(t.DEFEND, self.buildings)
        if self._attacking:
            yield Trigger(t.ATTACK, self._objective())
        if DEFEND in self.ways:
            yield from field.answer(t.DEFEND, mate.buildings)
            yield from field.answer(t.DEFEND, mate.squad if mate.stance != "attack" else [])
        if ATTACK in self.ways and self._attacking:
            yield from field.answer(t.KEEP_TOGETHER, mate.squad if self._joined else [])
        if ASSIST in self.ways:
            yield from field.guard(self.squad, mate.squad, self.basics.model)

    def _post(self) -> Point:
        """Just outside the base, towards the middle of the map."""
        home, (width, height) = self.field.centre(self.buildings or self.squad), self.state.size
        distance = self.field.radius(self.buildings) / 2
        return Leg.between(home, (width / 2, height / 2)).at(distance)

    def _objective(self) -> Point:
        """The nearest enemy building. Squads that attack jointly first meet, and take the same."""
        field, mate, here = self.field, self.mate, self.field.centre(self.squad)
        if ATTACK in self.ways and mate.squad:
            there = field.centre(mate.squad)
            self._joined = self._joined or math.dist(here, there) <= field.radius(self.squad)
            here = ((here[0] + there[0]) / 2, (here[1] + there[1]) / 2)
            if not self._joined and mate.buildings:
                return here
        buildings = [enemy for enemy in field.foes if not self.state.by_role(enemy, "speed")]
        target = field.at[field.nearest(buildings or field.foes, here)]
        if ATTACK in self.ways and mate.target in map(field.at.get, buildings):
            target = min(target, mate.target or target)  # both yield to the same one
        self.announcement = ("attack", *target)
        return target

    def _errands(self, point: Point) -> Iterator[Command]:
        state, goal, slack = (
            self.state,
            onto_map(self.state, point),
            self.field.radius(self.squad) / 4,
        )
        friends = self.squad + (self.mate.squad if ASSIST in self.ways else [])
        life = state.schema.attribute[state.schema.role["life"]]
        hurt = [
            u for u in friends if state.get(u, life.name) < state.get(u, life.limit or life.name)
        ]
        for unit in self.squad:
            doing = self._doing.get(unit)
            if doing is not None and not isinstance(doing, tuple):
                continue
            if self.basics.is_mender(state.get(unit, "type")) and (cure := self._cure(unit, hurt)):
                self._doing[unit] = cure[0]
                yield cure[1]
            elif math.dist(doing or self.field.at[unit], goal) > slack:
                self._doing[unit] = goal
                yield self.basics.march(unit, goal, state)

    def _cure(self, unit: Id, hurt: list[Id]) -> tuple[Id, Command] | None:
        """The nearest patient in sight that the unit can help, and how."""
        gaps = {
            patient: gap_between(self.state, unit, patient) for patient in hurt if patient != unit
        }
        for patient in sorted(gaps, key=gaps.__getitem__):
            seen = gaps[patient] <= self.state.by_role(unit, "sight")
            if seen and (command := self.basics.mend(unit, patient, self.state)):
                return patient, command
        return None

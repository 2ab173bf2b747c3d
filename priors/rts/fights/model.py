"""The laws of a fight, and a state, as the arrays that the kernel takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Command, Id
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import Point, State
from drillmaster.priors.rts.fights import form as f
from drillmaster.priors.rts.fights.damage import POOLS
from drillmaster.priors.rts.fights.form import Key, Rows, Values, values_of
from drillmaster.priors.rts.fights.laws import Laws, Stance
from drillmaster.priors.rts.situation import given_to


class Order(NamedTuple):
    conduct: int
    point: Point | None
    aim: Id | None = None
    pause: float = 0  # frames before a visit sets out


@dataclass(frozen=True)
class Scene:
    """A state as the kernel takes it."""

    ids: list[Id]
    units: Rows
    blows: Rows

    @cached_property
    def row(self) -> dict[Id, int]:
        return {entity: at for at, entity in enumerate(self.ids)}


def model_of(knowledge: Knowledge) -> FightModel:
    if "fights" not in knowledge.memo:
        knowledge.memo["fights"] = FightModel(knowledge.schema, values_of(knowledge.laws))
    model: FightModel = knowledge.memo["fights"]
    return model


class FightModel(Laws):
    def __init__(self, schema: Schema, values: Values) -> None:
        super().__init__(schema, values)
        self._traits: dict[str, list[float]] = {}
        self._blows: dict[tuple[str, ...], Rows] = {}
        self._tables: dict[tuple[str, ...], Rows] = {}
        self._latest: tuple[list[Any], Scene] | None = None

    def inherit(self, other: FightModel, but: Key) -> None:
        """Saves working out again what a model that differs in one law has."""
        self._damage = other._damage
        if len(but) > 1 or but[0] not in f.SHARED:
            self._traits = {kind: own for kind, own in other._traits.items() if kind not in but}

    def alertness(self, unit: Id, state: State) -> float:
        """The gap within which a unit takes an interest in others."""
        traits = self._traits_of(str(state.get(unit, "type")))
        return traits[f.NOTICE] * traits[f.ARMED]

    def is_armed(self, unit: Id, state: State) -> bool:
        return bool(self._traits_of(str(state.get(unit, "type")))[f.ARMED])

    def traits(self, kinds: tuple[str, ...]) -> Rows:
        if kinds not in self._tables:
            self._tables[kinds] = np.array([*map(self._traits_of, kinds)]).reshape(
                -1, len(f.TRAITS)
            )
        return self._tables[kinds]

    def blows(self, kinds: tuple[str, ...]) -> Rows:
        if kinds not in self._blows:
            table = [[[self.damage(a, b, pool) for b in kinds] for a in kinds] for pool in POOLS]
            self._blows[kinds] = np.array(table, float).reshape(2, len(kinds), len(kinds))
        return self._blows[kinds]

    def rules(self, stance: Stance, size: Sequence[float]) -> Rows:
        more = (f.ONSETS.index(stance.onset), f.CHOICES.index(stance.quarry))
        return np.array([*self._rules, *more, *(size or (np.inf, np.inf))], float)

    def scene(self, state: State) -> Scene:
        """The latest is remembered, since many commands are weighed in one state."""
        entities = list(state.entities.values())
        if not self._latest or self._latest[0] != entities:
            ids = cast(state)
            kinds = tuple(sorted({str(state.get(entity, "type")) for entity in ids}))
            units = self.fitted_out(bodies(state, ids, kinds), kinds)
            self._latest = entities, Scene(ids, units, self.blows(kinds))
        return self._latest[1]

    def fitted_out(self, units: Rows, kinds: tuple[str, ...]) -> Rows:
        """The rows with their types' traits. `bodies` left shares in two of the columns."""
        ready, units = units[:, f.ARMED], units.copy()
        units[:, : len(f.TRAITS)] = self.traits(kinds)[units[:, f.KIND].astype(int)]
        units[:, f.ARMED] *= ready
        units[:, f.RELOAD] = units[:, f.PERIOD] * units[:, [f.RELOAD, f.WIND_UP]].max(axis=1)
        return units

    def order(self, command: Command, state: State) -> Order:
        given = given_to(self.schema.command[command[0]], command)
        aim = given.get("entity")
        point = (
            (given["x"], given["y"]) if "x" in given else state.position(given.get("entity", ""))
        )
        return Order(f.CONDUCTS.index(self.conduct(command[0])), point, aim)

    def _traits_of(self, kind: str) -> list[float]:
        if kind not in self._traits:
            traits = {name: self.trait(name, kind) for name in f.TRAITS}
            traits |= {"temper": f.TEMPERS.index(traits["temper"])}
            traits |= {"period": max(1, traits["period"])}
            traits |= {"sight": traits["sight"] or 2 * traits["notice"]}
            self._traits[kind] = list(traits.values())
        return self._traits[kind]

    @cached_property
    def _rules(self) -> list[float]:
        rules = {name: self.rule(name) for name in f.RULES}
        rules["their_choice"] = rules["their_choice"] or rules["choice"]
        return [f.CHOICES.index(v) if isinstance(v, str) else v for v in rules.values()]


def give(order: Order, units: Rows, at: int, row: dict[Id, int]) -> None:
    """Has the unit in a row start on an order, if it can."""
    aim = None if order.aim is None else row.get(order.aim)
    point = order.point if aim is None else units[aim, f.X : f.Y + 1]
    if units[at, f.ALIVE] and point is not None and (order.conduct < f.VISITS or aim is not None):
        units[at, f.CONDUCT : f.TARGET + 1] = order.conduct, *point, aim or 0, f.NOBODY
        units[at, f.CLOSEST], units[at, f.STALLED], units[at, f.PAUSE] = np.inf, 0, order.pause


def cast(state: State) -> list[Id]:
    return [entity for entity in state.living() if state.position(entity)]


def bodies(state: State, ids: list[Id], kinds: tuple[str, ...]) -> Rows:
    """A row for each entity, with all that does not depend on the laws."""
    schema, role = state.schema, state.by_role
    sides = dict.fromkeys(schema.rivals, f.THEIRS) | {schema.player: f.OURS, schema.ally: f.OURS}
    lives = [*schema.lives, "", ""][:2]
    limits = [name and (schema.attribute[name].limit or name) for name in lives]
    columns = [f.X, f.Y, f.LIFE, f.SHIELD, f.FULL_LIFE, f.FULL_SHIELD, f.KIND, f.SIDE]
    columns += [f.ARMED, f.RELOAD, f.STIRRED]
    units = np.zeros((len(ids), f.COLUMNS))
    units[:, [f.ALIVE, f.FORCE]], units[:, [f.TARGET, f.STRUCK_BY]] = 1, f.NOBODY
    for at, entity in enumerate(ids):
        units[at, columns] = (
            *(state.position(entity) or ()),
            *(state.get(entity, name) or 0 for name in (*lives, *limits)),
            kinds.index(str(state.get(entity, "type"))),
            sides.get(role(entity, "owner"), f.NEUTRAL),
            role(entity, "ready", 1),
            0 if role(entity, "loaded", 1) else 0.5,
            not role(entity, "resting", 1),
        )
    units[units[:, f.LIFE] <= 0, f.LIFE] = 1  # in a game that shows no life, one blow may do
    return units

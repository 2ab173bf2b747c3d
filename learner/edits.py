"""Edits of a stage, made from what the schema says can be set and from the values met so far."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import count
from random import Random
from typing import Any, NamedTuple

from drillmaster.kb.relations import Command, Id, Value
from drillmaster.kb.schema import HEADINGS, TERRAIN, Attribute, Schema
from drillmaster.kb.state import Entity, Point, State, Trace

NEAR = 2  # cells, or as many twentieths of a large map
PLACEMENT_TRIES = 8


class Experiment(NamedTuple):
    state: State
    command: Command


def priced(schema: Schema, trial: Trace) -> Iterator[State]:
    """The trial's start with exactly the stocks that it spent, then with each of them one short."""
    start, end, player = trial.start(schema), trial.end(schema), schema.player
    had = {name: amount for name in schema.stocks if (amount := start.get(player, name))}
    spent = {name: amount - end.get(player, name) for name, amount in had.items()}
    prices = {name: price for name, price in spent.items() if price > 0}
    shortfalls = ({name: max(0, price - 1)} for name, price in prices.items())
    for shortfall in [{}, *shortfalls] if prices else ():
        state = start.copy()
        for name, amount in (prices | shortfall).items():
            state.set(player, name, amount)
        yield state


class Specimens:
    """The entities on the maps so far. They show which values make sense."""

    def __init__(self) -> None:
        self.by_type: dict[Value, list[Entity]] = defaultdict(list)
        self.values: dict[str, dict[Value, None]] = defaultdict(dict)  # other than entities
        self.referents: dict[tuple[Value, str], set[Value]] = defaultdict(set)  # their types

    def add(self, state: State) -> None:
        types: dict[Any, Value] = {
            e: kind for e in state.living() if (kind := state.get(e, "type"))
        }
        for entity in map(state.entities.__getitem__, types):
            self.by_type[entity["type"]].append(entity)
            for name, value in entity.items():
                if state.schema.kinds.get(name) == "entity" and value in types:
                    self.referents[entity["type"], name].add(types[value])
                elif value not in state.entities or state.schema.kinds.get(name) != "entity":
                    self.values[name][value] = None


class Editor:
    """Varies the start of one trial. `types` lists, by owner, what may be put on the map.

    An entity that another refers to, or that the game is `relying` on, is never removed or retyped.
    """

    def __init__(
        self,
        first: Experiment,
        types: dict[str, list[str]],
        met: Specimens,
        rng: Random,
        relying: Collection[Id] = (),
    ) -> None:
        self.first, self.schema, self.rng = first, first.state.schema, rng
        self._types, self._met, self._relying = types, met, relying
        pairs = zip(
            first.command[1:], self.schema.command[first.command[0]].parameters, strict=True
        )
        self._declared = {each: p.type for each, p in pairs if p.kind in ("actor", "entity")}
        self._named = self.named()
        fixed = {*self.schema.position, *map(self.schema.role.get, ("owner", "existence"))}
        self._settable = [a for a in self.schema.attributes if a.settable and a.name not in fixed]

    def named(self) -> list[Id]:
        """The entities that the command concerns."""
        return [each for each in self._declared if each in self.first.state.living()]

    def probes(self) -> Iterator[Experiment]:
        """The trial with one change to a named entity: each other type, and each other value."""
        yield from self.retyped(self.first)
        start = self.first.state
        for entity, attribute in self._fluents(start, self._named):
            for value in self._landmarks(start, entity, attribute):
                state = start.copy()
                state.set(entity, attribute.name, value)
                yield Experiment(state, self.first.command)

    def retyped(self, parent: Experiment) -> Iterator[Experiment]:
        """Each named entity as each other type. What was short of its limit stays so."""
        old = parent.state
        for entity in (entity for entity in self._named if entity in self.free(old)):
            for kind in (k for k in self._kinds(old, entity) if k != old.get(entity, "type")):
                self._turn(state := old.copy(), entity, kind)
                for _, each in self._fluents(old, [entity]):
                    value, full = old.get(entity, each.name), old.get(entity, each.limit or "")
                    if full and value < full and (limit := state.get(entity, each.limit or "")):
                        state.set(entity, each.name, max(_least(each), int(limit * value / full)))
                yield Experiment(state, parent.command)

    def varied(self, parent: Experiment, edits: int) -> Experiment:
        state = parent.state.copy()
        options: list[Callable[[State], None]] = [self._retype, self._add, self._remove]
        options += [self._set] * 2 + [self._restock] * 2 * bool(self.schema.stocks)
        options += [self._move] * bool(self.schema.position)
        for _ in range(edits):
            before = dict(state.entities)
            for edit in self.rng.sample(options, len(options)):
                edit(state)
                if state.entities != before:
                    break
        return Experiment(state, parent.command)

    def free(self, state: State) -> list[Id]:
        """The entities that may be removed or retyped. A number refers to its own even at 0."""
        kinds = self.schema.kinds
        references = [name for name, kind in kinds.items() if kind == "entity"]
        bound = {entity.get(name) for entity in state.entities.values() for name in references}
        for (symbol, *arguments), value in state.facts.items():
            if symbol != TERRAIN and (value or kinds.get(str(symbol)) == "number"):
                bound.update(arguments)
        bound |= {*self._relying, *self.schema.constants}
        return [entity for entity in state.living() if entity not in bound]

    def _restock(self, state: State) -> None:
        name, player = self.rng.choice(self.schema.stocks), self.schema.player
        state.set(player, name, self._number(state.get(player, name) or 0, 0, None))

    def _set(self, state: State) -> None:
        """One attribute, half of the time of an entity that the command names."""
        entities = self._named if self._named and self.rng.random() < 0.5 else state.living()
        if pairs := self._fluents(state, entities):
            entity, attribute = self.rng.choice(pairs)
            state.set(entity, attribute.name, self._value(state, entity, attribute))

    def _move(self, state: State) -> None:
        if placed := [entity for entity in state.living() if state.position(entity)]:
            self._place(state, self.rng.choice(placed))

    def _retype(self, state: State) -> None:
        if (free := self.free(state)) and (
            kinds := self._kinds(state, e := self._retyped_one(free))
        ):
            old, spot = state.entities[e], state.position(e)
            self._turn(state, e, self.rng.choice(kinds))
            if spot and not self._has_room(state, e, spot):
                state.entities[e] = old

    def _retyped_one(self, free: list[Id]) -> Id:
        return self.rng.choice(free)

    def _add(self, state: State) -> None:
        if kinds := self._additions(state):
            taken = state.entities.keys() | self.first.state.entities.keys()
            entity = next(number for number in count(1) if number not in taken)
            self._make(state, entity, *self.rng.choice(kinds))
            if self.schema.position and not self._place(state, entity):
                del state.entities[entity]

    def _additions(self, state: State) -> list[tuple[str, str]]:
        """Types, each with an owner."""
        relied_on = {self.first.state.get(entity, "type") for entity in self._relying}
        return [(k, o) for o, kinds in self._types.items() for k in kinds if k not in relied_on]

    def _remove(self, state: State) -> None:
        if spare := [entity for entity in self.free(state) if entity not in self._named]:
            del state.entities[self.rng.choice(spare)]

    def _fluents(self, state: State, entities: list[Id]) -> list[tuple[Id, Attribute]]:
        return [(e, a) for e in entities for a in self._settable if a.name in state.entities[e]]

    def _kinds(self, state: State, entity: Id) -> list[str]:
        kinds = self._types.get(state.by_role(entity, "owner", self.schema.player), ())
        return [k for k in kinds if self.schema.is_a(k, self._declared.get(entity, "object"))]

    def _turn(self, state: State, entity: Id, kind: str) -> None:
        old = state.entities[entity]
        self._make(state, entity, kind, state.by_role(entity, "owner", self.schema.player))
        state.entities[entity] |= {axis: old[axis] for axis in self.schema.position if axis in old}

    def _make(self, state: State, entity: Id, kind: str, owner: str) -> None:
        """Like one that has been met, but its references lead to entities of this map."""
        like = self._like(kind)
        state.entities[entity] = like | self.schema.fresh(entity, kind, owner)
        for name in (name for name in like if self.schema.kinds.get(name) == "entity"):
            if options := self._references(state, entity, name):
                state.set(entity, name, self.rng.choice(options))
            else:
                del state.entities[entity][name]

    def _like(self, kind: str) -> Entity:
        return self.rng.choice(self._met.by_type.get(kind) or [{}])

    def _value(self, state: State, entity: Id, attribute: Attribute) -> Value:
        old = state.get(entity, attribute.name)
        if attribute.kind == "number":
            return self._number(old, _least(attribute), state.get(entity, attribute.limit or ""))
        return self.rng.choice(self._landmarks(state, entity, attribute) or [old])

    def _landmarks(self, state: State, entity: Id, attribute: Attribute) -> list[Value]:
        """Its other values; of a number, the ends of its range."""
        options = list[Value]((0, 1) if attribute.kind == "flag" else ())
        if attribute.kind == "number":
            limit = state.get(entity, attribute.limit or "")
            options = [_least(attribute), *([] if limit is None else [limit])]
        elif attribute.kind != "flag":
            options += HEADINGS if attribute.role == "facing" else ()
            options += self._references(state, entity, attribute.name)
        return [
            each for each in dict.fromkeys(options) if each != state.get(entity, attribute.name)
        ]

    def _references(self, state: State, entity: Id, name: str) -> list[Value]:
        kinds = self._met.referents[state.get(entity, "type"), name]
        others = [e for e in state.living() if e != entity and state.get(e, "type") in kinds]
        return [*others, *self._met.values[name]]

    def _number(self, old: float, least: int, limit: float | None) -> int:
        """Often the least, where most bounds show."""
        most = max(least, int(2 * old + 3 if limit is None else limit))
        return least if self.rng.random() < 0.3 else self.rng.randint(least, most)

    def _place(self, state: State, entity: Id) -> bool:
        return self._put(state, entity, self._spots(state))

    def _put(self, state: State, entity: Id, spots: Iterable[Point]) -> bool:
        """On the first of the spots that has room."""
        spot = next((spot for spot in spots if self._has_room(state, entity, spot)), ())
        for axis, value in zip(self.schema.position, spot, strict=False):
            state.set(entity, axis, value)
        return bool(spot)

    def _has_room(self, state: State, entity: Id, spot: Point) -> bool:
        """It is free, and of terrain that an entity stands on."""
        places = {other: at for other in state.living() if (at := state.position(other))}
        grounds = {state.facts.get((TERRAIN, *at)) for at in places.values()} or {None}
        is_free = all(at != spot for other, at in places.items() if other != entity)
        return is_free and state.facts.get((TERRAIN, *spot)) in grounds

    def _spots(self, state: State) -> Iterator[Point]:
        """Anywhere, or near an entity that the command names."""
        anchors = [at for each in self._named or state.living() if (at := state.position(each))]
        for _ in range(PLACEMENT_TRIES):
            near: Any = self.rng.choice(anchors) if anchors and self.rng.random() < 0.5 else None
            x, y = map(self._along, map(int, state.size), near or (None, None))
            yield x, y

    def _along(self, side: int, centre: float | None) -> int:
        if centre is None:
            return self.rng.randrange(side)
        reach = NEAR * max(1, side // 20)
        return min(side - 1, max(0, int(centre) + self.rng.randint(-reach, reach)))


def _least(attribute: Attribute) -> int:
    return int(attribute.role == "life")

"""Edits of a stage, made from what the schema says can be set and from the values met so far."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from random import Random
from typing import Any

from drillmaster.kb.relations import Id, Value
from drillmaster.kb.schema import HEADINGS, TERRAIN, Attribute, Schema
from drillmaster.kb.state import Entity, State, Trace

MAX_EDITS = 3  # in one experiment
NEAR = 2  # cells, or as many twentieths of a large map
PLACEMENT_TRIES = 8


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
    """Varies the start of one trial. `types` lists, by owner, what may be put on the map."""

    def __init__(
        self, schema: Schema, trial: Trace, types: dict[str, list[str]], met: Specimens, rng: Random
    ) -> None:
        self._schema, self._types, self._met, self._rng = schema, types, met, rng
        self._start = trial.start(schema)
        self._named = [each for each in trial.command[1:] if each in self._start.living()]
        parameters = zip(
            trial.command[1:], schema.command[trial.command[0]].parameters, strict=True
        )
        self._declared = {each: p.type for each, p in parameters if p.kind in ("actor", "entity")}
        # What changed without being named may be one of a kind, which the game relies on.
        self._involved = {entity for _, entity, _, _ in trial.changes} - {*self._named}
        edits = [self._set, self._set, self._retype, self._add, self._remove]
        self._edits = edits + [self._restock] * 2 * bool(schema.stocks)
        self._edits += [self._move] * bool(schema.position)

    def varied(self) -> State:
        state = self._start.copy()
        for _ in range(self._rng.randint(1, MAX_EDITS)):
            before = dict(state.entities)
            for edit in self._rng.sample(self._edits, len(self._edits)):
                edit(state)
                if state.entities != before:
                    break
        return state

    def _restock(self, state: State) -> None:
        name, player = self._rng.choice(self._schema.stocks), self._schema.player
        state.set(player, name, self._number(state.get(player, name) or 0, 0, None))

    def _set(self, state: State) -> None:
        """One attribute, half of the time of an entity that the command names."""
        schema = self._schema
        fixed = {*schema.position, *map(schema.role.get, ("owner", "existence"))}
        settable = [a for a in schema.attributes if a.settable and a.name not in fixed]
        entities = self._named if self._named and self._rng.random() < 0.5 else state.living()
        if pairs := [(e, a) for e in entities for a in settable if a.name in state.entities[e]]:
            entity, attribute = self._rng.choice(pairs)
            state.set(entity, attribute.name, self._value(state, entity, attribute))

    def _move(self, state: State) -> None:
        if placed := [entity for entity in state.living() if state.position(entity)]:
            self._place(state, self._rng.choice(placed))

    def _retype(self, state: State) -> None:
        if free := self._free(state):
            entity = self._rng.choice(free)
            owner = state.by_role(entity, "owner", self._schema.player)
            declared = self._declared.get(entity, "object")
            if kinds := [k for k in self._types.get(owner, ()) if self._schema.is_a(k, declared)]:
                old = state.entities[entity]
                self._make(state, entity, self._rng.choice(kinds), owner)
                state.entities[entity] |= {a: old[a] for a in self._schema.position if a in old}

    def _add(self, state: State) -> None:
        relied_on = {self._start.get(entity, "type") for entity in self._involved}
        kinds = [(k, o) for o, kinds in self._types.items() for k in kinds if k not in relied_on]
        if kinds:
            taken = state.entities.keys() | self._start.entities.keys()
            entity = next(number for number in count(1) if number not in taken)
            self._make(state, entity, *self._rng.choice(kinds))
            if self._schema.position and not self._place(state, entity):
                del state.entities[entity]

    def _remove(self, state: State) -> None:
        if spare := [entity for entity in self._free(state) if entity not in self._named]:
            del state.entities[self._rng.choice(spare)]

    def _free(self, state: State) -> list[Id]:
        """The entities that nothing refers to."""
        references = [name for name, kind in self._schema.kinds.items() if kind == "entity"]
        bound = {entity.get(name) for entity in state.entities.values() for name in references}
        facts = (fact for fact, value in state.facts.items() if value and fact[0] != TERRAIN)
        bound |= {argument for fact in facts for argument in fact[1:]}
        bound |= {*self._involved, *self._schema.constants}
        return [entity for entity in state.living() if entity not in bound]

    def _make(self, state: State, entity: Id, kind: str, owner: str) -> None:
        """Like one that has been met, but its references lead to entities of this map."""
        like = self._rng.choice(self._met.by_type.get(kind) or [{}])
        state.entities[entity] = like | self._schema.fresh(entity, kind, owner)
        for name in (name for name in like if self._schema.kinds.get(name) == "entity"):
            if options := self._references(state, entity, name):
                state.set(entity, name, self._rng.choice(options))
            else:
                del state.entities[entity][name]

    def _value(self, state: State, entity: Id, attribute: Attribute) -> Value:
        old: Any = state.get(entity, attribute.name)
        if attribute.kind == "flag":
            return 1 - int(old)
        if attribute.kind == "number":
            limit = state.get(entity, attribute.limit) if attribute.limit else None
            return self._number(old, int(attribute.role == "life"), limit)
        options = list[Value](HEADINGS if attribute.role == "facing" else ())
        options += self._references(state, entity, attribute.name)
        return self._rng.choice([each for each in options if each != old] or [old])

    def _references(self, state: State, entity: Id, name: str) -> list[Value]:
        kinds = self._met.referents[state.get(entity, "type"), name]
        others = [e for e in state.living() if e != entity and state.get(e, "type") in kinds]
        return [*others, *self._met.values[name]]

    def _number(self, old: float, least: int, limit: float | None) -> int:
        """Often the least, where most bounds show."""
        most = max(least, int(2 * old + 3 if limit is None else limit))
        return least if self._rng.random() < 0.3 else self._rng.randint(least, most)

    def _place(self, state: State, entity: Id) -> bool:
        """On a free spot, of terrain that an entity stands on."""
        taken = [at for other in state.living() if (at := state.position(other))]
        grounds = {state.facts.get((TERRAIN, *at)) for at in taken} or {None}
        anchors = [at for named in self._named if (at := state.position(named))] or taken
        for _ in range(PLACEMENT_TRIES):
            near = self._rng.choice(anchors) if anchors and self._rng.random() < 0.5 else None
            spot = self._spot(state.size, near)
            if spot not in taken and state.facts.get((TERRAIN, *spot)) in grounds:
                for axis, value in zip(self._schema.position, spot, strict=True):
                    state.set(entity, axis, value)
                return True
        return False

    def _spot(self, size: Sequence[float], near: Sequence[float] | None) -> tuple[int, ...]:
        def along(side: int, centre: float | None) -> int:
            if centre is None:
                return self._rng.randrange(side)
            reach = NEAR * max(1, side // 20)
            return min(side - 1, max(0, int(centre) + self._rng.randint(-reach, reach)))

        return tuple(map(along, map(int, size), near or (None, None)))

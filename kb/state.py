"""What a player knows of a game at one frame, and the trace of one command from there."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, cast

from msgspec import Struct

from drillmaster.kb.relations import Command, Id, Value
from drillmaster.kb.schema import SIDES, Schema

Entity = dict[str, Value]  # "id", "type" and the attributes that its type does not fix
Change = tuple[int, Id, str, Value]  # frame, entity, attribute, new value
Facts = dict[str, Any]  # "on a b": 1, or "fuel a": 2.5; in a change, None for a fact that ended
Ground = tuple[Value, ...]  # a fluent's symbol, then its arguments
Fact = tuple[Value, ...]  # a ground fluent, then its value
Point = tuple[float, float]

ANY_TYPE = "any"
THE = "the"  # the symbol of the fluent that gives the only entity of a type


def by_fluent(facts: Iterable[Fact]) -> dict[Ground, Value]:
    return {fact[:-1]: fact[-1] for fact in facts}


def changes_between(old: Mapping[Id, Entity], new: Mapping[Id, Entity], frame: int) -> list[Change]:
    return [
        (frame, entity, name, value)
        for entity, now in new.items()
        if now != (before := old.get(entity, {}))
        for name, value in now.items()
        if name != "id" and before.get(name) != value
    ]


@dataclass
class State:
    schema: Schema
    entities: dict[Id, Entity]
    size: tuple[float, ...] = ()
    frame: int = 0
    fog: bool = False
    facts: dict[Ground, Value] = field(default_factory=dict)  # predicates, and the terrain

    @classmethod
    def of(
        cls, schema: Schema, entities: Iterable[Entity], size: Iterable[float] = (), frame: int = 0
    ) -> State:
        by_id: dict[Any, Entity] = {entity["id"]: entity for entity in entities}
        return cls(schema, by_id, tuple(size), frame)

    def copy(self) -> State:
        """Copies share entities, which `set` replaces and never alters."""
        return replace(self, entities=dict(self.entities), facts=dict(self.facts))

    def fluents(self) -> dict[Ground, Value]:
        """Every value that is known. A fact that is not among them is false."""
        found: dict[Ground, Value] = {(name,): n for name, n in zip(SIDES, self.size, strict=False)}
        for entity, own in self.entities.items():
            shared = self.schema.type_values.get(str(own.get("type")), {})
            found |= {(name, entity): v for name, v in (shared | own).items() if name != "id"}
        kinds = [(THE, own["type"]) for own in self.entities.values() if "type" in own]
        only = zip(kinds, (e for e, own in self.entities.items() if "type" in own), strict=True)
        counts = Counter(kinds)
        return found | {kind: e for kind, e in only if counts[kind] == 1} | self.facts

    def get(self, entity: Id, attribute: str) -> Any:
        """The attribute's value, or None if it is not known."""
        values: Any = self.entities.get(entity)
        if values is None:
            return None
        if attribute in values:
            return values[attribute]
        shared = self.schema.type_values.get(values.get("type"))
        return shared.get(attribute) if shared else None

    def set(self, entity: Id, attribute: str, value: Value) -> None:
        self.entities[entity] = {**self.entities.get(entity, {"id": entity}), attribute: value}

    def apply(self, changes: Iterable[Change], facts: Iterable[Fact]) -> None:
        for _, entity, attribute, value in changes:
            self.set(entity, attribute, value)
        self.facts |= by_fluent(facts)

    def listed_facts(self) -> list[Fact]:
        return [(*fluent, value) for fluent, value in self.facts.items()]

    def value(self, fluent: Ground) -> Any:
        """Of an attribute, a predicate or a cell; None if it is not known."""
        if fluent[0] in self.schema.attribute:
            return self.get(cast(Id, fluent[1]), str(fluent[0]))
        return self.facts.get(fluent)

    def put(self, fluent: Ground, value: Value) -> None:
        if fluent[0] in self.schema.attribute:
            self.set(cast(Id, fluent[1]), str(fluent[0]), value)
        else:
            self.facts[fluent] = value

    def by_role(self, entity: Id, role: str, default: Any = 0) -> Any:
        value = self.get(entity, self.schema.role.get(role, ""))
        return default if value is None else value

    def exists(self, entity: Id) -> bool:
        return entity in self.entities and bool(self.by_role(entity, "existence", True))

    def position(self, entity: Id) -> Point | None:
        x, y = self.by_role(entity, "x", None), self.by_role(entity, "y", None)
        return None if x is None or y is None else (x, y)

    def living(self, *owners: str) -> list[Id]:
        """The existing entities of these owners; of all owners if none is given."""
        owner, exists = (self.schema.role.get(role, "") for role in ("owner", "existence"))
        return [
            entity
            for entity, values in self.entities.items()
            if (not owners or values.get(owner) in owners)
            and values.get(exists, True)
            and entity != self.schema.player
        ]

    def ready(self, owner: str, kind: str = ANY_TYPE) -> list[Id]:
        """The owner's finished, living entities of a type."""
        return [
            entity
            for entity in self.living(*([owner] if "owner" in self.schema.role else []))
            if kind in (ANY_TYPE, self.entities[entity].get("type"))
            and self.entities[entity].get(self.schema.role.get("ready", ""), True)
        ]


class Trace(Struct):
    """One execution of a command: the state before it, and every change until its unit settled."""

    command: Command
    entities: list[Entity]
    size: tuple[float, ...]
    frame: int
    changes: list[Change] = []
    frames: int = 0
    ended: int | None = None  # frames after which the order ended; None if it never did
    shared: bool = False  # other orders ran too, so changes in the stocks may be theirs
    facts: list[Fact] = []  # at the start
    fact_changes: list[Fact] = []  # in order

    def start(self, schema: Schema) -> State:
        state = State.of(schema, self.entities, self.size, self.frame)
        state.facts = by_fluent(self.facts)
        return state

    def end(self, schema: Schema) -> State:
        state = self.start(schema)
        state.apply(self.changes, self.fact_changes)
        state.frame += self.frames
        return state


class Recording(Struct):
    """A run of commands in a game of predicates."""

    start: Facts
    steps: list[tuple[tuple[str, ...], Facts]] = []  # each command, and the facts that it changed
    objects: dict[str, str] = {}  # with their types, if the file declares them
    failed: list[int] = []  # the steps that are marked so, counting from 0
    partial: bool = False  # a false fact has the value 0, and one that is absent or None is unknown

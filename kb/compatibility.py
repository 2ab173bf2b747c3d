"""Whether traces that were made under one schema mean the same under another."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import Value
from drillmaster.kb.scenario import Scenario
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import Entity, Trace

# By a type and the values of its attributes that an entity showed: that entity, and its map's size.
Specimens = dict[tuple[Value, tuple[Any, ...]], tuple[Entity, tuple[float, ...]]]


def changes(old: Schema, new: Schema) -> Iterator[str]:
    """What has gone, or has another meaning. A schema may gain anything, a role included."""
    meanings = _meanings(new)
    for what, meaning in _meanings(old).items():
        if what not in meanings:
            yield f"{what} is missing"
        elif meanings[what] != meaning:
            yield f"{what} is not the same"
    for name, values in old.type_values.items():
        added = new.type_values.get(name, {}).keys() - values.keys()
        yield from (f"the {key} of {name} is not the same" for key in old.attribute if key in added)


def _meanings(schema: Schema) -> dict[str, object]:
    return {
        **{f"the attribute {a.name}": (a.kind, a.limit) for a in schema.attributes},
        **{f"the role of {a.name}": a.role for a in schema.attributes if a.role},
        **{
            f"the {'fluent' if p.numeric else 'predicate'} {p.name}": p.parameters
            for p in schema.predicates
        },
        **{f"the command {c.name}": (c.parameters, c.tactic) for c in schema.commands},
        **{f"the type {kind.name}": kind.parent for kind in schema.types},
        **{f"the {k} of {t.name}": value for t in schema.types for k, value in t.values.items()},
        **{f"the constant {name}": kind for name, kind in schema.constants.items()},
        **{f"the owner {name}": name in schema.rivals for name in schema.owners},
        "the player": (schema.player, schema.ally),
    }


def check_game(holder: object, stored: Schema, schema: Schema) -> None:
    if stored.game != schema.game:
        raise InputError(
            f"{holder} knows {stored.game}, not {schema.game}; use a file for each game"
        )


def check_same_game(
    holder: object, stored: Schema, schema: Schema, remedy: str = "learn it again"
) -> None:
    check_game(holder, stored, schema)
    for change in changes(stored, schema):
        raise InputError(
            f"{holder} knows another version of {schema.game}: in this one, {change}; {remedy}"
        )


def check_rules(holder: object, stored: Mapping[str, Value], rules: Mapping[str, Value]) -> None:
    for key, value in rules.items():
        if str(stored.get(key, value)).lower() != str(value).lower() and stored[key] != value:
            raise InputError(
                f"{holder} is for {key} {stored[key]}, not {key} {value}, which has other rules; "
                f"use a knowledge base for each {key}"
            )


def rules_of(schema: Schema, scenario: Scenario) -> dict[str, Value]:
    return {key: scenario.settings.get(key, default) for key, default in schema.rules.items()}


def specimens(schema: Schema, traces: Iterable[Trace]) -> Specimens:
    """Where traces do not name their rules, the values that their entities carry may show them.

    A value that is there in the middle of a game may have been gained in it, and shows nothing,
    unless the game is known to have settings that change its rules.
    """
    return {
        (entity["type"], type_values_of(schema, entity)): (entity, trace.size)
        for trace in traces
        if schema.rules or not trace.frame
        for entity in trace.entities
        if "type" in entity
    }


def type_values_of(schema: Schema, entity: Entity) -> tuple[tuple[str, Value], ...]:
    """Those in which an entity differs from its type, though no map can set them."""
    shared = schema.type_values.get(str(entity["type"]), {})
    return tuple(
        (name, value)
        for name, value in sorted(entity.items())
        if shared.get(name, value) != value and not schema.attribute[name].settable
    )

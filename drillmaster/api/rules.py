"""Keeps a knowledge base to one set of rules: the settings that change them, and the game itself."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from drillmaster.agent_bridge.client import Client
from drillmaster.api.jobs import Spread, in_process, schema_of
from drillmaster.api.knowledge import check_unaided, current, knowledge_for
from drillmaster.curricula.audit import Audit
from drillmaster.curricula.maps import Map
from drillmaster.curricula.scripts import Script
from drillmaster.files.paths import File
from drillmaster.kb.compatibility import (
    Specimens,
    check_rules,
    rules_of,
    specimens,
    type_values_of,
)
from drillmaster.kb.errors import InputError
from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Value, text
from drillmaster.kb.scenario import Scenario
from drillmaster.kb.schema import Schema
from drillmaster.kb.sources import sources
from drillmaster.kb.store import Store


def ruled(maps: list[Map]) -> Schema:
    """The game's schema, with the rules that all these maps have."""
    schema = maps[0].reader.schema
    rules = rules_of(schema, maps[0].scenario)
    for found in maps:
        with found.document.blamed():
            check_rules("the first map", rules, rules_of(schema, found.scenario))
    return replace(schema, rules=rules)


def knowledge_on(kb: File | Knowledge, maps: list[Map], game: Client | Spread) -> Knowledge:
    """The events, for use on these maps. The file is left as it is."""
    schema = ruled(maps)
    if isinstance(kb, Knowledge):
        knowledge_for(kb, schema)
        check_rules("this knowledge", kb.schema.rules, schema.rules)
        return kb
    with Store(Path(kb)) as store:
        knowledge = current(store, schema)
        check_settings(store, schema, game)
    return knowledge


def check_settings(store: Store, schema: Schema, game: Client | Spread) -> None:
    """Where the file does not name its rules, its scripts or its entities must fit them."""
    check_unaided(store, schema)
    check_rules(store.path, store.schema.rules, schema.rules)
    if schema.rules.keys() <= store.schema.rules.keys():
        return
    spread = in_process(game) if isinstance(game, Client) else game
    played = list(store.played(store.entries(), Script))
    if script := next((script for _, _, script in played if script), None):
        used = rules_of(schema_of(spread), Scenario(**script.scenario))
        check_rules(store.path, used, schema.rules)
        return
    seen = specimens(schema, (trace for _, trace, _ in played))
    [kind] = spread(_misfit, [(schema, seen)])
    if kind:
        named = ", ".join(f"{key} {value}" for key, value in schema.rules.items())
        raise InputError(
            f"{store.path} was not learned with {named}, where a {kind} has other values; "
            f"use a knowledge base for each {' and '.join(schema.rules)}"
        )


def check_unchanged(store: Store, found: Audit) -> None:
    for entry, trace in found.differing.items():
        source = next(source for source in sources(store) if source.id == entry.source)
        remedy = f"learn {source.name} again" if source.kind == "run" else f"forget {entry.stage}"
        raise InputError(
            f"{store.path} was learned under other rules: {text(trace.command)} in {entry.stage} "
            f"now goes another way; {remedy} first, or use a new file"
        )


def _misfit(client: Client, job: tuple[Schema, Specimens]) -> Value | None:
    """A type whose entities get other values under these rules than the stored ones have."""
    schema, seen = job
    needed = ("id", "type", schema.role.get("owner"), *schema.position)
    for (kind, values), (entity, size) in seen.items():
        unit = {name: value for name, value in entity.items() if name in needed}
        with suppress(InputError):  # it cannot stand alone on a map
            state = client.load(Scenario(size, units=[unit], settings=dict(schema.rules)))
            now = next((e for e in state.entities.values() if e["id"] == unit["id"]), None)
            if now and type_values_of(schema, now) != values:
                return kind
    return None

"""A knowledge base by its stages: the events of one, what it changed, and taking it out."""

import os
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from drillmaster.api.knowledge import derived, knowledge_for, rebuild
from drillmaster.files.paths import File
from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import text
from drillmaster.kb.runs import busy_error, is_busy
from drillmaster.kb.sources import remove, sources, storable
from drillmaster.kb.store import Entry, Store
from drillmaster.render.differences import differences
from drillmaster.results import Difference


def filtered(kb: File, effect: str | None, stage: str | None, priors: bool = True) -> Knowledge:
    """The events with that text in an effect, and with evidence from that stage."""
    knowledge = knowledge_for(kb, priors=priors)
    events = list(knowledge.events)
    if effect:
        events = [
            e for e in events if effect.lower() in text((*e.effects, *e.side_effects)).lower()
        ]
    if stage:
        with Store(Path(kb)) as store:
            numbers = {entry.number for entry in stage_named(store, stage)}
        events = [event for event in events if numbers.intersection(event.evidence)]
    return replace(knowledge, events=tuple(events))


def diff(old: File, new: File | None, since: str | None, until: str | None) -> list[Difference]:
    if new is None and since is None and until is None:
        raise InputError("give a second knowledge base, or a stage with --since or --until")
    return differences(_as_of(old, since), _as_of(new or old, until))


def _as_of(kb: File, stage: str | None) -> Knowledge:
    if stage is None:
        return knowledge_for(kb)
    with Store(Path(kb)) as store:
        return derived(store, store.schema, stage_named(store, stage)[-1].number)


def forget(kb: File, stage: str) -> int:
    with Store(Path(kb)) as store, store.transaction():
        before, entries = sum(store.executions().values()), stage_named(store, stage, unused=True)
        known = {source.id: source for source in sources(store)}
        for key, name in {(entry.source, entry.stage) for entry in entries}:
            if is_busy(known[key]):
                raise busy_error(store, known[key])
            remove(store, key, name)
        # Of the files of one name in a knowledge base of format 1, the first holds all the entries.
        gone = {known[e.source].name for e in entries if not known[e.source].path}
        for source in known.values():
            if source.kind == "file" and not source.path and source.name in gone:
                remove(store, source.id)
        knowledge = rebuild(store)
    return before - sum(knowledge.executions.values())


def stage_named(store: Store, name: str, unused: bool = False) -> list[Entry]:
    """The entries of a watched file by its path, or else of a stage, or else of a curriculum."""
    entries, path, name = store.entries(unused), storable(os.path.realpath(name)), storable(name)
    named: dict[str, list[Entry]] = defaultdict(list)
    by_id = {source.id: source for source in sources(store)}
    for entry in entries:
        named[entry.stage].append(entry)
    stages = set(named)
    for entry in entries:
        if (whole := by_id[entry.source].name) not in stages:
            named[whole].append(entry)
    at_path = [entry for entry in entries if by_id[entry.source].path == path]
    if at_path and (name not in stages or all(e.purpose == "watch" for e in named[name])):
        return at_path
    return named[pick(name, named, "stage")]

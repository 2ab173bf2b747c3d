"""Questions to a knowledge base, and taking a stage out of it."""

from pathlib import Path

from msgspec.structs import replace

from drillmaster.files import File
from drillmaster.history import Difference, differences, stage_named
from drillmaster.kb.errors import InputError
from drillmaster.kb.events import Knowledge, Precondition
from drillmaster.kb.relations import Value, text
from drillmaster.kb.runs import busy_error, is_busy
from drillmaster.kb.sources import remove, sources
from drillmaster.kb.store import Store
from drillmaster.knowledge import derived, knowledge_for, rebuild
from drillmaster.results import Check, Explanation


def filtered(kb: File, effect: str | None, stage: str | None) -> Knowledge:
    """The events with that text in an effect, and with evidence from that stage."""
    knowledge = knowledge_for(kb)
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


def explain(
    map: File, kb: File | Knowledge, command: str, connect: str | None
) -> list[Explanation]:
    from drillmaster.opening import opened_maps, read_command
    from drillmaster.priors.rts.chance import applicability, chance_of, occurrence
    from drillmaster.priors.rts.situation import Situation
    from drillmaster.rules import knowledge_on

    with opened_maps(map, None, connect) as (client, [found]):
        knowledge, order = knowledge_on(kb, [found], client), read_command(found, command)
        at = Situation(found.load(client, 0), order)
    events, explanations = knowledge.by_command[order[0]], list[Explanation]()
    for event in events:
        about_other_type = any(
            not isinstance(p.quantity, tuple) and not p.holds(at.value(p.quantity))
            for p in event.preconditions
        )
        if about_other_type or not dict(event.entities).keys() <= at.bindings.keys():
            continue
        if any(p.quantity == ("otherwise",) for p in event.preconditions):
            applies = max(
                (applicability(e.event, at) for e in explanations if e.event.success), default=0
            )
            explanations.append(Explanation(event, event.probability * (1 - applies), ()))
            continue
        checks = tuple(_check(p, at.value(p.quantity)) for p in event.preconditions)
        chance = chance_of(event.effects[0], events, at) if event.success else occurrence(event, at)
        explanations.append(Explanation(event, chance, checks))
    return explanations


def _check(precondition: Precondition, value: Value | None) -> Check:
    margin = None
    if precondition.op in (">=", "<=") and not precondition.flag and isinstance(value, int | float):
        margin = (value - precondition.bound) * (1 if precondition.op == ">=" else -1)
    return Check(precondition, value, precondition.holds(value), margin)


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

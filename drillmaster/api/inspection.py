"""Questions to a knowledge base, and taking a stage out of it."""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from drillmaster.agent_bridge.launch import Connection
from drillmaster.api.knowledge import derived, knowledge_for, rebuild
from drillmaster.files.paths import Data, File
from drillmaster.files.plans import is_pddl
from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.events import OTHERWISE, Knowledge, Precondition
from drillmaster.kb.language import Reader
from drillmaster.kb.relations import Command, Value, text
from drillmaster.kb.runs import busy_error, is_busy
from drillmaster.kb.sources import remove, sources, storable
from drillmaster.kb.state import State, Trace
from drillmaster.kb.store import Entry, Store
from drillmaster.planner.plan import Prediction
from drillmaster.priors.rts import is_order, primitives_only
from drillmaster.render.differences import differences
from drillmaster.results import Check, Difference, Explanation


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


def explain(
    map: Data | State, kb: File | Knowledge, command: str, connect: Connection | None
) -> list[Explanation]:
    knowledge, state, order = _case(map, kb, command, connect)
    if is_order(order[0], state.schema):
        return _explained_by_prior(knowledge, state, order)
    return _explained(knowledge, state, order)


def predict(
    start: Data | State, kb: File | Knowledge, command: str, connect: Connection | None
) -> list[Prediction]:
    from drillmaster.planner.successors import successors
    from drillmaster.priors.rts.planning.outcomes import outcomes

    knowledge, state, order = _case(start, kb, command, connect)
    if is_order(order[0], state.schema):
        return outcomes(knowledge, state, order)
    is_primitive = state.schema.command[order[0]].primitive
    return successors(primitives_only(knowledge) if is_primitive else knowledge, state, order)


def _case(
    map: Data | State, kb: File | Knowledge, command: str, connect: Connection | None
) -> tuple[Knowledge, State, Command]:
    from drillmaster.api.opening import opened_maps, read_command
    from drillmaster.api.rules import knowledge_on

    if isinstance(map, State):
        types = {name: own["type"] for name, own in map.entities.items() if "type" in own}
        return knowledge_for(kb), map, Reader(map.schema, types, map.size).command(command)
    if not isinstance(map, Mapping) and is_pddl(Path(map)):
        from drillmaster.api.problems import opened_problem

        knowledge = knowledge_for(kb)
        problem, reader = opened_problem(Path(map), knowledge)
        try:
            return knowledge, problem.state, reader.command(command)
        except InputError as fault:
            raise InputError(f"a command for {map}, {fault}") from None
    with opened_maps(map, None, connect) as (client, [found]):
        knowledge, order = knowledge_on(kb, [found], client), read_command(found, command)
        return knowledge, found.load(client, 0), order


def _explained(knowledge: Knowledge, state: State, order: Command) -> list[Explanation]:
    from drillmaster.learner.checking import Starts

    facts = state.listed_facts()
    trace = Trace(order, list(state.entities.values()), state.size, state.frame, facts=facts)
    here, events = Starts(knowledge.schema, [trace]), knowledge.by_command[order[0]]

    def check(need: Precondition) -> Check:
        [value] = here.values(need.quantity)
        [bound] = here.values(need.bound) if need.op in (">=", "<=") else [None]
        return Check(need, value, bool(here.holds(need)[0]), _margin(need, value, bound))

    return [
        Explanation(e, float(chance), tuple(check(p) for p in e.preconditions if p != OTHERWISE))
        for e, [chance] in zip(events, here.chances(events), strict=True)
        if all(here.values(variable) == [value] for variable, value in e.arguments.items())
    ]


def _explained_by_prior(knowledge: Knowledge, state: State, order: Command) -> list[Explanation]:
    from drillmaster.priors.rts.chance import applicability, chance_of, occurrence
    from drillmaster.priors.rts.outlook import Outlook

    at = Outlook(knowledge, state, order)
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
    margin = _margin(precondition, value, precondition.bound)
    return Check(precondition, value, precondition.holds(value), margin)


def _margin(precondition: Precondition, value: Value | None, bound: object) -> float | None:
    if precondition.flag or not (isinstance(value, int | float) and isinstance(bound, int | float)):
        return None
    return (value - bound) * (1 if precondition.op == ">=" else -1)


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

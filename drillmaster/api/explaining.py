"""What the events say of one command on one map: its preconditions, and its outcomes."""

from pathlib import Path

from drillmaster.agent_bridge.launch import Connection
from drillmaster.api.knowledge import knowledge_for
from drillmaster.files.paths import Data, File, is_pddl
from drillmaster.kb.errors import prefixed
from drillmaster.kb.events import OTHERWISE, Knowledge, Precondition
from drillmaster.kb.language import Reader
from drillmaster.kb.relations import Command, Value
from drillmaster.kb.state import State, Trace
from drillmaster.planner.plan import Prediction
from drillmaster.priors.rts import is_order, primitives_only
from drillmaster.results import Check, Explanation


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
    if is_pddl(map):
        from drillmaster.api.problems import opened_problem

        knowledge = knowledge_for(kb)
        problem, reader = opened_problem(Path(map), knowledge)
        with prefixed(f"a command for {map}, "):
            return knowledge, problem.state, reader.command(command)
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

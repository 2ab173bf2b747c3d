"""The states that one command may lead to, with the world's answer, as the planner sees them."""

from collections import defaultdict

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Command, Value
from drillmaster.kb.state import Ground, State
from drillmaster.planner.grounding import Grounding
from drillmaster.planner.layout import Key
from drillmaster.planner.plan import Prediction
from drillmaster.planner.problem import Domain, Goal, Request
from drillmaster.planner.spares import spares
from drillmaster.planner.task import Task, Work
from drillmaster.planner.universe import MADE, SPENT


def successors(knowledge: Knowledge, state: State, command: Command) -> list[Prediction]:
    """The likeliest first. Their probabilities add up to 1."""
    domain = Domain(knowledge)
    made = dict.fromkeys(spares(domain.schema, domain.operators((), False), ()), 2)
    task = Task(Grounding(domain, Request(state, Goal(()), only=command), made, False), Work())
    own = [at for at in task.applicable(task.start).tolist() if task.actions[at].command == command]
    found = task.outcomes(task.start, own[0]) if own else task.answers(task.start)
    shares: dict[tuple[tuple[Ground, Value | None], ...], float] = defaultdict(float)
    for key, share in found.items():
        shares[tuple(_changes(task, key, state).items())] += share
    ranked = sorted(shares.items(), key=lambda pair: -pair[1])
    return [Prediction(round(p, 9), dict(each), _after(state, dict(each))) for each, p in ranked]


def _changes(task: Task, key: Key, state: State) -> dict[Ground, Value | None]:
    """A new entity is called `new1`, `new2` and so on, and comes with its type."""
    found = {fluent: new for fluent, (_, new) in task.differences(task.start, key).items()}
    made = [fluent[1] for fluent in found if fluent[0] == MADE]
    free = (f"new{n}" for n in range(1, len(state.entities) + len(made) + 1))
    names = dict(zip(made, (name for name in free if name not in state.entities), strict=False))
    facts = task.grounding.universe.facts
    types = {("type", entity): facts["type", entity] for entity in made}
    return {
        tuple(names.get(part, part) for part in fluent): names.get(value or "", value)
        for fluent, value in (types | found).items()
        if fluent[0] not in (MADE, SPENT)
    }


def _after(before: State, changes: dict[Ground, Value | None]) -> State:
    state, schema = before.copy(), before.schema
    closed = {predicate.name for predicate in schema.predicates if not predicate.numeric}
    for fluent, value in changes.items():
        name = str(fluent[0])
        if name == "type" or name in schema.attribute:
            own = {"id": fluent[1], **state.entities.get(fluent[1], {}), name: value}  # type: ignore[arg-type]
            state.entities[fluent[1]] = {k: v for k, v in own.items() if v is not None}  # type: ignore[index]
        elif value is None or (name in closed and not value):
            state.facts.pop(fluent, None)
        else:
            state.facts[fluent] = value
    return state

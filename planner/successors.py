"""The states that one command may lead to, with the world's answer, as the planner sees them."""

from collections import defaultdict
from itertools import product

from drillmaster.kb.events import Knowledge
from drillmaster.kb.operators import Operator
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
    task, action = _grounded(domain, state, command, made)
    found = task.answers(task.start) if action is None else task.outcomes(task.start, action)
    shares: dict[tuple[tuple[Ground, Value | None], ...], float] = defaultdict(float)
    for key, share in found.items():
        shares[tuple(_changes(task, key, state).items())] += share
    ranked = sorted(shares.items(), key=lambda pair: -pair[1])
    return [Prediction(round(p, 9), dict(each), _after(state, dict(each))) for each, p in ranked]


def likeliest(
    domain: Domain, state: State, command: Command
) -> tuple[Operator, float, dict[Ground, Value]] | None:
    """Of the command's operators that apply, the likeliest, its chance, and what it changes.

    What it creates is left out, and so is the world's answer.
    """
    task, action = _grounded(domain, state, command, {})
    if action is None:
        return None
    branches, chances = task.actions[action].branches, defaultdict[int, float](float)
    draws = task.draws(task.start, action)
    for draw, (at, branch) in product(draws, enumerate(branches)):
        chances[at] += draw.chance * bool(branch.operator and draw.taken[at])
    best = max(chances, key=chances.__getitem__)
    if not ((operator := branches[best].operator) and chances[best]):
        return None
    after = task.after(task.start, action, next(draw for draw in draws if draw.taken[best]))
    known = {f: value for f, value in _changes(task, after, state).items() if value is not None}
    return operator.stated, round(chances[best], 9), known


def _grounded(
    domain: Domain, state: State, command: Command, made: dict[str, int]
) -> tuple[Task, int | None]:
    """With the command's action, if it applies."""
    task = Task(Grounding(domain, Request(state, Goal(()), only=command), made, False), Work())
    own = (at for at in task.applicable(task.start).tolist() if task.actions[at].command == command)
    return task, next(own, None)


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

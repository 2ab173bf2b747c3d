"""Aims a command, at a goal or at whatever fits, without knowing what the command does."""

from itertools import product
from math import prod
from random import Random
from typing import Any

from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import COMPARISONS, Command, Relation, alternatives, atoms, subject
from drillmaster.kb.schema import Parameter, Signature
from drillmaster.kb.situation import is_true
from drillmaster.kb.state import State

# Relations with these words suggest no arguments.
UNAIMED = frozenset({"exists", "forall", "imply", "frame", "most", "manhattan", "chebyshev"})
MAX_GROUNDINGS = 1000  # of one name


def meanings(
    signature: Signature, state: State, goal: Relation | None, anywhere: bool = False
) -> list[Command]:
    """The commands that a name stands for.

    That is the one which the goal suggests. Failing that, it is every grounding that acts on an
    entity of the goal; without a goal, or with `anywhere`, every grounding.
    """
    domains = [fitting(parameter, state) for parameter in signature.parameters]
    if goal and (command := aimed(signature, state, goal)) and _fits(command, state):
        return [command]
    if anywhere or not goal:
        return _groundings(signature, domains, state)
    named, found = set(_named(_open(goal, state), state)), list[Command]()
    for at, parameter in enumerate(signature.parameters):
        if parameter.kind == "entity":
            targets = [entity for entity in domains[at] if entity in named]
            found += _groundings(signature, [*domains[:at], targets, *domains[at + 1 :]], state)
    return list(dict.fromkeys(found))


def fitting(parameter: Parameter, state: State) -> list[Any]:
    """Its well-typed arguments. Points and numbers cannot be listed, so it has none of those."""
    schema = state.schema
    if parameter.kind in ("actor", "entity"):
        entities = state.ready(schema.player) if parameter.kind == "actor" else state.living()
        return [e for e in entities if schema.is_a(state.get(e, "type"), parameter.type)]
    return list(schema.type_values if parameter.kind == "type" else parameter.choices)


def aimed(
    signature: Signature, state: State, goal: Relation, rng: Random | None = None
) -> Command | None:
    """The command, with arguments copied from the goal's open relations.

    An argument that the goal does not suggest is drawn at random or, without `rng`, there is none.
    """
    relations = _open(goal, state)
    suggested = _suggestions(relations, state)
    words = [word for relation in relations for word in atoms(relation[1:])]
    arguments = [
        next((word for word in words if word in parameter.choices), suggested.get(parameter.kind))
        for parameter in signature.parameters
    ]
    for at, parameter in enumerate(signature.parameters):
        if arguments[at] is None and rng:
            arguments[at] = rng.choice(_choices(parameter, state, arguments) or [None])
    return None if None in arguments else (signature.name, *arguments)


def _groundings(signature: Signature, domains: list[list[Any]], state: State) -> list[Command]:
    """Less those in which the actor acts on itself."""
    if (count := prod(map(len, domains))) > MAX_GROUNDINGS:
        raise InputError(
            f"{signature.name} stands for {count:,} commands here, and the limit is "
            f"{MAX_GROUNDINGS:,}; write out those to try, or use a smaller map"
        )
    commands = ((signature.name, *arguments) for arguments in product(*domains))
    return [c for c in commands if _entities(c, state).count(state.schema.actor(c)) < 2]


def _fits(command: Command, state: State) -> bool:
    pairs = zip(state.schema.command[command[0]].parameters, command[1:], strict=True)
    entities = _entities(command, state)
    return len({*entities}) == len(entities) and all(
        word in fitting(p, state) for p, word in pairs if p.kind in ("actor", "entity")
    )


def _entities(command: Command, state: State) -> list[Any]:
    pairs = zip(state.schema.command[command[0]].parameters, command[1:], strict=True)
    return [word for parameter, word in pairs if parameter.kind in ("actor", "entity")]


def _open(goal: Relation, state: State) -> list[Relation]:
    simple = (r for r in next(alternatives(goal)) if UNAIMED.isdisjoint(atoms(r)))
    return [r for r in simple if not is_true(r, state)]


def _named(relations: list[Relation], state: State) -> list[Any]:
    named = [word for relation in relations for word in atoms(subject(relation)[1:])]
    for relation in relations:
        if (term := subject(relation))[0] == "count" and term[2] != state.schema.player:
            named += state.ready(term[2], term[1])
    return named


def _suggestions(relations: list[Relation], state: State) -> dict[str, Any]:
    schema, ours, named = state.schema, state.ready(state.schema.player), _named(relations, state)
    found: dict[str, Any] = {
        "actor": next((entity for entity in named + list(ours) if entity in ours), None),
        "entity": next((e for e in named if e in state.living() and e not in ours), None),
        "type": next((word for word in named if word in schema.type_values), None),
    }
    kinds = dict(zip(schema.position, "xy", strict=False))
    wanted = {
        kinds.get(relation[1][0], "number"): relation[2]
        for relation in relations
        if relation[0] in COMPARISONS and isinstance(relation[2], int | float)
    }
    anchor = found["actor"] if wanted.keys() & {"x", "y"} else found["entity"]
    return found | dict(zip("xy", state.position(anchor) or (), strict=False)) | wanted


def _choices(parameter: Parameter, state: State, taken: list[Any]) -> list[Any]:
    kind = parameter.kind
    if kind in ("x", "y"):
        return list(range(int(state.size["xy".index(kind)]))) if state.size else []
    if kind == "entity":
        return [entity for entity in state.living() if entity != taken[0]]
    if kind == "type":
        return list(state.schema.type_values)
    return [1, 2, 3] if kind == "number" else list(parameter.choices)

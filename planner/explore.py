"""Aims a command at a goal without knowing what the command does."""

from random import Random
from typing import Any

from drillmaster.kb.relations import COMPARISONS, Command, Relation, alternatives, atoms, subject
from drillmaster.kb.schema import Parameter, Signature
from drillmaster.kb.situation import is_true
from drillmaster.kb.state import State

# Relations with these words suggest no arguments.
UNAIMED = frozenset({"exists", "forall", "imply", "frame", "most", "manhattan", "chebyshev"})


def aimed(
    signature: Signature, state: State, goal: Relation, rng: Random | None = None
) -> Command | None:
    """The command, with arguments copied from the goal's open relations.

    An argument that the goal does not suggest is drawn at random or, without `rng`, there is none.
    """
    simple = (r for r in next(alternatives(goal)) if UNAIMED.isdisjoint(atoms(r)))
    relations = [r for r in simple if not is_true(r, state)]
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


def _suggestions(relations: list[Relation], state: State) -> dict[str, Any]:
    schema, ours = state.schema, state.ready(state.schema.player)
    named = [word for relation in relations for word in atoms(subject(relation)[1:])]
    for relation in relations:
        if (term := subject(relation))[0] == "count" and term[2] != schema.player:
            named += state.ready(term[2], term[1])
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

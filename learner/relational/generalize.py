"""Recordings in, one success event for each command that was seen.

No failure is there to show which conditions matter, so an event starts from all that held before
every success, and each precondition is marked as unconfirmed.
"""

from collections.abc import Iterable

from drillmaster.kb.events import Event, Knowledge, Precondition
from drillmaster.kb.relations import Relation
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import Recording
from drillmaster.learner.relational.experience import Experience
from drillmaster.learner.relational.joins import Witnesses
from drillmaster.learner.relational.literals import Literals


def generalize_recordings(schema: Schema, recordings: Iterable[tuple[int, Recording]]) -> Knowledge:
    experience = Experience(schema, recordings)
    witnesses, events = Witnesses(experience.states), []
    seen = {name: uses for name, uses in experience.uses.items() if uses.patterns}
    numeric = _numeric_models(experience) if any(uses.fluents for uses in seen.values()) else {}
    literals = {name: Literals(uses, experience, witnesses) for name, uses in seen.items()}
    essential = {
        model.placed(need)
        for model in literals.values()
        for need in model.holds
        if need not in model.implied and need[0] in experience.changing
    }
    for name, uses in seen.items():
        needs, effects = literals[name].preconditions(essential), literals[name].effects()
        bounds, changes, unexplained = numeric.get(name, ([], [], []))
        events.append(
            Event(
                name,
                True,
                round((uses.count + 0.5) / (uses.count + 1), 3),
                tuple(map(_precondition, [*needs, *bounds])),
                (*effects, *changes),
                tuple(("changes", fluent) for fluent in unexplained),
                tuple(hold for hold in literals[name].holds if hold in needs),
                entities=tuple((p.variable, (p.type,)) for p in uses.signature.parameters),
                duration=1,
                evidence=tuple(uses.recordings),
                steps=uses.count,
            )
        )
    return Knowledge(
        schema,
        tuple(events),
        {name: uses.count for name, uses in experience.uses.items() if uses.count},
    )


def _numeric_models(
    experience: Experience,
) -> dict[str, tuple[list[Relation], list[Relation], list[Relation]]]:
    from drillmaster.learner.relational.numbers import Numbers, atoms_of  # numpy is slow to import

    models = {
        name: Numbers(u, experience)
        for name, u in experience.uses.items()
        if u.patterns and u.fluents
    }
    effects = [effect for model in models.values() for effect in model.effects.values()]
    amounts = {
        fluent[0] for way, _, amount in effects if way != "assign" for fluent in atoms_of(amount)
    }
    spent = {e[1][0] for e in effects if e[0] == "decrease"} - experience.negative
    dwindling = spent - {e[1][0] for e in effects if e[0] != "decrease"}
    return {
        name: (
            model.preconditions(amounts, dwindling, spent) if model.fluents else [],
            list(model.effects.values()),
            model.unexplained,
        )
        for name, model in models.items()
    }


def _precondition(relation: Relation) -> Precondition:
    if relation[0] in (">=", "<="):
        return Precondition(relation[1], relation[0], relation[2], confirmed=False)
    if relation[0] == "=":
        return Precondition(relation[1], "in", (relation[2],), confirmed=False)
    if relation[0] == "not":
        return Precondition(relation[1], "<=", 0, flag=True, confirmed=False)
    return Precondition(relation, ">=", 1, flag=True, confirmed=False)

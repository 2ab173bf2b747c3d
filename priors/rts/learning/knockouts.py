"""Experiments that take a success apart, one thing at a time, to find what it needed.

After one success every unit and stock on the map might be a requirement. Each is removed in turn,
and stays out if the command still works; then each price is tried exactly, and one short.
"""

from dataclasses import replace

from drillmaster.kb.relations import Id, Relation, subject
from drillmaster.kb.schema import Schema
from drillmaster.learner.edits import Editor, Experiment
from drillmaster.learner.experiments import Series
from drillmaster.priors.rts.situation import Situation

# Shares of the target's distance, to see what a round's time hangs on.
SHIFTS = (0.5, 0.75, 1.25, 1.5, 1.75, 2.0)


def is_economic(effect: Relation, schema: Schema) -> bool:
    return subject(effect)[0] in ("count", *schema.stocks)


def knockouts(editor: Editor, effects: list[Relation]) -> Series:
    success, schema, at = editor.first, editor.schema, Situation(*editor.first)
    prices = {e[1][0]: e[2] for e in effects if e[0] == "decrease" and e[1][0] in schema.stocks}
    held = [name for name in schema.stocks if success.state.get(schema.player, name)]
    least = _restocked(success, {name: prices.get(name, 0) for name in held})
    if held and not (yield least):
        least = success
    groups = _bystanders(editor)
    bare = _without(least, [entity for group in groups for entity in group])
    if groups and (yield bare):
        least, groups = bare, []
    for group in groups:
        smaller = _without(least, group)
        least = smaller if (yield smaller) else least
    for name, price in prices.items():
        yield _restocked(least, {name: price - 1})
    for other in editor.retyped(least):  # noqa: UP028 (it cannot be sent to)
        yield other
    if at.aim is not None and at.path:
        for share in SHIFTS:
            yield _moved(least, at.aim, at.path.at(at.path.length * share))


def _bystanders(editor: Editor) -> list[list[Id]]:
    """The other entities that may be removed, by type."""
    groups: dict[str, list[Id]] = {}
    state, named = editor.first.state, editor.named()
    for entity in editor.free(state):
        if entity not in named:
            groups.setdefault(state.get(entity, "type"), []).append(entity)
    return list(groups.values())


def _without(experiment: Experiment, entities: list[Id]) -> Experiment:
    left = {e: values for e, values in experiment.state.entities.items() if e not in entities}
    return experiment._replace(state=replace(experiment.state, entities=left))


def _restocked(experiment: Experiment, amounts: dict[str, float]) -> Experiment:
    state = experiment.state.copy()
    for name, amount in amounts.items():
        state.set(state.schema.player, name, amount)
    return experiment._replace(state=state)


def _moved(experiment: Experiment, entity: Id, point: tuple[float, ...]) -> Experiment:
    state = experiment.state.copy()
    for axis, value, side in zip(state.schema.position, point, state.size, strict=False):
        state.set(entity, axis, round(min(max(value, 0), side - 1)))
    return experiment._replace(state=state)

"""The types with one entity on every map, which the commands act on without naming it."""

from __future__ import annotations

from collections import Counter, defaultdict
from weakref import WeakKeyDictionary

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.state import THE
from drillmaster.learner.scope import Scope
from drillmaster.learner.timeline import Floats, Timeline

_KNOWN: WeakKeyDictionary[Timeline, list[str]] = WeakKeyDictionary()


def protagonists(timeline: Timeline) -> list[str]:
    """The one that the commands steer most comes first."""
    if timeline not in _KNOWN:
        found = _protagonists(timeline)
        _KNOWN[timeline] = sorted(found, key=lambda kind: -_steered(timeline, kind))
    return _KNOWN[timeline]


def avatar(timeline: Timeline) -> t.Term:
    """The player; or, if it has no place and commands name no actor, the first protagonist with one."""
    schema = timeline.schema
    placed = timeline.holders(schema.position[0]) if schema.position else ()
    bodies = [kind for kind in protagonists(timeline) if kind in placed]
    player = t.Const(schema.player)
    if not bodies or any(command.variable("actor") for command in schema.commands):
        return player
    own = Scope(timeline, timeline.times[:1], {}).value(t.Fluent(schema.position[0], (player,)))
    return t.Fluent(THE, (t.Const(bodies[0]),)) if np.isnan(own).all() else player


def _protagonists(timeline: Timeline) -> list[str]:
    found, changes = [], timeline.changes.take(timeline.in_step)
    subjects = timeline.grounds.arguments[changes.grounds, :1].ravel()
    for kind in timeline.types if THE not in timeline.schema.kinds else ():
        only = Scope(timeline, np.arange(len(timeline.cast_of)), {}).value(
            t.Fluent(THE, (t.Const(kind),))
        )
        times = changes.times[only[changes.times] == subjects] - 1
        commands = sum(np.isin(steps.times, times).any() for steps in timeline.steps.values())
        if (
            not np.isnan(only).any()
            and commands >= min(2, len(timeline.steps))
            and _always_acts(timeline, only)
        ):
            found.append(kind)
    return found


def _steered(timeline: Timeline, kind: str) -> int:
    """How many more of its moves are foretold by one who knows the command and its choices."""
    body = t.Fluent(THE, (t.Const(kind),))
    place = [t.Fluent(axis, (body,)) for axis in timeline.schema.position]
    moves: dict[tuple[object, ...], Counter[tuple[float, ...]]] = defaultdict(Counter)
    for name, steps in timeline.steps.items() if place else ():
        before, parameters = (
            Scope(timeline, steps.times, {}),
            timeline.schema.command[name].parameters,
        )
        shifts = np.nan_to_num(before.later().values(place) - before.values(place)).T
        chosen = steps.arguments[:, [parameter.kind == "choice" for parameter in parameters]]
        for at in np.flatnonzero(shifts.any(axis=1)):
            moves[name, *chosen[at]][*shifts[at]] += 1
    anyhow = sum(moves.values(), Counter())
    return sum(max(each.values()) for each in moves.values()) - max(anyhow.values(), default=0)


def _always_acts(timeline: Timeline, entity: Floats) -> bool:
    """Whether it is the actor of nearly every command that has one."""
    acted = [
        steps.arguments[:, at] == entity[steps.times]
        for name, steps in timeline.steps.items()
        for at, parameter in enumerate(timeline.schema.command[name].parameters)
        if parameter.kind == "actor"
    ]
    return not acted or np.concatenate(acted).mean() > 0.9

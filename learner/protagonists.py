"""The types with one entity on every map, which the commands act on without naming it."""

from __future__ import annotations

from weakref import WeakKeyDictionary

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.state import THE
from drillmaster.learner.scope import Scope
from drillmaster.learner.timeline import Floats, Timeline

_KNOWN: WeakKeyDictionary[Timeline, list[str]] = WeakKeyDictionary()


def protagonists(timeline: Timeline) -> list[str]:
    if timeline not in _KNOWN:
        _KNOWN[timeline] = _protagonists(timeline)
    return _KNOWN[timeline]


def avatar(timeline: Timeline) -> t.Term:
    """The player; or, if it has no place and commands name no actor, the protagonist that has one."""
    schema = timeline.schema
    placed = timeline.holders(schema.position[0]) if schema.position else ()
    bodies = [kind for kind in protagonists(timeline) if kind in placed]
    player = t.Const(schema.player)
    if len(bodies) != 1 or any(command.variable("actor") for command in schema.commands):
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


def _always_acts(timeline: Timeline, entity: Floats) -> bool:
    """Whether it is the actor of nearly every command that has one."""
    acted = [
        steps.arguments[:, at] == entity[steps.times]
        for name, steps in timeline.steps.items()
        for at, parameter in enumerate(timeline.schema.command[name].parameters)
        if parameter.kind == "actor"
    ]
    return not acted or np.concatenate(acted).mean() > 0.9

"""Drops the changes that the goal does not depend on, and the actions that are left with none."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from drillmaster.planner.actions import Action
from drillmaster.planner.circuit import FALSE, TRUE
from drillmaster.planner.grounding import Grounding

MAX_WAITS = 4


def relevant(grounding: Grounding) -> list[Action]:
    """The actions that matter, with only what matters of them and of the world's. Without a goal, all do."""
    circuit, everything = grounding.circuit, (*grounding.actions, grounding.world)
    writers = defaultdict(list)
    for action in everything:
        for change in action.changes:
            writers[change.fluent].append((action, change))
    draws: dict[Action, set[int]] = defaultdict(set)
    seen: set[int] = set()
    roots = [*(grounding.goals or writers), grounding.playing()]
    while roots:
        found, roots = list(circuit.below(roots, seen)), []
        for action, change in (pair for node in found for pair in writers.get(node, ())):
            roots += (change.value, change.guard, *_drawn(action, change.branch, draws[action]))
    for action in everything:
        action.changes = sorted(change for change in action.changes if change.fluent in seen)
        for number, branch in enumerate(action.branches):
            if branch.draw not in draws[action]:
                action.branches[number] = branch._replace(condition=FALSE, chance=FALSE)
    actions = [action for action in grounding.actions if action.changes]
    return [*actions, *_waits(grounding, actions)] if grounding.world.changes else actions


def _drawn(action: Action, branch: int | None, draws: set[int]) -> Iterator[int]:
    """The nodes that decide whether the branch is taken, but for those of known draws."""
    while branch is not None and (draw := action.branches[branch].draw) not in draws:
        draws.add(draw)
        yield from (action.precondition, action.duration)
        for other in action.branches:
            yield from (other.condition, other.chance) if other.draw == draw else ()
        branch = action.branches[branch].parent


def _waits(grounding: Grounding, actions: list[Action]) -> list[Action]:
    """Ways to let the world act: a command that never matters, or else some that fail."""
    circuit, playing = grounding.circuit, grounding.playing()
    busy = {action.command for action in actions if not action.doubted} | grounding.request.banned
    for command in grounding.commands(len(busy) + 1):
        if command not in busy:
            return [Action(command, precondition=playing)]
    fallible = (a for a in actions if a.precondition not in (TRUE, playing) and not a.doubted)
    return [
        Action(a.command, precondition=circuit.all((circuit.negated(a.precondition), playing)))
        for a in islice(fallible, MAX_WAITS)
    ]

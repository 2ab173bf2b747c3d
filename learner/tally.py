"""Operators as events, with the counts and the evidence that a replay gives them."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.kb.events import OTHERWISE, Event
from drillmaster.kb.notation import expression
from drillmaster.kb.operators import Operator
from drillmaster.learner.evidence import probability
from drillmaster.learner.replay import Replay
from drillmaster.learner.timeline import Mask
from drillmaster.learner.transitions import Transitions, same
from drillmaster.learner.world import Law
from drillmaster.learner.writes import draws, moves, settled, writes


def command_events(
    operators: Sequence[Operator], played: Replay, seen: Transitions
) -> Iterator[Event]:
    for at, operator in enumerate(operators):
        tried, shown = played.applies[at], played.outcomes == at
        rivals = sum(other.condition == operator.condition for other in operators)
        matched = int(shown.sum())
        if rivals > 1 or operator.chance != t.ONE:  # an execution may fit several outcomes
            matched = round(played.posteriors[at].sum())
        event = _counted(
            operator.event(seen.timeline.schema), seen, int(tried.sum()), matched, shown, rivals + 1
        )
        yield replace(event, holds=tuple(_holds(operator)))
    idle = ~played.applies[:-1].any(axis=0)
    if (shown := idle & (played.outcomes == len(operators))).any():
        failure = Event(seen.command, False, 1.0, (OTHERWISE,))
        yield _counted(failure, seen, int(idle.sum()), int(shown.sum()), shown)


def world_events(laws: Sequence[Law]) -> Iterator[Event]:
    for operator, seen in ((operator, law.rows) for law in laws for operator in law.operators):
        tried = seen.before.holds(operator.condition) & _may_show(operator, seen)
        shown = np.zeros(seen.size, bool)
        for chance, effects in draws(operator.effects, seen.before):
            result = settled(writes(effects, seen.before, tried), seen.after)
            after = np.nan_to_num(seen.after.lookup(None, result.keys, result.rows))
            wrong = np.bincount(result.rows, ~same(result.values, after), seen.size)
            shown |= tried & (chance > 0) & (wrong == 0)
        yield _counted(
            operator.event(seen.timeline.schema), seen, int(tried.sum()), int(shown.sum()), shown
        )


def _may_show(operator: Operator, seen: Transitions) -> Mask:
    """A rough effect shows even where it changes nothing."""
    found = writes(operator.effects, seen.before, np.ones(seen.size, bool))
    is_rough = np.bincount(found.rows, found.tolerances > 0, seen.size) > 0
    return moves(operator.effects, seen.before) | is_rough


def _counted(
    event: Event, seen: Transitions, tried: int, matched: int, shown: Mask, outcomes: int = 2
) -> Event:
    return replace(
        event,
        probability=round(probability(matched, tried, outcomes), 3),
        tried=tried,
        matched=matched,
        entities=tuple(_types(seen, shown)),
        usual_frames=float(np.median(seen.steps.frames[shown])) if shown.any() else 0,
        evidence=tuple(np.unique(seen.steps.sources[shown]).tolist()),
        steps=matched if seen.timeline.watched else 0,
    )


def _types(seen: Transitions, shown: Mask) -> Iterator[tuple[str, tuple[str, ...]]]:
    timeline = seen.timeline
    for parameter in getattr(timeline.schema.command.get(seen.command), "parameters", ()):
        if parameter.kind not in ("actor", "entity"):
            continue
        if timeline.watched:
            yield parameter.variable, (parameter.type,)
            continue
        codes = seen.before.value(t.Fluent(t.TYPE, (t.Var(parameter.variable),)))[shown]
        kinds = np.unique(codes[~np.isnan(codes)])
        yield parameter.variable, tuple(str(timeline.codes.decoded(code)) for code in kinds)


def _holds(operator: Operator) -> Iterator[tuple[object, ...]]:
    """The conditions that none of the effects touches."""
    touched = {
        node.fluent
        for node in t.nodes(operator.effects)
        if isinstance(node, t.Assign | t.Increase | t.Vary)
    }
    for condition in t.conjuncts(operator.condition):
        if not touched.intersection(t.nodes(condition)):
            yield expression(condition)

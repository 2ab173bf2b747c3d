"""Whose turn it is among a plan's steps, and whether one that was given has had its effects."""

from collections.abc import Collection, Iterator

from drillmaster.kb.relations import Id
from drillmaster.kb.state import State, Trace
from drillmaster.planner.plan import Step
from drillmaster.priors.rts.drafts import product_of
from drillmaster.priors.rts.situation import Situation, is_true


def turns(
    waiting: dict[int, Step], blocked: Collection[int], state: State, commands_left: int
) -> Iterator[int]:
    """The steps that can start. Those of a timetable keep their order, and wait until affordable."""
    state, in_order = state.copy(), True
    for number, step in waiting.items():
        timed = step.start is not None
        due = number not in blocked and (not timed or (in_order and _affordable(step, state)))
        in_order = in_order and (due or not timed)
        if due and (commands_left := commands_left - len(step.commands)) >= 0:
            _pay(step, state)
            yield number


def has_happened(step: Step, trace: Trace, now: State) -> bool:
    """An amount need only have gone the right way."""
    for effect in step.effects:
        if effect[0] in ("increase", "decrease", "yields"):
            before = Situation(trace.start(now.schema)).value(effect[1])
            effect = ("<" if effect[0] == "decrease" else ">", effect[1], before)
        if not is_true(effect, now):
            return False
    return True


def product(step: Step, trace: Trace, now: State, claimed: Collection[Id]) -> Id | None:
    """The entity that the step has made. Those `claimed` are known to be other steps'."""
    if trace.ended is None:
        return None
    _, kind, owner = product_of(step)
    old = {*(entity["id"] for entity in trace.entities), *claimed}
    return next((entity for entity in now.ready(owner, kind) if entity not in old), None)


def _affordable(step: Step, state: State) -> bool:
    return all(is_true(need, state) for need in step.needs)


def _pay(step: Step, state: State) -> None:
    for effect in step.effects:
        if effect[0] == "decrease" and effect[1][0] in state.schema.stocks:
            name, player = effect[1]
            state.set(player, name, state.get(player, name) - effect[2])

"""Plays a match against a rival, with a decision at every frame in which something changed."""

import time
from collections.abc import Callable

from drillmaster.curricula.match import Match
from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Id
from drillmaster.planner.plan import Step
from drillmaster.priors.rts.planning.contest.strategist import Strategist

RETRY_AFTER = 10  # frames, before a unit whose order ended at once gets the same one again


def contest(
    match: Match,
    knowledge: Knowledge,
    max_commands: int,
    on_decision: Callable[[float], None] = lambda _: None,
) -> str:
    """Returns the verdict. `on_decision` hears how many seconds each decision took."""
    state, strategist = match.state, Strategist(knowledge)
    doing: dict[Id, Step] = {}
    given: dict[object, int] = {}
    changed, deadline = True, state.frame + 20 * state.schema.patience
    while not match.achieved:
        if match.over or state.frame > deadline:
            return "the game is over"
        if len(match.commands) >= max_commands and not doing:
            return "out of commands"
        if changed or state.frame % RETRY_AFTER == 0:
            started = time.perf_counter()
            steps = strategist.steps(state, doing)
            on_decision(time.perf_counter() - started)
            steps = [
                s
                for s in steps
                if s.purpose[0] == "not"
                or given.get(s.command, -RETRY_AFTER) <= state.frame - RETRY_AFTER
            ]
            if steps := steps[: max_commands - len(match.commands)]:
                match.order([step.command for step in steps])
                doing |= {step.actors(state.schema)[0]: step for step in steps}
                given |= dict.fromkeys((step.command for step in steps), state.frame)
        run = match.advance(1)
        changed = bool(run.changes or run.ended)
        doing = {unit: step for unit, step in doing.items() if unit not in run.ended}
    return "achieved"

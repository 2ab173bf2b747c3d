"""Picks the planner and the source of plans for a game: a prior's, if the game opts into one."""

from random import Random
from typing import Protocol

from drillmaster.curricula.executor import Executor
from drillmaster.curricula.experience import Experience
from drillmaster.curricula.match import Match
from drillmaster.curricula.plan_source import PlanSource
from drillmaster.curricula.rts_player import RtsPlayer
from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Relation
from drillmaster.kb.state import State
from drillmaster.planner.plan import MAX_STEPS, Plan
from drillmaster.priors.genres import is_rts
from drillmaster.priors.grid import is_grid
from drillmaster.priors.rts import orders_only
from drillmaster.priors.rts.matches import is_match, knows_primitives
from drillmaster.priors.rts.planning.planner import Planner as RtsPlanner
from drillmaster.priors.rts.planning.selectors import Selector


class Plans(Protocol):
    def plan(self, state: State, goal: Relation, max_steps: int = MAX_STEPS) -> Plan: ...


def planner_for(knowledge: Knowledge, selector: Selector = None) -> Plans:
    return _RtsPlanners(knowledge, selector) if is_rts(knowledge.schema) else _Planners(knowledge)


class _RtsPlanners:
    """Of a match, only the opening can be known."""

    def __init__(self, knowledge: Knowledge, selector: Selector) -> None:
        self._knowledge, self._usual = knowledge, RtsPlanner(orders_only(knowledge), selector)

    def plan(self, state: State, goal: Relation, max_steps: int = MAX_STEPS) -> Plan:
        if not _is_contest(goal, state, self._knowledge):
            return self._usual.plan(state, goal, max_steps)
        from drillmaster.priors.rts.matches.commander import Commander
        from drillmaster.priors.rts.matches.compiling import rules_of

        return Commander(rules_of(self._knowledge), state).opening(state, max_steps)


class _Planners:
    """The grid prior's for the maps and goals that it serves, and else the general one."""

    def __init__(self, knowledge: Knowledge) -> None:
        from drillmaster.planner.planner import Planner  # loads numba

        self._knowledge, self._general = knowledge, Planner(knowledge)

    def plan(self, state: State, goal: Relation, max_steps: int = MAX_STEPS) -> Plan:
        if not is_grid(state, goal, self._knowledge):
            return self._general.plan(state, goal, max_steps)
        from drillmaster.priors.grid.planner import GridPlanner

        return GridPlanner(self._knowledge).plan(state, goal, max_steps)


def executor_for(
    match: Match,
    experience: Experience,
    rng: Random,
    max_commands: int = MAX_STEPS,
    selector: Selector = None,
) -> Executor:
    return Executor(_source(match, experience, max_commands, selector, rng), rng)


def _source(
    match: Match, experience: Experience, max_commands: int, selector: Selector, rng: Random
) -> PlanSource:
    assert match.goal
    if is_grid(match.state, match.goal, experience.knowledge):
        from drillmaster.curricula.grid_player import GridPlayer  # loads numba

        return GridPlayer(match, experience, max_commands)
    if not is_rts(match.state.schema):
        from drillmaster.curricula.player import Player  # loads numba

        return Player(match, experience, max_commands)
    if _is_contest(match.goal, match.state, experience.knowledge):
        from drillmaster.curricula.contest import Contest  # loads numba

        return Contest(match, experience, max_commands, rng.getrandbits(30))
    return RtsPlayer(match, experience, max_commands, selector)


def _is_contest(goal: Relation, state: State, knowledge: Knowledge) -> bool:
    return is_match(goal, state) and knows_primitives(knowledge)

"""Picks the planner and the executor for a game: a prior's, if the game opts into one."""

from random import Random
from typing import Protocol

from drillmaster.curricula.executor import Executor
from drillmaster.curricula.experience import Experience
from drillmaster.curricula.match import Match
from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Relation
from drillmaster.kb.state import State
from drillmaster.planner.plan import MAX_STEPS, Plan, Revision
from drillmaster.priors.rts import is_rts
from drillmaster.priors.rts.planning.planner import Planner as RtsPlanner
from drillmaster.priors.rts.planning.selectors import Selector


class Plans(Protocol):
    def plan(self, state: State, goal: Relation, max_steps: int = MAX_STEPS) -> Plan: ...


class Plays(Protocol):
    revisions: list[Revision]

    def run(self) -> str: ...


def planner_for(knowledge: Knowledge, selector: Selector = None) -> Plans:
    if is_rts(knowledge.schema):
        return RtsPlanner(knowledge, selector)
    from drillmaster.planner.planner import Planner  # loads numba

    return Planner(knowledge)


def executor_for(
    match: Match,
    experience: Experience,
    rng: Random,
    max_commands: int = MAX_STEPS,
    selector: Selector = None,
) -> Plays:
    if is_rts(match.state.schema):
        assert match.goal
        planner = RtsPlanner(experience.knowledge, selector)
        return Executor(
            match, planner, match.goal, rng, max_commands, experience.bank, experience.stage
        )
    from drillmaster.curricula.player import Player  # loads numba

    return Player(match, experience, rng, max_commands)

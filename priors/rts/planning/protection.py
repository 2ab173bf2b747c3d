"""The relations of a goal that hold at the start and must last, and how likely they are to.

A step's estimated side effects tell what it does to its own units. For a unit that has no order,
the events of walking are applied to standing still.
"""

from dataclasses import dataclass, replace
from math import prod
from statistics import fmean

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Id, Relation, subject
from drillmaster.kb.state import State
from drillmaster.planner.plan import Relations, Step
from drillmaster.priors.rts.chance import obstacles, occurrence
from drillmaster.priors.rts.drafts import Candidate, Draft
from drillmaster.priors.rts.planning.goals import named_in
from drillmaster.priors.rts.planning.projection import projected
from drillmaster.priors.rts.planning.steps import step_for
from drillmaster.priors.rts.situation import Situation, is_true

ESTIMATE_TRUST = 0.7  # the chance that a step has a side effect that comes without an amount
ERRORS = (0.5, 0.75, 1, 1.25, 1.5)  # equally likely ratios of a true amount to its estimate
LUCK = 0.02  # the chance that is left where all of them break a relation


@dataclass(frozen=True)
class Protection:
    knowledge: Knowledge
    relations: Relations = ()

    def units(self, state: State) -> list[Id]:
        """Those of ours whose existence or life is protected."""
        vital = (state.schema.role["existence"], *state.schema.lives)
        named = named_in((r for r in self.relations if subject(r)[0] in vital), state)
        return [unit for unit in state.ready(state.schema.player) if unit in named] if named else []

    def then(self, draft: Draft, step: Step) -> Draft:
        """The draft with one more step, whose probability now allows for what must last."""
        if (chance := self.chance(step, draft.state)) < 1:
            step = replace(step, probability=step.probability * chance)
        return draft.then(step, projected(draft.state, step))

    def chance(self, step: Step, state: State) -> float:
        """That the step, if it succeeds, leaves true those that are."""
        if not self.relations:
            return 1.0
        intact = list(filter(Situation(state).value, self.relations))
        if not _all_true(intact, projected(state, replace(step, side_effects=()))):
            return 0.0
        spared = list(filter(Situation(projected(state, _scaled(step, 0))).value, intact))
        kept = fmean(_all_true(spared, projected(state, _scaled(step, e))) for e in ERRORS)
        return max(kept, LUCK) * (1 if spared == intact else 1 - ESTIMATE_TRUST)

    def standing(self, unit: Id, state: State, frames: float) -> float:
        """The chance that a unit lasts for so long where it is, and what is protected of it too."""
        point, axis = state.position(unit), state.schema.position[0]
        chances = []
        for event in self.knowledge.events if point and frames > 0 else ():
            walk = next((e for e in event.effects if e[0] == "=" and e[1][0] == axis), None)
            if not (event.success and walk):
                continue
            command = state.schema.order(event.command, unit, None, point)
            at, events = (
                Situation(state, command, stay=frames),
                self.knowledge.by_command[command[0]],
            )
            if not at.tour("passing").contact:
                return 1.0
            step = step_for(Candidate(command, event, walk), (), events, at)
            lives = prod(1 - occurrence(failure, at) for failure in obstacles(events, walk))
            chances.append(lives * self.chance(replace(step, effects=()), state))
        return max(chances, default=1.0)


def is_vital(relation: Relation, state: State) -> bool:
    """Whether it is a bound on a life that holds now."""
    return subject(relation)[0] in state.schema.lives and is_true(relation, state)


def _all_true(relations: list[Relation], state: State) -> bool:
    return all(map(Situation(state).value, relations))


def _scaled(step: Step, factor: float) -> Step:
    effects = (
        (*effect[:2], factor * effect[2]) if effect[0] in ("increase", "decrease") else effect
        for effect in step.side_effects
    )
    return replace(step, side_effects=tuple(effects))

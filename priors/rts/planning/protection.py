"""The relations of a goal that hold at the start and must last, and whether a step leaves them true."""

from dataclasses import dataclass, replace
from statistics import fmean

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Id, Relation, subject
from drillmaster.kb.state import State
from drillmaster.planner.plan import Relations, Step
from drillmaster.priors.rts.drafts import LUCK, Draft
from drillmaster.priors.rts.fights.model import model_of
from drillmaster.priors.rts.planning.goals import named_in
from drillmaster.priors.rts.planning.projection import projected
from drillmaster.priors.rts.situation import Situation, is_true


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
        """That the step, if it succeeds, leaves true those that are. Amounts may be off a little."""
        if not self.relations:
            return 1.0
        intact = list(filter(Situation(state).value, self.relations))
        if not _all_true(intact, projected(state, replace(step, side_effects=()))):
            return 0.0
        error = model_of(self.knowledge).rule("error")
        ends = (projected(state, _scaled(step, f)) for f in (1 - error, 1, 1 + error))
        return max(LUCK, fmean(_all_true(intact, end) for end in ends))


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

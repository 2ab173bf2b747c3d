"""Chooses experiments: of several edits of a stage, the one whose outcome is least certain.

Every third experiment is taken blindly, since a rule cannot be unsure about a cause of failure
that it has not met. Experiments stop once a run of them has gone as the events foretold. A command
that deals in stocks or makes things is taken apart instead: see `knockouts`.
"""

from collections.abc import Callable
from random import Random

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Relation
from drillmaster.priors.rts.chance import chance_of
from drillmaster.priors.rts.learning.edits import Editor, Experiment
from drillmaster.priors.rts.learning.generate import Observation
from drillmaster.priors.rts.learning.knockouts import is_economic, knockouts
from drillmaster.priors.rts.situation import Situation

CANDIDATES = 8
BLIND_EVERY = 3
SURPRISE = 0.25
CALM_RUN = 20


class Experimenter:
    """The experiments on one command in one stage."""

    def __init__(self, first: Experiment, result: Observation, editor: Editor, rng: Random) -> None:
        self._editor, self._rng = editor, rng
        self._tried = [first]
        self._foretold: dict[Relation, float] = {}
        self._calm = 0
        self._worked: bool | None = None
        self._wanted = [
            effect for effect, _ in result.effects if is_economic(effect, first.state.schema)
        ]
        self._knockouts = knockouts(first, self._wanted, editor.types) if self._wanted else None
        if first.state.schema.command[first.command[0]].variable("type") and not self._wanted:
            self._calm = CALM_RUN  # chance edits would hardly hit on what it lacks

    def propose(self, knowledge: Callable[[], Knowledge]) -> Experiment | None:
        if self._knockouts:
            try:
                return self._knockouts.send(self._worked)
            except StopIteration:
                return None
        if self._calm >= CALM_RUN:
            return None
        blind = len(self._tried) % BLIND_EVERY == 1
        candidates = [self._candidate(blind) for _ in range(1 if blind else CANDIDATES)]
        known = knowledge()
        forecasts = [_forecast(known, candidate) for candidate in candidates]
        doubts = [max((p * (1 - p) for p in f.values()), default=0.25) for f in forecasts]
        at = doubts.index(max(doubts))
        self._tried.append(candidates[at])
        self._foretold = forecasts[at]
        return candidates[at]

    def review(self, observation: Observation) -> None:
        """Takes in how the last proposal went."""
        seen = dict(observation.effects)
        self._worked = all(effect in seen for effect in self._wanted)
        errors = [abs((effect in seen) - chance) for effect, chance in self._foretold.items()]
        self._calm = 0 if max(errors, default=0) > SURPRISE else self._calm + 1

    def _candidate(self, blind: bool) -> Experiment:
        parent = self._rng.choice([self._tried[0], *self._tried[-10:]])
        return self._editor.varied(
            parent, self._rng.randint(6, 12) if blind else self._rng.randint(3, 7)
        )


def _forecast(knowledge: Knowledge, experiment: Experiment) -> dict[Relation, float]:
    situation = Situation(experiment.state, experiment.command)
    events = knowledge.by_command[experiment.command[0]]
    return {
        event.effects[0]: chance_of(event.effects[0], events, situation)
        for event in events
        if event.success and dict(event.entities).keys() <= situation.bindings.keys()
    }

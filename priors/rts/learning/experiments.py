"""What the prior adds to the learner's choice of experiments.

Its quantities are the features. Where an event has an uncertain bound, the rivals also differ in
where that lies. Experiments stop once a run of them has gone as the events foretold. A command that
deals in stocks or makes things is taken apart instead: see `knockouts`.
"""

from collections.abc import Callable, Hashable, Iterable
from random import Random

import numpy as np

from drillmaster.kb.events import Knowledge, Law
from drillmaster.kb.relations import Relation, subject
from drillmaster.learner.edits import Editor, Experiment
from drillmaster.learner.experiments import Experimenter, Run, Series
from drillmaster.learner.intake import Numbering
from drillmaster.learner.rivals import Evidence
from drillmaster.learner.timeline import Floats, Ints
from drillmaster.priors.rts.chance import chance_of
from drillmaster.priors.rts.learning.features import quantities
from drillmaster.priors.rts.learning.generate import Observation
from drillmaster.priors.rts.learning.knockouts import is_economic, knockouts
from drillmaster.priors.rts.outlook import Outlook

SURPRISE = 0.25
CALM_RUN = 20


class RtsExperimenter(Experimenter[Observation]):
    """`bank` gives the command's observations, which grow with the experiments."""

    blind_every = 3  # fewer, since its quantities also sum up the entities that are not named

    def __init__(
        self,
        editor: Editor,
        trial: Observation,
        rng: Random,
        bank: Callable[[], dict[int, Observation]],
        knowledge: Callable[[], Knowledge],
    ) -> None:
        self._schema, self._bank, self._knowledge = editor.schema, bank, knowledge
        self._signature = self._schema.command[trial.command[0]]
        self._wanted = [effect for effect, _ in trial.effects if is_economic(effect, self._schema)]
        self._measures, self._names = quantities(self._schema, self._signature), Numbering()
        self._laws: tuple[Law, ...] = ()  # behind the rows
        self._rows: list[Floats] = []
        self._worked: list[bool] = []
        self._situations: list[Outlook] = []  # of the latest candidates
        self._calm, self._is_risky = 0, any(o.lost is not None for o in bank().values())
        super().__init__(editor, trial, rng)

    def series(self) -> Series:
        if self._wanted:
            yield from knockouts(self.editor, self._wanted)
        elif not self._signature.variable("type"):  # edits would hardly hit on what that lacks
            yield from super().series()

    def changed(self, result: Observation) -> set[Hashable]:
        if self._wanted:
            return {effect for effect, _ in result.effects if effect in self._wanted}
        return {subject(effect) for effect, _ in result.effects}

    def evidence(self, candidates: list[Experiment]) -> Evidence:
        known = self._knowledge()
        if known.laws is not self._laws:
            self._laws, self._rows, self._worked = known.laws, [], []
        past = list(self._bank().values())
        for observation in past[len(self._rows) :]:
            self._rows.append(self._coded(observation.values))
            self._worked.append(self.worked(observation))
        situations = self._situations = [Outlook(known, *each) for each in candidates]

        def ahead(rows: Ints) -> Floats:
            exprs = [self._measures[row].expr for row in rows]
            return np.array([self._coded(map(at.value, exprs)) for at in situations]).T

        return Evidence(
            np.array(self._rows).T,
            np.array([measure.kind in ("flag", "name") for measure in self._measures], bool),
            np.array([measure.cost for measure in self._measures]),
            np.array(self._worked),
            np.array([observation.lost is not None for observation in past]),
            ahead,
        )

    def doubts(self, candidates: list[Experiment]) -> Floats:
        rivals, known = super().doubts(candidates), self._knowledge()
        forecasts = (_forecast(known, at).values() for at in self._situations)
        bounds = [max((p * (1 - p) for p in each), default=0.25) for each in forecasts]
        return np.maximum(rivals, bounds)

    def candidate(self, blind: bool) -> Experiment:
        """Once the actor has been lost, the causes are sums over the map, so edits range widely."""
        if not (blind or self._is_risky):
            return super().candidate(blind)
        parent = self.rng.choice([self.tried[0], *self.tried[-10:]])
        return self.editor.varied(parent, self.rng.randint(*((6, 12) if blind else (3, 7))))

    def attempt(self, experiment: Experiment, run: Run[Observation]) -> Observation | None:
        if len(self.tried) == 1:  # no random edit yet
            return run(*experiment)
        foretold = _forecast(known := self._knowledge(), Outlook(known, *experiment))
        if result := run(*experiment):
            seen = dict(result.effects)
            errors = [abs((effect in seen) - chance) for effect, chance in foretold.items()]
            self._calm = 0 if max(errors, default=0) > SURPRISE else self._calm + 1
            self._is_risky |= result.lost is not None
        return result

    def is_sure(self) -> bool:
        return self._calm >= CALM_RUN

    def _coded(self, values: Iterable[object]) -> Floats:
        coded = np.array([self._names[v] if isinstance(v, str) else v for v in values], float)
        return np.where(np.isfinite(coded), coded.round(6), np.nan)


def _forecast(knowledge: Knowledge, situation: Outlook) -> dict[Relation, float]:
    events = knowledge.by_command[situation.signature.name]
    return {
        event.effects[0]: chance_of(event.effects[0], events, situation)
        for event in events
        if event.success and dict(event.entities).keys() <= situation.bindings.keys()
    }

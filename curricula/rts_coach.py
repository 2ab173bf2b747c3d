"""What is tried beyond a stage's own commands, in a game of the RTS prior."""

from collections.abc import Iterator
from functools import partial
from random import Random

from drillmaster.curricula.bank import Bank, Kept
from drillmaster.curricula.coach import Types
from drillmaster.curricula.curriculum import Stage
from drillmaster.kb.relations import Command
from drillmaster.kb.state import State
from drillmaster.learner.edits import Experiment, Specimens
from drillmaster.learner.experiments import Run, spend
from drillmaster.planner.explore import aimed
from drillmaster.priors.rts import is_order
from drillmaster.priors.rts.learning.edits import RtsEditor
from drillmaster.priors.rts.learning.experiments import RtsExperimenter
from drillmaster.priors.rts.learning.generate import Observation
from drillmaster.priors.rts.learning.retests import in_dispute, retry
from drillmaster.priors.rts.matches.divided import orders_of
from drillmaster.priors.rts.matches.sweeps import Sweep
from drillmaster.priors.rts.outlook import Outlook

RETEST_MAPS = 20  # the latest maps, among which a retest is sought


class RtsCoach:
    def __init__(self, bank: Bank, rng: Random) -> None:
        self._observations, self._rng = orders_of(bank.learner).bank, rng
        self._knowledge = partial(bank.knowledge, exact=False)
        self._known: list[tuple[Stage, State]] = []
        self._met = Specimens()
        self.tried: set[tuple[int, str]] = set()

    def enter(self, stage: Stage, start: State) -> None:
        self._budget, self._start = stage.experiments, start
        self._met.add(start)
        self._known += [] if stage.test else [(stage, start)]

    def retry(self, command: Command) -> list[Command]:
        bank = list(self._observations(command[0]).values())
        other = retry(command, self._start, bank, self._rng)
        return [other] if other else []

    def experiment(
        self, trials: dict[Command, Observation], types: Types, run: Run[Observation]
    ) -> None:
        experimenters = []
        for command, trial in trials.items() if self._budget else ():
            editor = RtsEditor(Experiment(self._start, command), types, self._met, self._rng)
            bank = partial(self._observations, command[0])
            experimenters.append(RtsExperimenter(editor, trial, self._rng, bank, self._knowledge))
        spend(self._budget, experimenters, run)

    def retests(self, commands: list[Command]) -> Iterator[tuple[Stage, Command]]:
        """Each command on one earlier map that is new to it, where its events disagree."""
        names = dict.fromkeys(command[0] for command in commands)
        self.tried |= {(len(self._known) - 1, name) for name in names}
        for name in names:
            events = self._knowledge().by_command[name]
            for at, (stage, state) in list(enumerate(self._known))[-RETEST_MAPS:]:
                if (at, name) in self.tried or not stage.map.goal:
                    continue
                command = aimed(state.schema.command[name], state, stage.map.goal)
                if command and in_dispute(events, Outlook(self._knowledge(), state, command)):
                    self.tried.add((at, name))
                    yield stage, command
                    break


class DividedCoach(RtsCoach):
    """For a game with primitive commands too. These get neither retries nor retests, but a sweep."""

    def retry(self, command: Command) -> list[Command]:
        return super().retry(command) if self._is_order(command) else []

    def experiment(self, trials: dict[Command, Kept], types: Types, run: Run[Kept]) -> None:
        super().experiment({c: kept for c, kept in trials.items() if self._is_order(c)}, types, run)
        for command in trials:
            if not self._is_order(command):
                Sweep(command, self._start, types, self._rng).run(self._budget, run)

    def retests(self, commands: list[Command]) -> Iterator[tuple[Stage, Command]]:
        return super().retests(list(filter(self._is_order, commands)))

    def _is_order(self, command: Command) -> bool:
        return is_order(command[0], self._start.schema)

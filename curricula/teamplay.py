"""Plays a game that several planners share, each on its own connection, in turns."""

from dataclasses import dataclass, field

from drillmaster.agent_bridge.protocol import Frames
from drillmaster.curricula.executor import Executor
from drillmaster.curricula.plan_source import PlanSource
from drillmaster.kb.relations import Command, Id, text
from drillmaster.priors.rts.tactics.team.commander import Commander

TURN = 48  # frames


@dataclass
class Seat(PlanSource):
    """Its commander decides afresh at each turn, so there is no plan to repair."""

    commander: Commander = field(kw_only=True)
    _ended: list[Id] = field(default_factory=list)

    @property
    def has_won(self) -> bool:
        state = self.match.state
        return bool(state.by_role(state.schema.player, "victory"))

    @property
    def pace(self) -> int:
        return TURN

    def revised(self, cause: str) -> None:
        return None

    def due(self) -> list[Command]:
        said = self.commander.announcement
        orders = self.commander.orders(self.match.state, self._ended)
        if self.commander.announcement != said:
            self.match.client.say(text(self.commander.announcement))
        return orders

    def observe(self, run: Frames) -> None:
        self._ended = run.ended
        for announcement in run.heard:
            self.commander.mate.hear(announcement)


def play_out(seats: list[Seat], frames: int) -> None:
    """Until a team has won, or the frames have passed."""
    executors = [Executor(seat) for seat in seats]
    while True:
        for executor in executors:
            executor.watch()
        if seats[0].match.state.frame >= frames or any(seat.has_won for seat in seats):
            return
        for executor in executors:
            executor.act()

"""Plays a game that several planners share, each on its own connection, in turns."""

from dataclasses import dataclass, field

from drillmaster.agent_bridge.client import Client
from drillmaster.kb.relations import Id, text
from drillmaster.kb.state import State
from drillmaster.priors.rts.tactics.team.commander import Commander

TURN = 48  # frames


@dataclass
class Player:
    client: Client
    state: State
    commander: Commander
    _ended: list[Id] = field(default_factory=list)

    @property
    def has_won(self) -> bool:
        return bool(self.state.by_role(self.state.schema.player, "victory"))

    def decide(self) -> None:
        said = self.commander.announcement
        if orders := self.commander.orders(self.state, self._ended):
            self.client.order(orders)
        if self.commander.announcement != said:
            self.client.say(text(self.commander.announcement))

    def watch(self) -> None:
        run = self.client.run(TURN)
        for _, entity, attribute, value in run.changes:
            self.state.set(entity, attribute, value)
        self.state.frame, self._ended = run.frame, run.ended
        for announcement in run.heard:
            self.commander.mate.hear(announcement)


def play_out(players: list[Player], frames: int) -> None:
    """Until a team has won, or the frames have passed."""
    while True:
        for player in players:
            player.watch()
        if players[0].state.frame >= frames or any(player.has_won for player in players):
            return
        for player in players:
            player.decide()

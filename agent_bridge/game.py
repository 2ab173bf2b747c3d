"""What a game written in Python fills in, and how one is found by name."""

from abc import ABC, abstractmethod
from importlib.metadata import entry_points
from typing import Any

from agent_bridge.protocol import Capability, Edit, Frames, View
from kb.errors import InputError, pick
from kb.relations import Command
from kb.scenario import Scenario
from kb.schema import Schema


class Game(ABC):
    """One running game. The server checks scenarios, commands and edits on the schema first."""

    schema: Schema
    capabilities: tuple[Capability, ...] = ()

    @abstractmethod
    def load(self, scenario: Scenario, seed: int) -> None:
        """Starts the scenario afresh."""

    @abstractmethod
    def observe(self) -> View:
        """All that the player knows now."""

    @abstractmethod
    def order(self, command: Command) -> None:
        """Replaces the actor's order. One that cannot be carried out just ends in the next run."""

    @abstractmethod
    def run(self, frames: int) -> Frames:
        """Runs at most so many frames, stopping when an order ends or something new is seen.

        With `more` set in the result, the server asks again for the frames that are left.
        """

    def snapshot(self) -> Any:
        raise InputError(f"{self.schema.game} has no snapshots")

    def restore(self, snapshot: Any) -> None:
        raise InputError(f"{self.schema.game} has no snapshots")

    def edit(self, edit: Edit) -> None:
        raise InputError(f"{self.schema.game} has no edits")


def installed_game(name: object) -> str:
    """The installed game's name in its own spelling."""
    return pick(name, sorted(entry_points(group="drillmaster.games").names), "game")


def game_class(name: str) -> type[Game]:
    found: type[Game] = entry_points(group="drillmaster.games")[installed_game(name)].load()
    return found

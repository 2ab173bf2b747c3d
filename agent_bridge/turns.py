"""A game of turns. One command is one frame, and its changes are found by comparing two views."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from drillmaster.agent_bridge.facts import cells_of
from drillmaster.agent_bridge.game import Game
from drillmaster.agent_bridge.protocol import Frames, View
from drillmaster.kb.errors import GameError
from drillmaster.kb.facts import completed
from drillmaster.kb.relations import Command
from drillmaster.kb.scenario import Scenario
from drillmaster.kb.state import Entity, Fact, by_fluent, changes_between


class TurnGame(Game):
    """Give it a `schema`, and a `start` and a `step` that keep these three up to date."""

    entities: Collection[Entity] | Mapping[Any, Entity] = ()  # `self` holds the stocks
    facts: Collection[Fact] = ()
    terrain: Iterable[Iterable[str | None]] = ()  # a row of kinds for each y

    @abstractmethod
    def start(self, scenario: Scenario, seed: int) -> None:
        """Sets the scenario up afresh."""

    @abstractmethod
    def step(self, command: Command) -> None:
        """Plays one turn. A command that cannot be carried out does nothing."""

    # The names are mangled, so that they cannot clash with a subclass's own.
    def load(self, scenario: Scenario, seed: int) -> None:
        self.start(scenario, seed)
        self.__orders: list[Command] = []
        self.__view = View(0, [], scenario.size)
        self.__view = self.__seen(0)

    def observe(self) -> View:
        return self.__view

    def order(self, command: Command) -> None:
        self.__orders.append(command)

    def run(self, frames: int) -> Frames:
        orders, self.__orders, before = self.__orders, [], self.__view
        for command in orders:
            self.step(command)
        after = self.__view = self.__seen(before.frame + 1)
        old_cells = set(cells_of(before))
        cells: list[Any] = [cell[1:] for cell in cells_of(after) if cell not in old_cells]
        return Frames(
            after.frame,
            changes_between(_by_id(before.entities), _by_id(after.entities), after.frame),
            [actor for actor in map(self.schema.actor, orders) if actor is not None],
            facts=_changed(before.facts, after.facts),
            terrain=cells,
        )

    def __seen(self, frame: int) -> View:
        """An entity that is no longer listed stays in the view, as one that does not exist."""
        exists, known = self.schema.role.get("existence"), _by_id(self.__view.entities)
        now = _by_id(self.entities)
        if exists:
            for key in now.keys() - {self.schema.player}:
                now[key].setdefault(exists, 1)
        for key in [key for key in known if key not in now]:
            if not exists:
                raise GameError(
                    f"{key} is no longer among the entities; add "
                    'Attribute("alive", "flag", role="existence") to the schema'
                )
            now[key] = known[key] | {exists: 0}
        # A game may well keep its facts in a set, whose order differs from run to run.
        facts = sorted(completed(self.schema, map(tuple, self.facts)), key=repr)
        rows = [list(row) for row in self.terrain]
        return View(frame, list((known | now).values()), self.__view.size, False, facts, rows)


def _by_id(entities: Iterable[Entity] | Mapping[Any, Entity]) -> dict[Any, Entity]:
    """Copies, since the game goes on to change its own."""
    listed = list(entities.values() if isinstance(entities, Mapping) else entities)
    if not all(isinstance(each, dict) and "id" in each for each in listed):
        raise GameError('`entities` must hold dicts with an id, as in [{"id": "self", "gold": 0}]')
    return {each["id"]: dict(each) for each in listed}


def _changed(before: list[Fact], after: list[Fact]) -> list[Fact]:
    old, new = by_fluent(before), by_fluent(after)
    return [(*f, new.get(f, 0)) for f in old | new if old.get(f) != new.get(f)]

"""A skirmish that several players share, each on a connection of its own.

Each brings its own units to the table. The first to run from a frame moves the game on, and the
others then catch up. So nobody waits, and players that take turns get the same game every time.
"""

import threading
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import numpy as np

from drillmaster.agent_bridge.games.skirmish import economy, engine
from drillmaster.agent_bridge.games.skirmish import units as c
from drillmaster.agent_bridge.games.skirmish.world import World
from drillmaster.agent_bridge.protocol import Frames, View
from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import Id
from drillmaster.kb.scenario import Scenario
from drillmaster.kb.state import Change, Entity

TEAMS = (c.SELF, c.ENEMY)  # as the engine knows them
LOCK = threading.RLock()  # each connection has a thread

_tables: WeakValueDictionary[str, "Table"] = WeakValueDictionary()  # one goes with its last seat


@dataclass
class Table:
    world: World
    ended: dict[int, list[Id]] = field(default_factory=dict)  # by player, and not yet reported
    heard: dict[int, list[str]] = field(default_factory=dict)

    def run(self, frames: int) -> None:
        world, last = self.world, self.world.frame + frames
        while world.frame < last:
            world.simulate(last - world.frame)
            for i in world.take_ended():
                if i in world.jobs:
                    economy.carry_on(world, i)
                if i not in world.jobs:
                    self.ended[world.player(i)].append(world.ids[i])


class Seat:
    def __init__(self, name: str, team: int, scenario: Scenario, empty: World) -> None:
        if scenario.fog or any(u["owner"] not in ("self", "neutral") for u in scenario.units):
            raise InputError(
                "at a table there is no fog, and each player brings only its own units"
            )
        with LOCK:
            self.table = table = _tables.setdefault(name, Table(empty))
            self.world, self.player = table.world, len(table.ended)
            if (self.world.clock != empty.clock)[[engine.WIDTH, engine.HEIGHT]].any():
                raise InputError("this table's map has another size; give the same", ("size",))
            if taken := [unit["id"] for unit in scenario.units if unit["id"] in self.world.index]:
                raise InputError(f"id {taken[0]} is taken at this table; give each unit its own")
            table.ended[self.player], table.heard[self.player] = [], []
            self.world.teams[self.player] = TEAMS[team]
            self.world.place(scenario.units, self.player)
            self.world.restock(scenario.resources, self.player)
        self._known = np.zeros((0, len(c.SHOWN)), np.int64)
        self._holdings: dict[str, int] = {}
        self._frame = self.world.frame

    def observe(self) -> View:
        with LOCK:
            self._known, self._holdings = self._known[:0], {}
            entities: dict[Id, Entity] = {}
            for _, entity, attribute, value in self._changes():
                entities.setdefault(entity, {"id": entity})[attribute] = value
            size = tuple(self.world.clock[[engine.WIDTH, engine.HEIGHT]].tolist())
            return View(self._frame, list(entities.values()), size)

    def run(self, frames: int) -> Frames:
        """Only the net changes are reported, as of the last frame."""
        table, player = self.table, self.player
        with LOCK:
            if self._frame == self.world.frame:
                table.run(frames)
            ended, heard = table.ended[player], table.heard[player]
            table.ended[player], table.heard[player] = [], []
            return Frames(self.world.frame, self._changes(), ended, heard=heard)

    def say(self, text: str) -> None:
        with LOCK:
            for player, team in self.world.teams.items():
                if player != self.player and team == self.world.teams[self.player]:
                    self.table.heard[player].append(text)

    def _changes(self) -> list[Change]:
        world, old = self.world, len(self._known)
        world.simulate(0)
        self._frame = frame = world.frame
        differs = np.ones(world.shown.shape, bool)
        differs[:old] = world.shown[:old] != self._known
        self._known, cells = world.shown.copy(), np.argwhere(differs).tolist()
        changes: list[Change] = [
            (frame, world.ids[i], c.SHOWN[column], value)
            for (i, column), value in zip(cells, world.shown[differs].tolist(), strict=True)
        ]
        for i in range(old, len(world.ids)):
            identity = world.identity(i, self.player)
            changes += [(frame, world.ids[i], *item) for item in identity.items()]
        told, self._holdings = self._holdings, world.holdings(self.player)
        return changes + [
            (frame, "self", k, v) for k, v in self._holdings.items() if v != told.get(k)
        ]

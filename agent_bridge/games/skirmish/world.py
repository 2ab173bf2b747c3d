"""A skirmish in progress: the engine's arrays, and the ids and types that go with them."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from drillmaster.agent_bridge.games.skirmish import engine
from drillmaster.agent_bridge.games.skirmish import units as c
from drillmaster.kb.relations import Id
from drillmaster.kb.state import Change, Entity, Point

LOG_ROWS = 1 << 15
MAX_SUPPLY = 400
_SHOWN = np.array(c.SHOWN, dtype=object)


@dataclass(frozen=True)
class Job:
    part: str
    target: int | None = None  # a row
    kind: str = ""  # the type in training


@dataclass
class World:
    clock: engine.Whole
    units: c.Rows = field(default_factory=lambda: np.zeros((0, c.COLUMNS)))
    shown: engine.Whole = field(default_factory=lambda: np.zeros((0, len(c.SHOWN)), np.int64))
    index: dict[Id, int] = field(default_factory=dict)
    ids: list[Id] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    jobs: dict[int, Job] = field(default_factory=dict)  # by row
    # By player and name. Supply here is what a scenario gives on top of the buildings'.
    stocks: Counter[tuple[int, str]] = field(default_factory=Counter)
    teams: dict[int, int] = field(default_factory=lambda: {0: c.SELF})  # each player's owner
    told: dict[str, int] = field(default_factory=dict)  # the holdings as last reported

    @property
    def frame(self) -> int:
        return int(self.clock[engine.FRAME])

    def copy(self) -> World:
        return replace(self, **{name: value.copy() for name, value in vars(self).items()})

    def place(self, units: list[Any], player: int = 0) -> None:
        """Those whose owner is self go to the player."""
        rows = np.array([c.ROWS[unit["type"]] for unit in units]).reshape(-1, c.COLUMNS)
        for row, unit in zip(rows, units, strict=True):
            self.remove(unit["id"])
            row[[c.X, c.Y, c.OWNER]] = unit["x"], unit["y"], c.OWNERS.index(unit["owner"])
            row[[c.HP, c.SHIELDS]] = unit.get("hp", row[c.HP]), unit.get("shields", row[c.SHIELDS])
            if unit["owner"] == "self":
                row[[c.OWNER, c.PLAYER]] = self.teams[player], player
            self.index[unit["id"]] = len(self.ids)
            self.ids.append(unit["id"])
            self.types.append(unit["type"])
        self.units = np.concatenate([self.units, rows])
        unseen = np.full((len(rows), len(c.SHOWN)), engine.NEVER_SEEN)
        self.shown = np.concatenate([self.shown, unseen])

    def remove(self, unit: Id) -> None:
        """Takes a unit out without a trace. Its row stays, since others refer to rows."""
        if (i := self.index.pop(unit, None)) is not None:
            self.jobs.pop(i, None)
            self.units[i, [c.ALIVE, c.HP, c.ORDERED]] = self.shown[i, c.ALIVE] = 0

    def command(
        self, i: int, order: int, x: float = 0, y: float = 0, target: int = c.NOBODY
    ) -> None:
        columns = [
            c.ORDER,
            c.ORDERED,
            c.GOAL_X,
            c.GOAL_Y,
            c.TARGET,
            c.NEAREST,
            c.STALLED,
            c.STOPPED,
        ]
        self.units[i, columns] = order, 1, x, y, target, math.inf, 0, order == c.IDLE

    def create(self, kind: str, at: Point, player: int) -> int:
        """Adds a unit under a new id, and returns its row."""
        unit = 1 + max((each for each in self.ids if isinstance(each, int)), default=0)
        self.place([{"id": unit, "type": kind, "owner": "self", "x": at[0], "y": at[1]}], player)
        return self.index[unit]

    def position(self, i: int) -> Point:
        return float(self.units[i, c.X]), float(self.units[i, c.Y])

    def player(self, i: int) -> int:
        return int(self.units[i, c.PLAYER])

    def finished(self, kind: str, player: int | None = 0) -> list[int]:
        """The rows of the finished, living units of a type."""
        rows = [i for i, name in enumerate(self.types) if name == kind]
        rows = [i for i in rows if self.units[i, c.ALIVE] and self.units[i, c.COMPLETED]]
        return [i for i in rows if player in (None, self.player(i))]

    def holdings(self, player: int = 0) -> dict[str, int]:
        """What the player has, and knows of the game as a whole."""
        owners = self.units[
            (self.units[:, c.ALIVE] != 0) & (self.units[:, c.SCENERY] == 0), c.OWNER
        ]
        foes = owners <= c.ALLY if self.teams[player] == c.ENEMY else owners == c.ENEMY
        stocks = {name: self.stocks[player, name] for name in ("minerals", "gas")}
        return stocks | {
            "supply": max(0, self._free_supply(player)),
            "unopposed": int(not foes.any()),
        }

    def restock(self, amounts: dict[str, float], player: int = 0) -> None:
        for name, amount in amounts.items():
            now = self._free_supply(player) if name == "supply" else self.stocks[player, name]
            self.stocks[player, name] += int(amount) - now

    def entities(self) -> list[Entity]:
        """The units that the player has seen, as last seen, and the player."""
        self.advance(0)
        units: list[Entity] = [
            {"id": unit, **self.identity(i), **dict(zip(c.SHOWN, values, strict=True))}
            for unit, i in self.index.items()
            if (values := self.shown[i].tolist())[c.VISIBLE] != engine.NEVER_SEEN
        ]
        return [*units, {"id": "self", **self.told}]

    def advance(self, frames: int) -> tuple[list[Change], bool]:
        """Runs until an order ends or a unit appears or dies; with no frames, only looks around.

        Returns the changes that the player saw, and whether a unit appeared.
        """
        unseen = self.shown[:, c.VISIBLE] == engine.NEVER_SEEN
        log, appeared = self.simulate(frames)
        frame, unit, column, value = log.T
        ids = np.array(self.ids, dtype=object)
        columns = (frame.tolist(), ids[unit].tolist(), _SHOWN[column].tolist(), value.tolist())
        changes: list[Change] = list(zip(*columns, strict=True))
        for i in np.flatnonzero(unseen & (self.shown[:, c.VISIBLE] == 1)).tolist():
            changes += [(self.frame, self.ids[i], *item) for item in self.identity(i).items()]
        told, self.told = self.told, self.holdings()
        changes += [(self.frame, "self", k, v) for k, v in self.told.items() if v != told.get(k)]
        return changes, appeared

    def simulate(self, frames: int) -> tuple[engine.Whole, bool]:
        """The same, with the changes as rows of frame, unit, column and value."""
        log = np.empty((LOG_ROWS + self.shown.size, 4), np.int64)
        rows, appeared = engine.run(self.units, self.shown, self.clock, log, frames)
        return log[:rows], appeared

    def take_ended(self) -> list[int]:
        """The units whose order has ended since the last call."""
        done = np.flatnonzero((self.units[:, c.ORDERED] != 0) & (self.units[:, c.ORDER] == c.IDLE))
        self.units[done, c.ORDERED] = 0
        rows: list[int] = done.tolist()
        return rows

    def identity(self, i: int, player: int = 0) -> Entity:
        """A unit's type, and its owner as the player sees it."""
        owner = int(self.units[i, c.OWNER])
        if owner != c.NEUTRAL:
            friendly = (owner == c.ENEMY) == (self.teams[player] == c.ENEMY)
            owner = c.SELF if self.player(i) == player else c.ALLY if friendly else c.ENEMY
        return {"type": self.types[i], "owner": c.OWNERS[owner]}

    def _free_supply(self, player: int) -> int:
        ours = self.units[(self.units[:, c.ALIVE] != 0) & (self.units[:, c.PLAYER] == player)]
        provided = min(MAX_SUPPLY, ours[:, c.SUPPLY_PROVIDED] @ ours[:, c.COMPLETED])
        kinds = [job.kind for i, job in self.jobs.items() if job.kind and self.player(i) == player]
        used = ours[:, c.SUPPLY_USED].sum() + sum(c.TYPES[kind].supply_used for kind in kinds)
        return int(provided + self.stocks[player, "supply"] - used)

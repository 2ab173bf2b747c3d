"""A skirmish in progress: the engine's arrays, and the ids and types that go with them."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from agent_bridge.games.skirmish import engine
from agent_bridge.games.skirmish import units as c
from kb.relations import Id
from kb.state import Change, Entity

LOG_ROWS = 1 << 15
_SHOWN = np.array(c.SHOWN, dtype=object)


@dataclass
class World:
    clock: engine.Whole
    units: c.Rows = field(default_factory=lambda: np.zeros((0, c.COLUMNS)))
    shown: engine.Whole = field(default_factory=lambda: np.zeros((0, len(c.SHOWN)), np.int64))
    index: dict[Id, int] = field(default_factory=dict)
    ids: list[Id] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    stocks: dict[str, float] = field(default_factory=lambda: {"minerals": 0, "gas": 0})

    @property
    def frame(self) -> int:
        return int(self.clock[engine.FRAME])

    def copy(self) -> World:
        return replace(self, **{name: value.copy() for name, value in vars(self).items()})

    def place(self, units: list[Any]) -> None:
        rows = np.array([c.ROWS[unit["type"]] for unit in units]).reshape(-1, c.COLUMNS)
        for row, unit in zip(rows, units, strict=True):
            self.remove(unit["id"])
            row[[c.X, c.Y, c.OWNER]] = unit["x"], unit["y"], c.OWNERS.index(unit["owner"])
            row[[c.HP, c.SHIELDS]] = unit.get("hp", row[c.HP]), unit.get("shields", row[c.SHIELDS])
            self.index[unit["id"]] = len(self.ids)
            self.ids.append(unit["id"])
            self.types.append(unit["type"])
        self.units = np.concatenate([self.units, rows])
        unseen = np.full((len(rows), len(c.SHOWN)), engine.NEVER_SEEN)
        self.shown = np.concatenate([self.shown, unseen])

    def remove(self, unit: Id) -> None:
        """Takes a unit out without a trace. Its row stays, since others refer to rows."""
        if (i := self.index.pop(unit, None)) is not None:
            self.units[i, [c.ALIVE, c.HP, c.ORDERED]] = self.shown[i, c.ALIVE] = 0

    def command(
        self, i: int, order: int, x: float = 0, y: float = 0, target: int = c.NOBODY
    ) -> None:
        columns = [c.ORDER, c.ORDERED, c.GOAL_X, c.GOAL_Y, c.TARGET, c.NEAREST, c.STALLED]
        self.units[i, columns] = order, 1, x, y, target, math.inf, 0

    def entities(self) -> list[Entity]:
        """The units that the player has seen, as last seen."""
        engine.record(self.units, self.shown, self.clock, self._log(), 0)
        return [
            {"id": unit, **self._identity(i), **dict(zip(c.SHOWN, values, strict=True))}
            for unit, i in self.index.items()
            if (values := self.shown[i].tolist())[c.VISIBLE] != engine.NEVER_SEEN
        ]

    def advance(self, frames: int) -> tuple[list[Change], bool]:
        """The changes that the player saw, and whether an order ended or a unit appeared."""
        log, unseen = self._log(), self.shown[:, c.VISIBLE] == engine.NEVER_SEEN
        rows, happened = engine.advance(self.units, self.shown, self.clock, log, frames)
        frame, unit, column, value = log[:rows].T
        ids = np.array(self.ids, dtype=object)
        columns = (frame.tolist(), ids[unit].tolist(), _SHOWN[column].tolist(), value.tolist())
        changes: list[Change] = list(zip(*columns, strict=True))
        for i in np.flatnonzero(unseen & (self.shown[:, c.VISIBLE] == 1)).tolist():
            changes += [(self.frame, self.ids[i], *item) for item in self._identity(i).items()]
        return changes, happened

    def take_ended(self) -> list[int]:
        """The units whose order has ended since the last call."""
        done = np.flatnonzero((self.units[:, c.ORDERED] != 0) & (self.units[:, c.ORDER] == c.IDLE))
        self.units[done, c.ORDERED] = 0
        rows: list[int] = done.tolist()
        return rows

    def _identity(self, i: int) -> Entity:
        return {"type": self.types[i], "owner": c.OWNERS[int(self.units[i, c.OWNER])]}

    def _log(self) -> engine.Whole:
        return np.empty((LOG_ROWS + self.shown.size, 4), np.int64)

"""Chooses the few poses at which a plan may act: the nearest for each thing that acts can apply to."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np

from drillmaster.kb.relations import Value
from drillmaster.kb.schema import TERRAIN
from drillmaster.learner.timeline import Ints, Mask
from drillmaster.priors.grid.board import BORDER, UNSEEN, Board
from drillmaster.priors.grid.flood import NEVER
from drillmaster.priors.grid.gait import Content
from drillmaster.priors.grid.rules import Rules, near_kinds, written

MAX_STATIONS = 64
MAX_OBSTACLES = 6  # on the way to one
ROOM = 5  # free cells to put things in
CROWDED = 8  # steps that it is worth to keep a cell beside an entity free
RING = ((0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1))


@dataclass
class Station:
    pose: int
    barrier: Station | None  # at the last obstacle on the way here
    acts: set[int] = field(default_factory=set)
    is_exact: bool = False  # no other pose that faces its cell will do
    is_single: bool = False  # it does not stand for all cells like its own
    is_room: bool = False  # anything may be put into its cell
    is_lookout: bool = False  # it faces unseen ground


class Stations:
    def __init__(self, board: Board, rules: Rules) -> None:
        self.board, self.rules, self.by_pose = board, rules, dict[int, Station]()
        self._local = rules.local
        self._near = {n for n, act in enumerate(rules.acts) if near_kinds(act)}
        self._shaping = {n for n, act in enumerate(rules.acts) if TERRAIN in written(act)}
        self.add(board.pose, {*range(len(rules.acts))} - self._local)

    def for_acts(self, named: Collection[Value]) -> None:
        """`named` entities get a station however far they are."""
        board, wanted = self.board, self._local
        for cell in (cell for cell, entity in board.occupants.items() if entity in named):
            self.add(board.facing(np.array([cell]))[0], board.footings[board.cells.flat[cell]].acts)
        self._add_room(wanted)
        self._add_neighbourhoods(wanted & self._near)
        found = [
            (pose, acts)
            for number, footing in board.footings.items()
            if not footing.is_open and (acts := footing.acts & wanted - self._near)
            for pose in self._nearest(board.cells == number)[:1]
        ]
        for pose, acts in sorted(found, key=lambda pair: board.ways.costs[pair[0]]):
            self.add(pose, acts)

    def for_looking(self) -> None:
        """One beyond each obstacle that hides unseen ground."""
        behind: dict[int | None, int] = {}
        for pose in self._nearest(self.board.cells == UNSEEN)[: MAX_STATIONS * ROOM]:
            behind.setdefault(self.board.barrier(pose), pose)
        for pose in behind.values():
            if station := self.add(pose, ()):
                station.is_lookout = True

    def add(self, pose: int, acts: Iterable[int]) -> Station | None:
        """With the obstacles on its way. None if there is no room for them."""
        barriers, pose = list[int](), int(pose)
        if self.board.ways.costs[pose] >= NEVER:
            return None
        while (barrier := self.board.barrier([pose, *barriers][-1])) is not None:
            barriers.append(barrier)
        if len(barriers) > MAX_OBSTACLES or len({*self.by_pose, pose, *barriers}) > MAX_STATIONS:
            return None
        before = None
        for barrier in reversed(barriers):
            before = self.by_pose.setdefault(barrier, Station(barrier, before))
            content = self.board.cells.flat[self.board.ahead(barrier)]
            before.acts |= self.board.footings[content].acts - self._near | self._shaping
            before.is_single = True
        station = self.by_pose.setdefault(pose, Station(pose, before))
        station.acts.update(acts)
        return station

    def _nearest(self, cells: Mask) -> list[int]:
        poses = self.board.facing(np.flatnonzero(cells))
        costs = self.board.ways.costs[poses]
        return list(poses[np.argsort(costs, kind="stable")][: (costs < NEVER).sum()].tolist())

    def _add_room(self, acts: set[int]) -> None:
        """Free cells that cut no way off if they are filled."""
        board = self.board
        free = [n for n, footing in board.footings.items() if footing.is_open]
        forced = [n for n, footing in board.footings.items() if footing.gives_way]
        things = np.zeros(board.cells.shape, bool)
        things.flat[list(board.occupants)] = True
        passable = board.where(free) | (board.where(forced) & things) | (board.cells == UNSEEN)
        cells = np.flatnonzero(board.where(free) & ~things)
        poses = board.facing(cells)
        ring = _around(passable)
        gaps = sum(ring[at] & ~(ring[at + 1] & ring[(at + 2) % 8]) for at in range(0, 8, 2))
        beside = np.any(_around(things)[::2], axis=0)
        costs = board.ways.costs[poses] + (CROWDED * (beside + 10 * (gaps > 1))).flat[cells]
        order = np.argsort(costs, kind="stable")
        firsts = np.unique(board.cells.flat[cells[order]], return_index=True)[1]
        for pose in poses[order[np.union1d(firsts, np.arange(min(ROOM, len(order)))).astype(int)]]:
            if board.is_free(pose) and (station := self.add(pose, acts)):
                station.is_exact = station.is_single = station.is_room = True

    def _add_neighbourhoods(self, acts: set[int]) -> None:
        """The nearest pose for each set of kinds that can be had nearby."""
        board, sets = self.board, np.zeros(self.board.cells.shape, np.int64)
        for bit, kind in enumerate(self.rules.near_kinds if acts else ()):
            cells = board.terrain == board.numbers.get(Content(kind), -1)
            sets |= np.any([cells, *_around(cells)], axis=0) << bit
        for value in np.unique(sets[(sets > 0) & (board.terrain != BORDER)]):
            poses: Ints = (4 * np.flatnonzero(sets == value)[:, None] + np.arange(4)).ravel()
            if station := self.add(poses[board.ways.costs[poses].argmin()], acts):
                station.is_exact = True


def _around(cells: Mask) -> list[Mask]:
    """For each of the eight neighbours, whether it is among the cells."""
    return [np.roll(cells, (-dx, -dy), (0, 1)) for dx, dy in RING]

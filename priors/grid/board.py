"""The map as the player knows it, with the ways that lead from its pose.

A cell is a flat index into arrays that have a border all round, and a pose is 4 * cell + facing.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from drillmaster.kb.relations import Id, Value
from drillmaster.kb.schema import TERRAIN
from drillmaster.kb.state import Ground, State
from drillmaster.learner.timeline import Ints, Mask
from drillmaster.priors.grid.flood import FORCED, OBSTACLE, Tables, flood
from drillmaster.priors.grid.gait import BARRED, FACINGS, STEPS, Content, Footing, Gait

UNSEEN, BORDER = 0, 1  # contents that cannot be entered; the others are numbered from 2
CLEARING = 6  # steps that an obstacle is taken to cost


class Board:
    def __init__(self, state: State) -> None:
        self.schema, (width, height) = state.schema, map(int, state.size)
        self.terrain = np.pad(np.full((width, height), UNSEEN), 1, constant_values=BORDER)
        self.offsets = STEPS[:, 0] * (height + 2) + STEPS[:, 1]
        self.numbers: dict[Content, int] = {}
        self._facts: dict[Ground, Value] = {}

    def update(self, state: State, gait: Gait, shunned: Collection[int], risks: Ints) -> None:
        """`shunned` cells are not entered, whatever the events say."""
        self.state = state
        if state.facts != self._facts:
            for fluent, kind in sorted(state.facts.items() - self._facts.items(), key=str):
                if fluent[0] == TERRAIN:
                    self.terrain.flat[self.cell(*fluent[1:])] = self.number(Content(str(kind)))
            self._facts = dict(state.facts)
        self.cells, self.occupants = self.terrain.copy(), dict(self._occupants(state))
        for cell, entity in self.occupants.items():
            self.cells.flat[cell] = self.number(self._content(cell, entity))
        x, y = state.position(self.schema.player) or (0, 0)
        self.pose = 4 * self.cell(x, y) + FACINGS.index(state.by_role(self.schema.player, "facing"))
        self._lay_out(gait)
        passable = self.cells.copy()
        passable.flat[[cell for cell in shunned if cell != self.pose // 4]] = BORDER
        self.ways = flood(passable, risks, self._tables, self.pose)

    def number(self, content: Content) -> int:
        return self.numbers.setdefault(content, len(self.numbers) + 2)

    def cell(self, x: Value, y: Value) -> int:
        return int((float(x) + 1) * self.terrain.shape[1] + float(y) + 1)

    def point(self, cell: int) -> tuple[int, int]:
        x, y = divmod(int(cell), self.terrain.shape[1])
        return x - 1, y - 1

    def ahead(self, pose: int) -> int:
        return int(pose // 4 + self.offsets[pose % 4])

    def facing(self, cells: Ints) -> Ints:
        """For each cell within the border, the cheapest pose that faces it."""
        poses = 4 * (cells[:, None] - self.offsets) + np.arange(4)
        return np.asarray(poses[np.arange(len(cells)), self.ways.costs[poses].argmin(axis=1)])

    def steps(self, poses: Ints | int) -> Ints:
        """About how many it takes to get there."""
        obstacles, steps = np.divmod(self.ways.costs[poses], OBSTACLE)
        return np.asarray(steps + CLEARING * obstacles)

    @property
    def is_stuck(self) -> bool:
        """Whether no command changes the pose."""
        return bool((self.ways.costs < OBSTACLE).sum() == 1)

    def is_free(self, pose: int) -> bool:
        """Whether no obstacle stands in the way there."""
        return bool(self.ways.costs[pose] < OBSTACLE)

    def way(self, pose: int) -> list[int]:
        """The poses on the way there, but for the present one."""
        found = [int(pose)]
        while found[-1] != self.pose:
            found.append(int(self.ways.parents[found[-1]]))
        return found[-2::-1]

    def barrier(self, pose: int) -> int | None:
        """The pose before the last obstacle on the way there."""
        costs, parents = self.ways.costs, self.ways.parents
        obstacles = costs[pose] // OBSTACLE
        while obstacles and costs[pose] // OBSTACLE == obstacles:
            pose = parents[pose]
        return int(pose) if obstacles else None

    def command(self, pose: int) -> str:
        """The one that leads to a pose from the one before it on the way."""
        if (number := self.ways.commands[pose]) != FORCED:
            return str(self._walks[number])
        return self.footings[self.cells.flat[pose // 4]].dig or ""

    def where(self, numbers: Collection[int]) -> Mask:
        return np.isin(self.cells, list(numbers))

    def _occupants(self, state: State) -> Iterator[tuple[int, Id]]:
        width, height = state.size
        for entity in state.living():
            x, y = state.position(entity) or (-1, -1)
            if 0 <= x < width and 0 <= y < height and (TERRAIN, x, y) in state.facts:
                yield self.cell(x, y), entity

    def _content(self, cell: int, entity: Id) -> Content:
        left_out = ("id", *self.schema.position, self.schema.role.get("visible"))
        own = tuple(pair for pair in self.state.entities[entity].items() if pair[0] not in left_out)
        return Content(str(self._facts[(TERRAIN, *self.point(cell))]), own)

    def _lay_out(self, gait: Gait) -> None:
        present = {*np.unique(self.cells).tolist()}
        contents = {
            number: content for content, number in self.numbers.items() if number in present
        }
        found = gait.footings(list(contents.values()), self.state)
        self.footings: Mapping[int, Footing] = dict(zip(contents, found, strict=True))
        self._walks, size = gait.rules.walks, len(self.numbers) + 2
        outcomes, facings = np.full((2, size, len(self._walks), 4), BARRED)
        tolls, headings = np.zeros(size, np.int64), np.full((len(self._walks), 4), -1)
        for number, footing in self.footings.items():
            outcomes[number], facings[number] = footing.outcomes, footing.facings
            headings = np.maximum(headings, footing.headings)
            if not footing.is_open:
                tolls[number] = 1 if footing.dig else OBSTACLE * footing.gives_way
        self._tables = Tables(outcomes, facings, tolls, headings)

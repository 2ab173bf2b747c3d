"""Leads the player through a grid, a command at a time: walks to each errand, and sees it done."""

from __future__ import annotations

import zlib
from typing import Literal

import numpy as np

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Command
from drillmaster.kb.state import State
from drillmaster.learner.timeline import Ints
from drillmaster.planner.problem import Goal
from drillmaster.priors.grid.agenda import Agenda, Errand
from drillmaster.priors.grid.board import UNSEEN, Board
from drillmaster.priors.grid.flood import FORCED, NEVER, OBSTACLE
from drillmaster.priors.grid.gait import Gait
from drillmaster.priors.grid.looking import next_unseen
from drillmaster.priors.grid.rules import Rules

RISK = 4  # steps, for each cell by which a way comes within a hazard's reach
NEAR = 6  # steps
IMPLAUSIBLE = 1e-4  # the chance of a run of misses that shows the events to be wrong
MASKED = 0.05  # the chance that the world hides what a command did

Progress = Literal["under way", "done", "wrong"]


class Guide:
    def __init__(self, knowledge: Knowledge, state: State) -> None:
        self.board, self.errands = Board(state), list[Errand]()
        self._barred: set[tuple[str, int]] = set()  # commands that failed on a cell
        self._shunned: set[int] = set()  # cells that could not be entered
        self._planned_at: set[tuple[int, int, int]] = set()
        self.learn(knowledge, state)

    def learn(self, knowledge: Knowledge, state: State) -> None:
        self.rules = Rules(knowledge)
        self._gait, self.agenda = Gait(self.rules), Agenda(self.rules, self.board)
        self._look(state)

    def pardon(self) -> bool:
        """Forgets what has failed, and says whether anything had."""
        had_any = bool(self._barred or self._shunned)
        self._barred, self._shunned = set(), set()
        self._look(self.board.state)
        return had_any

    def plan(self, goal: Goal) -> None:
        # Where planning anew has led round in a circle, the plan is kept to its end.
        mark = (self.board.pose, zlib.crc32(self.board.cells.tobytes()), len(goal.relations))
        self._is_bound = mark in self._planned_at
        self._planned_at.add(mark)
        self.errands = self.agenda.errands(goal, self._barred)
        self._known, self._needs = self._contents(), self.agenda.upkeep.needs(self.board.state)

    def go_on(self) -> bool:
        """Takes up the next errand, unless its place was chosen for being near, and no longer is."""
        self.errands = self.errands[1:]
        if not self.errands or (pose := self.errands[0].pose) is None:
            return bool(self.errands)
        return self._is_bound or bool(self.board.steps(pose) <= NEAR)

    def command(self) -> Command | None:
        """None if the errand cannot be gone on with, or there is news to plan for."""
        board, errand = self.board, self.errands[0]
        if not self.agenda.upkeep.needs(board.state) <= self._needs or not self._aim(errand):
            return None
        if not errand.command or errand.is_wait:
            is_seen = not errand.command and board.cells.flat[errand.cell] != UNSEEN
            if not self._contents() <= self._known or (is_seen and not self._look_on(errand)):
                return None
        pose = int(board.facing(np.array([errand.cell]))[0]) if errand.pose is None else errand.pose
        if not board.is_free(pose):
            return None
        self._next = board.way(pose)[0] if pose != board.pose else None
        name = errand.command if self._next is None else board.command(self._next)
        self._shunned |= set() if name else {errand.cell}  # facing it has not shown it
        return (name,) if name else None

    def observe(self, command: Command, state: State) -> Progress:
        """Takes in the state that `command` has led to."""
        board, pose = self.board, self._next
        before, contents, commands = board.state, board.cells, board.ways.commands
        self._look(state)
        if pose is None:
            return self._judged(self.errands[0], command, before)
        is_dug = contents.flat[pose // 4] != board.cells.flat[pose // 4]
        if is_dug if commands[pose] == FORCED else pose == board.pose:
            return "under way"
        self._shunned.add(pose // 4)
        self._look(state)
        return "wrong"

    def _judged(self, errand: Errand, command: Command, before: State) -> Progress:
        state, changes = self.board.state, errand.changes
        if any(before.value(fluent) != state.value(fluent) for fluent in changes):
            flags = (f for f in changes if state.schema.kinds.get(str(f[0])) == "flag")
            is_right = all(state.value(f) in (changes[f], None) for f in flags)
            return "done" if is_right or errand.chance < 1 or self.rules.world else "wrong"
        if errand.is_wait:
            return "under way" if changes or self.board.is_stuck else "done"
        errand.misses += 1
        if max(1 - errand.chance, MASKED * bool(self.rules.world)) ** errand.misses > IMPLAUSIBLE:
            return "under way"
        self._barred.add((command[0], errand.cell))
        return "wrong"

    def _aim(self, errand: Errand) -> bool:
        """Finds its cell anew. False if there is none."""
        board = self.board
        if errand.entity is not None:
            cells: Ints = np.array([c for c, e in board.occupants.items() if e == errand.entity])
        elif errand.like is not None:
            barred = [cell for command, cell in self._barred if command == errand.command]
            cells = np.setdiff1d(np.flatnonzero(board.cells == errand.like), barred)
        else:
            return True
        if len(cells):
            errand.cell = int(cells[board.ways.costs[board.facing(cells)].argmin()])
        return bool(len(cells))

    def _look_on(self, errand: Errand) -> bool:
        """While all that comes to light is like what was known, there is nothing new to plan."""
        cell = next_unseen(self.board)
        errand.cell = errand.cell if cell is None else cell
        return cell is not None

    def _contents(self) -> set[tuple[int, bool]]:
        """Those that can be acted on and got to, with whether the way there is free."""
        board = self.board
        cells = np.flatnonzero(
            board.where([n for n, f in board.footings.items() if f.acts and not f.is_open])
        )
        costs = board.ways.costs[board.facing(cells)]
        contents = board.cells.flat[cells]
        return {
            (content, is_free)
            for is_free, limit in ((True, OBSTACLE), (False, NEVER))
            for content in np.unique(contents[costs < limit]).tolist()
        }

    def _look(self, state: State) -> None:
        upkeep, board = self.agenda.upkeep, self.board
        upkeep.watch(state)
        risks, (xs, ys) = np.zeros_like(board.terrain), np.indices(board.terrain.shape) - 1
        for entity, distance in {e: hazard.distance for e, hazard in upkeep.hazards(state)}.items():
            x, y = state.position(entity) or (0, 0)
            risks += (RISK * (distance + 1 - abs(xs - x) - abs(ys - y)).clip(0)).astype(int)
        board.update(state, self._gait, self._shunned, risks)

"""Leads the player through a grid, a command at a time: plans errands, and walks to the first."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Command, Id, Relation, Value, atoms
from drillmaster.kb.state import Ground, State
from drillmaster.planner.next_part import Move, Parts
from drillmaster.planner.problem import Goal
from drillmaster.priors.grid.board import UNSEEN, Board
from drillmaster.priors.grid.errands import LOOK, NAMES, NEWS, Errands
from drillmaster.priors.grid.flood import FORCED
from drillmaster.priors.grid.gait import Gait
from drillmaster.priors.grid.looking import next_unseen
from drillmaster.priors.grid.rules import Rules
from drillmaster.priors.grid.sites import Site, Sites

NEAR = 6  # steps
ACT = 4  # steps that an act counts for, beside the way there
IMPLAUSIBLE = 1e-3  # the chance of a run of misses that shows the events to be wrong


@dataclass
class Errand:
    purpose: Relation
    command: str | None  # None to look at the cell
    cell: int  # to face
    pose: int | None = None  # if no other will do
    entity: Id | None = None  # to follow, if it moves
    like: int | None = None  # a content, if any cell that has it will do
    chance: float = 1.0
    changes: dict[Ground, Value | None] | None = None  # any of which shows that it was done
    misses: int = 0


class Guide:
    def __init__(self, knowledge: Knowledge, state: State) -> None:
        self.board, self.errands = Board(state), list[Errand]()
        self._barred: set[tuple[str, int]] = set()  # commands that failed on a cell
        self._shunned: set[int] = set()  # cells that could not be entered
        self._planned_at: set[tuple[int, int, int]] = set()
        self.learn(knowledge)

    def learn(self, knowledge: Knowledge) -> None:
        self.rules = Rules(knowledge)
        self._gait, self._task = Gait(self.rules), Errands(self.rules)

    def look(self, state: State) -> None:
        self.board.update(state, self._gait, self._shunned, np.zeros_like(self.board.terrain))

    def plan(self, goal: Goal) -> None:
        """Leaves no errands if there is nothing to do or to look at."""
        parts = goal.relations if goal.most else [("and", *goal.relations)]
        # Where planning anew has led round in a circle, the plan is kept to its end.
        mark = (self.board.pose, zlib.crc32(self.board.cells.tobytes()), len(parts))
        self._is_bound = mark in self._planned_at
        self._planned_at.add(mark)
        self._seen, unseen = self._contents(), next_unseen(self.board)
        self.errands = self._planned(parts, unseen is None)
        if not self.errands and unseen is not None:
            self.errands = [Errand(NEWS, None, unseen)]

    def go_on(self) -> bool:
        """Takes up the next errand, unless its place was chosen for being near, and no longer is."""
        self.errands = self.errands[1:]
        if not self.errands or (pose := self.errands[0].pose) is None:
            return bool(self.errands)
        return self._is_bound or bool(self.board.steps(pose) <= NEAR)

    def command(self) -> Command | None:
        """None if the first errand is over, or cannot be gone on with."""
        board, errand = self.board, self.errands[0]
        if errand.entity is not None:
            cells = [cell for cell, entity in board.occupants.items() if entity == errand.entity]
            if not cells:
                return None
            errand.cell = cells[0]
        elif errand.like is not None:
            if not len(alike := np.flatnonzero(board.cells == errand.like)):
                return None
            errand.cell = int(alike[board.ways.costs[board.facing(alike)].argmin()])
        if not errand.command and (board.cells.flat[errand.cell] != UNSEEN or self._has_news()):
            return None
        pose = int(board.facing(np.array([errand.cell]))[0]) if errand.pose is None else errand.pose
        if not board.is_free(pose):
            return None
        self._next = board.way(pose)[0] if pose != board.pose else None
        name = errand.command if self._next is None else board.command(self._next)
        if not name:
            self._shunned.add(errand.cell)
        return (name,) if name else None

    def observe(self, command: Command, state: State) -> tuple[bool, bool]:
        """Whether the errand has come to an end, and whether the events were wrong."""
        board, errand, pose = self.board, self.errands[0], self._next
        before, contents = board.state, board.cells
        is_dig = pose is not None and board.ways.commands[pose] == FORCED
        self.look(state)
        if pose is not None:
            is_wrong = (
                contents.flat[pose // 4] == board.cells.flat[pose // 4]
                if is_dig
                else pose != board.pose
            )
            self._shunned |= {pose // 4} if is_wrong else set()
            return False, bool(is_wrong)
        changes, kinds = errand.changes or {}, state.schema.kinds
        if any(_value(before, f) != _value(state, f) for f in changes):
            exact = (
                f
                for f in changes
                if kinds.get(str(f[0])) == "flag" and _value(before, f) is not None
            )
            return True, errand.chance == 1 and any(_value(state, f) != changes[f] for f in exact)
        errand.misses += 1
        if errand.misses * log(max(1 - errand.chance, IMPLAUSIBLE / 2)) > log(IMPLAUSIBLE):
            return False, False
        self._barred.add((command[0], errand.cell))
        return True, True

    def _contents(self) -> set[int]:
        board = self.board
        return {number for number, footing in board.footings.items() if footing.acts}

    def _has_news(self) -> bool:
        return not self._contents() <= self._seen

    def _planned(self, goals: Sequence[Relation], looking: bool) -> list[Errand]:
        board, chosen = self.board, Sites(self.board, self.rules)
        named = {word for goal in goals for word in atoms(goal)} & board.state.entities.keys()
        chosen.for_acts(named, range(len(self.rules.acts)))
        if looking:
            chosen.for_looking()
        sites = dict(zip(NAMES, chosen.by_pose.values(), strict=False))
        state = self._task.state(board, list(sites.values()), named, self._barred)
        parts = Parts(self._task.domain, state, [*goals, *[NEWS] * looking], lambda c: ACT + float(board.steps(sites[c[1]].pose)))
        for goal in sorted(parts.estimates, key=lambda each: (each == NEWS, parts.estimates[each])):
            if moves := parts.way(goal):
                return list(self._errands(goal, moves, sites))
        return []

    def _errands(
        self, goal: Relation, moves: list[Move], sites: dict[str, Site]
    ) -> Iterator[Errand]:
        for move in moves:
            site, deed = sites[move.command[1]], self._task.deeds[move.command[0]]
            cell = self.board.ahead(site.pose)
            pose = site.pose if site.is_exact or site.pose == self.board.pose else None
            entity = self.board.occupants.get(cell) if pose is None else None
            is_any = not (site.is_single or site.is_lookout) and pose is None and entity is None
            like = int(self.board.cells.flat[cell]) if is_any else None
            command = self.rules.idle if deed.operators else deed.command
            yield Errand(goal, command, cell, pose, entity, like, move.chance, move.changes)


def _value(state: State, fluent: Ground) -> Value | None:
    symbol, *arguments = fluent
    if symbol in state.schema.attribute:
        return state.get(arguments[0], str(symbol))  # type: ignore[no-any-return,arg-type]
    return state.facts.get(fluent)

"""Decides what to do next on a grid: meet a threat, go for a part of the goal, or look around."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from drillmaster.kb.relations import Command, Id, Relation, Value, atoms
from drillmaster.kb.state import Ground
from drillmaster.planner.next_part import Move, Parts
from drillmaster.planner.problem import Goal
from drillmaster.planner.supplies import supplies
from drillmaster.planner.threats import Threats
from drillmaster.planner.upkeep import Upkeep
from drillmaster.priors.grid.board import Board
from drillmaster.priors.grid.looking import next_unseen
from drillmaster.priors.grid.rules import Rules
from drillmaster.priors.grid.stations import Station, Stations
from drillmaster.priors.grid.task import LOOK, NAMES, NEWS, Barred, GridTask

ACT = 4  # steps that an act counts for, beside the way there
OUT_OF_SIGHT = 15  # more for an entity that may since have moved
LONG_WAIT = 20  # steps, which are better spent on any other goal, or on looking for one


@dataclass
class Errand:
    """To go and face a cell, and give a command there until it has worked."""

    purpose: Relation
    command: str | None  # None to look at the cell
    cell: int
    chance: float = 1.0
    changes: dict[Ground, Value | None] = field(default_factory=dict)  # that show it has worked
    is_wait: bool = False
    pose: int | None = None  # if no other will do
    entity: Id | None = None  # to follow, if it moves
    like: int | None = None  # a content, if any cell that has it will do
    misses: int = 0
    move: Move | None = None  # of the search, that it stands for


class Agenda:
    def __init__(self, rules: Rules, board: Board) -> None:
        self.rules, self.board, self._task = rules, board, GridTask(rules)
        self.upkeep = Upkeep(Threats(rules.knowledge))

    def errands(self, goal: Goal, barred: Barred) -> list[Errand]:
        """None if there is nothing to do or to look at. No `barred` command is given on its cell."""
        board, state, upkeep = self.board, self.board.state, self.upkeep
        if board.is_stuck and self.rules.world and self.rules.idle:
            return [
                Errand(
                    NEWS, self.rules.idle, board.ahead(board.pose), is_wait=True, pose=board.pose
                )
            ]
        wanted = list(goal.relations) if goal.most else [("and", *goal.relations)]
        stocks = supplies(self.rules.acts, wanted, state) if goal.most else []
        pressing, unseen = upkeep.pressing(state), next_unseen(board)
        news = [NEWS] * (unseen is None)
        self._lay_out([*pressing, *upkeep.refills(state), *wanted, *stocks, *news], barred)
        costs = self._parts.estimates
        may_look = unseen is not None and not costs.keys() >= {*wanted}
        wanted = sorted(
            (part for part in (*wanted, *stocks) if part in costs), key=costs.__getitem__
        )
        if unseen is not None and upkeep.is_short(state, costs):
            wanted = []
        pressing = sorted((each for each in pressing if each in costs), key=costs.__getitem__)
        slow, risky = list[Errand](), list[Errand]()
        for part in (*pressing, *upkeep.due(state, costs), *wanted, *news):
            if not (found := list(self._errands(part, self._parts.way(part) or ()))):
                continue
            if self._is_risky(found[0]):
                risky = risky or found
            elif any(errand.is_wait and errand.chance * LONG_WAIT < 1 for errand in found):
                slow = slow or found
            else:
                return found
        if unseen is None or (slow and not may_look):
            return slow or risky
        return [Errand(NEWS, None, unseen)]

    def causes(self, errands: Sequence[Errand]) -> Iterator[tuple[int, Ground, int]]:
        """Among the errands that it gave last."""
        return self._parts.causes([errand.move for errand in errands if errand.move])

    def _is_risky(self, errand: Errand) -> bool:
        """Whether it lays the player open to a hazard that is about."""
        state = self.board.state
        own = (
            f for f, value in errand.changes.items() if value and f[1:] == (state.schema.player,)
        )
        return self.upkeep.is_exposed(state, {str(fluent[0]) for fluent in own})

    def _lay_out(self, goals: Sequence[Relation], barred: Barred) -> None:
        board, chosen = self.board, Stations(self.board, self.rules)
        named = {word for goal in goals for word in atoms(goal)} & board.state.entities.keys()
        chosen.for_acts(named)
        if NEWS in goals:
            chosen.for_looking()
        self._stations = dict[Value, Station](zip(NAMES, chosen.by_pose.values(), strict=False))
        state = self._task.state(board, self._stations, named, barred)
        self._parts = Parts(self._task.domain, state, list(dict.fromkeys(goals)), self._cost)

    def _cost(self, command: Command) -> float:
        if command[0] in self._task.waits:
            return 1
        board, pose = self.board, self._stations[command[1]].pose
        entity = board.occupants.get(board.ahead(pose))
        is_seen = entity is None or board.state.by_role(entity, "visible", True)
        return ACT + float(board.steps(pose)) + OUT_OF_SIGHT * (not is_seen)

    def _errands(self, goal: Relation, moves: Sequence[Move]) -> Iterator[Errand]:
        board, waits = self.board, self._task.waits
        for at, (command, chance, changes, _) in enumerate(moves):
            # It waits where it is needed next.
            name, place = next(
                (m.command for m in moves[at:] if m.command[0] not in waits), command
            )
            station, is_wait = self._stations[place], command[0] in waits
            given = self.rules.idle if is_wait else None if name == LOOK else name
            errand = Errand(
                goal, given, cell := board.ahead(station.pose), chance, changes, is_wait
            )
            errand.move = moves[at]
            if station.is_exact or not (name == LOOK or name in self.rules.local_commands):
                errand.pose = station.pose
            elif cell in board.occupants:
                errand.entity = board.occupants[cell]
            elif not (station.is_single or station.is_lookout):
                errand.like = int(board.cells.flat[cell])
            yield errand

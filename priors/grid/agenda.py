"""Decides what to do next on a grid: meet a threat, go for a part of the goal, or look around."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from drillmaster.kb.relations import Command, Id, Relation, Value, atoms
from drillmaster.kb.state import Ground
from drillmaster.planner.next_part import Move, Parts
from drillmaster.planner.problem import Goal
from drillmaster.planner.supplies import supplies
from drillmaster.planner.threats import Threats
from drillmaster.planner.upkeep import Upkeep
from drillmaster.priors.grid.board import Board
from drillmaster.priors.grid.errands import LOOK, NAMES, NEWS, Errands
from drillmaster.priors.grid.looking import next_unseen
from drillmaster.priors.grid.rules import Rules
from drillmaster.priors.grid.sites import Site, Sites

ACT = 4  # steps that an act counts for, beside the way there
UNSEEN = 15  # more for an entity that may since have moved
LONG_WAIT = 20  # steps, which are better spent on looking around while there is ground to see


@dataclass
class Errand:
    """To go and face a cell, and give a command there until it has worked."""

    purpose: Relation
    command: str | None  # None to look at the cell
    cell: int
    pose: int | None = None  # if no other will do
    entity: Id | None = None  # to follow, if it moves
    like: int | None = None  # a content, if any cell that has it will do
    chance: float = 1.0
    changes: dict[Ground, Value | None] = field(default_factory=dict)  # that show it has worked
    is_wait: bool = False
    misses: int = 0


class Agenda:
    def __init__(self, rules: Rules, board: Board) -> None:
        self.rules, self.board, self._task = rules, board, Errands(rules)
        self.upkeep = Upkeep(Threats(rules.knowledge))

    def errands(self, goal: Goal, barred: Collection[tuple[str, int]]) -> list[Errand]:
        """None if there is nothing to do or to look at. No `barred` command is given on its cell."""
        board, state, upkeep = self.board, self.board.state, self.upkeep
        if board.is_stuck and self.rules.world and self.rules.idle:
            return [Errand(NEWS, self.rules.idle, board.ahead(board.pose), board.pose, is_wait=True)]
        wanted = list(goal.relations) if goal.most else [("and", *goal.relations)]
        stocks = supplies(self.rules.acts, wanted, state) if goal.most else []
        pressing, unseen = upkeep.pressing(state), next_unseen(board)
        news = [NEWS] * (unseen is None)
        self._lay_out([*pressing, *upkeep.refills(state), *wanted, *stocks, *news], barred)
        costs = self._parts.estimates
        may_look = unseen is not None and not costs.keys() >= {*wanted}
        wanted = sorted((part for part in (*wanted, *stocks) if part in costs), key=costs.__getitem__)
        if unseen is not None and upkeep.is_short(state, costs):
            wanted = []
        pressing = sorted((each for each in pressing if each in costs), key=costs.__getitem__)
        later: list[Errand] = []
        for part in (*pressing, *upkeep.due(state, costs), *wanted, *news):
            if found := list(self._errands(part, self._parts.way(part) or ())):
                if not self._can_wait(found, may_look):
                    return found
                later = later or found
        return later if unseen is None else [Errand(NEWS, None, unseen)]

    def _can_wait(self, errands: list[Errand], may_look: bool) -> bool:
        """A long wait can, and so can what lays the player open to a hazard that is about."""
        state, first = self.board.state, errands[0]
        flags = {str(f[0]) for f, value in first.changes.items() if f[1:] == (state.schema.player,) and value}
        is_long = any(errand.is_wait and errand.chance * LONG_WAIT < 1 for errand in errands)
        return self.upkeep.is_exposed(state, flags) or (is_long and may_look)

    def _lay_out(self, goals: Sequence[Relation], barred: Collection[tuple[str, int]]) -> None:
        board, chosen = self.board, Sites(self.board, self.rules)
        named = {word for goal in goals for word in atoms(goal)} & board.state.entities.keys()
        chosen.for_acts(named)
        if NEWS in goals:
            chosen.for_looking()
        self._sites: dict[Value, Site] = dict(zip(NAMES, chosen.by_pose.values(), strict=False))
        state = self._task.state(board, list(self._sites.values()), named, barred)
        self._parts = Parts(self._task.domain, state, list(dict.fromkeys(goals)), self._cost)

    def _cost(self, command: Command) -> float:
        if self._task.deeds[command[0]].operators:
            return 1
        board, pose = self.board, self._sites[command[1]].pose
        entity = board.occupants.get(board.ahead(pose))
        is_seen = entity is None or board.state.by_role(entity, "visible", True)
        return ACT + float(board.steps(pose)) + UNSEEN * (not is_seen)

    def _is_local(self, move: Move) -> bool:
        name = move.command[0]
        own = tuple((a.condition, a.effects) for a in self.rules.acts if a.command == name)
        return name == LOOK or self.rules.is_local(own)

    def _errands(self, goal: Relation, moves: Sequence[Move]) -> Iterator[Errand]:
        board = self.board
        for at, move in enumerate(moves):
            deed = self._task.deeds[move.command[0]]
            # It waits where it is needed next.
            acts = [m for m in moves[at:] if not self._task.deeds[m.command[0]].operators]
            site = self._sites[next(iter(acts), move).command[1]]
            command, cell = self.rules.idle if deed.operators else deed.command, board.ahead(site.pose)
            errand = Errand(goal, command, cell, chance=move.chance, changes=move.changes)
            errand.is_wait = bool(deed.operators)
            if site.is_exact or not self._is_local(next(iter(acts), move)):
                errand.pose = site.pose
            elif cell in board.occupants:
                errand.entity = board.occupants[cell]
            elif not (site.is_single or site.is_lookout):
                errand.like = int(board.cells.flat[cell])
            yield errand

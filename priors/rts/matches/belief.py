"""Keeps a board in step with the game: what the player sees, and what it guesses under fog."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import Id
from drillmaster.kb.state import State
from drillmaster.priors.rts.matches import ROLES
from drillmaster.priors.rts.matches.fog import Guesses
from drillmaster.priors.rts.matches.records import (
    BOARD,
    FIGHT,
    GATHER,
    GIVE,
    IDLE,
    MAKE,
    MAX_UNITS,
    NEUTRAL,
    OURS,
    STAND,
    TAKE,
    THEIRS,
    UNIT,
    WAIT,
    WALK,
    World,
    blank,
)
from drillmaster.priors.rts.matches.rules import Rules, survey

STILL_GATHERING = 300  # frames after a rival was seen at it
EARSHOT = 2  # steps beyond the longest span, within which a rival's move ends a wait
PATIENCE = 4  # the frames for which a unit that stands its ground is left alone
CELL, VERB, AIM, DUE = map(list(UNIT.names or ()).index, ("cell", "verb", "aim", "due"))  # in a row


class Mind(NamedTuple):
    """What one of our units keeps between its choices."""

    came: int = 0
    job: int = FIGHT
    goal: int = 0
    stuck: int = 0
    aim: int = 0
    wakes: int = 0


class Intent(NamedTuple):
    actor: Id
    verb: int
    target: Id | None
    point: tuple[int, int]
    product: int


class Belief:
    def __init__(self, rules: Rules, world: World, state: State) -> None:
        self.board, self._rules, self._world = blank(BOARD), rules, world
        self.ids: tuple[list[Id], ...] = ([], [], [])  # by owner, in the board's order
        self._width, self._names = int(world["width"]), [state.schema.role[role] for role in ROLES]
        self._sources: list[int] | None = None
        self._minds: dict[Id, Mind] = {}
        self._gathered: dict[Id, int] = {}
        self._rivals: set[tuple[int, int]] = set()
        self._guesses = Guesses(rules, state) if state.fog else None
        self._earshot = int(world["span"]) + EARSHOT

    def cell(self, x: float, y: float) -> int:
        return int((y + 1) * self._width + x + 1)

    def point(self, cell: int) -> tuple[int, int]:
        return cell % self._width - 1, cell // self._width - 1

    def update(self, state: State) -> bool:
        """Returns whether a unit of ours is free to choose."""
        schema, board = state.schema, self.board
        owners = {schema.player: OURS} | dict.fromkeys(schema.rivals, THEIRS)
        by_owner: tuple[list[Any], ...] = ([], [], [])
        known = [state.entities[e] for e in state.living()]
        for entity in self._guesses.added_to(known, state) if self._guesses else known:
            by_owner[owners.get(str(entity[self._names[0]]), NEUTRAL)].append(entity)
        if max(map(len, by_owner)) > MAX_UNITS:
            raise InputError(f"a match has room for {MAX_UNITS:,} units a side; use a smaller map")
        self.ids = tuple([entity["id"] for entity in each] for each in by_owner)
        rows = [[self._row(state, e, owner) for e in each] for owner, each in enumerate(by_owner)]
        if (sources := [row[CELL] for row in rows[NEUTRAL]]) != self._sources:
            survey(self._world, sources)
            self._sources = sources
        self._wake(rows[OURS], rows[THEIRS])
        for owner, each in enumerate(rows):
            board["count"][owner] = len(each)
            board["units"][owner * MAX_UNITS :][: len(each)] = list(map(tuple, each))
        stock = state.by_role(schema.player, "stock")
        board["stock"] = stock, state.by_role(schema.player, "rival_stock", stock)
        board["frame"], board["rng"] = state.frame, state.frame
        return any(row[VERB] == IDLE for row in rows[OURS])

    def _row(self, state: State, entity: Any, owner: int) -> list[int]:
        """In the order of a UNIT's fields."""
        rules, frame = self._rules, state.frame
        _, x, y, life, action, aim_x, aim_y, made, begun, paused = map(entity.get, self._names)
        kind, cell = rules.numbers[entity["type"]], self.cell(x, y)
        load = entity.get(rules.held if owner == NEUTRAL else rules.carried, 0)
        verb, product = rules.verbs.get(action, IDLE), rules.numbers.get(made, 0)
        mind = self._minds.get(entity["id"]) or Mind()
        if verb != IDLE:
            aim, due = self.cell(aim_x, aim_y), begun + rules.frames(kind, verb, product)
            due = max(due, frame + 1)
        else:
            aim, due = mind.aim, max(paused or 0, mind.wakes)
            verb = WAIT if due > frame else IDLE
        job = mind.job
        if owner == THEIRS and rules.kinds[kind].take:
            if load or verb in (TAKE, GIVE, MAKE):
                self._gathered[entity["id"]] = frame + STILL_GATHERING
            job = GATHER if self._gathered.get(entity["id"], -1) > frame else FIGHT
        stuck = mind.stuck + ((paused or 0) > 0)
        if owner == OURS and paused:
            self._minds[entity["id"]] = mind._replace(stuck=1)
        doing = [verb, aim, product, begun or 0, due]
        return [kind, cell, life, load, *doing, mind.came, job, mind.goal, stuck, 0, 0, 0, 0, 0]

    def _wake(self, ours: list[list[int]], theirs: list[list[int]]) -> None:
        """A unit that chose to wait chooses again when a rival near it stirs."""
        rivals = {(row[CELL], row[AIM] if row[VERB] == WALK else 0) for row in theirs}
        stirred, self._rivals = [self.point(cell) for cell, _ in rivals ^ self._rivals], rivals
        for unit, row in zip(self.ids[OURS], ours, strict=True):
            if row[VERB] == WAIT and stirred and row[DUE] == self._minds.get(unit, Mind()).wakes:
                x, y = self.point(row[CELL])
                if any(abs(x - a) + abs(y - b) <= self._earshot for a, b in stirred):
                    row[VERB] = IDLE

    def intents(self) -> Iterator[Intent]:
        """Of our units that have just chosen something other than to wait."""
        board, frame = self.board, int(self.board["frame"])
        for n in np.flatnonzero(board["units"]["next_verb"][: len(self.ids[OURS])]):
            unit = board["units"][n].item()
            _, cell, *_, came, job, goal, stuck, stance, _, verb, aim, product = unit
            came = cell if verb == WALK else came * (verb == WAIT)
            wakes = frame + (PATIENCE if stance == STAND else aim) if verb == WAIT else 0
            self._minds[actor := self.ids[OURS][n]] = Mind(came, job, goal, stuck, aim, wakes)
            if verb != WAIT:
                owner, other = divmod(int(board["occupant"][aim]), MAX_UNITS)
                target = self.ids[owner][other] if owner >= 0 else None
                yield Intent(actor, verb, target, self.point(aim), product)

"""Guesses at what fog hides, so that the model has a rival to play against.

At first the other half of the map is taken to be like ours, turned half round. A guess is dropped when
its cell is seen. When no building of the rival's is left, or no source, one is taken to stand in the
nearest of the cells that have been out of sight for longest.
"""

from itertools import count
from typing import Any

import numpy as np

from drillmaster.kb.schema import TERRAIN
from drillmaster.kb.state import State
from drillmaster.priors.rts.matches.rules import Rules

FORGET_AFTER = 100  # frames, for which a rival that can walk is taken to be where it was seen
GIVE_UP_AFTER = 15  # frames for each cell of the map's sides, after which a cell is out of reach
LONG_AGO = -(10**6)
STOCKED = 20  # what a guessed source holds


class Guesses:
    def __init__(self, rules: Rules, state: State) -> None:
        self._rules, self._role, self._rival = rules, state.schema.role, state.schema.rivals[0]
        width, height = map(int, state.size)
        self._x, self._y = np.mgrid[:width, :height]
        is_floor = np.vectorize(lambda x, y: state.facts.get((TERRAIN, x, y)) in rules.floors)
        self._looked = np.where(is_floor(self._x, self._y), LONG_AGO, np.inf)  # when, by cell
        self._eyes: set[tuple[int, int, int]] = set()
        self._seen: dict[Any, int] = {}
        self._ids = (f"guess{n}" for n in count())
        self._guesses: list[Any] = []
        for entity in state.living(*set(state.schema.owners) - {*state.schema.rivals}):
            x, y = self._place(own := state.entities[entity])
            if self._looked[width - 1 - x, height - 1 - y] < 0:
                self._add(state, own["type"], width - 1 - x, height - 1 - y, np.inf)

    def added_to(self, known: list[Any], state: State) -> list[Any]:
        """What is known, less what is out of date, and the guesses."""
        self._look(state)
        kept = [e for entity in known if (e := self._current(entity, state.frame))]
        taken = {self._place(entity) for entity in kept}
        self._guesses = [g for g in self._guesses if self._stands(g, state.frame, taken)]
        kinds, types = self._rules.kinds, list(self._rules.numbers)
        for is_source in (False, True):
            able = [
                types[n] for n, k in enumerate(kinds) if not k.walk and k.is_source == is_source
            ]
            theirs = (
                e for e in (*kept, *self._guesses) if e[self._role["owner"]] != state.schema.player
            )
            if able and not any(entity["type"] in able for entity in theirs):
                self._seek(state, able[0], taken | set(map(self._place, self._guesses)))
        return kept + self._guesses

    def _place(self, entity: Any) -> tuple[int, int]:
        return int(entity[self._role["x"]]), int(entity[self._role["y"]])

    def _look(self, state: State) -> None:
        ours = state.living(state.schema.player)
        eyes = {(*self._place(state.entities[e]), state.by_role(e, "sight")) for e in ours}
        for x, y, sight in eyes ^ self._eyes:
            near = np.s_[max(0, x - sight) : x + sight + 1, max(0, y - sight) : y + sight + 1]
            is_seen = (self._x[near] - x) ** 2 + (self._y[near] - y) ** 2 <= sight**2
            self._looked[near] = np.maximum(
                self._looked[near], np.where(is_seen, state.frame, LONG_AGO)
            )
        self._eyes = eyes

    def _current(self, entity: Any, frame: int) -> Any:
        if entity[self._role["visible"]]:
            self._seen[entity["id"]] = frame
            return entity
        x, y = self._place(entity)
        is_seen = any((x - a) ** 2 + (y - b) ** 2 <= sight**2 for a, b, sight in self._eyes)
        walks = self._rules.kinds[self._rules.numbers[entity["type"]]].walk
        if is_seen or (walks and frame > self._seen.get(entity["id"], LONG_AGO) + FORGET_AFTER):
            self._seen[entity["id"]] = LONG_AGO
            return None
        return entity | {self._role["action"]: None}

    def _stands(self, guess: Any, frame: int, taken: set[tuple[int, int]]) -> bool:
        place = self._place(guess)
        if frame > guess["until"]:
            self._looked[place] = frame
        return self._looked[place] <= guess["looked"] and place not in taken

    def _seek(self, state: State, kind: str, taken: set[tuple[int, int]]) -> None:
        steps = np.full(self._looked.shape, np.inf)
        for x, y, sight in self._eyes:
            gap = np.hypot(self._x - x, self._y - y)
            steps = np.where((gap <= sight) | np.isnan(steps), np.nan, np.minimum(steps, gap))
        cost = np.nan_to_num(self._looked + FORGET_AFTER * steps, nan=np.inf, posinf=np.inf)
        for place in taken:
            cost[place] = np.inf
        x, y = map(int, np.unravel_index(cost.argmin(), cost.shape))
        if cost[x, y] < np.inf:
            self._add(state, kind, x, y, state.frame + GIVE_UP_AFTER * sum(state.size))

    def _add(self, state: State, name: Any, x: int, y: int, until: float) -> None:
        kind, role = self._rules.kinds[self._rules.numbers[name]], self._role
        values = {role["x"]: x, role["y"]: y, role["life"]: kind.life, role["stock"]: STOCKED}
        owner = {role["owner"]: "" if kind.is_source else self._rival}
        notes = {"until": until, "looked": self._looked[x, y]}
        self._guesses.append({"id": next(self._ids), "type": name, **values, **owner, **notes})

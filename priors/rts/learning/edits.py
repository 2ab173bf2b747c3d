"""Random edits of a stage, made from the schema's roles: types, life, positions, units."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from random import Random

from drillmaster.kb.relations import Command, Id
from drillmaster.kb.state import Point, State
from drillmaster.priors.rts.battlefield import onto_map
from drillmaster.priors.rts.route import Leg
from drillmaster.priors.rts.situation import AIM, Situation

MAX_EXTRA_UNITS = 3
PLACEMENT_TRIES = 8


@dataclass(frozen=True)
class Experiment:
    state: State
    command: Command


class Editor:
    """Varies one stage. `types` lists, for each owner, what its units may be turned into."""

    def __init__(self, stage: State, types: dict[str, list[str]], rng: Random) -> None:
        self.schema, self.types, self.rng = stage.schema, types, rng
        self._most = len(stage.living()) + MAX_EXTRA_UNITS
        self._edits: list[Callable[[State, Situation], None]] = [
            self._retype,
            self._add,
            self._remove,
        ]
        self._edits += [self._wound] * ("life" in self.schema.role)
        self._edits += [self._shift] * (2 if self.schema.position else 0)

    def varied(self, parent: Experiment, edits: int) -> Experiment:
        before, state = Situation(parent.state, parent.command), parent.state.copy()
        for _ in range(edits if state.living() else 0):
            self.rng.choice(self._edits)(state, before)
        if AIM not in before.bindings:
            return Experiment(state, parent.command)
        # A command that was aimed at an enemy follows it.
        point = dict(zip("xy", state.position(before.bindings[AIM]) or (), strict=False))
        arguments = zip(before.signature.parameters, parent.command[1:], strict=True)
        return Experiment(state, (parent.command[0], *(point.get(p.kind, v) for p, v in arguments)))

    def _unit(self, state: State, before: Situation) -> Id:
        favoured = [] if before.actor is None else [before.actor]
        return self.rng.choice(state.living() + favoured)

    def _retype(self, state: State, before: Situation) -> None:
        unit = self._unit(state, before)
        owner = state.by_role(unit, "owner", self.schema.player)
        if self.types.get(owner):
            self._make(state, unit, owner, state.position(unit), before)

    def _add(self, state: State, before: Situation) -> None:
        if self.types and len(state.living()) < self._most:
            unit = next(number for number in count(1) if number not in state.entities)
            owners = [owner for owner in self.types if owner in self.schema.rivals]
            self._make(state, unit, self.rng.choice(owners or list(self.types)), None, before)

    def _remove(self, state: State, before: Situation) -> None:
        if spare := [unit for unit in state.living() if unit not in before.bindings.values()]:
            del state.entities[self.rng.choice(spare)]

    def _wound(self, state: State, before: Situation) -> None:
        unit, life = self._unit(state, before), self.schema.attribute[self.schema.role["life"]]
        full = state.get(unit, life.limit or life.name)
        if life.settable and full:
            state.set(unit, life.name, self.rng.randint(1, max(1, int(full))))

    def _shift(self, state: State, before: Situation) -> None:
        unit = self._unit(state, before)
        here = state.position(unit) if self.rng.random() < 0.5 else None
        self._place(
            state, unit, lambda: self._around(here, 0.05, state) or self._spot(state, before)
        )

    def _make(
        self, state: State, unit: Id, owner: str, at: Point | None, before: Situation
    ) -> None:
        """Puts down a fresh unit, unless there is no room for it."""
        old = state.entities.get(unit)
        state.entities[unit] = self.schema.fresh(unit, self.rng.choice(self.types[owner]), owner)
        if self.schema.position and not self._place(
            state, unit, lambda: at or self._spot(state, before)
        ):
            del state.entities[unit]
            state.entities |= {unit: old} if old else {}

    def _place(self, state: State, unit: Id, choose: Callable[[], Point]) -> bool:
        radius = state.by_role(unit, "radius")
        others = [
            (state.position(e), state.by_role(e, "radius")) for e in state.living() if e != unit
        ]
        for _ in range(PLACEMENT_TRIES):
            x, y = onto_map(state, choose())
            if all(not at or math.dist(at, (x, y)) > 1.5 * (radius + r) for at, r in others):
                for axis, value in zip(self.schema.position, (x, y), strict=True):
                    state.set(unit, axis, value)
                return True
        return False

    def _spot(self, state: State, before: Situation) -> Point:
        """Anywhere, or somewhere near the command's path."""
        path: Leg | None = before.path if self.rng.random() < 0.5 else None
        near = self._around(
            path.at(self.rng.uniform(0, path.length)) if path else None, 0.15, state
        )
        return near or (self.rng.uniform(0, state.size[0]), self.rng.uniform(0, state.size[1]))

    def _around(self, point: Point | None, share: float, state: State) -> Point | None:
        spread = share * max(state.size)
        return point and (self.rng.gauss(point[0], spread), self.rng.gauss(point[1], spread))

"""Random edits in a game of the prior: more enemies, wounds, and places near the command's path."""

import math
from collections.abc import Callable, Iterator

from drillmaster.kb.relations import Id
from drillmaster.kb.state import Entity, Point, State
from drillmaster.learner.edits import PLACEMENT_TRIES, Editor, Experiment
from drillmaster.priors.rts.battlefield import onto_map
from drillmaster.priors.rts.names import AIM
from drillmaster.priors.rts.situation import Situation

MAX_EXTRA_UNITS = 3


class RtsEditor(Editor):
    def varied(self, parent: Experiment, edits: int) -> Experiment:
        before = self._before = Situation(parent.state, parent.command)
        state = parent.state.copy()
        options: list[Callable[[State], None]] = [self._retype, self._add, self._remove]
        options += [self._wound] * ("life" in self.schema.role)
        options += [self._shift] * (2 if self.schema.position else 0)
        for _ in range(edits if state.living() else 0):
            self.rng.choice(options)(state)
        if AIM not in before.bindings:
            return Experiment(state, parent.command)
        # A command that was aimed at an enemy follows it.
        point = dict(zip("xy", state.position(before.bindings[AIM]) or (), strict=False))
        arguments = zip(before.signature.parameters, parent.command[1:], strict=True)
        return Experiment(state, (parent.command[0], *(point.get(p.kind, v) for p, v in arguments)))

    def named(self) -> list[Id]:
        at = Situation(self.first.state, self.first.command)
        return list(dict.fromkeys([*super().named(), *([] if at.aim is None else [at.aim])]))

    def _unit(self, units: list[Id]) -> Id:
        return self.rng.choice(units + [unit for unit in units if unit == self._before.actor])

    def _retyped_one(self, free: list[Id]) -> Id:
        return self._unit(free)

    def _additions(self, state: State) -> list[tuple[str, str]]:
        if len(state.living()) >= len(self.first.state.living()) + MAX_EXTRA_UNITS:
            return []
        kinds = super()._additions(state)
        return [(kind, owner) for kind, owner in kinds if owner in self.schema.rivals] or kinds

    def _like(self, kind: str) -> Entity:
        """One that has been met may have been in the middle of something."""
        return {}

    def _wound(self, state: State) -> None:
        unit, life = self._unit(state.living()), self.schema.attribute[self.schema.role["life"]]
        full = state.get(unit, life.limit or life.name)
        if life.settable and full:
            state.set(unit, life.name, self.rng.randint(1, max(1, int(full))))

    def _shift(self, state: State) -> None:
        unit = self._unit(state.living())
        here = state.position(unit) if self.rng.random() < 0.5 else None
        if here:
            self._put(state, unit, (self._around(here, 0.05) for _ in range(PLACEMENT_TRIES)))
        else:
            self._place(state, unit)

    def _spots(self, state: State) -> Iterator[Point]:
        """Anywhere, or somewhere near the command's path."""
        path, rng = self._before.path, self.rng
        for _ in range(PLACEMENT_TRIES):
            if path and rng.random() < 0.5:
                yield self._around(path.at(rng.uniform(0, path.length)), 0.15)
            else:
                yield onto_map(
                    state, (rng.uniform(0, state.size[0]), rng.uniform(0, state.size[1]))
                )

    def _has_room(self, state: State, entity: Id, spot: Point) -> bool:
        radius = state.by_role(entity, "radius")
        return all(
            math.dist(at, spot) > 1.5 * (radius + state.by_role(other, "radius"))
            for other in state.living()
            if other != entity and (at := state.position(other))
        )

    def _around(self, point: Point, share: float) -> Point:
        spread, gauss = share * max(self.first.state.size), self.rng.gauss
        return onto_map(self.first.state, (gauss(point[0], spread), gauss(point[1], spread)))

"""What the model foresees of an order: when it is done, at what cost, and how the map then looks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from drillmaster.kb.relations import HUGE, Id, Relation, subject
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import State
from drillmaster.priors.rts.fights import form as f
from drillmaster.priors.rts.fights.form import Rows
from drillmaster.priors.rts.fights.laws import Stance
from drillmaster.priors.rts.fights.model import FightModel, Order, Scene, give
from drillmaster.priors.rts.vocabulary import death_of

ARRIVING, KILLING = ENDS = ("arriving", "killing")
MOST_HARM = 3  # times the actors' life, at which a forecast stops
FEW, MOST_UNITS = 24, 160  # of more than a few, only those near the way take part
STRAYING = 3  # times the longest notice: how far from the way that is


def end_of(effect: Relation, schema: Schema) -> str | None:
    """The end of a forecast that stands for the effect."""
    ends = dict.fromkeys(schema.position, ARRIVING) | {schema.role["existence"]: KILLING}
    return ends.get(subject(effect)[0])


class Variant(NamedTuple):
    """One way in which what is not known may turn out."""

    stance: Stance
    force: float = 1.0  # times the enemy's damage


class Run:
    """A fight under way."""

    def __init__(
        self, model: FightModel, state: State, variant: Variant, scene: Scene | None = None
    ) -> None:
        from drillmaster.priors.rts.fights.kernel import advance  # loads numba

        self.state, self.scene, self._advance = state, scene or model.scene(state), advance
        self.units, self.row, self.frame = self.scene.units.copy(), self.scene.row, state.frame
        self.units[self.units[:, f.SIDE] == f.THEIRS, f.FORCE] = variant.force
        self._rules = model.rules(variant.stance, state.size)

    def go_on(self, until: int) -> bool:
        """Up to the next fall or end of an order. False once all is calm, or the time is up."""
        self.frame, is_calm = self._advance(
            self.units, self.scene.blows, self._rules, self.frame, until
        )
        return not is_calm and self.frame < until

    def lives(self, unit: Id) -> bool:
        return unit in self.row and bool(self.units[self.row[unit], f.ALIVE])

    def is_busy(self, unit: Id) -> bool:
        return unit in self.row and bool(self.units[self.row[unit], f.CONDUCT] != f.RESTS)

    def culprits(self) -> list[Id]:
        """The enemies that have done harm, those that did most first."""
        dealt = self.units[:, f.DEALT] * (self.units[:, f.SIDE] == f.THEIRS)
        return [self.scene.ids[at] for at in np.argsort(-dealt, kind="stable") if dealt[at]]

    def has_stirred(self) -> bool:
        """Whether any enemy has left its place."""
        places = np.s_[self.units[:, f.SIDE] == f.THEIRS, f.X : f.Y + 1]
        return bool((self.units[places] != self.scene.units[places]).any())

    def changes(self, units: Rows, rows: Sequence[int]) -> Iterator[Relation]:
        """From the start to these `units`, as effects."""
        schema, columns = self.state.schema, [f.ALIVE, f.X, f.Y, f.LIFE, f.SHIELD, f.TARGET]
        before, after = self.scene.units[rows][:, columns], units[rows][:, columns]
        for at in np.flatnonzero((before != after).any(axis=1)).tolist():
            unit, (alive, x, y, *lives, target) = self.scene.ids[rows[at]], after[at].tolist()
            if not alive:
                yield death_of(unit, schema)
                continue
            if (x, y) != self.state.position(unit):
                places = zip(schema.position, (x, y), strict=True)
                yield from (("=", (axis, unit), round(value)) for axis, value in places)
            for name, old, new in zip(schema.lives, before[at, 3:].tolist(), lives, strict=False):
                yield from [("decrease", (name, unit), round(old - new, 2))] * (old > new)
            if "resting" in schema.role and target != f.NOBODY:
                yield ("not", (schema.role["resting"], unit))


@dataclass(frozen=True)
class Moment:
    """The end of a forecast. `harm` is the share of their life that the actors lose before it."""

    is_possible: bool
    frames: float
    harm: float
    units: Rows | None = None  # if it is reached


class Forecast:
    """The last actor left fights on past its own end, so that harm says by how much it falls short.

    With a `troop`, the actors go on to each of its members, and only the last death counts.
    """

    def __init__(
        self,
        model: FightModel,
        state: State,
        order: Order,
        actors: Sequence[Id],
        variant: Variant,
        victims: Sequence[Id] = (),
    ) -> None:
        scene = _near(model.scene(state), order, actors, victims, variant.stance)
        self.run = run = Run(model, state, variant, scene)
        self._order, self._last = order, state.frame + state.schema.patience
        self._actors, self._victims = (
            [run.row[u] for u in us if u in run.row] for us in (actors, victims)
        )
        self._life = float(run.units[self._actors, f.LIFE : f.SHIELD + 1].sum())
        self._moments: dict[str, Moment] = {}
        self._goes_on = bool(self._actors) and order.conduct != f.RESTS
        for at in self._actors:
            give(order, run.units, at, run.row)

    def moment(self, end: str) -> Moment:
        is_aimed = bool(self._victims) and self._order.conduct != f.VISITS
        is_open = is_aimed if end == KILLING else self._order.conduct in (f.WALKS, f.MARCHES)
        while is_open and self._goes_on and end not in self._moments:
            self._step()
        if end in self._moments or not (is_open and self._actors):
            return self._moments.get(end, Moment(False, HUGE, 0))
        actors, frames = self.run.units[self._actors], self.run.frame - self.run.state.frame
        if actors[:, f.ALIVE].any():
            return Moment(False, HUGE, self._harm(f.LIFE))
        # They fell first. For a party, the life that the victims have left says by how much.
        harm = MOST_HARM if len(actors) == 1 else 1 + self._left(self._victims)
        return Moment(bool(actors[:, [f.SPEED, f.DEALT]].any()), frames, harm)

    def changes(self, end: str) -> list[Relation] | None:
        """What has become of the actors and of the enemies by then."""
        if (units := self.moment(end).units) is None:
            return None
        spent = [at for at in self._actors if units[at, f.LIFE] <= 0 < units[at, f.BEFORE]]
        units = units.copy()
        units[spent, f.ALIVE] = 0  # on the very frame
        rows = [*self._actors, *np.flatnonzero(units[:, f.SIDE] == f.THEIRS).tolist()]
        return list(self.run.changes(units, rows))

    def _step(self) -> None:
        run, units = self.run, self.run.units
        standing = [at for at in self._actors if units[at, f.ALIVE]]
        if len(standing) == 1:
            units[standing[0], f.RESERVE] = (MOST_HARM - 1) * self._life
        if len(self._victims) > 1:
            self._hunt(standing)
        self._goes_on = run.go_on(self._last) and bool(units[self._actors, f.ALIVE].any())
        leader, frames = units[self._actors[0]], run.frame - run.state.frame
        if (
            self._victims
            and not units[self._victims, f.ALIVE].any()
            and KILLING not in self._moments
        ):
            self._moments[KILLING] = Moment(True, frames, self._harm(f.BEFORE), units.copy())
        if leader[f.ALIVE] and leader[f.CONDUCT] == f.RESTS and ARRIVING not in self._moments:
            is_there, harm = (leader[f.X], leader[f.Y]) == self._order.point, self._harm(f.LIFE)
            self._moments[ARRIVING] = (
                Moment(True, frames, harm, units.copy()) if is_there else Moment(False, HUGE, harm)
            )

    def _hunt(self, standing: list[int]) -> None:
        run, units = self.run, self.run.units
        left = [at for at in self._victims if units[at, f.ALIVE]]
        idle = [at for at in standing if units[at, f.CONDUCT] == f.RESTS]
        for at in idle if left and self._order.conduct != f.WALKS else ():
            places = units[left, f.X : f.Y + 1]
            nearest = left[np.hypot(*(places - units[at, f.X : f.Y + 1]).T).argmin()]
            give(self._order._replace(aim=run.scene.ids[nearest]), units, at, run.row)

    def _harm(self, column: int) -> float:
        units = self.run.units[self._actors]
        left = units[:, column].sum() + (units[:, f.SHIELD].sum() if column == f.LIFE else 0)
        return float(min(max(0.0, 1 - left / self._life), MOST_HARM))

    def _left(self, rows: list[int]) -> float:
        now, then = (u[rows, f.LIFE].sum() for u in (self.run.units, self.run.scene.units))
        return float(now / then) if rows else 1.0


def _near(
    scene: Scene, order: Order, actors: Sequence[Id], victims: Sequence[Id], stance: Stance
) -> Scene:
    """The units that can matter. Of too many, the same share of each side, the nearest."""
    units = scene.units
    if len(units) <= FEW or actors[0] not in scene.row:
        return scene
    places = units[:, f.X : f.Y + 1]
    start = places[scene.row[actors[0]]]
    way = np.array(order.point or start) - start
    along = np.clip((places - start) @ way / (way @ way + 1e-9), 0, 1)
    far = np.hypot(*(places - start - along[:, None] * way).T)
    matters = far <= STRAYING * units[:, [f.NOTICE, f.WIDTH, f.RADIUS]].max()
    matters |= (units[:, f.SIDE] == f.THEIRS) & (stance.onset != "never")
    named = [scene.row[unit] for unit in (*actors, *victims) if unit in scene.row]
    matters[named], far[named] = True, far[named] - HUGE
    far[[scene.row[unit] for unit in (actors[0], order.aim) if unit in scene.row]] = -np.inf
    share, rows = min(1, MOST_UNITS / matters.sum()), list[int]()
    for side in (f.OURS, f.THEIRS, f.NEUTRAL):
        own = np.flatnonzero(matters & (units[:, f.SIDE] == side))
        rows += own[np.argsort(far[own], kind="stable")[: int(np.ceil(share * len(own)))]].tolist()
    rows.sort()
    return Scene([scene.ids[at] for at in rows], units[rows], scene.blows)

"""`focus`: a target for each unit, by what one round of fire would do (after Gruber 2015)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from drillmaster.kb.relations import Id
from drillmaster.kb.state import Point, State
from drillmaster.priors.rts.battlefield import onto_map
from drillmaster.priors.rts.fights.damage import POOLS
from drillmaster.priors.rts.fights.model import FightModel
from drillmaster.priors.rts.route import Leg

Floats = NDArray[np.float64]
Targets = NDArray[np.intp]  # for each unit, the index of its enemy

SPACING = 2.3  # radii between neighbours in a rank
CURVE = 2  # the radius of its curve, in reaches


@dataclass
class Side:
    """One side's fire on the other. Damage is a share of the victim's present life."""

    model: FightModel
    state: State
    units: list[Id]
    victims: list[Id]

    def role(self, units: list[Id], role: str) -> Floats:
        return np.array([self.state.by_role(unit, role) for unit in units], float)

    def trait(self, name: str) -> Floats:
        return np.array([self.model.trait(name, kind) for kind in self.kinds(self.units)], float)

    def kinds(self, units: list[Id]) -> list[str]:
        return [self.state.get(unit, "type") for unit in units]

    def _gaps(self, a: list[Id], b: list[Id]) -> Floats:
        here, there = (
            np.array([self.state.position(unit) for unit in units], float) for units in (a, b)
        )
        offsets = np.abs(here[:, None] - there)
        if "width" in self.state.schema.role:  # gaps are between boxes
            first, second = (
                np.column_stack([self.role(u, "width"), self.role(u, "height")]) for u in (a, b)
            )
            return np.asarray(
                np.linalg.norm(np.clip(offsets - (first[:, None] + second) / 2, 0, None), axis=2)
            )
        return np.asarray(
            np.linalg.norm(offsets, axis=2)
            - self.role(a, "radius")[:, None]
            - self.role(b, "radius")
        )

    @cached_property
    def gaps(self) -> Floats:
        return self._gaps(self.units, self.victims)

    @cached_property
    def shots(self) -> Floats:
        """What one shot of each unit would take of each victim; 0 out of range."""
        nearest, farthest = (self.trait(name)[:, None] for name in ("dead_zone", "reach"))
        within = (nearest <= np.maximum(self.gaps, 0)) & (self.gaps <= farthest)
        needed = np.zeros(within.shape)
        for name, pool in zip(self.state.schema.lives, POOLS, strict=False):
            life = np.array([self.state.get(victim, name) or 0 for victim in self.victims])
            strikers, victims = self.kinds(self.units), self.kinds(self.victims)
            damage = {
                a: [self.model.damage(a, b, pool) for b in victims] for a in dict.fromkeys(strikers)
            }
            needed += life / (np.array([damage[kind] for kind in strikers]) + 1e-12)
        return np.where(within & (needed < 1e6), 1 / (needed + 1e-12), 0)

    @cached_property
    def blasts(self) -> Floats:
        """By unit, target and victim: what the victim loses if the unit shoots at the target."""
        apart = self._gaps(self.victims, self.victims) + self.role(self.victims, "radius")[:, None]
        splashed = np.clip(1 - apart / (self.trait("splash")[:, None, None] + 1e-9), 0, 1)
        direct = np.eye(len(self.victims))
        blasts: Floats = (
            np.maximum(direct, splashed) * self.shots[:, None, :] * (self.shots > 0)[:, :, None]
        )
        return blasts

    def greedy(self) -> Targets:
        """Takes the enemies that fewest shots kill first, each with no more shots than that.

        A search over whole assignments rarely finds these exact kills in the time that it has.
        """
        shots = self.shots
        targets: Targets = self.gaps.argmin(axis=1)
        free: Any = shots.any(axis=1) & (self.role(self.units, "loaded") > 0)
        left = np.ones(shots.shape[1])
        choices = (shots > 0).sum(axis=1)
        while free.any():
            able = (shots[free] > 0).sum(axis=0)
            if not (open_ := (able > 0) & (left > 1e-9)).any():
                break
            needed = np.ceil(left / np.maximum(shots[free].max(axis=0), 1e-9) - 1e-9)
            # If none can be killed outright, the one that will be left nearest to death.
            rank = np.where(needed <= able, needed, len(free) + needed - able)
            enemy = int(np.where(open_, rank, np.inf).argmin())
            shooters = np.flatnonzero(free & (shots[:, enemy] > 0))
            for unit in shooters[np.argsort(choices[shooters], kind="stable")]:
                if left[enemy] > 1e-9:
                    targets[unit], free[unit] = enemy, False
                    left = left - self.blasts[unit, enemy]
        return targets


def crescent(state: State, units: list[Id], enemies: list[Id]) -> dict[Id, Point]:
    """A place for each unit in one curved rank that faces the enemy, so that all can fire at once."""
    ours, theirs = (
        np.array([state.position(unit) for unit in side], float) for side in (units, enemies)
    )
    centre = ours.mean(axis=0)
    forward = np.array(Leg.between(tuple(centre), tuple(theirs.mean(axis=0))).heading)
    sideways = np.array([-forward[1], forward[0]])
    spacing = SPACING * max(state.by_role(unit, "radius") for unit in units)
    curve = CURVE * max(state.by_role(unit, "reach") for unit in units)
    offsets = spacing * (np.argsort(np.argsort(ours @ sideways)) - (len(units) - 1) / 2)
    ahead = (offsets**2 - offsets.max() ** 2 / 2) / (2 * curve + offsets.max())
    places = centre + offsets[:, None] * sideways + ahead[:, None] * forward
    return {unit: onto_map(state, tuple(place)) for unit, place in zip(units, places, strict=True)}

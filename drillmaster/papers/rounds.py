"""Gruber's model of one round of fire, which scores an assignment of targets."""

from functools import cached_property
from typing import Any

import numpy as np

from drillmaster.kb.relations import Id
from drillmaster.kb.state import State
from drillmaster.priors.rts.fights.model import FightModel
from drillmaster.priors.rts.tactics.targeting import Floats, Side, Targets


class ScoredSide(Side):
    @cached_property
    def life(self) -> Floats:
        return self.role(self.units, "life")

    @cached_property
    def power(self) -> Floats:
        """Each unit's damage a frame, against the other side's first unit."""
        [victim] = self.kinds(self.victims[:1])
        return np.array([self.model.rate(kind, victim) for kind in self.kinds(self.units)])

    def survivors(self, targets: Targets, firing: Any = 1.0) -> Floats:
        """For each row of targets, the share of its life that each victim keeps. Overkill is lost."""
        taken = (
            self.blasts[np.arange(len(self.units)), targets] * np.asarray(firing)[..., None]
        ).sum(axis=-2)
        kept: Floats = np.clip(1 - taken, 0, None).round(9)
        return kept


class Round:
    """We fire, then each enemy that still lives fires at the nearest of us."""

    def __init__(self, model: FightModel, state: State, units: list[Id], enemies: list[Id]) -> None:
        self.ours, self.theirs = (
            ScoredSide(model, state, units, enemies),
            ScoredSide(model, state, enemies, units),
        )

    def objectives(self, targets: Targets) -> Floats:
        """Gruber's four, all to be minimized: their lead in units, life and firepower, and -focus."""
        ours, theirs = self.ours, self.theirs
        them = ours.survivors(targets)
        us = theirs.survivors(theirs.gaps.argmin(axis=1), them > 0)
        crowds = (targets[..., None] == np.arange(len(theirs.units))).sum(axis=-2)
        leads = [
            (them > 0).sum(axis=-1) - (us > 0).sum(axis=-1),
            them @ theirs.life - us @ ours.life,
            (them > 0) @ theirs.power - (us > 0) @ ours.power,
        ]
        return np.stack([*leads, -(crowds * (crowds + 1) / 2).sum(axis=-1)], axis=-1)

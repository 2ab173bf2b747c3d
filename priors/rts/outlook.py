"""A situation with the quantities that come from rolling the learned model of a fight forward."""

from __future__ import annotations

import math
from copy import copy
from functools import cached_property
from typing import Any

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Command, Id, Relation
from drillmaster.kb.state import State
from drillmaster.priors.rts.battlefield import hostiles_in
from drillmaster.priors.rts.fights.forecast import Forecast, Moment, Variant, end_of
from drillmaster.priors.rts.fights.laws import WAITS
from drillmaster.priors.rts.fights.model import FightModel, model_of
from drillmaster.priors.rts.situation import Situation

FORECASTS = {"harm": "harm", "frames": "frames", "possible": "is_possible"}  # with their fields
MOST_DOUBT = 0.25


def variants(model: FightModel, state: State, units: int = 0) -> dict[Variant, float]:
    """With their chances, the likeliest first. The model's error grows with the units of ours."""
    stances = model.stances(state)
    if len(stances) > 1 and not hostiles_in(state):
        stances = {WAITS: 1.0}
    doubt = min(MOST_DOUBT, model.rule("error") * math.sqrt(units))
    forces = {1.0: 0.5, 1 + doubt: 0.25, 1 / (1 + doubt): 0.25} if doubt else {1.0: 1.0}
    total = sum(stances.values())
    return {
        Variant(stance, force): chance * share / total
        for stance, chance in stances.items()
        for force, share in forces.items()
    }


class Outlook(Situation):
    """Its values are those of the likeliest variant. With a `troop`, killing means all of them."""

    def __init__(
        self,
        knowledge: Knowledge,
        state: State,
        command: Command,
        helpers: tuple[Id, ...] = (),
        troop: tuple[Id, ...] = (),
    ) -> None:
        super().__init__(state, command)
        self.model, self.command = model_of(knowledge), command
        self.helpers, self.troop = helpers, troop  # helpers get the same order as the actor
        # For one unit, the events' bounds allow for the model's error. They have seen no party.
        self._chances = variants(self.model, state, len(helpers) and 1 + len(helpers))
        self.variant: Variant | None = next(iter(self._chances))

    @cached_property
    def forecast(self) -> Forecast:
        assert self.variant
        victims = self.troop or (() if self.aim is None else (self.aim,))
        order, actors = self.model.order(self.command, self.state), (self.actor, *self.helpers)
        return Forecast(self.model, self.state, order, actors, self.variant, victims)

    @cached_property
    def cases(self) -> list[tuple[Situation, float]]:
        return [
            (self if variant == self.variant else self._under(variant), chance)
            for variant, chance in self._chances.items()
        ]

    def unopposed(self) -> Outlook:
        """The same, if all goes well in the fight."""
        return self._under(None)

    def changes(self, effect: Relation) -> list[Relation] | None:
        """What else has happened by the time of the effect; None if the model does not foresee it."""
        end = end_of(effect, self.schema)
        return self.forecast.changes(end) if end and self.variant else None

    def _under(self, variant: Variant | None) -> Outlook:
        other = copy(self)
        vars(other).pop("forecast", None)
        other.variant, other._known, other.cases = variant, {}, [(other, 1.0)]
        return other

    def _measure(self, head: str, operands: list[Any]) -> Any:
        if head not in FORECASTS:
            return super()._measure(head, operands)
        moment = self.forecast.moment(operands[0]) if self.variant else Moment(True, 0, 0)
        return getattr(moment, FORECASTS[head])

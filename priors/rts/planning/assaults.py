"""Plans against a troop: enemies that stand so close together that they must be fought as one.

The battle is rolled forward in the model of a fight, to choose what to train and to know when the
army is enough.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import permutations, product

from drillmaster.kb.relations import Id, Relation, subject
from drillmaster.kb.state import State
from drillmaster.planner.plan import Relations, Step
from drillmaster.priors.rts.battlefield import gap_between, hostiles_in
from drillmaster.priors.rts.drafts import LUCK, Candidate, Draft
from drillmaster.priors.rts.fights import form
from drillmaster.priors.rts.fights.forecast import KILLING, Forecast, Variant
from drillmaster.priors.rts.fights.model import FightModel, Order, model_of
from drillmaster.priors.rts.outlook import Outlook
from drillmaster.priors.rts.planning.candidates import candidates
from drillmaster.priors.rts.planning.context import Context
from drillmaster.priors.rts.planning.parties import drawn_up, fighters, led, met
from drillmaster.priors.rts.planning.projection import place
from drillmaster.priors.rts.planning.steps import step_for
from drillmaster.priors.rts.vocabulary import death_of

LEAST_TROOP = 5
MAX_RECRUITS = 80
ENOUGH = 1.3  # an army sets out when it would win against a troop that hit so many times as hard
AS_GOOD = 0.05  # of the best probability, within which the conduct that suits a battle is taken
BATTLE = ("focuses", "marches", "pursues", "kites", "walks", "visits", "rests")  # the best first
MINOR_SHARES = (0.25, 0.5)  # of a second type in an army


class Assault:
    def __init__(self, context: Context, purpose: Relation, troop: list[Id]) -> None:
        self.context, self.purpose, self.troop = context, purpose, troop
        self.knowledge, self.recipes = context.knowledge, context.scheduler.recipes
        self.model = model_of(context.knowledge)

    @classmethod
    def against(cls, context: Context, relation: Relation, state: State) -> Assault | None:
        """None unless the relation asks for the death of a troop's member."""
        aim, hostiles = subject(relation)[-1], hostiles_in(state)
        kills = relation == death_of(aim, state.schema) and aim in hostiles
        if not (kills and len(hostiles) >= LEAST_TROOP):
            return None
        model = model_of(context.knowledge)
        armed = [enemy for enemy in hostiles if enemy != aim and model.is_armed(enemy, state)]
        troop = _drawn_in(model, aim, armed, state)
        return cls(context, relation, troop) if len(troop) >= LEAST_TROOP else None

    def planned(self, start: Draft) -> Draft | None:
        draft = start
        if self.context.may_produce and not self._is_enough(start.state, ()):
            draft = self._reinforced(start) or start
        party = self._army(draft.state) or fighters(self.model, draft.state, self.troop[0])
        if not party or len(draft.steps) + len(party) > self.context.max_steps:
            return None
        return self._attack(led(party, draft.state), draft)

    def _army(self, state: State) -> list[Id]:
        """Workers, and units that the goal names, stay at home."""
        return [
            unit
            for unit in fighters(self.model, state, self.troop[0])
            if state.get(unit, "type") not in self.recipes.workers
            and unit not in self.context.named
        ]

    def _is_enough(self, state: State, recruits: Iterable[str]) -> bool:
        """Whether the army would win with so many more of these types."""
        party, state, aim = self._army(state), state.copy(), self.troop[0]
        home = next(filter(None, map(state.position, state.ready(state.schema.player))), None)
        for number, kind in enumerate(recruits):
            party.append(name := f"recruit{number}")
            state.entities[name] = state.schema.fresh(name, kind, state.schema.player)
            place(state, name, home)
        if not party:
            return False
        state = drawn_up(self.model, party := led(party, state), aim, state)
        last = self._farthest(party[0], state)
        known = {self.model.conduct(e.command) for e in self.knowledge.events if e.success}
        order = Order(form.FOCUSES if "focuses" in known else form.MARCHES, None, last)
        variant = Variant(next(iter(self.model.stances(state))), self.context.enough)
        end = Forecast(self.model, state, order, party, variant, self.troop).moment(KILLING)
        return end.is_possible and end.harm < 1

    def _reinforced(self, start: Draft) -> Draft | None:
        """The army that is enough soonest or, if none is, the most that can be made of a type."""
        state, player = start.state, start.state.schema.player
        kinds = [
            kind
            for kind in self.recipes.by_product
            if kind not in self.recipes.workers
            and self.model.trait("speed", kind)
            and self.model.trait("armed", kind)
        ]

        def is_enough(mix: dict[str, float], size: int) -> bool:
            return self._is_enough(state, _recruits(mix, size).elements())

        sizes = range(MAX_RECRUITS)
        # The least size that wins is apt to be a lucky one, so there is one more.
        alone = {k: 1 + bisect_left(sizes, True, key=partial(is_enough, {k: 1})) for k in kinds}
        able = [kind for kind in kinds if alone[kind] <= MAX_RECRUITS]
        armies = [Counter({kind: alone[kind]}) for kind in able]
        for (a, b), share in product(permutations(able, 2), MINOR_SHARES):
            mix = {a: 1 - share, b: share}
            size = math.ceil(1 / sum(part / alone[kind] for kind, part in mix.items()))
            if (army := _recruits(mix, size)) not in armies and is_enough(mix, size - 1):
                armies.append(army)

        def order(army: Counter[str]) -> Relations:
            counts = ((kind, len(state.ready(player, kind)) + n) for kind, n in army.items())
            return tuple((">=", ("count", kind, player), number) for kind, number in counts)

        kinds.sort(key=lambda kind: -self.model.rate(kind, state.get(self.troop[0], "type")))
        groups = (armies, *([Counter({kind: MAX_RECRUITS})] for kind in kinds))
        drafts = (self.context.scheduler.quickest(list(map(order, g)), start) for g in groups)
        return next(filter(None, drafts), None)

    def _farthest(self, unit: Id, state: State) -> Id:
        """The way to it leads past all the others."""
        return max(self.troop, key=lambda enemy: gap_between(state, unit, enemy))

    def _attack(self, party: list[Id], start: Draft) -> Draft | None:
        draft = met(self.context, party, self.troop[0], start, loosely=True)
        state = draft.state
        last = self._farthest(party[0], state)
        ways = candidates(death_of(last, state.schema), (), state, self.knowledge, party[:1])
        steps = [self._step(way, party, state) for way in ways]
        best = max((step.probability for step in steps), default=0)
        near = [step for step in steps if step.probability >= (1 - AS_GOOD) * best]
        step = min(
            near, key=lambda step: BATTLE.index(self.model.conduct(step.command[0])), default=None
        )
        if step is None:
            return None
        step = replace(
            step,
            effects=tuple(death_of(enemy, state.schema) for enemy in self.troop),
            committed=True,
        )
        return self.context.protection.then(draft, step)

    def _step(self, way: Candidate, party: list[Id], state: State) -> Step:
        at = Outlook(self.knowledge, state, way.command, tuple(party[1:]), tuple(self.troop))
        step = step_for(way, self.purpose, self.knowledge.by_command[way.command[0]], at)
        harm = at.value(("harm", KILLING))
        reason = f"{len(party)} would lose {harm:.0%} of their life to a troop of {len(self.troop)}"
        # The events of a command that was tried only on single enemies may not ask for an end.
        is_vain = self.context.has_failed(way.command, state) or not at.value(("possible", KILLING))
        return replace(step, probability=step.probability * (LUCK if is_vain else 1), reason=reason)


def _drawn_in(model: FightModel, aim: Id, others: list[Id], state: State) -> list[Id]:
    """The aim, and those that a fight there would draw in, one by another."""
    troop = [aim]
    watches = {
        e: (at, model.alertness(e, state) + state.by_role(e, "radius"))
        for e in others
        if (at := state.position(e))
    }
    for member in troop:
        here, radius = state.position(member) or (math.nan, 0), state.by_role(member, "radius")
        near = [e for e, (at, far) in watches.items() if math.dist(here, at) - radius <= far]
        troop += near
        for enemy in near:
            del watches[enemy]
    return troop


def _recruits(mix: dict[str, float], size: int) -> Counter[str]:
    return +Counter({kind: round(share * size) for kind, share in mix.items()})

"""Plans against a troop: enemies that stand so close together that they must be fought as one.

Events are learned from single units, and say little about a battle. So the forces are valued
instead, to choose what to train and to know when the army is enough.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import permutations

from drillmaster.kb.events import chance_above
from drillmaster.kb.relations import Id, Relation, subject
from drillmaster.kb.state import State
from drillmaster.planner.plan import Relations, Step
from drillmaster.priors.rts.battlefield import gap_between, hostiles_in
from drillmaster.priors.rts.drafts import LIKELY, Candidate, Draft
from drillmaster.priors.rts.planning.candidates import candidates
from drillmaster.priors.rts.planning.detours import alertness
from drillmaster.priors.rts.planning.parties import fighters, led, met
from drillmaster.priors.rts.planning.steps import step_for
from drillmaster.priors.rts.planning.subgoals import SubgoalSearch
from drillmaster.priors.rts.situation import CLEARS, Situation
from drillmaster.priors.rts.tactics import FOCUS, KITE
from drillmaster.priors.rts.tactics.valuation import Valuation

LEAST_TROOP = 5
MAX_RECRUITS = 80
ENOUGH = 1.3  # the odds at which an army sets out
EVEN, SPREAD = 1.1, 0.08  # the odds at which half of the battles are won, and how sharp that is
MINOR_SHARES = (0.15, 0.3, 0.5)  # of a second type in an army


class Assault:
    def __init__(self, search: SubgoalSearch, purpose: Relation, troop: list[Id]) -> None:
        self.search, self.purpose, self.troop = search, purpose, troop
        self.knowledge, self.book = search.knowledge, search.scheduler.book

    @classmethod
    def against(cls, search: SubgoalSearch, relation: Relation, state: State) -> Assault | None:
        """None unless the relation asks for the death of a troop's member."""
        aim, hostiles = subject(relation)[-1], hostiles_in(state)
        kills = relation == ("not", (state.schema.role.get("existence"), aim)) and aim in hostiles
        if not (kills and len(hostiles) >= LEAST_TROOP and Valuation.is_possible(search.knowledge)):
            return None
        troop = _drawn_in(
            aim, [e for e in hostiles if e != aim and state.by_role(e, "damage")], state
        )
        return cls(search, relation, troop) if len(troop) >= LEAST_TROOP else None

    def planned(self, start: Draft) -> Draft | None:
        draft, enough = start, self.search.enough
        if self.search.may_produce and self._odds(start.state, self._army(start.state)) < enough:
            draft = self._reinforced(start) or start
        party = self._army(draft.state) or fighters(draft.state, self.troop[0])
        if not party or len(draft.steps) + len(party) > self.search.max_steps:
            return None
        return self._attack(led(party, draft.state), draft)

    def _army(self, state: State) -> list[Id]:
        """Workers, and units that the goal names, stay at home."""
        return [
            unit
            for unit in fighters(state, self.troop[0])
            if state.get(unit, "type") not in self.book.workers and unit not in self.search.named
        ]

    def _odds(self, state: State, units: list[Id]) -> float:
        """Luck counts for more against a small troop, which one more enemy allows for."""
        return Valuation(self.knowledge, state).odds(units, [*self.troop, self.troop[0]])

    def _reinforced(self, start: Draft) -> Draft | None:
        """The army that is enough soonest or, if none is, the strongest that can be made."""
        state, player = start.state.copy(), start.state.schema.player
        for kind in self.book.recipes:  # each type stands for its recruits
            state.entities[kind] = state.schema.fresh(kind, kind, player)
        army = self._army(start.state)
        kinds = [unit for unit in self._army(state) if unit not in army]
        mixes = [{kind: 1.0} for kind in kinds]
        mixes += [{a: 1 - s, b: s} for a, b in permutations(kinds, 2) for s in MINOR_SHARES]

        def odds(mix: dict[Id, float], size: int) -> float:
            return self._odds(state, [*army, *_recruits(mix, size).elements()])

        def order(mix: dict[Id, float]) -> Relations:
            size = bisect_left(range(MAX_RECRUITS), self.search.enough, key=partial(odds, mix))
            return tuple(
                (">=", ("count", kind, player), len(start.state.ready(player, str(kind))) + number)
                for kind, number in _recruits(mix, size).items()
            )

        mixes.sort(key=lambda mix: -odds(mix, MAX_RECRUITS))
        enough = [mix for mix in mixes if odds(mix, MAX_RECRUITS) >= self.search.enough]
        groups = (enough, *([mix] for mix in mixes[len(enough) :]))
        drafts = (self.search.scheduler.quickest(list(map(order, g)), start) for g in groups)
        return next(filter(None, drafts), None)

    def _attack(self, party: list[Id], start: Draft) -> Draft | None:
        draft = met(self.search, party, self.troop[0], start, loosely=True)
        state, exists = draft.state, draft.state.schema.role["existence"]
        # The way to the farthest leads past all the others.
        last = max(self.troop, key=lambda enemy: gap_between(state, party[0], enemy))
        ways = candidates(("not", (exists, last)), (), state, self.knowledge, party[:1])
        odds = self._odds(start.state, party)
        steps = [self._step(way, party, odds, state) for way in ways]
        step = max(steps, key=lambda s: (s.probability, s.command[0] == FOCUS), default=None)
        if step is None:
            return None
        step = replace(
            step,
            effects=tuple(("not", (exists, enemy)) for enemy in self.troop),
            side_effects=tuple(("near", unit, last) for unit in party),
            committed=True,
        )
        return self.search.protection.then(draft, step)

    def _step(self, way: Candidate, party: list[Id], odds: float, state: State) -> Step:
        """A command by which the leader alone would win is trusted whatever the odds."""
        name, events = way.command[0], self.knowledge.by_command[way.command[0]]
        step = step_for(way, self.purpose, events, Situation(state, way.command))
        step = replace(
            step, helpers=tuple(state.schema.with_actor(way.command, u) for u in party[1:])
        )
        if not set(party).isdisjoint(self.search.protection.units(state)):
            shared = step_for(way, (), events, Situation(state, way.command, tuple(party[1:])))
            sparing = self.search.protection.chance(shared, state)
            step, odds = replace(step, probability=step.probability * sparing), odds * sparing
        if self.search.has_failed(way.command, state):
            return replace(step, probability=0)
        fights_on_the_way = name == FOCUS or CLEARS in way.event.side_effects
        alone = step.probability * (1 if fights_on_the_way else 0.5)
        if alone >= LIKELY or len(party) == 1:
            return replace(
                step,
                probability=alone,
                reason=f"one unit's chance against a troop of {len(self.troop)}",
            )
        share = 1 if fights_on_the_way and name != KITE else 0.5
        return replace(
            step,
            needs=(*step.needs, *((state.schema.role["existence"], u) for u in party[1:])),
            probability=float(chance_above(share * odds, EVEN, SPREAD)),
            reason=f"{len(party)} units have {odds:.2f} times the strength of a troop of {len(self.troop)}",
        )


def _drawn_in(aim: Id, others: list[Id], state: State) -> list[Id]:
    """The aim, and those that a fight there would draw in, one by another."""
    troop = [aim]
    watches = {
        e: (at, alertness(e, state) + state.by_role(e, "radius"))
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


def _recruits(mix: dict[Id, float], size: int) -> Counter[Id]:
    return +Counter({kind: round(share * size) for kind, share in mix.items()})

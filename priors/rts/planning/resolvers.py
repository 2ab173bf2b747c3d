"""Ways around a likely fail event, found by regressing its preconditions.

Such a precondition bounds the harm that enemies do on the way. It can be made false in three ways:
change the path, remove an enemy, or share the fight among more units, which may have to be made first.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from drillmaster.kb.relations import Id, Relation, atoms
from drillmaster.planner.plan import Relations
from drillmaster.priors.rts.battlefield import gap_between
from drillmaster.priors.rts.chance import chance_of
from drillmaster.priors.rts.drafts import LIKELY, SURE, Candidate, Draft, Option, best_of
from drillmaster.priors.rts.fights.model import model_of
from drillmaster.priors.rts.outlook import Outlook
from drillmaster.priors.rts.planning.assaults import Assault
from drillmaster.priors.rts.planning.candidates import candidates
from drillmaster.priors.rts.planning.detours import routes
from drillmaster.priors.rts.planning.parties import drawn_up, fighters, led, met
from drillmaster.priors.rts.planning.projection import place, unused_name
from drillmaster.priors.rts.planning.reductions import standing_at
from drillmaster.priors.rts.planning.steps import step_for
from drillmaster.priors.rts.planning.subgoals import SubgoalSearch

MAX_ROUTES = 40
MAX_PARTY = 40
ARMY_SIZES = (1, 2, 3, 4, 6, 8, 11, 15, 20, 28)
RISK_TO_A_NEEDED_UNIT = (
    0.8  # a party can win and still lose a worker, or a unit that the goal needs
)


class ThreatResolvers:
    """For one open relation, whose `options` are all too likely to fail."""

    def __init__(
        self,
        search: SubgoalSearch,
        relation: Relation,
        others: Relations,
        start: Draft,
        above: Relations,
    ):
        self.search, self.relation, self.others = search, relation, others
        self.start, self.above, self.state = start, above, start.state
        self.knowledge, self.model = search.knowledge, model_of(search.knowledge)

    def best(self, options: list[Option]) -> Draft | None:
        found = [options[0].draft, self._detour(options)]
        if assault := Assault.against(self.search, self.relation, self.state):
            return best_of([*found, assault.planned(self.start)])
        found.append(self._party(options, self.start))
        for remedy in (self._army, self._without_guard):
            best = best_of(found)
            if not (best and best.probability >= LIKELY * self.start.probability):
                found.append(remedy(options))
        return best_of(found)

    def _culprits(self, option: Option) -> list[Id]:
        """The enemies that do the harm in its forecast."""
        at = option.situation
        at.changes(option.candidate.effect)
        return [enemy for enemy in at.forecast.run.culprits() if enemy != at.aim]

    def _detour(self, options: list[Option]) -> Draft | None:
        option = next((o for o in options if o.situation.end and self._culprits(o)), None)
        if option is None or (end := option.situation.end) is None:
            return None
        actor, best, route = option.situation.actor, option.draft.steps[-1].probability, None
        same = [o.candidate for o in options if o.situation.actor == actor]
        tries = math.ceil(MAX_ROUTES / self.search.crowding)
        for waypoints in islice(
            routes(self.model, self.state, actor, end, option.situation.aim), tries
        ):
            there = self.state.copy()
            place(there, actor, waypoints[-1])
            chance = max(self._chance(c, Outlook(self.knowledge, there, c.command)) for c in same)
            if chance > best + 0.02:
                best, route = chance, waypoints
            if best >= SURE:
                break
        draft: Draft | None = self.start if route else None
        for point in route or ():
            draft = draft and self.search.plainly(
                standing_at(actor, point, self.state), draft, "a waypoint"
            )
        return draft and self.search.plainly((self.relation, *self.others), draft)

    def _without_guard(self, options: list[Option]) -> Draft | None:
        exists = self.state.schema.role.get("existence")
        guards = [guard for option in options[:3] for guard in self._culprits(option)]
        guards = [guard for guard in guards if ("not", (exists, guard)) not in self.above]
        # The nearest is met first, and the way to it passes the fewest others.
        guards.sort(key=lambda guard: gap_between(self.state, options[0].situation.actor, guard))
        if not (guards and exists):
            return None
        draft = self.search.advance(("not", (exists, guards[0])), (), self.start, self.above)
        if draft is None or draft.probability <= options[0].draft.probability:
            return None
        return self.search.advance(self.relation, self.others, draft, self.above[:-1])

    def _party(self, options: list[Option], start: Draft) -> Draft | None:
        aim, state = options[0].situation.aim, start.state
        if aim is None or aim not in atoms(self.relation):
            return None
        able = fighters(self.model, state, aim)[:MAX_PARTY]
        spare = [unit for unit in able if unit not in self.search.named]
        troops = [
            unit
            for unit in spare
            if state.get(unit, "type") not in self.search.scheduler.book.workers
        ]
        found: list[Draft | None] = []
        for party in dict.fromkeys(map(tuple, (troops, spare, able))):
            room = len(start.steps) + len(party) <= self.search.max_steps
            if party and room and (draft := self._together(led(list(party), state), aim, start)):
                risky = not set(party) <= set(troops)
                found.append(
                    replace(draft, probability=draft.probability * RISK_TO_A_NEEDED_UNIT)
                    if risky
                    else draft
                )
                if draft.probability >= LIKELY * start.probability:
                    break
        return best_of(found)

    def _together(self, party: list[Id], aim: Id, draft: Draft) -> Draft | None:
        draft = met(self.search, party, aim, draft)
        best = max(self._ways(party, draft), key=lambda way: self._chance(*way), default=None)
        if best is None:
            return None
        candidate, at = best
        step = step_for(
            candidate, self.relation, self.knowledge.by_command[candidate.command[0]], at
        )
        step = replace(
            step, reason=f"{len(party)} units share what one alone is unlikely to survive"
        )
        return self.search.protection.then(draft, step)

    def _ways(self, party: list[Id], draft: Draft) -> Iterator[tuple[Candidate, Outlook]]:
        for candidate in candidates(self.relation, (), draft.state, self.knowledge, party[:1]):
            yield (
                candidate,
                Outlook(self.knowledge, draft.state, candidate.command, tuple(party[1:])),
            )

    def _army(self, options: list[Option]) -> Draft | None:
        aim, scheduler = options[0].situation.aim, self.search.scheduler
        if not self.search.may_produce or aim is None or aim not in atoms(self.relation):
            return None
        orders = [(order,) for kind in scheduler.book.recipes if (order := self._enough(kind, aim))]
        order = min(orders, key=lambda order: scheduler.frames_for(order, self.start), default=None)
        draft = order and scheduler.extended(order, self.start)
        return self._party(options, draft) if draft else None

    def _enough(self, kind: str, aim: Id) -> Relation | None:
        """The count of a type with which a party would be sure to succeed."""
        state, schema = self.state.copy(), self.state.schema
        ours, workers = state.ready(schema.player), self.search.scheduler.book.workers
        recruits: list[Id] = []
        for _ in range(ARMY_SIZES[-1]):
            recruits.append(name := unused_name(state))
            state.entities[name] = schema.fresh(name, kind, schema.player)
            place(state, name, self.state.position(ours[0]))
            if kind in workers or (
                len(recruits) == 1 and name not in fighters(self.model, state, aim)
            ):
                return None
        troops = [
            u for u in fighters(self.model, self.state, aim) if state.get(u, "type") not in workers
        ]
        troops = [unit for unit in troops if unit not in self.search.named]

        def is_sure(size: int) -> bool:
            party = led(troops + recruits[:size], state)
            ways = self._ways(
                party, Draft(drawn_up(self.model, party, aim, state, recruits[size:]))
            )
            return any(self._chance(*way) >= SURE for way in ways)

        sizes = ARMY_SIZES[bisect_left(ARMY_SIZES, True, key=is_sure) :]
        if not sizes:
            return None
        wanted = len(self.state.ready(schema.player, kind)) + sizes[0] + 1  # and one to spare
        return (">=", ("count", kind, schema.player), wanted)

    def _chance(self, candidate: Candidate, at: Outlook) -> float:
        self.search.spend()
        events = self.knowledge.by_command[candidate.command[0]]
        chance = chance_of(candidate.effect, events, at)
        return chance and chance * self._sparing(candidate, at)

    def _sparing(self, candidate: Candidate, at: Outlook) -> float:
        """The chance that the command leaves what is protected as it must be."""
        if not (protection := self.search.protection).relations:
            return 1.0
        events = self.knowledge.by_command[candidate.command[0]]
        return protection.chance(step_for(candidate, self.relation, events, at), at.state)

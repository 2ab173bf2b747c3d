"""Ways around a likely fail event, found by regressing its preconditions.

Such a precondition bounds the harm that enemies do on the way. It can be made false in three ways:
change the path, remove an enemy, or share the fight among more units, which may have to be made first.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from drillmaster.kb.relations import Id, Relation, atoms
from drillmaster.kb.state import Point
from drillmaster.priors.rts.battlefield import gap_between
from drillmaster.priors.rts.chance import chance_of, obstacles
from drillmaster.priors.rts.drafts import LIKELY, SURE, Candidate, Draft, Option
from drillmaster.priors.rts.fights.model import model_of
from drillmaster.priors.rts.outlook import Outlook
from drillmaster.priors.rts.planning.agenda import SECOND_LOOK, Advance, Meet, Partial, either
from drillmaster.priors.rts.planning.assaults import Assault
from drillmaster.priors.rts.planning.candidates import candidates
from drillmaster.priors.rts.planning.detours import routes
from drillmaster.priors.rts.planning.parties import drawn_up, fighters, led, met
from drillmaster.priors.rts.planning.projection import place, unused_name
from drillmaster.priors.rts.planning.reductions import standing_at
from drillmaster.priors.rts.planning.steps import step_for
from drillmaster.priors.rts.vocabulary import death_of

MAX_ROUTES = 40
MAX_PARTY = 40
ARMY_SIZES = (1, 2, 3, 4, 6, 8, 11, 15, 20, 28)
MAX_EFFORT = 1500  # past this, a likely failure is no longer planned against
MIN_EVIDENCE = 5  # a fail event that was seen only once or twice may well have the wrong cause
# A party can win and still lose a worker, or a unit that the goal needs.
RISK_TO_A_NEEDED_UNIT = 0.8


def offered(item: Advance, options: list[Option], node: Partial) -> Iterator[Partial]:
    """Nothing, unless the best of the options is in doubt."""
    context, best, depth = node.context, options[0], item.scope.resolvers
    if context.selector or best.draft.steps[-1].probability >= LIKELY:
        return
    events = context.knowledge.by_command[best.candidate.command[0]]
    evidence = sum(len(event.evidence) for event in obstacles(events, best.candidate.effect))
    is_fresh = context.ledger.effort < MAX_EFFORT if depth == math.inf else depth > 0
    if evidence >= MIN_EVIDENCE and is_fresh and len(node.draft.steps) + 1 < context.max_steps:
        yield from _Resolvers(item, options, node).offered(node)


class _Resolvers:
    """For one open relation, whose `options` are all too likely to fail."""

    def __init__(self, item: Advance, options: list[Option], node: Partial) -> None:
        self.relation, self.others, self.options = item.relation, item.others, options
        self.scope = replace(item.scope, resolvers=item.scope.resolvers - 1)
        self.context, self.state = node.context, node.draft.state
        self.knowledge, self.model = self.context.knowledge, model_of(self.context.knowledge)
        aim = options[0].situation.aim
        self.aim = aim if aim is not None and aim in atoms(self.relation) else None

    def offered(self, node: Partial) -> Iterator[Partial]:
        yield node.then(self._detour)
        if assault := Assault.against(self.context, self.relation, self.state):
            if draft := assault.planned(node.draft):
                yield node.then(draft=draft)
            return
        if self.aim is not None:
            yield node.then(partial(self._parties, self.aim))
            if self.context.may_produce:
                yield node.then(partial(self._army, self.aim), handicap=SECOND_LOOK)
        yield node.then(self._without_guard, handicap=SECOND_LOOK)

    def _culprits(self, option: Option) -> list[Id]:
        """The enemies that do the harm in its forecast."""
        at = option.situation
        at.changes(option.candidate.effect)
        return [enemy for enemy in at.forecast.run.culprits() if enemy != at.aim]

    def _detour(self, node: Partial) -> Iterator[Partial]:
        option = next((o for o in self.options if o.situation.end and self._culprits(o)), None)
        if option is None or not (route := self._route(option)):
            return
        plain = replace(self.scope, above=(), resolvers=0)
        places = (standing_at(option.situation.actor, point, self.state) for point in route)
        walks = (Meet(there, replace(plain, why="a waypoint")) for there in places)
        yield node.then(*walks, Advance(self.relation, self.others, plain))

    def _route(self, option: Option) -> list[Point]:
        """The waypoints after which the option's actor is likeliest to succeed, if any help."""
        actor, end = option.situation.actor, option.situation.end
        assert end
        best, route = option.draft.steps[-1].probability, list[Point]()
        same = [o.candidate for o in self.options if o.situation.actor == actor]
        tries = math.ceil(MAX_ROUTES / self.context.crowding)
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
        return route

    def _without_guard(self, node: Partial) -> Iterator[Partial]:
        schema, above = self.state.schema, self.scope.above
        guards = [guard for option in self.options[:3] for guard in self._culprits(option)]
        if guards := [guard for guard in guards if death_of(guard, schema) not in above]:
            # The nearest is met first, and the way to it passes the fewest others.
            guard = min(
                guards, key=partial(gap_between, self.state, self.options[0].situation.actor)
            )
            again = Advance(self.relation, self.others, replace(self.scope, above=above[:-1]))
            yield node.then(Advance(death_of(guard, schema), (), self.scope), again)

    def _parties(self, aim: Id, node: Partial) -> Iterator[Partial]:
        """The soldiers; or with the workers; or also with the units that the goal names."""
        context, state = self.context, node.draft.state
        able = fighters(self.model, state, aim)[:MAX_PARTY]
        spare = [unit for unit in able if unit not in context.named]
        soldiers = [
            u for u in spare if state.get(u, "type") not in context.scheduler.recipes.workers
        ]
        offers = [
            partial(self._party, led(list(party), state), aim, len(party) > len(soldiers))
            for party in dict.fromkeys(map(tuple, (soldiers, spare, able)))
            if 0 < len(party) <= context.max_steps - len(node.draft.steps)
        ]
        return either(offers, node)

    def _party(self, party: list[Id], aim: Id, is_risky: bool, node: Partial) -> Iterator[Partial]:
        if draft := self._together(party, aim, node.draft):
            chance = draft.probability * (RISK_TO_A_NEEDED_UNIT if is_risky else 1)
            yield node.then(draft=replace(draft, probability=chance))

    def _together(self, party: list[Id], aim: Id, draft: Draft) -> Draft | None:
        draft = met(self.context, party, aim, draft)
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
        return self.context.protection.then(draft, step)

    def _ways(self, party: list[Id], draft: Draft) -> Iterator[tuple[Candidate, Outlook]]:
        for candidate in candidates(self.relation, (), draft.state, self.knowledge, party[:1]):
            yield (
                candidate,
                Outlook(self.knowledge, draft.state, candidate.command, tuple(party[1:])),
            )

    def _army(self, aim: Id, node: Partial) -> Iterator[Partial]:
        scheduler = self.context.scheduler
        orders = [
            (order,) for kind in scheduler.recipes.by_product if (order := self._enough(kind, aim))
        ]
        order = min(orders, key=lambda order: scheduler.frames_for(order, node.draft), default=None)
        if order and (draft := scheduler.extended(order, node.draft)):
            yield from self._parties(aim, node.then(draft=draft))

    def _enough(self, kind: str, aim: Id) -> Relation | None:
        """The count of a type with which a party would be sure to succeed."""
        state, schema = self.state.copy(), self.state.schema
        ours, workers = state.ready(schema.player), self.context.scheduler.recipes.workers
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
        troops = [unit for unit in troops if unit not in self.context.named]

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
        self.context.spend()
        events = self.knowledge.by_command[candidate.command[0]]
        chance = chance_of(candidate.effect, events, at)
        return chance and chance * self._sparing(candidate, at)

    def _sparing(self, candidate: Candidate, at: Outlook) -> float:
        """The chance that the command leaves what is protected as it must be."""
        if not (protection := self.context.protection).relations:
            return 1.0
        events = self.knowledge.by_command[candidate.command[0]]
        return protection.chance(step_for(candidate, self.relation, events, at), at.state)

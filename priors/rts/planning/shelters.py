"""Rehearses a plan, and amends it if a unit that the goal needs would come to harm.

That unit is first sent elsewhere, a leg at a time, or those that would harm it are attacked.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice, product

from drillmaster.kb.relations import Id, Relation, subject
from drillmaster.kb.state import Point, State
from drillmaster.planner.plan import Relations, Step
from drillmaster.priors.rts.battlefield import hostiles_in, onto_map
from drillmaster.priors.rts.chance import chance_of
from drillmaster.priors.rts.drafts import LIKELY, LUCK, SURE, Draft, best_of, stock_of
from drillmaster.priors.rts.fights.model import model_of
from drillmaster.priors.rts.outlook import Outlook, variants
from drillmaster.priors.rts.planning.agenda import Meet
from drillmaster.priors.rts.planning.candidates import candidates
from drillmaster.priors.rts.planning.context import Context
from drillmaster.priors.rts.planning.detours import routes
from drillmaster.priors.rts.planning.goals import FRAME, conjuncts, resolved
from drillmaster.priors.rts.planning.places import is_taken
from drillmaster.priors.rts.planning.projection import place, projected
from drillmaster.priors.rts.planning.reductions import standing_at
from drillmaster.priors.rts.planning.rehearsal import (
    Rehearsal,
    Result,
    can_judge,
    can_play,
    home_for,
)
from drillmaster.priors.rts.planning.space import searched
from drillmaster.priors.rts.planning.steps import reweighed, with_clearances
from drillmaster.priors.rts.situation import Situation, is_true
from drillmaster.priors.rts.vocabulary import death_of

MAX_UNITS, MAX_STEPS = 80, 60  # of a plan that is rehearsed
MAX_LEGS = 12  # added to one plan
MAX_CULPRITS = 4
BEARINGS, SHARES = 12, (0.12, 0.3, 0.7)  # of the map's longer side: where a leg may lead
CORNERS = 8  # of the zones around enemies, that are tried too

Score = tuple[int, float, float, float]


class Shelters:
    def __init__(self, context: Context, start: Draft, goal: Relations) -> None:
        self.context, self.start, self.goal, self.origin = context, start, goal, context.origin
        self.model = model_of(context.knowledge)

    def planned(self, plan: Callable[[Draft], Draft | None]) -> Draft | None:
        """What `plan` makes of the start, with the probability that its rehearsal gives."""
        if not (draft := plan(self.start)) or not self._is_at_risk(draft):
            return draft
        best = self._amended(draft)
        if (
            (best.safety or 0) < SURE
            and (start := self._defended(draft))
            and (other := plan(start))
        ):
            return best_of([best, self._amended(self._after(start, other))])
        return best

    def _after(self, defence: Draft, draft: Draft) -> Draft:
        """The draft in which the steps that follow the defence wait for it."""
        steps = defence.steps[len(self.start.steps) :]
        deaths = tuple(effect for step in steps for effect in step.effects if effect[0] == "not")
        later = (replace(s, needs=(*s.needs, *deaths)) for s in draft.steps[len(defence.steps) :])
        return replace(draft, steps=(*defence.steps, *later))

    def _is_at_risk(self, draft: Draft) -> bool:
        state, schema = self.origin, self.origin.schema
        if draft.is_opening or len(state.entities) > MAX_UNITS or len(draft.steps) > MAX_STEPS:
            return False
        return bool(hostiles_in(state)) and "existence" in schema.role and bool(schema.position)

    def _rehearsal(self, draft: Draft) -> Rehearsal:
        """Of a plan that the model cannot play in full, it judges only what must last."""
        state, exists = self.origin, self.origin.schema.role["existence"]
        whole = [r for r in self._simple_goal(Situation(draft.state)) if subject(r) != FRAME]
        goal = [r for r in whole if can_judge(r, state)]
        if not all(can_play(step, state) for step in draft.steps if step.start is None):
            goal = [r for r in goal if is_true(r, state)]
        is_partial = len(goal) < len(whole)
        needed = [step.actors(state.schema)[0] for step in draft.steps if step.start is not None]
        sent = {u for step in draft.steps if step.helpers for u in step.actors(state.schema)}
        needed = [unit for unit in needed if unit not in sent]  # in a party its work is over
        sources = (Situation(state, step.command).aim for step in draft.steps if stock_of(step))
        needed += [home_for(source, state) for source in sources if source in state.entities]
        goal += [(exists, unit) for unit in dict.fromkeys(needed) if state.position(unit)]
        return Rehearsal(self.model, state, tuple(goal), draft.until, is_partial)

    def _simple_goal(self, end: Situation) -> Iterator[Relation]:
        """An `or` that the plan would break stands for the case of it that holds at the start."""
        for part in (part for relation in self.goal for part in conjuncts(relation, end.state)):
            yield from resolved([part], end if end.value(part) else Situation(self.origin))

    def _playable(self, draft: Draft) -> list[Step]:
        return [s for s in with_clearances(draft.steps, self.origin) if can_play(s, self.origin)]

    def _weighed(self, draft: Draft, rehearsal: Rehearsal) -> Draft:
        """The events say how far a step can be trusted if its fight goes well; the rehearsal, if it does."""
        safety, state, trust = rehearsal.chance(self._playable(draft)), self.origin, 1.0
        is_whole = all(can_play(step, state) for step in draft.steps)
        for step in draft.steps:
            chance = step.probability
            if is_whole and chance and step.event and step.effects and step.start is None:
                at = Outlook(self.context.knowledge, state, step.command).unopposed()
                events = self.context.knowledge.by_command[step.command[0]]
                chance = max(chance, chance_of(step.serving, events, at))
            trust, state = trust * chance, projected(state, step)
        if self._is_lone(draft, rehearsal):
            return replace(draft, safety=safety)
        if safety < SURE and draft.steps:
            why = f"{draft.steps[-1].reason}; the whole plan comes off in {safety:.0%} of its rehearsals"
            draft = draft.with_last(replace(draft.steps[-1], reason=why))
        # Of two plans that fail there, the one whose steps are likelier has the better chance.
        luck = LUCK * (1 + min(1, draft.probability)) / 2
        return replace(draft, probability=trust * max(safety, luck), safety=safety)

    def _is_lone(self, draft: Draft, rehearsal: Rehearsal) -> bool:
        """Whether it is one step with only its actor at stake, for which the events know best."""
        actors = [step.actors(self.origin.schema) for step in draft.steps if step.start is None]
        is_single = len(draft.steps) == len(actors) == 1 and not draft.until
        return is_single and {*rehearsal.wards} <= {*actors[0]}

    def _amended(self, draft: Draft) -> Draft:
        rehearsal = self._rehearsal(draft)
        best, at = self._weighed(draft, rehearsal), len(self.start.steps)
        for _ in range(min(MAX_LEGS, self.context.max_steps - len(draft.steps))):
            is_over = (
                (best.safety or 0) >= SURE or not rehearsal.wards or self.context.effort_left < 0
            )
            if is_over or not (leg := self._leg(draft, at, rehearsal)):
                break
            draft, at = self._with_leg(draft, at, leg), at + 1
            other = self._weighed(draft, rehearsal)
            best = other if other.probability > best.probability + LUCK else best
        return best

    def _leg(self, draft: Draft, at: int, rehearsal: Rehearsal) -> Step | None:
        """The walk that helps most, in the variant that goes worst."""
        steps = self._playable(draft)
        at = sum(can_play(step, self.origin) for step in draft.steps[:at])
        results = {v: rehearsal.played(steps, v) for v in variants(self.model, self.origin, 1)}
        variant = min(results, key=lambda each: _score(results[each]))
        best, most = None, results[variant]
        named = {word for relation in most.broken for word in subject(relation)[1:]}
        for unit in (unit for unit in rehearsal.wards if unit in named):
            for leg in self._walks(unit, steps[:at]):
                self.context.spend()
                result = rehearsal.played([*steps[:at], leg, *steps[at:]], variant)
                best, most = (leg, result) if _score(result) > _score(most) else (best, most)
        schema = self.origin.schema
        if not best or most.life or any(s.actors(schema) != best.actors(schema) for s in steps):
            return best
        # With no one else at work, to put off a fall helps only to draw enemies off, or to heal.
        if rehearsal.played([*steps[:at], best], variant).has_stirred:
            return best
        healed = replace(rehearsal, state=self._healed(schema.actor(best.command)))
        return None if healed.played(steps[at:], variant).broken else best

    def _healed(self, unit: Id) -> State:
        """The start, with all that the unit regains by itself."""
        state, kind = self.origin.copy(), self.origin.get(unit, "type")
        for name, trait in zip(state.schema.lives, ("healing", "recharge"), strict=False):
            if self.model.trait(trait, kind) and (limit := state.schema.attribute[name].limit):
                state.set(unit, name, state.get(unit, limit))
        return state

    def _walks(self, unit: Id, before: list[Step]) -> Iterator[Step]:
        state = self.origin
        for step in before:
            state = projected(state, replace(step, side_effects=()))
        for point in self._points(unit, state.position(unit) or (0, 0)):
            there = standing_at(unit, point, state)
            purpose = next((r for r in there if not is_true(r, state)), None)
            ways = candidates(purpose, there, state, self.context.knowledge) if purpose else []
            way = min(ways, key=lambda w: self.model.conduct(w.command[0]) != "walks", default=None)
            if way and purpose and not self.context.has_failed(way.command, state):
                yield Step(way.command, purpose, (), there, event=way.event, serving=way.effect)

    def _points(self, unit: Id, here: Point) -> list[Point]:
        state, side = self.origin, max(self.origin.size)
        if not state.by_role(unit, "speed"):
            return []
        angles = (2 * math.pi * n / BEARINGS for n in range(BEARINGS))
        points = [
            (here[0] + share * side * math.cos(angle), here[1] + share * side * math.sin(angle))
            for angle, share in product(angles, SHARES)
        ]
        for friend in state.ready(state.schema.player)[:CORNERS]:  # just beyond each
            (x, y), room = state.position(friend) or here, 5 * state.by_role(friend, "radius")
            far = 1 + room / (math.dist(here, (x, y)) or math.inf)
            points.append((here[0] + far * (x - here[0]), here[1] + far * (y - here[1])))
        points += [way[-1] for way in islice(routes(self.model, state, unit, here, None), CORNERS)]
        free = dict.fromkeys(onto_map(state, point) for point in points)
        free = dict.fromkeys(sorted(free, key=lambda point: math.dist(here, point)))
        return [point for point in free if not is_taken(point, unit, state)]

    def _with_leg(self, draft: Draft, at: int, leg: Step) -> Draft:
        steps, state = [*draft.steps[:at], replace(leg, reason="out of harm's way")], self.origin
        steps += draft.steps[at:]
        for number, step in enumerate(steps):
            if number >= at and step.start is None and step.effects and not step.committed:
                fresh = reweighed(step, self.context.knowledge, state)
                is_same = fresh.effects == step.effects or number == at
                steps[number] = step = fresh if is_same and fresh.probability else step
            state = projected(state, step)
        end, unit = draft.state.copy(), self.origin.schema.actor(leg.command)
        if not any(unit in step.actors(state.schema) for step in draft.steps[at:]):
            place(end, unit, state.position(unit))
        probability = math.prod(step.probability for step in steps)
        frames = draft.frames + steps[at].frames
        return replace(draft, state=end, steps=tuple(steps), probability=probability, frames=frames)

    def _defended(self, draft: Draft) -> Draft | None:
        """The start, after the deaths of those that do the harm."""
        rehearsal, steps = self._rehearsal(draft), self._playable(draft)
        if not rehearsal.wards:
            return None
        results = (rehearsal.played(steps, v) for v in variants(self.model, self.origin, 1))
        culprits = next((result.culprits for result in results if result.broken), [])
        deaths = [death_of(enemy, self.origin.schema) for enemy in culprits]
        if not 0 < len(deaths) <= MAX_CULPRITS or len(draft.steps) >= self.context.max_steps:
            return None
        start = searched(self.context, self.start, Meet(tuple(deaths)))
        return (
            start if start and start.probability >= (1 - LIKELY) * self.start.probability else None
        )


def _score(result: Result) -> Score:
    """Fewer relations broken, then more life left; then sooner done, or later lost."""
    frames = -result.frames if result.life else result.frames
    return (not result.broken, result.life > 0, round(result.life, 1), frames)

"""Gets protected units out of harm's way while the others act, or while time passes."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from drillmaster.kb.relations import Id
from drillmaster.kb.state import State
from drillmaster.planner.plan import Step
from drillmaster.priors.rts.battlefield import hostiles_in
from drillmaster.priors.rts.drafts import SURE, Draft, best_of
from drillmaster.priors.rts.planning.detours import Zone, routes, zone_around
from drillmaster.priors.rts.planning.protection import ESTIMATE_TRUST
from drillmaster.priors.rts.planning.reductions import standing_at
from drillmaster.priors.rts.planning.subgoals import SubgoalSearch
from drillmaster.priors.rts.situation import Situation

MAX_SHELTERS = 10  # tried for one unit


class Shelters:
    def __init__(self, search: SubgoalSearch, start: Draft) -> None:
        self.search, self.start, self.protection = search, start, search.protection

    def planned(self, plan: Callable[[Draft], Draft | None]) -> Draft | None:
        """What `plan` makes of the start, or of a start at which the exposed have been seen to."""
        if not (draft := plan(self.start)) or not (chances := self._exposed(draft)):
            return draft
        found: list[Draft | None] = [self._weighed(draft)]
        for remedy in (self._withdrawn, self._defended):
            start = self.start
            for unit in chances:
                start = remedy(unit, start, draft) or start
            if start is not self.start and (other := plan(start)):
                found.append(self._weighed(self._waiting_for(list(chances), other)))
            if (best := best_of(found)) and best.safety >= SURE:
                break
        return best_of(found)

    def _exposed(self, draft: Draft) -> dict[Id, float]:
        """The units that may not last where the draft leaves them, each with its chance."""
        state, standing = self.start.state, self.protection.standing
        actors = {actor for step in draft.steps for actor in step.actors(state.schema)}
        chances: dict[Id, float] = {}
        for unit in self.protection.units(state):
            chance = standing(unit, draft.state, draft.until - draft.frames)
            chance *= 1 if unit in actors else standing(unit, state, draft.frames)
            if unit not in actors and any(_blasts(unit, draft.steps, state)):
                chance *= 1 - ESTIMATE_TRUST
            chances |= {unit: chance} if chance < SURE else {}
        return chances

    def _weighed(self, draft: Draft) -> Draft:
        safety = math.prod((chances := self._exposed(draft)).values())
        if chances and draft.steps:
            risks = (f"{unit} is {p:.0%} likely to last where it is" for unit, p in chances.items())
            last = draft.steps[-1]
            draft = draft.with_last(replace(last, reason="; ".join([last.reason, *risks])))
        return replace(draft, probability=draft.probability * safety, safety=safety)

    def _withdrawn(self, unit: Id, start: Draft, planned: Draft) -> Draft | None:
        state, found = start.state, list[Draft | None]()
        blasts = [zone for _, zone in _blasts(unit, planned.steps, state)]
        ways = routes(state, unit, state.position(unit) or (0, 0), None, blasts)
        for waypoints in islice(ways, MAX_SHELTERS):
            draft: Draft | None = start
            for point in waypoints:
                there = standing_at(unit, point, state)
                draft = draft and self.search.plainly(there, draft, "out of harm's way")
            found.append(draft)
            if draft and draft.probability >= SURE * start.probability:
                break
        best = best_of(found)
        return best if best and best.probability else None

    def _waiting_for(self, units: list[Id], draft: Draft) -> Draft:
        """The draft in which no step splashes before the units have got away."""
        steps, state = list(draft.steps), self.start.state
        for unit in units:
            first = next((s for s in steps if unit in s.actors(state.schema)), None)
            away = tuple(e for e in first.effects if e[0] == "=") if first else ()
            for number, _ in _blasts(unit, draft.steps, state):
                steps[number] = replace(steps[number], needs=(*steps[number].needs, *away))
        return replace(draft, steps=tuple(steps))

    def _defended(self, unit: Id, start: Draft, planned: Draft) -> Draft | None:
        state, here = start.state, start.state.position(unit) or (0, 0)
        threats = tuple(
            ("not", (state.schema.role["existence"], enemy))
            for enemy in hostiles_in(state)
            if state.by_role(enemy, "reach") and (zone := zone_around(enemy, unit, state))
            if math.dist(zone.centre, here) <= zone.radius
        )
        return self.search.all_of(threats, start, ()) if threats else None


def _blasts(unit: Id, steps: tuple[Step, ...], state: State) -> Iterator[tuple[int, Zone]]:
    """The steps whose blows would splash onto the unit, each with the zone to keep out of."""
    here = state.position(unit)
    for number, step in enumerate(steps):
        splash = max(
            (state.by_role(a, "splash") for a in step.actors(state.schema) if a != unit), default=0
        )
        aim = Situation(state, step.command).aim if splash and here else None
        zone = None if aim is None else zone_around(aim, unit, state, splash)
        if here and zone and math.dist(zone.centre, here) < zone.radius:
            yield number, zone

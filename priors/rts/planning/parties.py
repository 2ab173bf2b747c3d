"""Several units on one command: who goes, and where they meet first so as to arrive together."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from drillmaster.kb.relations import Id
from drillmaster.kb.state import Point, State
from drillmaster.planner.plan import Step
from drillmaster.priors.rts.battlefield import gap_between, onto_map
from drillmaster.priors.rts.drafts import LIKELY, SURE, Draft
from drillmaster.priors.rts.fights.forecast import ARRIVING
from drillmaster.priors.rts.fights.model import FightModel, model_of
from drillmaster.priors.rts.outlook import Outlook
from drillmaster.priors.rts.planning.context import Context
from drillmaster.priors.rts.planning.detours import zones
from drillmaster.priors.rts.planning.options import plainly
from drillmaster.priors.rts.planning.projection import place, projected
from drillmaster.priors.rts.planning.reductions import standing_at
from drillmaster.priors.rts.planning.steps import joined
from drillmaster.priors.rts.route import Leg

ABREAST = 8
MAX_WEIGHED = 12  # of the walks to a meeting
STRAGGLE = 40  # frames between the first and the last to arrive, past which a party meets first


def fighters(model: FightModel, state: State, aim: Id) -> list[Id]:
    """Our units that can move and fight, the nearest to the aim first."""
    able = [
        unit
        for unit in state.ready(state.schema.player)
        if state.by_role(unit, "speed") and model.is_armed(unit, state)
    ]
    return sorted(able, key=lambda unit: gap_between(state, unit, aim))


def led(party: list[Id], state: State) -> list[Id]:
    """The party with the unit of least reach first: it is the last to get at the aim."""
    return sorted(party, key=lambda unit: state.by_role(unit, "reach"))


def met(context: Context, party: list[Id], aim: Id, draft: Draft, loosely: bool = False) -> Draft:
    """The draft with a step in which the party meets, if it would otherwise straggle.

    `loosely` allows for the depth of a large formation, but not for where recruits may turn up.
    """
    slack = STRAGGLE * (math.sqrt(len(party)) if loosely else 1)
    unmade = loosely and any(step.made in party for step in draft.steps)
    places = meeting_places(
        model_of(context.knowledge), party, aim, draft.state, 0 if unmade else slack
    )
    steps = list(_walks(context, places, draft))
    if not steps:
        return draft
    meeting = joined(steps, "the party meets first, to arrive together")
    return draft.then(meeting, projected(draft.state, meeting))


def drawn_up(
    model: FightModel, party: list[Id], aim: Id, state: State, absent: Iterable[Id] = ()
) -> State:
    """The state with the party at its meeting, and without the `absent`."""
    state = state.copy()
    for unit in absent:
        del state.entities[unit]
    for unit, point in meeting_places(model, party, aim, state, 0).items():
        place(state, unit, point)
    return state


def _walks(context: Context, places: dict[Id, Point], draft: Draft) -> Iterator[Step]:
    """In a large party only some are weighed, and each of the others does as the one before it."""
    state, every = draft.state, math.ceil(len(places) / MAX_WEIGHED)
    model: Step | None = None
    for number, (unit, point) in enumerate(places.items()):
        there = standing_at(unit, point, state)
        if model and number % every:
            command = state.schema.order(model.command[0], unit, None, point)
            needs = ((state.schema.role["existence"], unit),)
            yield replace(model, command=command, needs=needs, effects=there, side_effects=())
        elif (walk := plainly(context, there, draft)) and walk is not draft:
            yield (model := _roughly(walk.steps[-1], context, state))


def _roughly(walk: Step, context: Context, state: State) -> Step:
    """For a meeting, a unit need not get to its very place, if it comes to no harm."""
    if walk.probability >= LIKELY or context.has_failed(walk.command, state):
        return walk
    harm = Outlook(context.knowledge, state, walk.command).value(("harm", ARRIVING))
    return walk if harm else replace(walk, probability=SURE)


def meeting_places(
    model: FightModel, party: list[Id], aim: Id, state: State, slack: float
) -> dict[Id, Point]:
    """A place in a formation for each unit, short of any enemy's notice; none if needless."""
    times = [gap_between(state, unit, aim) / state.by_role(unit, "speed") for unit in party]
    first = party[times.index(min(times))]
    start, end = state.position(first), state.position(aim)
    if max(times) - min(times) < slack or start is None or end is None:
        return {}
    path, spacing = (
        Leg.between(start, end),
        3 * max(state.by_role(unit, "radius") for unit in party),
    )
    margin = max(model.alertness(unit, state) for unit in party)
    stretches = [
        path.within(z.centre, max(z.radius, margin) + 4 * spacing)
        for z in zones(model, state, first)
    ]
    front = min((stretch[0] for stretch in stretches if stretch), default=0)
    return dict(zip(party, _formation(path, front, spacing, len(party), state), strict=False))


def _formation(path: Leg, front: float, spacing: float, size: int, state: State) -> Iterator[Point]:
    width, (dx, dy) = min(size, max(ABREAST, math.isqrt(3 * size))), path.heading
    for row in range(math.ceil(size / width)):
        x, y = path.at(front - row * spacing)
        for column in range(width):
            aside = (column - (width - 1) / 2) * spacing
            yield onto_map(state, (x - dy * aside, y + dx * aside))

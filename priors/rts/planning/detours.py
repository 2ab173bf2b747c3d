"""Waypoints from which a command's fail events no longer apply.

Fail events grow with the enemies that take notice of the actor, so the places worth trying lie
just outside their notice, joined by legs that stay outside it.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush

from drillmaster.kb.relations import Id
from drillmaster.kb.state import Point, State
from drillmaster.priors.rts.battlefield import hostiles_in, onto_map
from drillmaster.priors.rts.route import Leg

CORNERS = 10  # of the polygon drawn around each enemy
MAX_ENEMIES = 12


@dataclass(frozen=True)
class Zone:
    centre: Point
    radius: float


def alertness(unit: Id, state: State) -> float:
    """The gap within which a unit takes an interest in others."""
    return float(max(state.by_role(unit, "reach"), state.by_role(unit, "notice")))


def zone_around(entity: Id, actor: Id, state: State, gap: float | None = None) -> Zone | None:
    """Where the actor is within the gap of an entity; by default, within its notice."""
    # 1.5 times the radii clears the corners of boxes.
    touch = 1.5 * (state.by_role(entity, "radius") + state.by_role(actor, "radius"))
    at = state.position(entity)
    return Zone(at, touch + (alertness(entity, state) if gap is None else gap)) if at else None


def zones(state: State, actor: Id, ignored: Id | None = None) -> list[Zone]:
    found = (zone_around(e, actor, state) for e in hostiles_in(state) if e != ignored)
    return list(filter(None, found))


def routes(
    state: State, actor: Id, end: Point, aim: Id | None, more: Sequence[Zone] = ()
) -> Iterator[list[Point]]:
    """Safe chains of waypoints, those that make for the shortest way to `end` first."""
    start = state.position(actor) or end
    straight = Leg.between(start, end)
    around = sorted(
        [*zones(state, actor, aim), *more], key=lambda z: straight.distance(z.centre) - z.radius
    )
    points = list(dict.fromkeys(p for zone in around[:MAX_ENEMIES] for p in _corners(zone, state)))
    around = [*zones(state, actor), *more]
    open_points = [p for p in points if all(math.dist(p, z.centre) > z.radius for z in around)]
    frontier: list[tuple[float, float, list[Point]]] = [(0.0, 0.0, [start])]
    reached: set[Point] = set()
    while frontier:
        _, length, route = heappop(frontier)
        here = route[-1]
        if here in reached or (len(route) > 1 and not _clear(route[-2], here, around)):
            continue
        reached.add(here)
        if len(route) > 1:
            yield route[1:]
        for point in open_points:
            if point not in reached:
                further = length + math.dist(here, point)
                heappush(frontier, (further + math.dist(point, end), further, [*route, point]))


def _corners(zone: Zone, state: State) -> Iterator[Point]:
    radius = 1.02 * zone.radius / math.cos(math.pi / CORNERS)
    for corner in range(CORNERS):
        angle = 2 * math.pi * corner / CORNERS
        x, y = zone.centre[0] + radius * math.cos(angle), zone.centre[1] + radius * math.sin(angle)
        yield onto_map(state, (x, y))


def _clear(start: Point, end: Point, around: list[Zone]) -> bool:
    """Whether a leg stays outside every zone, or at least goes no deeper into one."""
    leg = Leg.between(start, end)
    return all(
        leg.distance(z.centre) >= min(z.radius, math.dist(start, z.centre) - 1e-6) for z in around
    )

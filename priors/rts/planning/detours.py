"""Waypoints from which a command's fail events no longer apply.

Fail events grow with the enemies that take notice of the actor, so the places worth trying lie
just outside their notice, joined by legs that stay outside it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heappop, heappush

from drillmaster.kb.relations import Id
from drillmaster.kb.state import Point, State
from drillmaster.priors.rts.battlefield import hostiles_in, onto_map
from drillmaster.priors.rts.fights.model import FightModel
from drillmaster.priors.rts.route import Leg

CORNERS = 10  # of the polygon drawn around each enemy
MAX_ENEMIES = 12


@dataclass(frozen=True)
class Zone:
    centre: Point
    radius: float


def zones(model: FightModel, state: State, actor: Id, ignored: Id | None = None) -> list[Zone]:
    """Where the actor is within an enemy's notice. 1.5 times the radii clears the corners of boxes."""
    own = state.by_role(actor, "radius")
    return [
        Zone(at, 1.5 * (own + state.by_role(enemy, "radius")) + model.alertness(enemy, state))
        for enemy in hostiles_in(state)
        if enemy != ignored and (at := state.position(enemy))
    ]


def routes(
    model: FightModel, state: State, actor: Id, end: Point, aim: Id | None
) -> Iterator[list[Point]]:
    """Safe chains of waypoints, those that make for the shortest way to `end` first."""
    start = state.position(actor) or end
    straight = Leg.between(start, end)
    around = sorted(
        zones(model, state, actor, aim), key=lambda z: straight.distance(z.centre) - z.radius
    )
    points = list(dict.fromkeys(p for zone in around[:MAX_ENEMIES] for p in _corners(zone, state)))
    around = zones(model, state, actor)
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

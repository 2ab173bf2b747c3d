"""Waypoints from which a command's fail events no longer apply.

Fail events grow with the enemies that take notice of the actor, so the places worth trying lie
just outside their notice, joined by legs that stay outside it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import networkx as nx
import numpy as np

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
    points = [start, *(p for p in points if all(math.dist(p, z.centre) > z.radius for z in around))]
    lengths, ways = nx.single_source_dijkstra(_legs(points, around), 0)
    for last in sorted(ways.keys() - {0}, key=lambda at: lengths[at] + math.dist(points[at], end)):
        yield [points[at] for at in ways[last][1:]]


def _corners(zone: Zone, state: State) -> Iterator[Point]:
    radius = 1.02 * zone.radius / math.cos(math.pi / CORNERS)
    for corner in range(CORNERS):
        angle = 2 * math.pi * corner / CORNERS
        x, y = zone.centre[0] + radius * math.cos(angle), zone.centre[1] + radius * math.sin(angle)
        yield onto_map(state, (x, y))


def _legs(points: list[Point], around: list[Zone]) -> "nx.DiGraph[int]":
    """Between the points' numbers: the legs that stay outside every zone, or go no deeper into one."""
    places = np.array([complex(*point) for point in points])
    starts, ends = np.nonzero(~np.eye(len(points), dtype=bool))
    for zone in around:
        way, centre = places[ends] - places[starts], complex(*zone.centre) - places[starts]
        along = np.clip((centre * way.conj()).real / (abs(way) ** 2 + 1e-12), 0, 1)
        is_clear = abs(centre - along * way) >= np.minimum(zone.radius, abs(centre) - 1e-6)
        starts, ends = starts[is_clear], ends[is_clear]
    graph: nx.DiGraph[int] = nx.empty_graph(len(points), nx.DiGraph)
    lengths = abs(places[ends] - places[starts])
    graph.add_weighted_edges_from(
        zip(starts.tolist(), ends.tolist(), lengths.tolist(), strict=True)
    )
    return graph

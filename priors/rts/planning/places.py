"""Places at which an entity would meet some relations, and where nothing else stands."""

import math
from collections.abc import Iterable, Iterator
from itertools import product
from statistics import fmean
from typing import NamedTuple

from drillmaster.kb.relations import COMPARISONS, Id, Relation, subject
from drillmaster.kb.state import Point, State
from drillmaster.priors.rts.battlefield import gap_between, onto_map
from drillmaster.priors.rts.planning.projection import place
from drillmaster.priors.rts.situation import METRICS, Situation

BEARINGS = 32  # tried around another entity
RANKS = 8  # of bodies, tried to each side of a bound
SHARES = (1, 0.85, 0.7, 0.5, 1.2, 1.5)  # of a bound on a distance


def on_place_of(entity: Id, relations: Iterable[Relation], state: State) -> list[Relation]:
    heads = (*state.schema.position, *METRICS)
    return [r for r in relations if subject(r)[0] in heads and entity in subject(r)[1:]]


def nearest_place(entity: Id, relations: list[Relation], state: State) -> Point | None:
    return next(_places(entity, relations, state), None)


def roomiest_place(entity: Id, relations: list[Relation], state: State) -> Point | None:
    """A game may put a new entity a little aside, above all in a crowd. This allows for that."""
    if not (points := list(_places(entity, relations, state))):
        return None
    middle = [fmean(values) for values in zip(*points, strict=True)]
    others, there = [e for e in state.living() if e != entity], state.copy()

    def merit(point: Point) -> tuple[float, float]:
        place(there, entity, point)
        room = min((gap_between(there, entity, other) for other in others), default=math.inf)
        return min(room, 2 * state.by_role(entity, "radius")), -math.dist(point, middle)

    return max(points, key=merit)


def is_taken(point: Point, entity: Id, state: State) -> bool:
    return any(room.holds(point) for room in _rooms(entity, state))


class Room(NamedTuple):
    """Where an entity's centre cannot be, for another that stands there. A box, or else a circle."""

    centre: Point
    width: float
    height: float
    radius: float

    def holds(self, point: Point) -> bool:
        if not self.width:
            return math.dist(self.centre, point) < self.radius
        x, y = self.centre
        return 2 * abs(x - point[0]) < self.width and 2 * abs(y - point[1]) < self.height


def _rooms(entity: Id, state: State) -> Iterator[Room]:
    roles = ("width", "height", "radius")
    for other in state.living():
        if other != entity and (at := state.position(other)):
            yield Room(at, *(state.by_role(entity, r) + state.by_role(other, r) for r in roles))


def _places(entity: Id, relations: list[Relation], state: State) -> Iterator[Point]:
    """The nearest first."""
    here, there = state.position(entity) or (0, 0), state.copy()
    rooms = list(_rooms(entity, state))
    points = dict.fromkeys(onto_map(state, p) for p in _points(entity, here, relations, state))
    for point in sorted(points, key=lambda point: math.dist(point, here)):
        place(there, entity, point)
        if all(map(Situation(there).value, relations)) and not any(r.holds(point) for r in rooms):
            yield point


def _points(entity: Id, here: Point, relations: list[Relation], state: State) -> Iterator[Point]:
    stride = max(1, math.ceil(2.5 * state.by_role(entity, "radius")))
    offsets = [1, -1, *range(-RANKS * stride, RANKS * stride + 1, stride)]
    lines = {axis: [value] for axis, value in zip(state.schema.position, here, strict=True)}
    for relation in (r[1] if r[0] == "not" else r for r in relations):
        term, bound = relation[1], Situation(state).value(relation[-1])
        if relation[0] not in COMPARISONS or not isinstance(bound, int | float):
            continue
        if term[0] in lines:
            lines[term[0]] += [(bound + lines[term[0]][-1]) / 2, bound]
        elif centre := state.position(term[1] if term[2] == entity else term[2]):
            yield from _rings(centre, here, bound)
    xs, ys = (
        {v + d for v in values if math.isfinite(v) for d in offsets} for values in lines.values()
    )
    yield from product(sorted(xs), sorted(ys))


def _rings(centre: Point, here: Point, distance: float) -> Iterator[Point]:
    straight = math.atan2(here[1] - centre[1], here[0] - centre[0])
    angles = [straight, *(2 * math.pi * n / BEARINGS for n in range(BEARINGS))]
    radii = [distance - 1, distance + 1, *(share * distance for share in SHARES)]
    for radius, angle in product(radii, angles) if math.isfinite(distance) else ():
        yield centre[0] + radius * math.cos(angle), centre[1] + radius * math.sin(angle)

"""The geometry of a straight walk past other entities, from the schema's roles alone."""

from __future__ import annotations

import math
from dataclasses import dataclass

from drillmaster.kb.relations import HUGE, Id
from drillmaster.kb.state import Point, State


@dataclass(frozen=True)
class Leg:
    start: Point
    heading: Point  # a unit vector
    length: float

    @classmethod
    def between(cls, start: Point, end: Point, short_by: float = 0.0) -> Leg:
        span = math.dist(start, end)
        heading = ((end[0] - start[0]) / span, (end[1] - start[1]) / span) if span else (1.0, 0.0)
        return cls(start, heading, max(0.0, span - short_by))

    def at(self, distance: float) -> Point:
        (x, y), (dx, dy) = self.start, self.heading
        return (x + dx * distance, y + dy * distance)

    def project(self, point: Point) -> tuple[float, float]:
        """How far along the leg's line a point lies, and how far to its side."""
        x, y = point[0] - self.start[0], point[1] - self.start[1]
        dx, dy = self.heading
        return x * dx + y * dy, abs(x * dy - y * dx)

    def distance(self, point: Point) -> float:
        along, aside = self.project(point)
        return math.hypot(along - min(max(along, 0.0), self.length), aside)

    def within(self, point: Point, radius: float) -> tuple[float, float] | None:
        """The stretch of the leg that lies within `radius` of a point."""
        along, aside = self.project(point)
        if aside > radius:
            return None
        half = math.sqrt(radius**2 - aside**2)
        enter, leave = max(0.0, along - half), min(self.length, along + half)
        return (enter, leave) if enter <= leave else None


@dataclass
class Body:
    """An entity as a circle. Its radii are measured from its centre to the other party's."""

    entity: Id
    at: Point
    speed: float
    reach: float
    notice: float
    dead_zone: float
    touch: float
    glance: float

    @classmethod
    def of(cls, state: State, entity: Id, other: Id, path: Leg) -> Body:
        """The entity, as `other` will meet it on a path."""
        role = state.by_role
        at = state.position(entity) or (HUGE, HUGE)
        touch = role(entity, "radius") + role(other, "radius")
        if width := role(entity, "width") + role(other, "width"):
            # A box is as wide as its shadow on the line to where the other party first comes near.
            near = path.within(at, max(role(entity, "reach"), role(other, "reach")) + touch)
            along = near[0] if near else min(max(path.project(at)[0], 0), path.length)
            dx, dy = Leg.between(at, path.at(along)).heading
            height = role(entity, "height") + role(other, "height")
            touch = (width * abs(dx) + height * abs(dy)) / 2
        reach, dead_zone = role(entity, "reach"), role(entity, "dead_zone")
        notice = max(reach, role(entity, "notice"))
        speed, glance = role(entity, "speed"), role(entity, "glance")
        inner = dead_zone and dead_zone + touch
        return cls(entity, at, speed, reach + touch, notice + touch, inner, touch, glance)

    def close_in(self, point: Point, frames: float) -> float:
        """Moves towards a point until it is within reach. Returns the frames that are left."""
        leg = Leg.between(self.at, point, self.reach)
        if leg.length < 1e-6:
            return frames
        self.at = leg.at(min(leg.length, self.speed * frames))
        return max(0.0, frames - leg.length / self.speed) if self.speed else 0.0

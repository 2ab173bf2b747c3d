"""The geometry of a straight walk past other entities."""

from __future__ import annotations

import math
from dataclasses import dataclass

from drillmaster.kb.state import Point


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

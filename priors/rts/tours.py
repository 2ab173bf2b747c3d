"""How long each enemy would have the actor within reach, for several ways of getting somewhere.

These are raw material for quantities. Nothing says which way a command takes, or whether time
within an enemy's reach matters at all: the learner finds that out from traces.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from drillmaster.kb.relations import HUGE, Id
from drillmaster.kb.state import Point, State
from drillmaster.priors.rts.battlefield import hostiles_in
from drillmaster.priors.rts.route import Body, Leg

# A follower only as fast as its quarry drops behind in the end.
FOLLOWING_SPEED = 0.93
STRAYING = 3  # times the longest range in play
MAX_STOPS = 12  # beyond so many, the sums are huge anyway


def bodies(state: State, actor: Id, path: Leg) -> tuple[Body, list[Body]]:
    """The actor, and the enemies that it could meet, even if it strays from its path."""
    me, others = Body.of(state, actor, actor, path), []
    ranges = [state.schema.role.get(role, "") for role in ("reach", "notice", "radius")]
    for entity in hostiles_in(state):
        if not (at := state.position(entity)):
            continue
        gap = path.distance(at) / STRAYING
        if gap <= me.notice or any(gap <= (state.get(entity, name) or 0) for name in ranges):
            others.append(Body.of(state, entity, actor, path))
    return me, others


class Tour:
    """The actor walks and waits; enemies that notice it come after it."""

    def __init__(
        self, me: Body, others: list[Body], frame: int, effort: Callable[[Id], float]
    ) -> None:
        """The bodies are copied, since they move."""
        self.me, self.effort = Body(**vars(me)), effort
        self.others = {other.entity: Body(**vars(other)) for other in others}
        self.contact: dict[Id, float] = {}
        self.frames = 0.0
        self.dealt_with: list[Id] = []
        self._start = frame
        self._aware: set[Id] = set()

    def walk(self, leg: Leg) -> None:
        if leg.length < 1e-6:
            return
        if not self.me.speed:
            self.wait(HUGE)
            return
        for other in self.others.values():
            self._pass(other, leg)
        self.me.at = leg.at(leg.length)
        self.frames += leg.length / self.me.speed

    def wait(self, frames: float) -> None:
        for other in self.others.values():
            near = other.dead_zone <= math.dist(other.at, self.me.at) <= other.notice + 1e-6
            delay = self._delay(other, 0)
            if other.entity in self._aware or (near and delay < frames):
                self._aware.add(other.entity)
                self._add(other, other.close_in(self.me.at, frames - delay))
        self.frames += frames

    def deal_with(self, entity: Id) -> None:
        """Comes within reach of an enemy, and stays for as long as the effort takes."""
        other, effort = self.others[entity], self.effort(entity)
        overshoot = self.me.speed / 2  # of the last step
        self.walk(self._approach(other, self.me.reach - self.me.touch + other.touch - overshoot))
        self.wait(min(1, effort))  # one that was unaware only reacts after that
        self._aware.add(entity)
        self.wait(max(0, effort - 1))
        del self.others[entity]
        self.dealt_with.append(entity)

    def clear(self, end: Point, until: Id | None) -> None:
        """Walks to `end`, dealing with each enemy on the way, or only up to `until`."""
        for _ in range(MAX_STOPS):
            if (until is not None and until not in self.others) or self.frames >= HUGE:
                return
            leg = Leg.between(self.me.at, end)
            met = [(self._meeting(other, leg), entity) for entity, other in self.others.items()]
            (along, _), entity = min(met, key=lambda pair: pair[0], default=((HUGE, 0), 0))
            self.walk(Leg(leg.start, leg.heading, min(along, leg.length)))
            if along > leg.length:
                return
            self.deal_with(entity)
        self.walk(Leg.between(self.me.at, end))

    def _delay(self, other: Body, ahead: float) -> float:
        """The frames that an enemy takes to notice what comes near so many frames from now."""
        if other.entity in self._aware or not other.glance:
            return 0
        return -math.ceil(self._start + self.frames + ahead - 1e-6) % other.glance

    def _approach(self, other: Body, reach: float) -> Leg:
        """The walk that brings an enemy within reach, shortened if it comes to meet us."""
        leg = Leg.between(self.me.at, other.at, reach)
        start = reach + leg.length
        if other.entity not in self._aware:
            unseen = max(0, start - other.notice)
            if unseen and not self.me.speed:
                return leg
            start -= unseen + self.me.speed * self._delay(other, unseen / (self.me.speed or 1))
        shared = start - max(reach, other.reach)
        if shared > 0 and other.speed:
            theirs = shared * other.speed / (other.speed + self.me.speed)
            return Leg(leg.start, leg.heading, leg.length - theirs)
        return leg

    def _meeting(self, other: Body, leg: Leg) -> tuple[float, float]:
        """Where on the leg either party first notices the other, then how near it is now."""
        mine = leg.within(other.at, self.me.notice - self.me.touch + other.touch + 1e-6)
        along = mine[0] if mine else HUGE
        if theirs := self._noticed(other, leg):
            along = min(along, _pursuit(other, leg, theirs[0], self.me.speed)[0])
        return along, math.dist(leg.at(along), other.at) - other.touch

    def _noticed(self, other: Body, leg: Leg) -> tuple[float, float] | None:
        """The stretch of the leg from where an enemy takes notice to where it is left behind."""
        stretch = leg.within(other.at, other.notice + 1e-6)
        if other.entity in self._aware and other.speed:
            return 0.0, leg.length
        if stretch is None or not self.me.speed:
            return stretch
        start = stretch[0] + self.me.speed * self._delay(other, stretch[0] / self.me.speed)
        return (start, stretch[1]) if start <= stretch[1] else None

    def _pass(self, other: Body, leg: Leg) -> None:
        speed, noticed = self.me.speed, self._noticed(other, leg)
        if noticed is None:
            self._aware.discard(other.entity)
            return
        self._aware.add(other.entity)
        caught, lost = _pursuit(other, leg, noticed[0], speed)
        inner = (other.dead_zone and leg.within(other.at, other.dead_zone)) or (0, 0)
        self._add(other, (lost - caught - inner[1] + inner[0]) / speed)
        if caught < HUGE and other.speed:
            other.close_in(leg.at(lost), HUGE)
        other.close_in(
            leg.at(leg.length), (leg.length - (lost if caught < HUGE else noticed[0])) / speed
        )

    def _add(self, other: Body, frames: float) -> None:
        if frames > 0.01:
            self.contact[other.entity] = self.contact.get(other.entity, 0.0) + frames


def _pursuit(other: Body, leg: Leg, noticed: float, speed: float) -> tuple[float, float]:
    """Where on the leg a pursuer first has the walker within reach, and where it loses it.

    Both are HUGE if it never does.
    """
    ratio = other.speed / max(speed, 1e-3)
    along, aside = leg.project(other.at)
    caught = noticed + _interception(along - noticed, aside, other.reach, ratio)
    if caught > leg.length:
        return HUGE, HUGE
    if ratio > 1:
        return caught, leg.length
    # It stands while the walker passes, then trails it on a tractrix until it is too slow.
    aside = min(aside, other.reach)
    leave = max(caught, along + math.sqrt(other.reach**2 - aside**2))
    angle, last = math.asin(aside / (other.reach or 1)), math.acos(min(ratio, FOLLOWING_SPEED))
    trail = math.log(math.tan(angle / 2) / math.tan(last / 2)) if angle > last else 0.0
    return caught, min(leg.length, max(leave + other.reach * trail, caught + speed))


def _interception(ahead: float, aside: float, reach: float, ratio: float) -> float:
    """The least s with hypot(ahead - s, aside) <= reach + ratio * s."""
    a, b, c = 1 - ratio**2, ahead + reach * ratio, ahead**2 + aside**2 - reach**2
    if c <= 1e-3:
        return 0.0
    root = b + math.sqrt(b * b - a * c) if b * b >= a * c else 0.0
    return c / root if root > 0 else HUGE


def _passing(tour: Tour, end: Point, aim: Id | None) -> None:
    short_by = tour.others[aim].touch if aim in tour.others else 0.0
    tour.walk(Leg.between(tour.me.at, end, short_by))


def _approaching(tour: Tour, end: Point, aim: Id | None) -> None:
    if aim in tour.others:
        tour.deal_with(aim)


def _arriving(tour: Tour, end: Point, aim: Id | None) -> None:
    if tour.me.speed:
        _passing(tour, end, aim)
        tour.wait(tour.me.glance / 2)
    tour.clear(tour.me.at, aim)
    if aim in tour.others:
        tour.deal_with(aim)


WAYS: dict[str, Callable[[Tour, Point, Id | None], None]] = {
    "passing": _passing,
    "approaching": _approaching,
    "clearing": lambda tour, end, aim: tour.clear(end, None),
    "clearing_to_aim": lambda tour, end, aim: tour.clear(end, aim),
    "arriving": _arriving,
}

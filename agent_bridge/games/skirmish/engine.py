"""The rules of one frame, compiled by numba. `u` holds a row for each unit.

In a frame every unit picks a target, then all fire at once, then those that did not fire move,
and only then do the dead fall; so no unit gains from its place in the list. It is all one file
because numba's cache does not notice a change in a function that another file calls.
"""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba import float64, int64
from numpy.typing import NDArray

from drillmaster.agent_bridge.games.skirmish import units as c
from drillmaster.agent_bridge.games.skirmish.units import Rows
from drillmaster.kb import cache

F = TypeVar("F", bound=Callable[..., Any])
Whole = NDArray[np.int64]

SHIELD_GAIN = 7 / 256
ALMOST_LOADED = 3  # frames of cooldown left, at which a weapon shows as loaded
FLEE_DISTANCE = 160
MEND_RANGE = 30
# In frames without getting nearer: a unit tries straight on, then feels its way along whatever
# blocks it, first on one hand and then on the other.
TRY_STRAIGHT, EACH_HAND = 20, 120
KEEP_SIDE_FOR = 12
TURNS = 6  # of 30 degrees each, tried in getting around another unit
NEVER_SEEN = -1

# The cells of the `clock` array.
FRAME, WIDTH, HEIGHT, FOG, JITTER = range(5)


def compiled(function: F) -> F:
    # Without reference counting, which nothing here needs, calls are several times as fast.
    return cache.compiled(function, nogil=True, _nrt=False)


@compiled
def gap(u: Rows, i: int, j: int) -> float:
    """The distance between two bounding boxes."""
    return point_gap(u, j, u[i, c.X], u[i, c.Y], u[i, c.HALF_WIDTH], u[i, c.HALF_HEIGHT])


@compiled
def point_gap(u: Rows, j: int, x: float, y: float, half_width: float, half_height: float) -> float:
    dx = max(0.0, abs(u[j, c.X] - x) - u[j, c.HALF_WIDTH] - half_width)
    dy = max(0.0, abs(u[j, c.Y] - y) - u[j, c.HALF_HEIGHT] - half_height)
    return math.sqrt(dx * dx + dy * dy)


@compiled
def hostile(u: Rows, i: int, j: int) -> bool:
    mine, theirs = u[i, c.OWNER], u[j, c.OWNER]
    return bool(max(mine, theirs) == c.ENEMY and mine != theirs and not u[j, c.SCENERY])


@compiled
def in_range(u: Rows, i: int, j: int) -> bool:
    return bool(u[i, c.MIN_RANGE] <= gap(u, i, j) <= u[i, c.RANGE] + 1e-9)


@compiled
def best_target(u: Rows, i: int) -> int:
    """The nearest enemy within seek range, armed ones first."""
    best, least = c.NOBODY, math.inf
    for j in range(len(u)):
        if u[j, c.ALIVE] and hostile(u, i, j):
            distance = gap(u, i, j)
            rank = distance if u[j, c.DAMAGE] else distance + 1e6
            if u[i, c.MIN_RANGE] <= distance <= u[i, c.SEEK] + 1e-9 and rank < least:
                best, least = j, rank
    return best


@compiled
def choose_target(u: Rows, i: int, frame: int) -> None:
    order, target, attacker = u[i, c.ORDER], int(u[i, c.TARGET]), int(u[i, c.ATTACKER])
    u[i, c.ATTACKER] = c.NOBODY
    if not (order == c.IDLE or order == c.ATTACK_MOVE) or not (
        u[i, c.DAMAGE] and u[i, c.COMPLETED]
    ):
        return
    if order == c.IDLE and u[i, c.WORKER]:
        if attacker != c.NOBODY:
            flee(u, i, attacker)
        return
    look = frame % c.LOOK_EVERY == 0
    if target != c.NOBODY and not worth_chasing(u, i, target):
        target, look = c.NOBODY, True
    if target == c.NOBODY:
        look = look or order == c.ATTACK_MOVE or attacker != c.NOBODY
    elif in_range(u, i, target) and u[target, c.DAMAGE]:
        look = False
    best = best_target(u, i) if look else c.NOBODY
    if best != c.NOBODY:
        target = best
    if target == c.NOBODY and attacker != c.NOBODY and worth_chasing(u, i, attacker):
        target = attacker
    u[i, c.TARGET] = target


@compiled
def worth_chasing(u: Rows, i: int, j: int) -> bool:
    if not u[j, c.ALIVE]:
        return False
    if not u[i, c.SPEED]:
        return in_range(u, i, j)
    return bool(gap(u, i, j) <= max(u[i, c.SIGHT], u[j, c.RANGE]))


@compiled
def flee(u: Rows, i: int, attacker: int) -> None:
    angle = math.atan2(u[i, c.Y] - u[attacker, c.Y], u[i, c.X] - u[attacker, c.X])
    u[i, c.GOAL_X] = u[i, c.X] + FLEE_DISTANCE * math.cos(angle)
    u[i, c.GOAL_Y] = u[i, c.Y] + FLEE_DISTANCE * math.sin(angle)
    u[i, c.ORDER], u[i, c.NEAREST] = c.FLEE, math.inf


@compiled
def hit(u: Rows, i: int, j: int, share: float) -> None:
    for _ in range(int(u[i, c.HITS])):
        damage = u[i, c.DAMAGE] * share
        absorbed = min(damage, u[j, c.SHIELDS]) if u[j, c.SHIELDS] >= 1 else 0.0
        rest = max(0.0, damage - absorbed - u[j, c.ARMOR]) * u[i, c.VERSUS + int(u[j, c.SIZE])]
        u[j, c.SHIELDS] -= absorbed
        u[j, c.HP] -= rest if absorbed else max(rest, 0.5)
    if hostile(u, j, i):
        u[j, c.ATTACKER] = i


@compiled
def fire(u: Rows, i: int, clock: Whole) -> None:
    target = int(u[i, c.TARGET])
    u[i, c.RELOAD] = max(0.0, u[i, c.RELOAD] - 1)
    u[i, c.FIRED] = target != c.NOBODY and not u[i, c.RELOAD] and in_range(u, i, target)
    if not u[i, c.FIRED]:
        return
    u[i, c.RELOAD] = u[i, c.COOLDOWN]
    if clock[JITTER]:
        clock[JITTER] = clock[JITTER] * 48271 % 2147483647  # Lehmer's generator; never 0
        u[i, c.RELOAD] += clock[JITTER] // 256 % 4 - 1
    hit(u, i, target, 1.0)
    if u[i, c.SPLASH_OUTER]:
        splash(u, i, target)


@compiled
def splash(u: Rows, i: int, target: int) -> None:
    for j in range(len(u)):
        if j in (i, target) or not u[j, c.ALIVE] or u[j, c.SCENERY]:
            continue
        distance = point_gap(u, j, u[target, c.X], u[target, c.Y], 0.0, 0.0)
        if distance <= u[i, c.SPLASH_OUTER] and (u[i, c.HURTS_FRIENDS] or hostile(u, i, j)):
            outer = 0.5 if distance <= u[i, c.SPLASH_MIDDLE] else 0.25
            hit(u, i, j, 1.0 if distance <= u[i, c.SPLASH_INNER] else outer)


@compiled
def overlaps(u: Rows, i: int, x: float, y: float, j: int) -> bool:
    return bool(
        abs(u[j, c.X] - x) < u[i, c.HALF_WIDTH] + u[j, c.HALF_WIDTH] - 1e-9
        and abs(u[j, c.Y] - y) < u[i, c.HALF_HEIGHT] + u[j, c.HALF_HEIGHT] - 1e-9
    )


@compiled
def working(u: Rows, i: int) -> bool:
    """Workers on a job pass through other units, as they do when mining in Brood War."""
    return bool(u[i, c.WORKER] and u[i, c.ORDER] >= c.APPROACH)


@compiled
def blocker(u: Rows, i: int, x: float, y: float) -> int:
    """The unit in the way of a step. Units that were placed on each other may walk apart."""
    if working(u, i):
        return c.NOBODY
    for j in range(len(u)):
        if (
            overlaps(u, i, x, y, j)
            and u[j, c.ALIVE]
            and not working(u, j)
            and not overlaps(u, i, u[i, c.X], u[i, c.Y], j)
        ):
            return j
    return c.NOBODY


@compiled
def step(u: Rows, i: int, x: float, y: float, clock: Whole) -> int:
    """Takes one step towards a point, or else around the unit in the way, which it returns."""
    dx, dy = x - u[i, c.X], y - u[i, c.Y]
    share = min(1.0, u[i, c.SPEED] / max(math.sqrt(dx * dx + dy * dy), 1e-9))
    dx, dy = dx * share, dy * share
    if share < 1:
        x, y = u[i, c.X] + dx, u[i, c.Y] + dy
    other = blocker(u, i, x, y)
    if other == c.NOBODY:
        u[i, c.X], u[i, c.Y] = min(max(x, 0), clock[WIDTH]), min(max(y, 0), clock[HEIGHT])
    else:
        sidestep(u, i, dx, dy, other, clock)
    return other


@compiled
def sidestep(u: Rows, i: int, dx: float, dy: float, other: int, clock: Whole) -> None:
    if clock[FRAME] >= u[i, c.SIDE_UNTIL]:
        cross = dx * (u[other, c.Y] - u[i, c.Y]) - dy * (u[other, c.X] - u[i, c.X])
        u[i, c.SIDE] = -1 if cross > 0 else 1
    u[i, c.SIDE_UNTIL] = clock[FRAME] + KEEP_SIDE_FOR
    for turn in range(1, TURNS + 1):
        angle = u[i, c.SIDE] * turn * math.pi / TURNS
        cos, sin = math.cos(angle), math.sin(angle)
        x, y = u[i, c.X] + dx * cos - dy * sin, u[i, c.Y] + dx * sin + dy * cos
        if not (0 <= x <= clock[WIDTH] and 0 <= y <= clock[HEIGHT]):
            break
        if blocker(u, i, x, y) == c.NOBODY:
            u[i, c.X], u[i, c.Y] = x, y
            return
    u[i, c.SIDE] = -u[i, c.SIDE]


@compiled
def follow_wall(u: Rows, i: int, hand: int, clock: Whole) -> None:
    """Takes the free step that is turned farthest towards one hand."""
    for turn in range(-2, 2 * TURNS - 2):
        angle = u[i, c.HEADING] + hand * turn * math.pi / TURNS
        x, y = (
            u[i, c.X] + u[i, c.SPEED] * math.cos(angle),
            u[i, c.Y] + u[i, c.SPEED] * math.sin(angle),
        )
        if 0 <= x <= clock[WIDTH] and 0 <= y <= clock[HEIGHT] and blocker(u, i, x, y) == c.NOBODY:
            u[i, c.X], u[i, c.Y], u[i, c.HEADING] = x, y, angle
            return


@compiled
def travel(u: Rows, i: int, clock: Whole) -> bool:
    """Goes on towards the order's point. True once there, or as near as the unit can get."""
    x, y = u[i, c.GOAL_X], u[i, c.GOAL_Y]
    before_x, before_y, other = u[i, c.X], u[i, c.Y], c.NOBODY
    if u[i, c.STALLED] % EACH_HAND < TRY_STRAIGHT:
        u[i, c.HEADING] = math.atan2(y - before_y, x - before_x)
        other = step(u, i, x, y, clock)
    else:
        follow_wall(u, i, 1 if u[i, c.STALLED] < EACH_HAND else -1, clock)
    if other != c.NOBODY and overlaps(u, i, x, y, other) and u[other, c.ORDER] == c.IDLE:
        u[i, c.X], u[i, c.Y] = before_x, before_y
        return True
    distance = math.hypot(x - u[i, c.X], y - u[i, c.Y])
    u[i, c.STALLED] = 0 if distance < u[i, c.NEAREST] - 0.5 else u[i, c.STALLED] + 1
    u[i, c.NEAREST] = min(distance, u[i, c.NEAREST])
    return bool(distance == 0 or u[i, c.STALLED] >= 2 * EACH_HAND or not u[i, c.SPEED])


@compiled
def mend(u: Rows, i: int, j: int, clock: Whole) -> None:
    if not 0 < u[j, c.HP] < u[j, c.MAX_HP]:
        u[i, c.ORDER] = c.IDLE
    elif gap(u, i, j) > MEND_RANGE:
        step(u, i, u[j, c.X], u[j, c.Y], clock)
    else:
        u[j, c.HP] = min(u[j, c.MAX_HP], u[j, c.HP] + u[j, c.MENDING])


@compiled
def move(u: Rows, i: int, clock: Whole) -> None:
    target, order = int(u[i, c.TARGET]), u[i, c.ORDER]
    if target != c.NOBODY:
        u[i, c.NEAREST] = math.inf
        if u[i, c.FIRED] or in_range(u, i, target):
            return
        if u[i, c.SPEED]:
            step(u, i, u[target, c.X], u[target, c.Y], clock)
        elif order == c.ATTACK:
            u[i, c.ORDER], u[i, c.TARGET] = c.IDLE, c.NOBODY
    elif order == c.WAIT:
        u[i, c.GOAL_X] -= 1
        u[i, c.ORDER] = c.WAIT if u[i, c.GOAL_X] > 0 else c.IDLE
    elif order == c.MEND:
        mend(u, i, int(u[i, c.GOAL_X]), clock)
    elif order == c.APPROACH:
        other = int(u[i, c.GOAL_X])
        if gap(u, i, other) > u[i, c.SPEED]:
            step(u, i, u[other, c.X], u[other, c.Y], clock)
        else:
            u[i, c.ORDER] = c.IDLE
    elif order != c.IDLE and travel(u, i, clock):
        u[i, c.ORDER] = c.IDLE


@compiled
def settle(u: Rows, i: int) -> None:
    """Lets the unit fall or heal, and ends an attack whose target fell."""
    if u[i, c.HP] <= 0:
        u[i, c.ALIVE] = u[i, c.HP] = u[i, c.SHIELDS] = 0
        u[i, c.ORDER], u[i, c.TARGET] = c.IDLE, c.NOBODY
    else:
        u[i, c.HP] = min(u[i, c.MAX_HP], u[i, c.HP] + u[i, c.HEALING])
        u[i, c.SHIELDS] = min(u[i, c.MAX_SHIELDS], u[i, c.SHIELDS] + SHIELD_GAIN)
    if u[i, c.ORDER] == c.ATTACK and u[int(u[i, c.TARGET]), c.HP] <= 0:
        u[i, c.ORDER], u[i, c.TARGET] = c.IDLE, c.NOBODY
    u[i, c.LOADED] = u[i, c.RELOAD] <= ALMOST_LOADED
    u[i, c.STOPPED] = u[i, c.ORDER] == c.IDLE and u[i, c.TARGET] == c.NOBODY


@compiled
def seen(u: Rows, j: int) -> bool:
    """Whether one of our side's units sees this one, or has just traded fire with it."""
    if u[j, c.OWNER] <= c.ALLY:
        return True
    for i in range(len(u)):
        if u[i, c.OWNER] <= c.ALLY:
            if u[i, c.ALIVE] and gap(u, i, j) <= u[i, c.SIGHT]:
                return True
            if (u[j, c.TARGET] == i and in_range(u, j, i)) or u[j, c.ATTACKER] == i:
                return True
    return False


@compiled
def record(u: Rows, shown: Whole, clock: Whole, log: Whole, rows: int) -> tuple[int, bool]:
    """Logs what changed for the player. Returns the log's length, and whether a unit appeared."""
    appeared = False
    for i in range(len(u)):
        if shown[i, c.ALIVE] == 0:
            continue
        u[i, c.VISIBLE] = visible = not clock[FOG] or seen(u, i)
        if not visible and shown[i, c.VISIBLE] != 1:
            continue
        appeared = appeared or (visible and shown[i, c.VISIBLE] != 1)
        for column in range(0 if visible else c.VISIBLE, c.VISIBLE + 1):
            # A unit that lives never shows 0 hit points.
            exact = u[i, column]
            value = math.ceil(exact) if column == c.HP else math.floor(exact + 0.5)
            if value != shown[i, column]:
                shown[i, column] = value
                log[rows, 0], log[rows, 1] = clock[FRAME], i
                log[rows, 2], log[rows, 3] = column, value
                rows += 1
    return rows, appeared


@compiled
def advance(u: Rows, shown: Whole, clock: Whole, log: Whole, frames: int) -> tuple[int, bool]:
    """Runs frames while the log has room. Returns its length, and whether a unit appeared.

    With no frames, it only logs what there is to see.
    """
    if not frames:
        return record(u, shown, clock, log, 0)
    rows = 0
    for _ in range(frames):
        for i in range(len(u)):
            if u[i, c.ALIVE]:
                choose_target(u, i, clock[FRAME])
        for i in range(len(u)):
            if u[i, c.ALIVE]:
                fire(u, i, clock)
        for i in range(len(u)):
            if u[i, c.ALIVE] and u[i, c.HP] > 0:
                move(u, i, clock)
        ended = False
        for i in range(len(u)):
            if u[i, c.ALIVE]:
                settle(u, i)
                ended = ended or not u[i, c.ALIVE]  # a death changes supply, and may win the game
            ended = ended or (u[i, c.ORDERED] != 0 and u[i, c.ORDER] == c.IDLE)
        clock[FRAME] += 1
        rows, appeared = record(u, shown, clock, log, rows)
        if ended or appeared or rows + shown.size > len(log):
            return rows, appeared
    return rows, False


# Compiled, or loaded from the cache, before any client waits for a reply. A call by this name also
# spares numba's dispatcher, whose first use takes a tenth of the game's start.
run = advance.compile((float64[:, ::1], int64[:, ::1], int64[::1], int64[:, ::1], int64))  # type: ignore[attr-defined]

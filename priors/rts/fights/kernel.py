"""Rolls a fight forward, compiled by numba: units choose a target, strike, and then move.

`u` has a row for each unit, `blows` the damage by pool of life and pair of types, and `rules` what
holds for all. No number or choice of any game stands here; `form` says what each one means.
"""

import math
from pathlib import Path

from drillmaster.kb.cache import Kernels
from drillmaster.priors.rts.fights import form as f
from drillmaster.priors.rts.fights.form import Rows

TINY, FAR = 1e-6, 1e9
TURNS = 6  # that make half a circle, tried in getting round another unit
STUCK = 150  # frames without getting nearer, after which a walk ends
BODY = 0.7  # of their radii, to which two round units can close in
DIRECTIONS = 24  # from which a unit that backs away chooses
LOOK_AHEAD = (8, 24)  # frames, for that choice
WOUNDS = 4  # brings the two kinds of misfit to about one scale

_KERNELS = Kernels(map(Path, (__file__, f.__file__)), nogil=True)
kernel, entry = _KERNELS.inner, _KERNELS.entry


@entry
def gap(u: Rows, i: int, j: int) -> float:
    dx = max(0.0, abs(u[i, f.X] - u[j, f.X]) - (u[i, f.WIDTH] + u[j, f.WIDTH]) / 2)
    dy = max(0.0, abs(u[i, f.Y] - u[j, f.Y]) - (u[i, f.HEIGHT] + u[j, f.HEIGHT]) / 2)
    return max(0.0, math.sqrt(dx * dx + dy * dy) - float(u[i, f.RADIUS] + u[j, f.RADIUS]))


@kernel
def _is_foe(u: Rows, i: int, j: int) -> bool:
    return bool(u[i, f.SIDE] + u[j, f.SIDE] == f.OURS + f.THEIRS and u[j, f.ALIVE])


@kernel
def _reaches(u: Rows, i: int, j: int) -> bool:
    return bool(u[i, f.DEAD_ZONE] <= gap(u, i, j) <= u[i, f.REACH] + TINY)


@kernel
def _rank(u: Rows, blows: Rows, i: int, j: int, choice: float, distance: float) -> float:
    """Lower is chosen first, and of equals the nearest."""
    merit = 0.0
    if choice == f.WEAKEST:
        merit = u[j, f.LIFE]
    elif choice == f.STRONGEST:
        merit = -u[j, f.LIFE]
    elif choice == f.FIERCEST:
        merit = -blows[0, int(u[j, f.KIND]), int(u[i, f.KIND])] / u[j, f.PERIOD]
    elif choice == f.FIRST:
        merit = float(j)
    return merit * 1e4 + (-distance if choice == f.FARTHEST else distance)


@kernel
def _noticed(u: Rows, blows: Rows, rules: Rows, i: int) -> int:
    best, least = f.NOBODY, math.inf
    choice = rules[f.CHOICE if u[i, f.SIDE] == f.OURS else f.THEIR_CHOICE]
    for j in range(len(u)):
        far = gap(u, i, j) if _is_foe(u, i, j) else FAR
        if u[i, f.DEAD_ZONE] <= far <= u[i, f.NOTICE] + TINY:
            rank = _rank(u, blows, i, j, choice, far)
            rank += FAR * rules[f.ARMED_FIRST] * (1 - u[j, f.ARMED])
            if rank < least:
                best, least = j, rank
    return best


@kernel
def _quarry(u: Rows, blows: Rows, choice: float, i: int, x: float, y: float) -> int:
    """The unit of ours that the opponent sends this one at, judged from a point."""
    best, least = f.NOBODY, math.inf
    for j in range(len(u)):
        if _is_foe(u, i, j):
            far = math.hypot(u[j, f.X] - x, u[j, f.Y] - y)
            rank = _rank(u, blows, i, j, choice, far)
            if rank < least:
                best, least = j, rank
    return best


@kernel
def _focused(u: Rows, blows: Rows, i: int) -> int:
    """The enemy in reach with the least life that no other blow is due to take; else the nearest."""
    best, least = f.NOBODY, math.inf
    for j in range(len(u)):
        if _is_foe(u, i, j):
            left = u[j, f.LIFE] + u[j, f.SHIELD] - u[j, f.DUE]
            rank = left if left > 0 and _reaches(u, i, j) else FAR + gap(u, i, j)
            if rank < least:
                best, least = j, rank
    if best != f.NOBODY and least < FAR and u[i, f.RELOAD] <= 1:
        u[best, f.DUE] += blows[0, int(u[i, f.KIND]), int(u[best, f.KIND])]
    is_seen = best != f.NOBODY and gap(u, i, best) <= u[i, f.SIGHT]
    return best if is_seen else int(u[i, f.AIM])


@entry
def is_pursuer(u: Rows, i: int, j: int) -> bool:
    """Whether it is near, and can be kept away from."""
    outranged = u[j, f.SPEED] > 0 and u[j, f.REACH] < u[i, f.REACH]
    return bool(_is_foe(u, i, j) and outranged and gap(u, i, j) <= 2 * u[i, f.REACH])


@entry
def refuge(u: Rows, i: int, width: float, height: float) -> tuple[float, float]:
    """The point that keeps the most room from the pursuers, and from the map's corners."""
    best, most = (0.0, 0.0), -math.inf
    for turn in range(DIRECTIONS):
        angle, room, x, y = 2 * math.pi * turn / DIRECTIONS, 0.0, 0.0, 0.0
        dx, dy = u[i, f.SPEED] * math.cos(angle), u[i, f.SPEED] * math.sin(angle)
        for frames in LOOK_AHEAD:
            x = min(max(u[i, f.X] + frames * dx, 0.0), width)
            y = min(max(u[i, f.Y] + frames * dy, 0.0), height)
            nearest = FAR
            for j in range(len(u)):
                if is_pursuer(u, i, j):
                    nearest = min(nearest, (u[j, f.X] - x) ** 2 + (u[j, f.Y] - y) ** 2)
            room += math.sqrt(nearest)
        # Near an edge it pays to curve away, before there is nowhere left to run.
        for edge in (min(x, width - x), min(y, height - y)):
            room -= u[i, f.REACH] * max(0.0, 1 - edge / (1.5 * u[i, f.REACH])) ** 2
        if room > most:
            best, most = (x, y), room
    return best


@kernel
def _kited(u: Rows, rules: Rows, i: int, frame: int) -> int:
    """The nearest pursuer or the aim; or nobody, while the unit backs away."""
    best = int(u[i, f.AIM])
    for j in range(len(u)):
        if is_pursuer(u, i, j) and gap(u, i, j) < gap(u, i, best):
            best = j
    room = u[i, f.REACH] * (1.4 if u[i, f.RELOAD] > 3 else 0.5)
    if not is_pursuer(u, i, best) or gap(u, i, best) >= room:
        return best
    if u[i, f.TARGET] != f.NOBODY or frame % 3 == 0 or not u[i, f.MOVED]:
        u[i, f.GOAL_X], u[i, f.GOAL_Y] = refuge(u, i, rules[f.MAP_WIDTH], rules[f.MAP_HEIGHT])
    return f.NOBODY


@kernel
def _is_worth_a_chase(u: Rows, rules: Rows, i: int, j: int) -> bool:
    if not u[i, f.SPEED] or (u[i, f.TEMPER] == f.STANDS and u[i, f.CONDUCT] == f.RESTS):
        return bool(u[j, f.ALIVE] and _reaches(u, i, j))
    leash = max(u[i, f.SIGHT] * rules[f.LEASH], u[i, f.NOTICE], u[j, f.REACH])
    return bool(u[j, f.ALIVE] and gap(u, i, j) <= leash + TINY)


@kernel
def _own_choice(u: Rows, blows: Rows, rules: Rows, i: int, frame: int) -> int:
    target, striker = int(u[i, f.TARGET]), int(u[i, f.STRUCK_BY])
    is_alert = u[i, f.CONDUCT] == f.MARCHES and rules[f.ALERT] != 0
    is_stirred = u[i, f.STIRRED] != 0 or (striker != f.NOBODY and rules[f.RETALIATES] != 0)
    if target != f.NOBODY and not _is_worth_a_chase(u, rules, i, target):
        target, is_stirred = f.NOBODY, True
    looks = frame % int(rules[f.GLANCE]) == 0
    if target == f.NOBODY:
        looks = looks or is_alert or is_stirred
    elif rules[f.STEADY] and u[target, f.ARMED] and _reaches(u, i, target):
        looks = False
    best = _noticed(u, blows, rules, i) if looks else f.NOBODY
    if best != f.NOBODY:
        if target == f.NOBODY and not (is_alert or is_stirred):
            u[i, f.PAUSE] = rules[f.DELAY]
        return best
    striker = striker if rules[f.RETALIATES] else f.NOBODY
    if u[i, f.STIRRED] and u[i, f.SIDE] == f.THEIRS:  # it was in the middle of a chase
        striker = _quarry(u, blows, float(f.NEAREST), i, u[i, f.X], u[i, f.Y])
    answers = target == f.NOBODY and striker != f.NOBODY
    return striker if answers and _is_worth_a_chase(u, rules, i, striker) else target


@kernel
def _choose(u: Rows, blows: Rows, rules: Rows, i: int, frame: int) -> int:
    conduct, striker = u[i, f.CONDUCT], int(u[i, f.STRUCK_BY])
    if conduct == f.PURSUES:
        return int(u[i, f.AIM])
    if conduct == f.KITES:
        return _kited(u, rules, i, frame)
    if conduct == f.FOCUSES:
        return _focused(u, blows, i)
    if conduct == f.MARCHES or (conduct == f.RESTS and u[i, f.TEMPER] <= f.STANDS):
        return _own_choice(u, blows, rules, i, frame)
    if conduct == f.RESTS and u[i, f.TEMPER] == f.FLEES and striker != f.NOBODY:
        dx, dy = u[i, f.X] - u[striker, f.X], u[i, f.Y] - u[striker, f.Y]
        share = 0.7 * u[i, f.SIGHT] / (math.sqrt(dx * dx + dy * dy) + TINY)
        u[i, f.GOAL_X], u[i, f.GOAL_Y] = u[i, f.X] + share * dx, u[i, f.Y] + share * dy
        u[i, f.CONDUCT], u[i, f.CLOSEST] = f.WALKS, FAR
    return f.NOBODY


@kernel
def _choose_all(u: Rows, blows: Rows, rules: Rows, frame: int) -> None:
    hunts, x, y, band = rules[f.ONSET] == f.ALWAYS, 0.0, 0.0, TINY
    for i in range(len(u)):
        u[i, f.DUE], u[i, f.BEFORE] = 0, u[i, f.LIFE] + u[i, f.SHIELD]
        if u[i, f.SIDE] == f.THEIRS and u[i, f.ALIVE] and u[i, f.ARMED]:
            x, y, band = x + u[i, f.X], y + u[i, f.Y], band + 1
            hunts = hunts or (rules[f.ONSET] == f.ALARMED and u[i, f.TARGET] != f.NOBODY)
    for i in range(len(u)):
        if not (u[i, f.ALIVE] and u[i, f.ARMED]):
            continue
        target = f.NOBODY
        if hunts and u[i, f.SIDE] == f.THEIRS:
            origin = (
                (x / band, y / band) if rules[f.QUARRY] == f.CENTRAL else (u[i, f.X], u[i, f.Y])
            )
            target = _quarry(u, blows, rules[f.QUARRY], i, origin[0], origin[1])
        if target == f.NOBODY or not (u[i, f.SPEED] or _reaches(u, i, target)):
            target = _choose(u, blows, rules, i, frame)
        u[i, f.SWINGING] *= target == u[i, f.TARGET]
        u[i, f.TARGET], u[i, f.STRUCK_BY], u[i, f.STIRRED] = target, f.NOBODY, 0


@kernel
def _hit(u: Rows, blows: Rows, i: int, j: int, share: float) -> None:
    a, b = int(u[i, f.KIND]), int(u[j, f.KIND])
    share *= u[i, f.FORCE]
    if u[j, f.SHIELD] > 0 and blows[1, a, b] > 0:
        absorbed = min(u[j, f.SHIELD], share * blows[1, a, b])
        u[j, f.SHIELD] -= absorbed
        share -= absorbed / blows[1, a, b]
    u[j, f.LIFE] -= share * blows[0, a, b]
    if _is_foe(u, j, i):
        u[j, f.STRUCK_BY] = i
        u[i, f.DEALT] += blows[0, a, b]


@kernel
def _landing(u: Rows, rules: Rows, i: int, j: int) -> float:
    """The share of a blow that is expected to land. A type's accuracy is that at its full reach."""
    share = float(u[i, f.ON_THE_MOVE]) if u[j, f.MOVED] else 1.0
    if u[i, f.ACCURACY] < 1:
        far = min(1.0, gap(u, i, j) / (u[i, f.REACH] + TINY))
        share *= 1 - (1 - u[i, f.ACCURACY]) * far ** rules[f.SCATTER]
    return share


@kernel
def _strike(u: Rows, blows: Rows, rules: Rows, i: int) -> None:
    target = int(u[i, f.TARGET])
    u[i, f.RELOAD] = max(u[i, f.RELOAD] - 1, -0.5)
    reaches = target != f.NOBODY and u[i, f.PAUSE] <= 0 and _reaches(u, i, target)
    follows = rules[f.FOLLOWS_THROUGH] * (u[i, f.WIND_UP] > 0)
    if not (reaches or u[i, f.SWINGING]):
        u[i, f.RELOAD] = max(u[i, f.RELOAD], u[i, f.WIND_UP] * u[i, f.PERIOD])
    elif u[i, f.RELOAD] > TINY:
        u[i, f.SWINGING] = follows
    else:
        u[i, f.RELOAD] += u[i, f.PERIOD]  # which need not be a whole number of frames
        u[i, f.SWINGING], landing = follows * reaches, _landing(u, rules, i, target)
        _hit(u, blows, i, target, landing)
        for j in range(len(u) if u[i, f.SPLASH] else 0):
            is_spared = u[j, f.SIDE] == f.NEUTRAL or (u[i, f.SPARES] and not _is_foe(u, i, j))
            if j != i and j != target and u[j, f.ALIVE] and not is_spared:
                body = u[target, f.RADIUS] + (u[target, f.WIDTH] + u[target, f.HEIGHT]) / 4
                share = 1 - (gap(u, j, target) + body) / u[i, f.SPLASH]
                if share > 0:
                    _hit(u, blows, i, j, share * landing)


@kernel
def _covers(u: Rows, j: int, i: int, x: float, y: float) -> bool:
    """Whether j leaves no room for i at a point."""
    dx, dy = abs(u[j, f.X] - x), abs(u[j, f.Y] - y)
    if 2 * dx < u[i, f.WIDTH] + u[j, f.WIDTH] - TINY:
        return bool(2 * dy < u[i, f.HEIGHT] + u[j, f.HEIGHT] - TINY)
    return bool(dx * dx + dy * dy < (BODY * (u[i, f.RADIUS] + u[j, f.RADIUS])) ** 2)


@kernel
def _obstacle(u: Rows, i: int, x: float, y: float) -> int:
    for j in range(len(u)):
        if _covers(u, j, i, x, y) and u[j, f.ALIVE] and not _covers(u, j, i, u[i, f.X], u[i, f.Y]):
            return j
    return f.NOBODY


@kernel
def _step(u: Rows, rules: Rows, i: int, x: float, y: float) -> int:
    """Towards a point, or else round the unit that is in the way, which it returns."""
    dx, dy = x - u[i, f.X], y - u[i, f.Y]
    share = min(1.0, u[i, f.SPEED] / (math.sqrt(dx * dx + dy * dy) + 1e-12))
    dx, dy, other = share * dx, share * dy, f.NOBODY
    x, y = (x, y) if share == 1 else (u[i, f.X] + dx, u[i, f.Y] + dy)
    if rules[f.SOLID] and u[i, f.CONDUCT] != f.VISITS:
        other = _obstacle(u, i, x, y)
    if other == f.NOBODY:
        u[i, f.HAND] *= 0.9  # it keeps to one hand for a while
    else:
        if abs(u[i, f.HAND]) < 0.3:
            u[i, f.HAND] = dy * (u[other, f.X] - u[i, f.X]) - dx * (u[other, f.Y] - u[i, f.Y])
        u[i, f.HAND] = 1 if u[i, f.HAND] >= 0 else -1
        for turn in range(1, TURNS + 1):
            angle = u[i, f.HAND] * turn * math.pi / TURNS
            cos, sin = math.cos(angle), math.sin(angle)
            x, y = u[i, f.X] + dx * cos - dy * sin, u[i, f.Y] + dx * sin + dy * cos
            is_inside = 0 <= x <= rules[f.MAP_WIDTH] and 0 <= y <= rules[f.MAP_HEIGHT]
            if is_inside and _obstacle(u, i, x, y) == f.NOBODY:
                break
            if not is_inside or turn == TURNS:
                u[i, f.HAND] = -u[i, f.HAND]
                return other
    u[i, f.X] = min(max(x, 0.0), rules[f.MAP_WIDTH])
    u[i, f.Y] = min(max(y, 0.0), rules[f.MAP_HEIGHT])
    u[i, f.MOVED] = 1
    return other


@kernel
def _walk(u: Rows, rules: Rows, i: int) -> bool:
    """Returns whether the unit is there, or as near as it will get."""
    x, y, before = u[i, f.GOAL_X], u[i, f.GOAL_Y], (u[i, f.X], u[i, f.Y])
    other = _step(u, rules, i, x, y)
    if other != f.NOBODY and _covers(u, other, i, x, y) and u[other, f.CONDUCT] == f.RESTS:
        u[i, f.X], u[i, f.Y] = before
        return True
    left = math.sqrt((x - u[i, f.X]) ** 2 + (y - u[i, f.Y]) ** 2)
    u[i, f.STALLED] = 0 if left < u[i, f.CLOSEST] - TINY else u[i, f.STALLED] + 1
    u[i, f.CLOSEST] = min(left, u[i, f.CLOSEST])
    return bool(left == 0 or u[i, f.STALLED] > STUCK or not u[i, f.SPEED])


@kernel
def _move(u: Rows, rules: Rows, i: int) -> bool:
    """Returns whether the unit's order has ended."""
    conduct, target, aim = u[i, f.CONDUCT], int(u[i, f.TARGET]), int(u[i, f.AIM])
    u[i, f.MOVED], u[i, f.PAUSE] = 0, u[i, f.PAUSE] - 1
    if target != f.NOBODY:
        u[i, f.CLOSEST] = FAR
        if u[i, f.PAUSE] >= 0 or u[i, f.SWINGING] or _reaches(u, i, target):
            return False
        if u[i, f.SPEED]:
            _step(u, rules, i, u[target, f.X], u[target, f.Y])
        return bool(conduct >= f.PURSUES and not u[i, f.SPEED])
    if conduct == f.VISITS:
        if u[i, f.PAUSE] >= 0:
            return False
        if gap(u, i, aim) <= u[i, f.SPEED] or not u[i, f.SPEED]:
            return True
        _step(u, rules, i, u[aim, f.X], u[aim, f.Y])
    elif conduct >= f.PURSUES and not u[i, f.ARMED]:
        return True
    elif conduct != f.RESTS:
        return _walk(u, rules, i) and conduct != f.KITES
    return False


@kernel
def _settle(u: Rows, i: int) -> bool:
    """Lets the unit heal or fall. Returns whether it fell."""
    if u[i, f.LIFE] > TINY:
        u[i, f.LIFE] = min(u[i, f.LIFE] + u[i, f.HEALING], max(u[i, f.LIFE], u[i, f.FULL_LIFE]))
        u[i, f.SHIELD] = min(u[i, f.SHIELD] + u[i, f.RECHARGE], u[i, f.FULL_SHIELD])
        return False
    if u[i, f.LIFE] + u[i, f.RESERVE] > TINY:
        return False
    u[i, f.ALIVE] = u[i, f.LIFE] = u[i, f.SHIELD] = u[i, f.MOVED] = 0
    u[i, f.CONDUCT], u[i, f.TARGET] = f.RESTS, f.NOBODY
    return True


@entry
def advance(u: Rows, blows: Rows, rules: Rows, frame: int, until: int) -> tuple[int, bool]:
    """Runs until a unit falls or an order ends. Returns the frame, and whether all is calm."""
    calm = 0
    while frame < until:
        _choose_all(u, blows, rules, frame)
        for i in range(len(u)):
            if u[i, f.ALIVE] and u[i, f.ARMED]:
                _strike(u, blows, rules, i)
        frame, calm, is_news = frame + 1, calm + 1, False
        for i in range(len(u)):
            if u[i, f.CONDUCT] == f.RESTS and u[i, f.TARGET] == f.NOBODY:
                u[i, f.MOVED] = 0
                continue
            calm, aim = 0, int(u[i, f.AIM])
            has_ended = u[i, f.LIFE] + u[i, f.RESERVE] > TINY and _move(u, rules, i)
            if has_ended or (u[i, f.CONDUCT] >= f.VISITS and u[aim, f.LIFE] <= TINY):
                u[i, f.CONDUCT], u[i, f.TARGET], is_news = f.RESTS, f.NOBODY, True
        for i in range(len(u)):
            if u[i, f.ALIVE] and _settle(u, i):
                is_news = True
        if is_news or calm > rules[f.GLANCE] + 1:
            return frame, not is_news
    return frame, False


@entry
def misfit(u: Rows, blows: Rows, rules: Rows, frames: Rows, seen: Rows, by_wounds: bool) -> float:
    """How far the fight strays from one that was seen, as the mean over some of its frames.

    `seen` gives each unit's place and life at each. Small errors count for more than their size.
    `by_wounds`, only life counts, and by its square: so a mean fits best where blows land by chance.
    """
    frame, total = int(frames[0]), 0.0
    for at in range(1, len(frames)):
        while frame < frames[at]:
            frame, is_calm = advance(u, blows, rules, frame, int(frames[at]))
            frame = int(frames[at]) if is_calm else frame
        for i in range(len(u)):
            size = u[i, f.RADIUS] + u[i, f.WIDTH] + 10 * u[i, f.SPEED] + TINY
            apart = math.hypot(u[i, f.X] - seen[at, i, 0], u[i, f.Y] - seen[at, i, 1])
            life = abs(max(0.0, u[i, f.LIFE]) + u[i, f.SHIELD] - seen[at, i, 2])
            if by_wounds:
                total += (life / (seen[0, i, 2] + TINY)) ** 2 * WOUNDS
                continue
            # What a game shows is rounded.
            total += math.sqrt(min(1.0, max(0.0, apart - 0.75) / (3 * size)))
            total += math.sqrt(min(1.0, max(0.0, life - 0.9) / (seen[0, i, 2] + TINY)))
    return total / (len(frames) - 1)

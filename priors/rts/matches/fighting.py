"""How a unit fights where nothing has looked further ahead. Each choice says whether it was made."""

from drillmaster.priors.rts.matches.model import gap, intend, is_free, numbers, roll
from drillmaster.priors.rts.matches.paths import THROUGH, any_step, distance, row_of, step_to
from drillmaster.priors.rts.matches.records import (
    DRAWS,
    FIGHT,
    FIXED,
    MAX_UNITS,
    NEVER,
    NOBODY,
    STRIKE,
    TAKEN,
    WAIT,
    WALK,
    Board,
    World,
    kernel,
)

GLANCE = 4  # the frames that a unit waits with a rival near
REST = 12  # and with none
NEAR = 3  # steps beyond the span of a blow
JAMMED = 3  # turns without a way on, after which a unit may step anywhere


@kernel
def wait(board: Board, n: int, frames: int) -> None:
    intend(board, n, WAIT, frames, 0, 0)


@kernel
def go(world: World, board: Board, n: int, goal: int, reach: int) -> None:
    unit = board.units[n]
    cell = step_to(world, board, n, goal, reach)
    if (cell == unit.came or (unit.stuck and cell == unit.aim)) and roll(board, 2):
        cell = NOBODY  # else two units could dodge each other, or claim one cell, for ever
    if cell != NOBODY:
        unit.stuck = 0
    else:
        unit.stuck += 1
        if unit.stuck > JAMMED and not roll(board, JAMMED):
            cell = any_step(world, board, n)
    if cell == NOBODY:
        wait(board, n, 1 + roll(board, GLANCE + min(unit.stuck, REST)))
    else:
        intend(board, n, WALK, cell, 0, 0)


@kernel
def bound_for(board: Board, side: int, n: int) -> int:
    """The cell in which this side expects the unit."""
    unit = board.units[n]
    return int(unit.aim if unit.verb == WALK and board.strategy[side].foresees else unit.cell)


@kernel
def nearest_rival(world: World, board: Board, n: int) -> int:
    unit, side = board.units[n], n // MAX_UNITS
    row, least, found = row_of(world, unit.cell), NEVER, NOBODY
    raids = board.strategy[side].raids if unit.job == FIGHT else -NEAR
    for other in numbers(board, 1 - side):
        rival = board.units[other]
        steps = world.distances[row + rival.cell] - raids * (not world.kinds[rival.kind].strike)
        if steps < least:
            least, found = steps, other
    board.work += board.count[1 - side] >> 2
    return found


@kernel
def engages(world: World, board: Board, n: int) -> bool:
    """Strikes where that does most, or waits for a rival that is stepping within reach."""
    unit, side = board.units[n], n // MAX_UNITS
    kind, foresees = world.kinds[unit.kind], board.strategy[side].foresees
    most, target, arrival = 0.0, NOBODY, NEVER
    for other in numbers(board, 1 - side):
        rival = board.units[other]
        apart = gap(world, unit.cell, rival.cell)
        if apart > (kind.span + 1) ** 2:
            continue
        damage, life = kind.damage[rival.kind, DRAWS // 2], rival.life
        if foresees and rival.verb == WALK:
            if gap(world, unit.cell, rival.aim) <= kind.reach:
                arrival = min(arrival, rival.due)
            if rival.due <= board.frame + kind.strike:
                continue
        if apart > kind.reach or not damage:
            continue
        if foresees:
            life -= _dealt(world, board, side, other)
        theirs = world.kinds[rival.kind]
        worth = theirs.price * (1.0 if theirs.strike else 0.05) + 0.01
        worth = worth / ((life + damage - 1) // damage) if life > 0 else 1e-6
        if worth > most:
            most, target = worth, rival.cell
    if target != NOBODY and (most > 1e-5 or arrival == NEVER):
        intend(board, n, STRIKE, target, 0, 0)
    elif arrival != NEVER:
        wait(board, n, max(1, min(arrival - board.frame, GLANCE)))
    return target != NOBODY or arrival != NEVER


@kernel
def _dealt(world: World, board: Board, side: int, target: int) -> int:
    """The least damage that is already on its way."""
    rival, total = board.units[target], 0
    for n in numbers(board, side):
        unit = board.units[n]
        is_under_way = unit.verb == STRIKE and unit.aim == rival.cell
        if is_under_way or (unit.next_verb == STRIKE and unit.next_aim == rival.cell):
            total += world.kinds[unit.kind].damage[rival.kind, 0]
    return total


@kernel
def chase(world: World, board: Board, n: int, target: int) -> None:
    goal = bound_for(board, n // MAX_UNITS, target)
    go(world, board, n, goal, world.kinds[board.units[n].kind].reach)


@kernel
def flee(world: World, board: Board, n: int, rival: int) -> None:
    unit, side = board.units[n], n // MAX_UNITS
    danger = bound_for(board, side, rival)
    most, best = gap(world, unit.cell, danger), NOBODY
    for way in range(4):
        cell = unit.cell + world.steps[way]
        if is_free(board, cell, side) and gap(world, cell, danger) > most:
            most, best = gap(world, cell, danger), cell
    if best == NOBODY:
        wait(board, n, GLANCE)
    else:
        intend(board, n, WALK, best, 0, 0)


@kernel
def serve(world: World, board: Board, n: int, rival: int) -> None:
    """Attacks if the troops lead by the margin, and else guards a post. It needs the census."""
    unit, side, census = board.units[n], n // MAX_UNITS, board.census
    kind, strategy = world.kinds[unit.kind], board.strategy[side]
    steps = distance(world, unit.cell, board.units[rival].cell)
    ahead = distance(world, census.front, unit.cell)
    is_ahead = census.lead >= strategy.margin or (board.attacking[side] and census.lead >= 0)
    board.attacking[side] = is_ahead
    if is_ahead and _is_cut_off(world, board, n, rival):
        _loiter(world, board, n, rival)
    elif is_ahead or ahead == 0 or steps <= kind.span + 1:
        chase(world, board, n, rival)
    elif census.menace <= strategy.post:
        is_near = steps <= kind.span + NEAR and world.kinds[board.units[rival].kind].strike
        chase(world, board, n, rival if is_near else census.intruder)
    else:
        post = max(1, strategy.post - (kind.span > 1))
        whole = distance(world, census.front, census.foe)
        aside = ahead + distance(world, census.foe, unit.cell) - whole
        if ahead > post + 1 or (aside > 2 and ahead >= max(post, 2) and whole < THROUGH):
            go(world, board, n, census.front, 1)
        elif ahead < post or _around(world, board, unit.cell) & FIXED:
            go(world, board, n, census.foe, 1)
        else:
            wait(board, n, GLANCE if steps <= kind.span + 2 * NEAR else 2 * REST)


@kernel
def _is_cut_off(world: World, board: Board, n: int, rival: int) -> bool:
    """Whether there is neither a way to the rival, nor a prospect of a shot."""
    unit, there = board.units[n], board.units[rival].cell
    span = world.kinds[unit.kind].span
    can_shoot = span > 1 and gap(world, unit.cell, there) <= (span + NEAR) ** 2
    return bool(distance(world, unit.cell, there) >= THROUGH and not can_shoot)


@kernel
def _loiter(world: World, board: Board, n: int, rival: int) -> None:
    """Draws near, but leaves room for those that dig the way."""
    is_crowded = _around(world, board, board.units[n].cell) & TAKEN
    cell = any_step(world, board, n) if is_crowded else NOBODY
    if cell != NOBODY:
        intend(board, n, WALK, cell, 0, 0)
    elif is_crowded or roll(board, 2):
        wait(board, n, REST)
    else:
        chase(world, board, n, rival)


@kernel
def _around(world: World, board: Board, cell: int) -> int:
    """The flags of the four cells beside it, together."""
    flags = 0
    for way in range(4):
        flags |= board.flags[cell + world.steps[way]]
    return flags

"""Distances between cells around the walls, and a step that also goes around the units."""

from drillmaster.priors.rts.matches.model import gap, is_free, roll
from drillmaster.priors.rts.matches.records import (
    FIXED,
    MAX_DISTANCES,
    MAX_UNITS,
    NOBODY,
    TAKEN,
    WALK,
    WALL,
    Board,
    World,
    kernel,
)

CUT_OFF = 20_000  # is added to the distance of a cell behind walls
THROUGH = 1000  # and this for each source in the way, which has to be used up first
IN_THE_WAY = 3  # the steps within which a unit that stands is taken to stay
CELLS_A_STEP = 8  # of the window, that a search may look at


@kernel
def row_of(world: World, origin: int) -> int:
    """Where the distances from this cell start in `world.distances`."""
    if not world.row[origin]:
        _flood(world, origin)
    return int(world.row[origin])


@kernel
def distance(world: World, origin: int, cell: int) -> int:
    return int(world.distances[row_of(world, origin) + cell])


@kernel
def _flood(world: World, origin: int) -> None:
    """On a large map the rows take turns, and the oldest gives way."""
    slot = 1 + world.rows % (MAX_DISTANCES // world.cells - 1)
    world.rows += 1
    world.row[world.holder[slot]] = 0
    row = slot * world.cells
    world.row[origin], world.holder[slot] = row, origin
    for cell in range(world.cells):
        straight = abs(world.x[cell] - world.x[origin]) + abs(world.y[cell] - world.y[origin])
        world.distances[row + cell] = CUT_OFF + straight
    world.distances[row + origin] = 0
    queue, head, tail, sources, opened = world.queue[1], 0, 1, 0, 0
    queue[0] = origin
    while head < tail or opened < sources:
        if head < tail:
            cell, head, cost = queue[head], head + 1, 1
        else:  # the sources wait at the other end of the queue
            cell, opened, cost = queue[-1 - opened], opened + 1, 1 + THROUGH
        for way in range(4):
            near = cell + world.steps[way]
            if world.zone[near] and world.distances[row + near] >= CUT_OFF:
                world.distances[row + near] = min(world.distances[row + cell] + cost, CUT_OFF - 1)
                if world.is_source[near]:
                    queue[-1 - sources], sources = near, sources + 1
                else:
                    queue[tail], tail = near, tail + 1


@kernel
def step_to(world: World, board: Board, n: int, goal: int, reach: int) -> int:
    """The first cell of a way to within `reach` of the goal, or nearer to it; else NOBODY.

    It is A*, which ends after `world.window` steps of progress. With exact distances for a guide, a
    step adds 0 or 2 to the estimate, so two stacks do for a queue.
    """
    start, side, row = board.units[n].cell, n // MAX_UNITS, row_of(world, goal)
    far = world.distances[row + start]
    best, first, turn = far, NOBODY, roll(board, 4)
    world.visit += 1
    now, here, later, spent = 0, 1, 0, 0
    world.queue[0, 0] = start << 2
    for _ in range(CELLS_A_STEP * world.window):
        if not here:
            now, here, later, spent = 1 - now, later, 0, spent + 2
            if not here:
                break
        here -= 1
        cell, way = world.queue[now, here] >> 2, world.queue[now, here] & 3
        if world.seen[cell] == world.visit:
            continue
        world.seen[cell] = world.visit
        board.work += 1
        left = world.distances[row + cell]
        if cell != start and (gap(world, cell, goal) <= reach or left <= far - world.window):
            return int(start + world.steps[way])
        if left < best:
            best, first = left, start + world.steps[way]
        for at in range(4):
            near = cell + world.steps[(at + turn) & 3]
            if cell == start:
                way = (at + turn) & 3
                if not is_free(board, near, side):
                    continue
            elif world.seen[near] == world.visit or _blocks(board, near, far + spent - left):
                continue
            if world.distances[row + near] < left:
                world.queue[now, here] = near << 2 | way
                here += 1
            else:
                world.queue[1 - now, later] = near << 2 | way
                later += 1
    return int(first)


@kernel
def _blocks(board: Board, cell: int, steps: int) -> bool:
    flags = board.flags[cell]
    if flags & (WALL | FIXED):
        return True
    if steps >= IN_THE_WAY or not flags & TAKEN:
        return False
    unit = board.units[board.occupant[cell]]
    return bool(unit.verb != WALK and unit.next_verb != WALK)


@kernel
def any_step(world: World, board: Board, n: int) -> int:
    turn = roll(board, 4)
    for at in range(4):
        cell = board.units[n].cell + world.steps[(at + turn) & 3]
        if is_free(board, cell, n // MAX_UNITS):
            return int(cell)
    return NOBODY

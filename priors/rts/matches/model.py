"""The forward model: what the actions do to a board. Every number comes from the events.

Its form is built in. A cell holds one unit. An action aims at a cell, cannot be called off, and takes
effect at its end, on whatever is there by then. A step or a product claims its cell from the start,
and if two owners claim a cell in one frame, both lose their turn.
"""

from drillmaster.priors.rts.matches.records import (
    CLAIMED,
    DRAWS,
    FIXED,
    GIVE,
    IDLE,
    MAKE,
    MAX_UNITS,
    MEANT,
    NEVER,
    NOBODY,
    STRIKE,
    TAKE,
    TAKEN,
    WAIT,
    WALK,
    WALL,
    Board,
    World,
    kernel,
)


@kernel
def roll(board: Board, sides: int) -> int:
    board.rng = (board.rng * 1103515245 + 12345) & 0x7FFFFFFF
    return int((board.rng >> 12) % sides)


@kernel
def numbers(board: Board, owner: int) -> range:
    return range(owner * MAX_UNITS, owner * MAX_UNITS + board.count[owner])


@kernel
def is_free(board: Board, cell: int, side: int) -> bool:
    return not board.flags[cell] & (WALL | TAKEN | CLAIMED | MEANT << side)


@kernel
def gap(world: World, a: int, b: int) -> int:
    """The square of the distance between two cells."""
    return int((world.x[a] - world.x[b]) ** 2 + (world.y[a] - world.y[b]) ** 2)


@kernel
def copy_board(world: World, source: Board, board: Board) -> None:
    board.frame, board.rng, board.census.frame = source.frame, source.rng, -1
    for owner in range(3):
        board.count[owner] = source.count[owner]
        for n in numbers(source, owner):
            board.units[n] = source.units[n]
    for side in range(2):
        board.stock[side], board.attacking[side] = source.stock[side], source.attacking[side]
        board.strategy[side] = source.strategy[side]
    for cell in range(world.cells):
        board.flags[cell], board.occupant[cell] = source.flags[cell], source.occupant[cell]


@kernel
def intend(board: Board, n: int, verb: int, aim: int, product: int, price: int) -> None:
    """For a wait, `aim` is the frames. The price leaves the stock at once."""
    unit, side = board.units[n], n // MAX_UNITS
    unit.next_verb, unit.next_aim, unit.next_product = verb, aim, product
    if verb in (WALK, MAKE):
        board.flags[aim] |= MEANT << side
    board.stock[side] -= price


@kernel
def withdraw(world: World, board: Board, n: int) -> None:
    """Takes back what the unit intends."""
    unit, side = board.units[n], n // MAX_UNITS
    if unit.next_verb in (WALK, MAKE):
        board.flags[unit.next_aim] &= ~(MEANT << side)
    if unit.next_verb == MAKE:
        board.stock[side] += world.kinds[unit.next_product].price
    unit.next_verb = IDLE


@kernel
def begin(world: World, board: Board) -> None:
    """Starts what the units of both sides intend."""
    for side in range(2):
        for n in numbers(board, side):
            unit = board.units[n]
            if unit.next_verb == IDLE:
                continue
            verb, aim, frames = unit.next_verb, unit.next_aim, _frames(world, board, n)
            if verb in (WALK, MAKE) and board.flags[aim] & MEANT << 1 - side:
                for other in numbers(board, 1 - side):
                    rival = board.units[other]
                    if rival.next_verb in (WALK, MAKE) and rival.next_aim == aim:
                        frames = min(frames, _frames(world, board, other))
                        withdraw(world, board, other)
                        rival.next_verb, rival.next_aim = WAIT, frames
                withdraw(world, board, n)
                verb = WAIT
                unit.stuck += 1
            elif verb in (WALK, MAKE):
                board.flags[aim] = board.flags[aim] & ~(MEANT << side) | CLAIMED
            unit.verb, unit.aim, unit.product = verb, aim, unit.next_product
            unit.begun, unit.due, unit.next_verb = board.frame, board.frame + frames, IDLE


@kernel
def _frames(world: World, board: Board, n: int) -> int:
    unit = board.units[n]
    kind, verb = world.kinds[unit.kind], unit.next_verb
    if verb == MAKE:
        return int(kind.make[unit.next_product])
    if verb in (WALK, STRIKE):
        return int(kind.walk if verb == WALK else kind.strike)
    return int(unit.next_aim if verb == WAIT else kind.take if verb == TAKE else kind.give)


@kernel
def advance(world: World, board: Board, limit: int) -> None:
    """Goes on to the next frame at which an action ends, or to `limit`, and ends those that do."""
    ending, frame, found = world.queue[0], limit, 0
    for side in range(2):
        for n in numbers(board, side):
            unit = board.units[n]
            due = unit.due if unit.verb != IDLE else NEVER
            if due < frame:
                frame, found = due, 0
            if due == frame:
                at = found  # in the order in which they began
                while at and board.units[ending[at - 1]].begun > unit.begun:
                    ending[at] = ending[at - 1]
                    at -= 1
                ending[at] = n
                found += 1
    board.frame = max(frame, board.frame + 1)
    has_removed = False
    for at in range(found):
        has_removed |= _end(world, board, ending[at])
    if has_removed:
        _sweep(world, board)


@kernel
def _end(world: World, board: Board, n: int) -> bool:
    """Returns whether an entity is gone. One that falls in this frame still ends its own action."""
    unit, side = board.units[n], n // MAX_UNITS
    kind, verb, aim = world.kinds[unit.kind], unit.verb, unit.aim
    unit.verb, unit.came = IDLE, unit.cell if verb == WALK else unit.came * (verb == WAIT)
    if verb in (WALK, MAKE):
        board.flags[aim] &= ~CLAIMED
        if verb == MAKE:
            place(world, board, side, unit.product, aim)
        elif unit.life > 0:
            _vacate(board, unit.cell)
            unit.cell = aim
            _occupy(world, board, n)
        return False
    if verb == WAIT or board.occupant[aim] == NOBODY:
        return False
    other = board.units[board.occupant[aim]]
    if verb == STRIKE:
        other.life -= kind.damage[other.kind, roll(board, DRAWS)]
    elif verb == TAKE and world.kinds[other.kind].is_source:
        unit.load = kind.amount
        other.load -= kind.amount
        other.life *= other.load > 0
    elif verb == GIVE and world.kinds[other.kind].is_depot:
        board.stock[side] += unit.load
        unit.load = 0
    if other.life <= 0:
        _vacate(board, aim)
    return bool(other.life <= 0)


@kernel
def place(world: World, board: Board, owner: int, kind: int, cell: int) -> None:
    if board.count[owner] < MAX_UNITS:
        n = owner * MAX_UNITS + board.count[owner]
        board.count[owner] += 1
        unit = board.units[n]
        unit.kind, unit.cell, unit.life = kind, cell, world.kinds[kind].life
        unit.load = unit.verb = unit.next_verb = unit.job = unit.goal = unit.stuck = unit.until = 0
        unit.came = 0
        _occupy(world, board, n)


@kernel
def _occupy(world: World, board: Board, n: int) -> None:
    unit = board.units[n]
    board.occupant[unit.cell] = n
    board.flags[unit.cell] |= TAKEN if world.kinds[unit.kind].walk else TAKEN | FIXED


@kernel
def _vacate(board: Board, cell: int) -> None:
    board.occupant[cell] = NOBODY
    board.flags[cell] &= ~(TAKEN | FIXED)


@kernel
def _sweep(world: World, board: Board) -> None:
    """The last unit of an owner takes the number of one that is gone."""
    for owner in range(3):
        n = owner * MAX_UNITS
        while n < owner * MAX_UNITS + board.count[owner]:
            unit = board.units[n]
            if unit.life > 0:
                n += 1
                continue
            if unit.verb in (WALK, MAKE):
                board.flags[unit.aim] &= ~CLAIMED
            if unit.verb == MAKE:
                board.stock[owner] += world.kinds[unit.product].price
            board.count[owner] -= 1
            board.units[n] = board.units[owner * MAX_UNITS + board.count[owner]]
            if unit.life > 0:
                board.occupant[unit.cell] = n


@kernel
def lay_out(world: World, board: Board) -> None:
    """Marks the cells of the units that Python has written."""
    board.census.frame = -1
    for cell in range(world.cells):
        board.occupant[cell], board.flags[cell] = NOBODY, WALL * (world.zone[cell] == 0)
    for owner in range(3):
        for n in numbers(board, owner):
            _occupy(world, board, n)
            if board.units[n].verb in (WALK, MAKE):
                board.flags[board.units[n].aim] |= CLAIMED

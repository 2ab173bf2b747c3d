"""Plays a board forward, with each side following its strategy, and says how well it stands."""

from drillmaster.priors.rts.matches.census import take_census
from drillmaster.priors.rts.matches.economy import assign_job, produce, work
from drillmaster.priors.rts.matches.fighting import (
    GLANCE,
    NEAR,
    REST,
    chase,
    engages,
    flee,
    nearest_rival,
    serve,
    wait,
)
from drillmaster.priors.rts.matches.model import advance, begin, gap, numbers
from drillmaster.priors.rts.matches.paths import distance
from drillmaster.priors.rts.matches.records import (
    FIGHT,
    FLEE,
    FOLLOW,
    IDLE,
    MAKE,
    MAX_UNITS,
    NOBODY,
    OURS,
    THEIRS,
    Board,
    World,
    kernel,
)

UNHURT = 0.6  # the share of a unit's worth that goes with its life


@kernel
def choose(world: World, board: Board, side: int) -> None:
    """Each idle unit that intends nothing yet follows the strategy."""
    for n in numbers(board, side):
        if board.units[n].verb == IDLE and board.units[n].next_verb == IDLE:
            board.work += 4
            _choose(world, board, n)


@kernel
def _choose(world: World, board: Board, n: int) -> None:
    unit = board.units[n]
    kind, rival = world.kinds[unit.kind], NOBODY
    stance = unit.stance if board.frame < unit.until else FOLLOW
    if kind.strike:
        rival = nearest_rival(world, board, n)
        if rival != NOBODY and stance == FLEE:
            flee(world, board, n, rival)
            return
        is_near = rival != NOBODY and (
            kind.span > 1 or gap(world, unit.cell, board.units[rival].cell) <= (2 * NEAR) ** 2
        )
        if is_near and engages(world, board, n):
            return
    if stance != FOLLOW:
        wait(board, n, GLANCE)
        return
    take_census(world, board, n)
    if not kind.walk:
        produce(world, board, n)
        return
    if unit.kind == world.hand:
        assign_job(world, board, n)
    if unit.job == FIGHT and rival != NOBODY:
        serve(world, board, n, rival)
    elif unit.job == FIGHT:
        wait(board, n, REST)
    elif rival != NOBODY and _is_alarming(world, board, n, rival):
        chase(world, board, n, rival)
    else:
        work(world, board, n)


@kernel
def _is_alarming(world: World, board: Board, n: int, rival: int) -> bool:
    steps = distance(world, board.units[n].cell, board.units[rival].cell)
    is_armed = world.kinds[board.units[rival].kind].strike > 0
    return bool(is_armed and steps <= board.strategy[n // MAX_UNITS].alarm)


@kernel
def run(world: World, board: Board, until: int) -> None:
    """Up to that frame, or until a side has nothing left."""
    while board.frame < until and board.count[OURS] and board.count[THEIRS]:
        for side in range(2):
            choose(world, board, side)
        begin(world, board)
        advance(world, board, until)
        board.work += (board.count[OURS] + board.count[THEIRS]) >> 2


@kernel
def worth(world: World, board: Board, side: int) -> float:
    """Of the side's units, by their prices, with those that are being made."""
    total = 0.0
    for n in numbers(board, side):
        unit = board.units[n]
        kind = world.kinds[unit.kind]
        total += max(kind.price, 1) * (1 - UNHURT + UNHURT * unit.life / kind.life)
        if unit.verb == MAKE:
            total += world.kinds[unit.product].price
    return total

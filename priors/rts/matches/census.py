"""What a side has in one walled-off part of the map, counted once a frame for the policy."""

from drillmaster.priors.rts.matches.model import numbers
from drillmaster.priors.rts.matches.paths import THROUGH, distance, row_of
from drillmaster.priors.rts.matches.records import (
    BUILD,
    FIGHT,
    GATHER,
    MAKE,
    MAX_UNITS,
    NEUTRAL,
    NEVER,
    NOBODY,
    Board,
    World,
    kernel,
)

SOON = 30  # frames within which a building will want its next price
NEAR_DEPOT = 7  # steps, beyond which a source may get a depot of its own


@kernel
def take_census(world: World, board: Board, n: int) -> None:
    """Of the side and the part of the map of this unit."""
    census, side, zone = board.census, n // MAX_UNITS, world.zone[board.units[n].cell]
    if census.frame == board.frame and census.side == side and census.zone == zone:
        return
    census.frame, census.side, census.zone = board.frame, side, zone
    census.hands = census.gathering = census.builders = census.sources = census.lead = 0
    census.works = census.free_works = census.firsts = census.seconds = census.depots = 0
    census.home, census.wants_depot = _home(world, board, side, board.units[n].cell), 0
    for source in numbers(board, NEUTRAL):
        census.sources += distance(world, census.home, board.units[source].cell) < 3 * THROUGH
    _count_own(world, board)
    _count_rivals(world, board)
    _watch_buildings(world, board)
    board.work += board.count[0] + board.count[1]


@kernel
def _home(world: World, board: Board, side: int, otherwise: int) -> int:
    """The cell of its first depot, or else of a building."""
    home = otherwise
    for n in numbers(board, side):
        unit = board.units[n]
        kind = world.kinds[unit.kind]
        if not kind.walk and world.zone[unit.cell] == board.census.zone:
            home = unit.cell
            if kind.is_depot:
                break
    return int(home)


@kernel
def _count_own(world: World, board: Board) -> None:
    census = board.census
    strategy, row, nearest = board.strategy[census.side], row_of(world, census.home), NEVER
    census.idlest = NOBODY
    for n in numbers(board, census.side):
        unit = board.units[n]
        if world.zone[unit.cell] != census.zone:
            continue
        kind = world.kinds[unit.kind]
        count_in(world, board, unit.kind)
        if unit.verb == MAKE or unit.next_verb == MAKE:
            count_in(world, board, unit.product if unit.verb == MAKE else unit.next_product)
        if strategy.first != NOBODY and kind.make[strategy.first]:
            census.free_works += unit.verb != MAKE or unit.due - board.frame < SOON
        census.gathering += unit.job != FIGHT
        census.builders += unit.job == BUILD
        if unit.job == GATHER and unit.goal and strategy.expands:
            census.wants_depot |= depot_steps(world, board, census.side, unit.goal) > NEAR_DEPOT
        if unit.job == FIGHT and kind.strike:
            census.lead += kind.price
            if kind.take and world.distances[row + unit.cell] < nearest:
                census.idlest, nearest = n, world.distances[row + unit.cell]


@kernel
def count_in(world: World, board: Board, kind: int) -> None:
    census = board.census
    strategy = board.strategy[census.side]
    census.hands += kind == world.hand
    census.depots += world.kinds[kind].is_depot
    census.firsts += kind == strategy.first
    census.seconds += kind == strategy.second
    census.works += strategy.first != NOBODY and world.kinds[kind].make[strategy.first] > 0


@kernel
def _count_rivals(world: World, board: Board) -> None:
    census = board.census
    side, row, least = census.side, row_of(world, census.home), NEVER
    census.foe = census.home
    for n in numbers(board, 1 - side):
        unit = board.units[n]
        kind, steps = world.kinds[unit.kind], world.distances[row + unit.cell]
        steps += world.cells * (kind.walk > 0)  # a building marks the rival's place better
        if steps < least:
            census.foe, least = unit.cell, steps
        if kind.strike and unit.job == FIGHT and world.zone[unit.cell] == census.zone:
            census.lead -= kind.price


@kernel
def _watch_buildings(world: World, board: Board) -> None:
    """Finds the one nearest to the rival, and the rival that is fewest steps from striking any."""
    census, least = board.census, NEVER
    census.front, census.intruder, census.menace = census.home, NOBODY, NEVER
    for n in numbers(board, census.side):
        cell = board.units[n].cell
        if world.kinds[board.units[n].kind].walk or world.zone[cell] != census.zone:
            continue
        row = row_of(world, cell)
        if world.distances[row + census.foe] < least:
            census.front, least = cell, world.distances[row + census.foe]
        for other in numbers(board, 1 - census.side):
            kind = world.kinds[board.units[other].kind]
            steps = world.distances[row + board.units[other].cell] - kind.span
            if kind.strike and steps < census.menace:
                census.intruder, census.menace = other, steps


@kernel
def depot_steps(world: World, board: Board, side: int, cell: int) -> int:
    """To the nearest depot, or to one that is being made."""
    least = NEVER
    for n in numbers(board, side):
        unit = board.units[n]
        if world.kinds[unit.kind].is_depot:
            least = min(least, distance(world, unit.cell, cell))
        elif unit.verb == MAKE and world.kinds[unit.product].is_depot:
            least = min(least, distance(world, unit.aim, cell))
    return least

"""How gatherers and buildings carry out a strategy. All of it needs the census."""

from drillmaster.priors.rts.matches.census import NEAR_DEPOT, count_in, depot_steps
from drillmaster.priors.rts.matches.fighting import GLANCE, REST, go, wait
from drillmaster.priors.rts.matches.model import gap, intend, is_free, numbers
from drillmaster.priors.rts.matches.paths import CUT_OFF, THROUGH, distance
from drillmaster.priors.rts.matches.records import (
    BUILD,
    FIGHT,
    FIXED,
    GATHER,
    GIVE,
    MAKE,
    MAX_UNITS,
    NEUTRAL,
    NEVER,
    NOBODY,
    TAKE,
    WALL,
    Board,
    World,
    kernel,
)

AT_HOME = 4  # steps, within which a unit may take up gathering, or a building stand
CRAMPED = 12  # the steps that a builder would rather walk than stand in the way


@kernel
def assign_job(world: World, board: Board, n: int) -> None:
    unit, side, census = board.units[n], n // MAX_UNITS, board.census
    wanted = board.strategy[side].gatherers if census.sources and census.depots else 0
    wanted = max(wanted, _building_due(world, board) != NOBODY)
    if unit.job == FIGHT and census.gathering < wanted:
        if n == census.idlest or depot_steps(world, board, side, unit.cell) <= AT_HOME:
            unit.job, unit.goal = GATHER, 0
            census.gathering += 1
    elif unit.job != FIGHT and census.gathering > wanted and not (unit.load and census.depots):
        unit.job = FIGHT
        census.gathering -= 1


@kernel
def work(world: World, board: Board, n: int) -> None:
    unit, census = board.units[n], board.census
    building = _building_due(world, board)
    may_build = unit.job == BUILD or not (census.builders or (unit.load and census.depots))
    if building != NOBODY and may_build and _builds(world, board, n, building):
        return
    if unit.job == BUILD:
        unit.job, unit.goal = GATHER, 0
        census.builders -= 1
    goal = _depot_for(world, board, n) if unit.load else _source_for(world, board, n)
    if goal == NOBODY:
        wait(board, n, REST)
    elif gap(world, unit.cell, goal) > 1:
        go(world, board, n, goal, 1)
    else:
        intend(board, n, GIVE if unit.load else TAKE, goal, 0, 0)
        unit.goal *= not unit.load  # each round may go to another source


@kernel
def _depot_for(world: World, board: Board, n: int) -> int:
    least, found = CUT_OFF, NOBODY
    for other in numbers(board, n // MAX_UNITS):
        depot = board.units[other]
        if world.kinds[depot.kind].is_depot:
            steps = distance(world, depot.cell, board.units[n].cell)
            if steps < least:
                least, found = steps, depot.cell
    return found


@kernel
def _source_for(world: World, board: Board, n: int) -> int:
    """The one of the shortest round, where fewest others are bound."""
    unit, side, census = board.units[n], n // MAX_UNITS, board.census
    if unit.goal and not unit.stuck and board.occupant[unit.goal] >= NEUTRAL * MAX_UNITS:
        return int(unit.goal)
    least, found, unit.goal = CUT_OFF, 0, 0
    whole = distance(world, census.home, census.foe)
    for other in numbers(board, NEUTRAL):
        cell = board.units[other].cell
        cost = distance(world, cell, unit.cell)
        if board.strategy[side].digs and whole > THROUGH:
            way = distance(world, cell, census.home) + distance(world, cell, census.foe)
            cost += THROUGH * (way > whole - THROUGH + AT_HOME)
        if cost >= least or not world.kinds[board.units[other].kind].is_source:
            continue
        room = 0
        for way in range(4):
            room += not board.flags[cell + world.steps[way]] & (WALL | FIXED)
        others = 0
        for mate in numbers(board, side):
            others += board.units[mate].goal == cell and board.units[mate].job == GATHER
        cost += min(depot_steps(world, board, side, cell), CUT_OFF // 2) + 3 * others // max(
            room, 1
        )
        board.work += board.count[side] >> 1
        if room and cost < least:
            least, found = cost, cell
    if least < CUT_OFF:
        unit.goal = found
    return int(unit.goal or NOBODY)


@kernel
def _troops_due(board: Board) -> int:
    census = board.census
    strategy = board.strategy[census.side]
    is_second = 4 * census.seconds + 2 <= strategy.share * (census.firsts + census.seconds + 1)
    return int(strategy.second if is_second and strategy.share else strategy.first)


@kernel
def _building_wanted(world: World, board: Board) -> int:
    """The type that the side saves for, or NOBODY."""
    census = board.census
    strategy = board.strategy[census.side]
    can_pay = board.stock[census.side] >= world.kinds[world.depot].price
    is_wanted = census.wants_depot if census.depots else can_pay
    if world.depot != NOBODY and census.sources and is_wanted:
        return int(world.depot)
    is_time = census.hands >= strategy.early or not census.depots
    if strategy.works and not census.works and is_time:
        return int(world.kinds[strategy.first].maker)
    return NOBODY


@kernel
def _building_due(world: World, board: Board) -> int:
    """The type that the side can pay for now, or NOBODY. Unless it saves for them, works take what is left."""
    census = board.census
    strategy, stock = board.strategy[census.side], board.stock[census.side]
    building = _building_wanted(world, board)
    if building == NOBODY and census.works < strategy.works:
        building = world.kinds[strategy.first].maker
        next_up = strategy.first if census.works else world.hand
        stock -= world.kinds[next_up].price * max(1, census.free_works)
    if building == NOBODY or not world.kinds[world.hand].make[building]:
        return NOBODY
    return building if stock >= world.kinds[building].price else NOBODY


@kernel
def _builds(world: World, board: Board, n: int, building: int) -> bool:
    unit, side, census = board.units[n], n // MAX_UNITS, board.census
    if unit.job != BUILD or unit.stuck or board.flags[unit.goal] & FIXED:
        centre = census.home
        if world.kinds[building].is_depot:
            centre = unit.goal if unit.job == GATHER else NOBODY
            if centre <= 0:
                centre = _source_for(world, board, n)
            if centre == NOBODY or distance(world, centre, unit.cell) > AT_HOME:
                return False
            if depot_steps(world, board, side, centre) <= NEAR_DEPOT:
                return False
        site = _site(world, board, n, centre, world.kinds[building].is_depot)
        if site == NOBODY:
            return False
        census.builders += unit.job != BUILD
        unit.job, unit.goal = BUILD, site
    if gap(world, unit.cell, unit.goal) != 1:
        go(world, board, n, unit.goal, 1)
    elif is_free(board, unit.goal, side):
        _make(world, board, n, building, unit.goal)
        unit.job, unit.goal = GATHER, 0
        census.builders -= 1
        census.wants_depot = 0
    else:
        unit.stuck += 1
        wait(board, n, GLANCE)
    return True


@kernel
def _site(world: World, board: Board, n: int, centre: int, is_depot: int) -> int:
    """Near the builder, in nobody's way, and as far from the rival as the strategy likes."""
    unit, side, census = board.units[n], n // MAX_UNITS, board.census
    least, found = NEVER, NOBODY
    for dy in range(-AT_HOME, AT_HOME + 1):
        for dx in range(abs(dy) - AT_HOME, AT_HOME - abs(dy) + 1):
            cell = centre + dy * world.width + dx
            if not 0 <= cell < world.cells or not is_free(board, cell, side):
                continue
            steps = distance(world, centre, cell)
            if steps > AT_HOME + 1:
                continue
            cost = 2 * distance(world, unit.cell, cell) + _obstruction(world, board, cell, is_depot)
            cost += CRAMPED * _is_exposed(world, cell)
            if is_depot:
                cost += 2 * CRAMPED * abs(steps - 2) // 3
            else:
                cost -= board.strategy[side].lean * distance(world, census.foe, cell)
            if cost < least:
                least, found = cost, cell
    board.work += 100
    return found


@kernel
def _is_exposed(world: World, cell: int) -> bool:
    """To a shot from another part of the map, where no guard can go."""
    for way in range(4):
        for steps in range(2, world.span + 1):
            there = cell + steps * world.steps[way]
            is_in_line = 0 <= there < world.cells and gap(world, cell, there) == steps**2
            if (
                is_in_line
                and not world.is_source[there]
                and 0 < world.zone[there] != world.zone[cell]
            ):
                return True
    return False


@kernel
def _obstruction(world: World, board: Board, cell: int, is_depot: int) -> int:
    """What it costs others if a building stands here: in ways round it, and in room to gather."""
    cost, arcs = 0, 0
    for way in range(4):
        ahead, aside = world.steps[way], world.steps[(way + 1) & 3]
        flags = board.flags[cell + ahead]
        cost += CRAMPED * (flags & FIXED > 0) + 2 * (flags & WALL > 0)
        corner = board.flags[cell + ahead + aside] | board.flags[cell + aside]
        arcs += not flags & (WALL | FIXED) and corner & (WALL | FIXED) > 0
    cost += CRAMPED // 2 * max(0, arcs - 1)
    home, shortest, in_the_way = board.census.home, NEAR_DEPOT, NEVER
    for n in numbers(board, NEUTRAL):
        source = board.units[n].cell
        direct = distance(world, source, home)
        shortest = min(shortest, direct)
        if distance(world, source, cell) + distance(world, home, cell) <= direct:
            in_the_way = min(in_the_way, direct)
    return cost + CRAMPED * (not is_depot and in_the_way <= shortest + 1)


@kernel
def produce(world: World, board: Board, n: int) -> None:
    """A building makes what the strategy lacks, unless the price is spoken for."""
    unit, side, census = board.units[n], n // MAX_UNITS, board.census
    kind, strategy = world.kinds[unit.kind], board.strategy[side]
    building, troops = _building_wanted(world, board), _troops_due(board)
    saved = world.kinds[building].price if building != NOBODY else 0
    gatherers = strategy.gatherers if census.sources else 0
    hands = max(gatherers + strategy.militia, strategy.early * (not census.works))
    product, towards = troops, census.foe
    if world.hand != NOBODY and kind.make[world.hand] and census.hands < hands:
        product = world.hand
        if census.hands >= gatherers and census.free_works:
            saved += world.kinds[troops].price
        if census.hands < 1:
            saved = 0
        if census.hands < gatherers and census.gathering < 2:
            unit.goal = 0
            towards = max(_source_for(world, board, n), 0) or towards
    elif census.hands < min(gatherers, 2) and census.depots:
        saved += world.kinds[world.hand].price
    if product == NOBODY or not kind.make[product]:
        wait(board, n, 2 * REST)
        return
    least, door = NEVER, NOBODY
    if board.stock[side] >= world.kinds[product].price + saved:
        for way in range(4):
            cell = unit.cell + world.steps[way]
            if is_free(board, cell, side):
                cost = distance(world, towards, cell) + CRAMPED * _is_shut(world, board, cell)
                if cost < least:
                    least, door = cost, cell
    if door == NOBODY:
        wait(board, n, GLANCE)
    else:
        _make(world, board, n, product, door)


@kernel
def _is_shut(world: World, board: Board, cell: int) -> bool:
    exits = 0
    for way in range(4):
        exits += not board.flags[cell + world.steps[way]] & (WALL | FIXED)
    return not exits


@kernel
def _make(world: World, board: Board, n: int, product: int, cell: int) -> None:
    intend(board, n, MAKE, cell, product, world.kinds[product].price)
    count_in(world, board, product)

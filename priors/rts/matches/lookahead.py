"""Chooses each action near a rival by trying them all in the model, one unit after another.

A try is an action, and then a stance for a while. It is played on against several rivals, and is
worth the lead that it leaves, on average and over time. The policy's own choice wins a tie.
"""

from drillmaster.priors.rts.matches.census import take_census
from drillmaster.priors.rts.matches.fighting import NEAR
from drillmaster.priors.rts.matches.model import (
    copy_board,
    gap,
    intend,
    is_free,
    lay_out,
    numbers,
    withdraw,
)
from drillmaster.priors.rts.matches.paths import distance
from drillmaster.priors.rts.matches.policy import choose, run, worth
from drillmaster.priors.rts.matches.records import (
    FIGHT,
    FLEE,
    FOLLOW,
    IDLE,
    NEVER,
    OURS,
    STAND,
    STRIKE,
    THEIRS,
    WAIT,
    WALK,
    Board,
    World,
    entry,
    kernel,
)

THEATRE = 9  # the distance beyond which units stand still in a try
WINDOW, FULL_WINDOW = 5, 4000  # of a search for a way, in the model and in the game
TARGETS = 8  # that a unit tries at most
SAMPLES = 8  # games of a try
PACES = 3  # of the unit, for which its stance lasts
LOOKS, LOOK_EVERY = 3, 16  # how often the lead is taken in a game, and the frames between
# These three are in units of price.
TIE = 0.15
HOPELESS = 0.7  # a try that is this far behind the best gets no more games
AT_WORK = 0.2  # what it is worth that a unit gathers
RAIDING = 0.4  # the share by which a fighter is worth more at the other side's home
WIPED_OUT = -100.0


@entry
def decide(world: World, board: Board, trial: Board, budget: int) -> None:
    """Sets what each idle unit of ours intends. Those that the budget leaves out follow the policy."""
    lay_out(world, board)
    world.window = min(FULL_WINDOW, world.cells)
    choose(world, board, OURS)
    world.window, trial.work = WINDOW, 0
    for n in numbers(board, OURS):
        if board.units[n].verb == IDLE and trial.work < budget and _is_in_contact(world, board, n):
            _improve(world, board, trial, n)


@kernel
def _is_in_contact(world: World, board: Board, n: int) -> bool:
    unit = board.units[n]
    kind = world.kinds[unit.kind]
    for other in numbers(board, THEIRS):
        rival = board.units[other]
        theirs = world.kinds[rival.kind]
        steps = abs(world.x[unit.cell] - world.x[rival.cell])
        steps += abs(world.y[unit.cell] - world.y[rival.cell])
        if kind.walk and theirs.strike and steps <= max(kind.span, theirs.span) + NEAR:
            return True
    return False


@kernel
def _improve(world: World, board: Board, trial: Board, n: int) -> None:
    unit, tries = board.units[n], world.tries
    verb, aim, product = unit.next_verb, unit.next_aim, unit.next_product
    stock, stance = board.stock[OURS], FOLLOW
    best = _try(world, board, trial, n, FOLLOW, -NEVER * 1.0) + TIE
    withdraw(world, board, n)
    price = board.stock[OURS] - stock
    for at in range(_list_tries(world, board, n)):
        if tries[at, 0] == verb and tries[at, 1] == aim and tries[at, 2] == stance:
            continue
        intend(board, n, tries[at, 0], tries[at, 1], 0, 0)
        value = _try(world, board, trial, n, tries[at, 2], best)
        withdraw(world, board, n)
        if value > best:
            best, verb, aim, stance, price = value, tries[at, 0], tries[at, 1], tries[at, 2], 0
    intend(board, n, verb, aim, product, price)
    unit.stance, unit.until = stance, board.frame + PACES * world.kinds[unit.kind].walk


@kernel
def _list_tries(world: World, board: Board, n: int) -> int:
    """Fills `world.tries`, and returns their number."""
    unit, found = board.units[n], 0
    kind = world.kinds[unit.kind]
    for other in numbers(board, THEIRS):
        cell = board.units[other].cell
        if kind.strike and gap(world, unit.cell, cell) <= kind.reach and found < TARGETS:
            found = _listed(world, found, STRIKE, cell, FOLLOW)
    found = _listed(world, found, WAIT, 1, STAND)
    found = _listed(world, found, WAIT, 2, FOLLOW)
    for way in range(4):
        if is_free(board, unit.cell + world.steps[way], OURS):
            for then in (FOLLOW, STAND, FLEE):
                found = _listed(world, found, WALK, unit.cell + world.steps[way], then)
    return found


@kernel
def _listed(world: World, found: int, verb: int, aim: int, stance: int) -> int:
    world.tries[found, 0], world.tries[found, 1], world.tries[found, 2] = verb, aim, stance
    return found + 1


@kernel
def _try(world: World, board: Board, trial: Board, n: int, stance: int, best: float) -> float:
    take_census(world, board, n)
    total, home, foe = 0.0, board.census.home, board.census.foe
    for sample in range(SAMPLES):
        _stage(world, board, trial, n, sample)
        trial.units[n].stance = stance
        for _ in range(LOOKS):
            run(world, trial, trial.frame + LOOK_EVERY)
            total += _holdings(world, trial, OURS, home, foe) - _holdings(
                world, trial, THEIRS, foe, home
            )
        mean = total / (sample + 1) / LOOKS
        if sample & 1 and mean < best - HOPELESS:
            break
    return mean


@kernel
def _stage(world: World, board: Board, trial: Board, n: int, sample: int) -> None:
    """Each sample has its own luck, and a rival that is more or less wary and bent on buildings."""
    unit, rival = board.units[n], trial.strategy[THEIRS]
    copy_board(world, board, trial)
    trial.rng += sample * 7919
    trial.units[n].until = board.frame + PACES * world.kinds[unit.kind].walk
    rival.foresees, rival.margin = sample % 4 != 2, -NEVER
    rival.raids = NEAR if sample & 1 else -NEAR - 1
    for side in range(2):
        for other in numbers(trial, side):
            far = trial.units[other]
            if gap(world, far.cell, unit.cell) > THEATRE**2:
                far.verb, far.due = max(far.verb, WAIT), NEVER


@kernel
def _holdings(world: World, board: Board, side: int, home: int, foe: int) -> float:
    if not board.count[side]:
        return WIPED_OUT
    total = worth(world, board, side) + board.stock[side]
    for n in numbers(board, side):
        unit = board.units[n]
        kind = world.kinds[unit.kind]
        total += unit.load / 2 + AT_WORK * (unit.job != FIGHT)
        if kind.strike and unit.job == FIGHT:
            out, left = distance(world, home, unit.cell), distance(world, foe, unit.cell)
            total += RAIDING * kind.price * max(0, out - left) / (out + left + 1)
    return float(total)

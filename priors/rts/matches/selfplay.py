"""Chooses a strategy by playing the model against itself.

Before the game, the two sides take turns to answer each other's best strategies. During it, ours is
raced against its neighbours again and again, from the game as it then stands. Budgets count work.
"""

import math
from collections.abc import Generator, Iterator
from itertools import cycle, islice
from random import Random
from statistics import fmean, stdev
from typing import NamedTuple

from drillmaster.priors.rts.matches.fighting import NEAR
from drillmaster.priors.rts.matches.lookahead import WINDOW
from drillmaster.priors.rts.matches.model import copy_board, lay_out
from drillmaster.priors.rts.matches.policy import run, worth
from drillmaster.priors.rts.matches.records import (
    BOARD,
    OURS,
    THEIRS,
    Board,
    Strategy,
    World,
    blank,
    entry,
)
from drillmaster.priors.rts.matches.rules import Rules
from drillmaster.priors.rts.matches.strategies import all_in, like_seen, openings, varied

ROUNDS = 3  # of answers before the game
MAX_FIELD = 48  # strategies in a race
MAX_DUELS = 64  # between a strategy and the one in use
LOYALTY = 0.04  # the score by which a strategy must beat the one in use
GAMBLE = 0.3  # the score that it may give up against an all-in attack
OPENING, A_CELL = 400, 25  # a game's frames: these, and more for each cell of the map's sides
USUAL_WORK = 100_000.0  # of a game, until some have been played
OVERHEAD = 1500  # of a game, in units of work

Race = Generator[int, None, list[Strategy]]  # yields the work of each game


class Game(NamedTuple):
    score: float
    work: int


@entry
def play_out(world: World, board: Board, trial: Board, frames: int) -> float:
    """From -1 to 1, for us. It is our share of all worth, mostly at the end."""
    copy_board(world, board, trial)
    lay_out(world, trial)
    world.window, trial.work = WINDOW, 0
    total = 0.0
    for part in range(1, 5):
        run(world, trial, board.frame + frames * part // 4)
        ours = worth(world, trial, OURS) + trial.stock[OURS] / 2 * (trial.count[OURS] > 0)
        theirs = worth(world, trial, THEIRS) + trial.stock[THEIRS] / 2 * (trial.count[THEIRS] > 0)
        total += (ours - theirs) / (ours + theirs + 1e-9) * (0.7 if part == 4 else 0.1)
    return total


class SelfPlay:
    def __init__(self, rules: Rules, world: World, rng: Random) -> None:
        self._rules, self._world, self._rng = rules, world, rng
        self._start, self._trial = blank(BOARD), blank(BOARD)
        self._openings = list(openings(rules))
        self._usual_work, self.score = USUAL_WORK, 0.0
        self.rivals = self._openings
        self.best = self.rival = self._openings[0]

    def analyse(self, board: Board, budget: int) -> None:
        self._take(board)
        self._usual_work = max(1, self._game(OURS, self._openings[-1], self._openings[-1], 0).work)
        pools = [self._openings, self._openings]
        found: tuple[list[Strategy], ...] = ([], [])
        for side in [THEIRS, OURS] * ROUNDS:
            leaders = found[side][-2:]
            field = self._field(leaders, self._openings, budget // (2 * ROUNDS))
            ranked = _finished(self._race(side, field, pools[1 - side], budget // (2 * ROUNDS)))
            found[side].extend(ranked[1::-1])
            rushes = [*self._openings[:2], self._openings[0]._replace(raids=0)]
            pools[side] = [*found[side][::-1], *rushes]
        self.rivals, self.best = pools[THEIRS], found[OURS][-1]

    def adopt(self, other: "SelfPlay") -> None:
        """Takes over its analysis of the same map."""
        self.best, self.rivals, self._usual_work = other.best, other.rivals, other._usual_work

    def reviews(self, board: Board, budget: int) -> Iterator[int]:
        """Without end. Each starts from the board as it then is."""
        while True:
            self._take(board)
            seen = [like_seen(rival, board, self._rules) for rival in self.rivals]
            rush = all_in(self.rivals[0], board, self._rules)
            self.rival, rushes = seen[0], _more_or_less_wary([rush, rush._replace(raids=NEAR)] * 3)
            others = _more_or_less_wary([*seen, *self.rivals])
            fresh = self._rng.sample(self._openings, min(3, len(self._openings)))
            field = self._field([self.best], fresh, budget)
            winner, *_ = yield from self._race(OURS, field, others + rushes, budget * 2 // 3)
            # A race favours the lucky, so its winner must also lead in fresh games, and be no gamble.
            if (
                winner != self.best
                and (yield from self._lead(winner, others + rushes, budget // 4)) > LOYALTY
                and (yield from self._lead(winner, rushes, budget // 8)) > -GAMBLE
            ):
                self.best = winner

    def _lead(
        self, other: Strategy, rivals: list[Strategy], budget: int
    ) -> Generator[int, None, float]:
        """Of that strategy over the one in use, less its standard error."""
        leads, luck = [], self._rng.getrandbits(24)
        rivals = self._rng.sample(rivals, len(rivals))
        for game in range(max(4, min(MAX_DUELS, round(budget / 2 / self._usual_work)))):
            rival = rivals[game % len(rivals)]
            new, old = (self._game(OURS, own, rival, luck + game) for own in (other, self.best))
            leads.append(new.score - old.score)
            yield new.work + old.work
        return fmean(leads) - stdev(leads) / math.sqrt(len(leads))

    def _take(self, board: Board) -> None:
        copy_of(self._world, board, self._start)
        world = self._world
        self._frames = int(OPENING + A_CELL * (world["width"] + world["cells"] // world["width"]))

    def _field(
        self, leaders: list[Strategy], others: list[Strategy], budget: int
    ) -> list[Strategy]:
        size = max(4, min(MAX_FIELD, int(budget / self._usual_work / 8)))
        field = dict.fromkeys(leaders)
        others = self._rng.sample(others, min(len(others), size // 4 if leaders else len(others)))
        field |= dict.fromkeys(others)
        for leader in islice(cycle(leaders), 4 * size):
            if len(field) < size:
                field[varied(leader, self._rules, self._rng)] = None
        return list(field)

    def _race(self, side: int, field: list[Strategy], rivals: list[Strategy], budget: int) -> Race:
        """Successive halving. All meet the same rivals with the same luck; the best come first."""
        heats, played, out = math.ceil(math.log2(len(field))), 0, list[Strategy]()
        totals = dict.fromkeys(field, 0.0)
        luck, rivals = self._rng.getrandbits(24), self._rng.sample(rivals, len(rivals))
        while len(field) > 1:
            games = max(2, min(16, round(budget / heats / len(field) / self._usual_work)))
            for strategy in field:
                for game in range(played, played + games):
                    score, work = self._game(
                        side, strategy, rivals[game % len(rivals)], luck + game
                    )
                    totals[strategy] += score
                    self._usual_work += (work - self._usual_work) / 20
                    yield work
            played += games
            field = sorted(field, key=lambda strategy: -totals[strategy])
            kept = field[: (len(field) + 1) // 2]
            field, out = kept, [*(s for s in field if s not in kept), *out]
        self.score = totals[field[0]] / max(played, 1)
        return [*field, *out]

    def _game(self, side: int, own: Strategy, rival: Strategy, luck: int) -> Game:
        start = self._start
        start["strategy"][side], start["strategy"][1 - side], start["rng"] = own, rival, luck
        score = play_out(self._world, start, self._trial, self._frames)
        return Game(score if side == OURS else -score, int(self._trial["work"]) + OVERHEAD)


@entry
def copy_of(world: World, source: Board, board: Board) -> None:
    copy_board(world, source, board)


def _more_or_less_wary(rivals: list[Strategy]) -> list[Strategy]:
    """Our units look ahead in the game and not in the model. A careless rival makes up for that."""
    return [rival._replace(foresees=n % 3 > 0) for n, rival in enumerate(rivals)]


def _finished(race: Race) -> list[Strategy]:
    try:
        while True:
            next(race)
    except StopIteration as end:
        return list(end.value)

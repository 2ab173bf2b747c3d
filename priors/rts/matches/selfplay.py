"""Chooses a strategy by playing the model against itself.

Before the game, the two sides take turns to answer each other's best strategies. During it, ours is
raced against its neighbours again and again, from the game as it then stands. Budgets count work.
"""

import math
from collections.abc import Generator, Iterator
from itertools import cycle, islice
from random import Random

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
from drillmaster.priors.rts.matches.strategies import like_seen, openings, varied

ROUNDS = 3  # of answers before the game
MAX_FIELD = 48  # strategies in a race
LOYALTY = 0.08  # the score by which a strategy must beat the one in use
OPENING, A_CELL = 400, 25  # a game's frames: these, and more for each cell of the map's sides
OVERHEAD = 1500  # of a game, in units of work

Race = Generator[int, None, list[Strategy]]  # yields the work of each game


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
        self._usual_work, self.games, self.score = 1.0, 0, 0.0
        self.rivals = self._openings
        self.best = self.rival = self._openings[0]

    def analyse(self, board: Board, budget: int) -> None:
        self._take(board)
        self._usual_work = max(1, self._game(OURS, self._openings[-1], self._openings[-1], 0)[1])
        pools = [self._openings, self._openings]
        found: tuple[list[Strategy], ...] = ([], [])
        for turn, side in enumerate([THEIRS, OURS] * ROUNDS):
            leaders = found[side][-2:]
            field = self._field(leaders, self._openings, budget // (2 * ROUNDS))
            ranked = _finished(self._race(side, field, pools[1 - side], budget // (2 * ROUNDS)))
            found[side].extend(ranked[1::-1])
            pools[side] = [*found[side][::-1], *self._openings[: 2 * (turn < 4 or side == THEIRS)]]
        self.rivals, self.best = pools[THEIRS], found[OURS][-1]

    def adopt(self, other: "SelfPlay") -> None:
        """Takes over its analysis of the same map."""
        self.best, self.rivals, self._usual_work = other.best, other.rivals, other._usual_work

    def reviews(self, board: Board, budget: int) -> Iterator[int]:
        """Without end. Each starts from the board as it then is."""
        while True:
            self._take(board)
            rivals = [
                *(like_seen(rival, board, self._rules) for rival in self.rivals),
                *self.rivals,
            ]
            self.rival = rivals[0]
            fresh = self._rng.sample(self._openings, min(3, len(self._openings)))
            field = self._field([self.best], fresh, budget)
            self.best = (yield from self._race(OURS, field, rivals, budget))[0]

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
        totals, holder = dict.fromkeys(field, 0.0), self.best if side == OURS else None
        luck, rivals = self._rng.getrandbits(24), self._rng.sample(rivals, len(rivals))
        while len(field) > 1:
            games = max(2, min(16, round(budget / heats / len(field) / self._usual_work)))
            for strategy in field:
                for game in range(played, played + games):
                    score, work = self._game(
                        side, strategy, rivals[game % len(rivals)], luck + game
                    )
                    totals[strategy] += score + LOYALTY * (strategy == holder)
                    self._usual_work += (work - self._usual_work) / 20
                    yield work
            played += games
            field = sorted(field, key=lambda strategy: -totals[strategy])
            kept = field[: (len(field) + 1) // 2]
            if holder in field and holder not in kept and len(kept) > 1:
                kept[-1] = holder  # a change has to win the longest match against it
            field, out = kept, [*(s for s in field if s not in kept), *out]
        self.score = totals[field[0]] / max(played, 1)
        return [*field, *out]

    def _game(self, side: int, own: Strategy, rival: Strategy, luck: int) -> tuple[float, int]:
        start = self._start
        start["strategy"][side], start["strategy"][1 - side], start["dice"] = own, rival, luck
        score = play_out(self._world, start, self._trial, self._frames)
        self.games += 1
        return score if side == OURS else -score, int(self._trial["work"]) + OVERHEAD


@entry
def copy_of(world: World, source: Board, board: Board) -> None:
    copy_board(world, source, board)


def _finished(race: Race) -> list[Strategy]:
    try:
        while True:
            next(race)
    except StopIteration as end:
        return list(end.value)

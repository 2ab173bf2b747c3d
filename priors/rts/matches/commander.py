"""Plays a match frame by frame: reviews the strategy, looks ahead, and gives primitive commands."""

from random import Random

from drillmaster.kb.relations import Command
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import State
from drillmaster.planner.plan import Plan, Step
from drillmaster.priors.rts.matches.belief import Belief
from drillmaster.priors.rts.matches.lookahead import decide
from drillmaster.priors.rts.matches.records import BOARD, MAX_UNITS, OURS, THEIRS, WORLD, blank
from drillmaster.priors.rts.matches.rules import Rules, survey
from drillmaster.priors.rts.matches.selfplay import SelfPlay, copy_of, play_out
from drillmaster.priors.rts.matches.strategies import described

# In units of work, of which a processor does about 60 million a second.
ANALYSIS, REVIEW = 200_000_000, 24_000_000
REVIEW_A_FRAME, LOOK_A_FRAME = 300_000, 3_000_000
DECIDED = 3  # the ratio of the sides' units, by price, at which the reviews slow down


class Commander:
    def __init__(self, rules: Rules, state: State, seed: int = 0) -> None:
        self._rules = rules
        self._world, self._trial = rules.world(state), blank(BOARD)
        self._belief = Belief(rules, self._world, state)
        self._belief.update(state)
        self._names = {verb: name for name, verb in rules.verbs.items()}
        self.self_play = SelfPlay(rules, self._world, Random(seed))
        self._reviews, self._credit = self.self_play.reviews(self._belief.board, REVIEW), 0

    def analyse(self, share: float = 1) -> None:
        """Before the game, with this share of the usual work."""
        if self._belief.board["count"][:2].all():
            self.self_play.analyse(self._belief.board, int(share * ANALYSIS))

    def opening(self, state: State, max_steps: int) -> Plan:
        """The first commands. Its probability is self-play's mean score, put between 0 and 1."""
        self.analyse()
        reason = described(self.self_play.best, self._rules)
        steps = tuple(Step(command, reason=reason) for command in self.commands(state)[:max_steps])
        return Plan("planned", steps, probability=round((1 + self.self_play.score) / 2, 2))

    def commands(self, state: State) -> list[Command]:
        belief, board = self._belief, self._belief.board
        is_due = belief.update(state)
        if not board["count"][:2].all():
            return []
        self._credit += REVIEW_A_FRAME // (4 if self._is_decided() else 1)
        while self._credit > 0:
            self._credit -= next(self._reviews)
        if not is_due:
            return []
        board["strategy"][OURS], board["strategy"][THEIRS] = (
            self.self_play.best,
            self.self_play.rival,
        )
        decide(self._world, board, self._trial, LOOK_A_FRAME)
        types = list(self._rules.numbers)
        return [
            state.schema.order(self._names[verb], actor, target, point, types[product])
            for actor, verb, target, point, product in belief.intents()
        ]

    def _is_decided(self) -> bool:
        """By prices alone: wounds, and units that are being made, do not decide a match."""
        board, prices = self._belief.board, self._world["kinds"]["price"]
        kinds = (
            board["units"]["kind"][n * MAX_UNITS :][: board["count"][n]] for n in (OURS, THEIRS)
        )
        less, more = sorted(prices[each].sum() for each in kinds)
        return bool(more >= DECIDED * less)


def warm_up() -> None:
    """Loads or compiles the model, so that no frame has to wait for that."""
    world, board = blank(WORLD), blank(BOARD)
    survey(Rules({}, [], {}, set(), "", "").world(State(Schema("", (), (), ()), {}, (1, 1))), [])
    decide(world, board, board, 0)
    copy_of(world, board, board)
    play_out(world, board, board, 0)

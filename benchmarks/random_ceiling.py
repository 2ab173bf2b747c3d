"""The ceiling of random_games.py: how many games pass if only the chances have to be learned.

Run: python benchmarks/random_ceiling.py [--seeds FIRST LAST].
The estimator is told every rule, and which number a chance goes with. It sees the same executions
as the learner, and is scored in the same way. It takes each draw's chances, or the ends of its line,
to be their mean under a flat prior, while it is told those of the other draws.
"""

import argparse
import sys
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from random_games import generate
from random_games.practice import practise
from random_games.scoring import FIRST_FRESH_MAP, TOLERANCE, Score
from random_games.semantics import Rules, Situation

SHARES = np.linspace(0, 1, 51)
ENDS = np.linspace(-1, 2, 61)


@dataclass(frozen=True)
class Logged(Rules):
    log: list = field(default_factory=list)

    def sample(self, state, command, rng):
        self.log.append((state, command, end := super().sample(state, command, rng)))
        return end


class Supposed(Situation):
    """Some draws have other chances than the true ones: a row a parameter, a column a guess."""

    def __init__(self, words, state, guesses):
        super().__init__(words, state)
        self.guesses = guesses

    def _writes(self, effect, env):
        if effect not in self.guesses:
            return super()._writes(effect, env)
        chances = self.guesses[effect]
        if line := line_of(effect):
            along = self.value(line, env)
            chances = [np.clip(chances[0] * (1 - along) + chances[1] * along, 0, 1)]
        taken = [
            (chance * p, writes)
            for chance, (_, *effects) in zip(chances, effect[1:], strict=True)
            for p, writes in self._all(effects, env)
        ]
        return [*taken, (1 - sum(chances), [])]

    def ends(self, effects, env):
        return [(p, self._written(writes)) for p, writes in self._all(effects, env)]


def line_of(draw):
    """The chance before it is cut off at 0 and 1, if it goes with a number."""
    term = draw[1][0]
    while isinstance(term, tuple) and term[0] in ("min", "max"):
        term = term[-1]
    return term if isinstance(term, tuple) else None


def draws_in(tree):
    if isinstance(tree, tuple):
        yield from [tree] * (tree[:1] == ("chance",))
        yield from (draw for part in tree for draw in draws_in(part))


def guesses_for(draw):
    if line_of(draw):
        return np.array(list(product(ENDS, repeat=2))).T
    branches = len(draw) - 1
    free = branches - (sum(branch[0] for branch in draw[1:]) > 0.999)  # else one is always taken
    shares = np.array([each for each in product(SHARES, repeat=free) if sum(each) <= 1]).T
    return np.vstack([shares, 1 - shares.sum(axis=0)])[:branches]


def likelihood(rules, guesses, state, command, end):
    now, rule = Supposed(rules.words, state, guesses), rules.commands[command[0]]
    effects = rule.effects if now.allows(rule, command[1:]) else ()
    return sum(
        p * q
        for p, middle in now.ends(effects, rule.bind(command[1:]))
        for q, result in Supposed(rules.words, middle, guesses).ends(rules.world, {})
        if result == end
    )


def played(rules, first_map):
    logged = Logged(rules.seed, rules.words, rules.commands, rules.world)
    return practise(logged, 1000, first_map), logged.log


def ceiling(seed):
    """None for a game without chance, which passes as it is told."""
    rules, estimates = generate(seed), {}
    places = {draw: set(rules.commands) for draw in draws_in(rules.world)}
    for name, rule in rules.commands.items():
        for draw in draws_in(rule.effects):
            places.setdefault(draw, set()).add(name)
    if not places:
        return None
    _, log = played(rules, 0)
    for draw, names in places.items():
        guesses = guesses_for(draw)
        belief = np.ones(guesses.shape[1])
        for step in (step for step in log if step[1][0] in names):
            belief *= np.maximum(likelihood(rules, {draw: guesses}, *step), 0)
            belief /= belief.sum()
        estimates[draw] = guesses @ belief
    steps, log = played(rules, FIRST_FRESH_MAP)
    chances = [likelihood(rules, estimates, *step) for step in log]
    return Score(seed, None, 0, list(zip(steps, chances, strict=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(11_000, 11_199))
    first, last = parser.parse_args().seeds
    seeds, unsure, unfair, failed, strictly = range(first, last + 1), 0, 0, 0, 0
    for result in filter(None, map(ceiling, seeds)):
        worst = max(map(result.chance_error, generate(result.seed).commands))
        print(
            f"{result.seed:5} {'pass' if result.passed else 'FAIL'}",
            f"predicted {result.predicted:6.1%}, chances off by {result.chance_error():.3f}",
            flush=True,
        )
        unsure += result.predicted < 0.99
        unfair += result.chance_error() > TOLERANCE
        failed += not result.passed
        strictly += not result.passed or worst > TOLERANCE
    passed, strictly, sure, fair = (len(seeds) - n for n in (failed, strictly, unsure, unfair))
    print(f"{passed} of {len(seeds)} games pass; {strictly} with each command's chances within 0.1")
    print(f"{sure} reach 99% of the deterministic steps, and {fair} have chances within 0.1")


if __name__ == "__main__":
    main()

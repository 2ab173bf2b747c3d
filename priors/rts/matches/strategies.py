"""The strategies among which self-play chooses: a first spread, their neighbours, and their words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from random import Random

from drillmaster.priors.rts.matches.records import (
    GATHER,
    MAKE,
    MAX_UNITS,
    NEVER,
    NOBODY,
    THEIRS,
    Board,
    Strategy,
)
from drillmaster.priors.rts.matches.rules import Rules

ALL = 99
CHOICES: dict[str, Sequence[int]] = {
    "gatherers": (0, 1, 2, 3, 4, 6, 8, 12),
    "militia": (0, 1, 2, 4, ALL),
    "works": (0, 1, 2, 3, 6),
    "early": (1, 2, 3, 4, 6),
    "share": (0, 1, 2, 3),
    "margin": (-NEVER, 0, 3, 6, 12, 24),
    "post": (2, 3, 5, 8),
    "lean": (-1, 0, 1, 3),
    "expands": (0, 1),
    "digs": (0, 1),
    "raids": (-4, 0, 3),
    "alarm": (1, 2, 4),
}


def openings(rules: Rules) -> Iterator[Strategy]:
    """Militia alone, then each type of troops and each pair of them, on three sizes of economy."""
    troops = rules.troops
    plain = Strategy(first=troops[0], second=troops[0]) if troops else Strategy()
    for gatherers in (1, 2, 4):
        yield plain._replace(gatherers=gatherers, militia=ALL)
    for first, second in [*((kind, kind) for kind in troops), *combinations(troops, 2)]:
        mix = Strategy(first=first, second=second, share=2 * (first != second))
        yield mix._replace(gatherers=2, works=1)
        if first == second:
            yield mix._replace(gatherers=2, works=1, early=6, militia=ALL, margin=3, post=2)
        yield mix._replace(gatherers=3, works=2, early=3, margin=3, militia=1)
        yield mix._replace(gatherers=6, works=3, early=4, margin=12, expands=1)


def varied(strategy: Strategy, rules: Rules, rng: Random) -> Strategy:
    """With up to three choices changed, most likely by a little."""
    choices = CHOICES | dict.fromkeys(("first", "second"), rules.troops or (NOBODY,))
    for name in rng.sample(list(choices), rng.choice((1, 2, 2, 3))):
        values, now = choices[name], getattr(strategy, name)
        weights = [(v != now) / (1 + abs(values.index(now) - at)) for at, v in enumerate(values)]
        if any(weights):
            strategy = strategy._replace(**{name: rng.choices(values, weights)[0]})
    return strategy if rules.troops else strategy._replace(works=0)


def like_seen(guess: Strategy, board: Board, rules: Rules) -> Strategy:
    """The rival's strategy if it goes on as it has begun. What has not shown yet is guessed."""
    seen = _as_seen(guess, board, rules)
    if seen.works:
        return seen
    return seen._replace(militia=ALL, margin=-NEVER) if seen.militia > 1 else guess


def all_in(guess: Strategy, board: Board, rules: Rules) -> Strategy:
    """It attacks now, with all that it has. Greed can be answered when it shows; this cannot."""
    seen = _as_seen(guess, board, rules)
    gatherers = seen.gatherers if seen.works else 1
    return seen._replace(gatherers=gatherers, militia=ALL, margin=-NEVER, raids=0)


def _as_seen(guess: Strategy, board: Board, rules: Rules) -> Strategy:
    units = board["units"][MAX_UNITS:][: board["count"][THEIRS]]
    kinds = Counter([*units["kind"].tolist(), *units["product"][units["verb"] == MAKE].tolist()])
    gatherers = int((units["job"] == GATHER).sum())
    militia = kinds[rules.hand] - gatherers
    works = sum(kinds[maker] for maker in {rules.kinds[kind].maker for kind in rules.troops})
    seen = guess._replace(gatherers=max(1, gatherers), militia=militia, works=works, early=1)
    if not (troops := [kind for kind, _ in kinds.most_common() if kind in rules.troops]):
        return seen
    first, second = (troops * 2)[:2]
    share = round(4 * kinds[second] / (kinds[first] + kinds[second]))
    return seen._replace(first=first, second=second, share=share)


def described(strategy: Strategy, rules: Rules) -> str:
    names = list(rules.numbers)
    parts = [f"gather with {strategy.gatherers}"]
    if strategy.militia and rules.hand != NOBODY:
        number = "every further" if strategy.militia == ALL else strategy.militia
        parts.append(f"fight with {number} {names[rules.hand]}")
    if strategy.works:
        troops = dict.fromkeys((strategy.first, strategy.second)[: 1 + bool(strategy.share)])
        works = f"up to {strategy.works} {names[rules.kinds[strategy.first].maker]}"
        parts.append(f"make {' and '.join(names[kind] for kind in troops)} at {works}")
    lead = "at once" if strategy.margin == -NEVER else f"with a lead worth {strategy.margin}"
    return f"self-play chose to {', '.join(parts)}, and attack {lead}"

"""Composes a game from the grammar, and play-tests each rule as a designer would."""

from collections import Counter
from functools import cache
from random import Random

from . import effects as fx
from .conditions import DeadEnd, Draft, is_near
from .maps import random_map
from .movement import ways
from .semantics import Rule, Rules, Situation
from .vocabulary import Vocabulary

TRIALS = 24  # maps on which a rule is play-tested
DRAFTS = 200


@cache
def generate(seed):
    """The rules of the game with this seed."""
    rng = Random(f"game {seed}")
    while True:
        try:
            return _game(seed, rng)
        except DeadEnd:
            continue


def _game(seed, rng):
    words = Vocabulary(rng)
    trials = [Situation(words, random_map(words, -1 - n)) for n in range(TRIALS)]
    rules = [_tested(trials, _move, words, rng, way) for way in ways(words, rng)]
    for _ in range(rng.randint(4, 8) - len(rules)):
        rules.append(_tested(trials, _command, words, rng))
    written, world = [], []
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        event = _tested(trials, _event, words, rng, written)
        world += event.effects
        written += event.name
    rng.shuffle(rules)
    game = Rules(seed, words, {rule.name: rule for rule in rules}, tuple(world))
    if not _stays_open(game, trials, rng):
        raise DeadEnd
    return game


def _stays_open(game, trials, rng):
    """Some way into a game, each command can still be used now and then."""
    usable = Counter()
    for now in trials:
        for _ in range(5):
            command = rng.choice(game.moves(now.state) or [None])
            if command:
                now = Situation(game.words, game.sample(now.state, command, rng))
        usable.update({command[0] for command in game.moves(now.state)})
    return all(usable[name] >= len(trials) / 4 for name in game.commands)


def _move(words, rng, way):
    d = Draft(words, rng)
    effects = way(d)
    effects += fx.pay(d) if d.maybe(0.2) else []
    d.needs += [d.literal()] if d.maybe(0.2) else []
    return _finished(d, effects)


def _command(words, rng):
    d = Draft(words, rng)
    effects = d.one_of(fx.MAIN)
    if d.maybe(0.2):
        effects = fx.gamble(d, effects)
    for _ in range(rng.choice([0, 1, 1, 2])):
        effects += d.one_of(fx.SIDE)
    if d.maybe(0.2):  # a tool, which is needed and not changed
        sort = d.pick(words.things)
        d.needs.append(d.link(d.entity(sort, d.known(sort)), sort))
    for p in [p for p in d.params if p.kind == "entity" and d.maybe(0.6)]:
        near = words.located and d.maybe(0.6)
        others = [(d.agent, words.agent)]
        d.needs.append(is_near(d, p.variable, p.over, others) if near else _tie(d, p))
    for _ in range(rng.choice([0, 1, 1] if d.needs else [0, 1, 1, 1, 1, 1, 2, 2])):
        d.needs.append(d.condition())
    return _finished(d, effects)


def _tie(d, param):
    return d.one_of({Draft.link: 3, Draft.simple: 1}, param.variable, param.over)


def _finished(d, effects):
    return Rule(d.words.word(), tuple(d.params), tuple(dict.fromkeys(d.needs)), tuple(effects))


def _event(words, rng, written):
    """Named by the fields that it changes, so that the next event can leave them alone."""
    d = Draft(words, rng, command=False)
    d.written += written
    effects = d.one_of(fx.WORLD)
    return Rule(d.written, (), (), tuple(effects))


def _tested(trials, write, *arguments):
    for _ in range(DRAFTS):
        try:
            rule = write(*arguments)
        except DeadEnd:
            continue
        if _plays_well(rule, trials):
            return rule
    raise DeadEnd


def _plays_well(rule, trials):
    """It can often be used, each effect shows, and no need or condition is idle."""
    uses, stopped = [], set()
    for now in trials:
        allowed = []
        for env in map(rule.bind, now.groundings(rule)):
            unmet = [need for need in rule.needs if not now.value(need, env)]
            stopped.update(unmet if len(unmet) == 1 else ())
            allowed += [] if unmet else [env]
        uses += [(now, allowed[len(uses) % len(allowed)])] if allowed else []
    if len(uses) < 0.4 * len(trials) or len(stopped) < len(rule.needs):
        return False
    return all(_shows(effect, uses) for effect in rule.effects)


def _shows(effect, uses):
    changing = sum(
        any(end != now.state for _, end in now.after([effect], env)) for now, env in uses
    )
    if effect[0] == "when" and all(now.value(effect[1], env) for now, env in uses):
        return False
    return changing >= 0.2 * len(uses)

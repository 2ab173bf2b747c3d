"""The practice policy, which was fixed before any learner was run on these games.

Ten commands are given on each fresh map, each drawn uniformly. Half of the time the arguments meet
the true preconditions, and a quarter of the time they miss exactly one. Otherwise, or if there are
no such arguments, they are random; they may then be of any type that the schema does not rule out.
"""

from dataclasses import dataclass
from itertools import count, islice
from random import Random

from drillmaster import Scenario, text
from drillmaster.curricula.match import Match
from drillmaster.kb.state import Trace

from .semantics import Situation
from .serving import RandomGame, connected

STEPS_A_MAP = 10


@dataclass(frozen=True)
class Step:
    trace: Trace
    allowed: bool  # the true preconditions held
    probability: float  # by the true rules, of what came of it

    @property
    def deterministic(self):
        return self.probability > 1 - 1e-9

    def __str__(self):
        changes = [(name, entity, value) for _, entity, name, value in self.trace.changes]
        lines = [f"{text(self.trace.command)} {'works' if self.allowed else 'fails'}"]
        lines += [f"    {' '.join(f'{k}={v}' for k, v in e.items())}" for e in self.trace.entities]
        lines.append(f"    facts: {' '.join(map(text, self.trace.facts))}")
        lines.append(f"    changes: {' '.join(map(text, changes + self.trace.fact_changes))}")
        return "\n".join(lines)


def practise(rules, executions, first_map=0):
    """So many steps, played through the protocol on the maps from `first_map` on."""
    game = RandomGame(rules)
    with connected(game) as client:
        steps = (step for number in count(first_map) for step in _play(game, client, number))
        return list(islice(steps, executions))


def _play(game, client, number):
    rules, rng = game.rules, Random(f"practice {game.rules.seed} {number}")
    match = Match(client, client.load(Scenario(settings={"map": number}), rng.getrandbits(31)))
    for _ in range(STEPS_A_MAP):
        now, rule = Situation(rules.words, game.state), rng.choice(list(rules.commands.values()))
        command = (rule.name, *_arguments(now, rule, rng))
        trace = match.perform(command)
        [chance] = [p for p, end in rules.outcomes(now.state, command) if end == game.state]
        yield Step(trace, now.allows(rule, command[1:]), chance)


def _arguments(now, rule, rng):
    draw = rng.random()
    by_unmet = {}
    for arguments in now.groundings(rule) if draw < 0.75 else ():
        env = rule.bind(arguments)
        unmet = tuple(need for need in rule.needs if not now.value(need, env))
        by_unmet.setdefault(unmet, []).append(arguments)
    wanted = [found for unmet, found in by_unmet.items() if len(unmet) == (draw >= 0.5)]
    if wanted:
        return rng.choice(rng.choice(wanted))
    return [rng.choice(_anything(now, param, rng)) for param in rule.params]


def _anything(now, param, rng):
    words, fitting = now.words, now.domain(param)
    sorts = [sort for sort in words.sorts if sort != "self"]
    if param.kind == "type" and rng.random() < 0.5:
        return [kind for sort in sorts for kind in words.sorts[sort]]
    if not fitting or (param.kind == "entity" and not words.declared and rng.random() < 0.5):
        return [each for sort in sorts for each in now.members(sort)]
    return fitting

"""Play with learned events: goals in random games, and a fight against its best policy.

    python benchmarks/general_play.py random [--seeds FIRST LAST] [--maps N] [--chancy] [--true]
    python benchmarks/general_play.py fight [--games N]

A random game is learned from 1,000 executions. Its goals are those that a search on the true rules
reaches without chance or, with --chancy, by any outcomes. Tune on seeds below 1000.
"""

import argparse
import sys
import time
from functools import cache
from pathlib import Path
from random import Random
from statistics import fmean

from drillmaster import Attribute, EntityType, Parameter, Scenario, Schema, Signature
from drillmaster.curricula.executor import Executor
from drillmaster.curricula.experience import Experience
from drillmaster.curricula.match import Match
from drillmaster.curricula.player import Player
from drillmaster.kb.language import Reader
from drillmaster.learner.learning import learn

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from own_games.turns import TurnBased
from random_games import RandomGame, connected, generate, practise, schema_of, task
from random_games.events import true_knowledge


def played(client, scenario, goal, experience, seed):
    """Whether the goal was achieved, the probability that the first plan stated, and the verdict."""
    state = client.load(scenario, seed)
    match = Match(client, state, Reader(client.schema, state.entities).goal(goal))
    player = Executor(Player(match, experience), Random(seed))
    verdict = player.run()
    return match.achieved, player.revisions[0].plan.probability, verdict


def random_games(options):
    results, seconds = [], 0
    for seed in range(options.seeds[0], options.seeds[1] + 1):
        rules = generate(seed)
        steps = () if options.true else practise(rules, 1000)
        entries, own = list(enumerate((step.trace for step in steps), 1)), []
        knowledge = true_knowledge(rules) if options.true else learn(schema_of(rules), entries)
        jobs = (task(rules, 5000 + number, not options.chancy) for number in range(options.maps))
        with connected(RandomGame(rules)) as client:
            for job in filter(None, jobs):
                experience = Experience(knowledge, evidence=entries.copy)
                scenario, started = Scenario(settings={"map": job.map}), time.process_time()
                own.append(played(client, scenario, job.goal_text, experience, seed))
                seconds += time.process_time() - started
                if options.show and not (own[-1][0] and own[-1][1] > 0.99):
                    print("   ", job.map, job.goal_text, len(job.plan), *own[-1])
        print(f"{seed}: {sum(won for won, _, _ in own)} of {len(own)}", flush=True)
        results += own
    won, stated, _ = zip(*results, strict=True)
    print(f"{sum(won)} of {len(won)} goals, in {seconds:.0f} CPU s of play")
    print(f"achieved {fmean(won):.3f}, stated {fmean(stated):.3f}")


FULL, HEALING, ANSWER = 20, 9, 0.7
BLOWS = {"slash": (0.85, 3), "burn": (0.6, 4)}  # the chance of a hit, and its damage
BEASTS = {"wolf": {"bite": 3, "weakness": 0}, "ent": {"bite": 5, "weakness": 4}}  # to fire
HERO, BEAST = Parameter("hero", "actor"), Parameter("beast", "entity")


def damage(blow, kind):
    return BLOWS[blow][1] + (BEASTS[kind]["weakness"] if blow == "burn" else 0)


class Duel(TurnBased):
    """Blows may miss, herbs heal, an ent burns well, and the beast answers."""

    schema = Schema(
        "duel",
        (
            EntityType("hero"),
            *(EntityType(kind, {"bite": v["bite"]}) for kind, v in BEASTS.items()),
        ),
        (
            Attribute("owner", "name", "owner"),
            Attribute("alive", "flag", "existence"),
            Attribute("hp", role="life", settable=True),
            Attribute("bite"),
            Attribute("herbs", role="stock"),
        ),
        (*(Signature(blow, (HERO, BEAST)) for blow in BLOWS), Signature("heal", (HERO,))),
    )

    def defaults(self, kind):
        return {"alive": 1}

    def strike(self, blow, beast):
        if beast["type"] in BEASTS:
            self.hit(beast, BLOWS[blow][0], damage(blow, beast["type"]))

    def hit(self, victim, chance, amount):
        if self.rng.random() < chance:
            victim["hp"] = max(0, victim["hp"] - amount)
            victim["alive"] = int(victim["hp"] > 0)

    def do_slash(self, _, beast):
        self.strike("slash", beast)

    def do_burn(self, _, beast):
        self.strike("burn", beast)

    def do_heal(self, hero):
        if self.things["self"]["herbs"]:
            self.things["self"]["herbs"] -= 1
            hero["hp"] = min(FULL, hero["hp"] + HEALING)

    def world(self):
        for beast in self.all(*BEASTS):
            self.hit(self.things["h"], ANSWER, BEASTS[beast["type"]]["bite"])


@cache
def best(kind, hp, foe, herbs):
    """The chance of winning by the best policy, from the true rules."""
    if hp <= 0 or foe <= 0:
        return float(foe <= 0)
    bite = BEASTS[kind]["bite"]

    def answered(hp, foe, herbs):
        return ANSWER * best(kind, hp - bite, foe, herbs) + (1 - ANSWER) * best(
            kind, hp, foe, herbs
        )

    def by(blow, p):  # a turn in which both miss is played again
        hit, bitten = (
            answered(hp, foe - damage(blow, kind), herbs),
            best(kind, hp - bite, foe, herbs),
        )
        return (p * hit + (1 - p) * ANSWER * bitten) / (1 - (1 - p) * (1 - ANSWER))

    blows = (by(blow, p) for blow, (p, _) in BLOWS.items())
    return max(*blows, answered(min(FULL, hp + HEALING), foe, herbs - 1) if herbs else 0)


def duel(rng):
    start = kind, hp, foe, herbs = (
        rng.choice(list(BEASTS)), rng.randint(4, FULL), rng.randint(8, 30), rng.randint(0, 3)
    )  # fmt: skip
    units = [
        {"id": "h", "type": "hero", "owner": "self", "hp": hp},
        {"id": "b", "type": kind, "owner": "enemy", "hp": foe},
    ]
    return Scenario(units=units, resources={"herbs": herbs}), start


def fight(options):
    rng, traces, results = Random(0), [], []
    with connected(Duel()) as client:
        while len(traces) < 1000:
            match = Match(client, client.load(duel(rng)[0], len(traces)))
            while len(match.state.living()) == 2:
                traces.append(
                    match.perform(rng.choice([("heal", "h"), *((b, "h", "b") for b in BLOWS)]))
                )
        knowledge = learn(Duel.schema, enumerate(traces, 1))
        for seed in range(options.games):
            scenario, start = duel(rng)
            goal = "(and (alive h) (not (alive b)))"
            results.append(
                (*played(client, scenario, goal, Experience(knowledge), seed)[:2], best(*start))
            )
    won, stated, optimum = map(fmean, zip(*results, strict=True))
    print(
        f"{len(results)} fights: won {won:.3f}, stated {stated:.3f}; the best policy {optimum:.3f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=("random", "fight"))
    parser.add_argument("--seeds", type=int, nargs=2, default=(20_000, 20_049))
    parser.add_argument("--maps", type=int, default=5)
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--true", action="store_true", help="give the planner the true rules")
    parser.add_argument("--chancy", action="store_true")
    parser.add_argument("--show", action="store_true", help="list the goals that were in doubt")
    options = parser.parse_args()
    (random_games if options.suite == "random" else fight)(options)


if __name__ == "__main__":
    main()

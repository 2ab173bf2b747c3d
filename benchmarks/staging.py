"""Learning curves for staged, shuffled and unstaged practice, in MiniGrid and in Crafter.

Run: python benchmarks/staging.py GAME [--seeds FIRST LAST].
MiniGrid is marked by the share of eight hard levels that the events win, with no refit. Crafter is
marked by the share of its rules that they state to the letter, but for being awake; its stages get a
quarter of their attempts. Unstaged practice is random commands
in whole games of the kind that is played afterwards.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from itertools import count, islice
from math import ceil
from random import Random
from statistics import fmean, stdev

from crafter_rules import faults, rules_in_code, true_rules
from minigrid_levels import LEVELS

from drillmaster.agent_bridge.launch import open_game
from drillmaster.api.opening import read_curriculum
from drillmaster.curricula.bank import Bank
from drillmaster.curricula.curriculum import read_stages
from drillmaster.curricula.documents import Document
from drillmaster.curricula.exam import PlayedExam
from drillmaster.curricula.maps import Map
from drillmaster.curricula.match import Match
from drillmaster.curricula.practice import arranged, practise
from drillmaster.kb.store import Store

ORDERS = ("staged", "shuffled", "unstaged")
CHECKPOINTS = {"minigrid": (200, 450, 870), "crafter": (1800, 3600)}


def whole_game(client, seed):
    """MiniGrid's seeds go through its levels in turn."""
    keys = {"game": "crafter", "goal": "(achievements)"}
    if client.schema.game == "minigrid":
        level = f"MiniGrid-{LEVELS[seed % len(LEVELS)]}"
        keys = {"game": "minigrid", "goal": "(won)", "level": level}
    return Map.checked(Document.of("a map", keys | {"level_seed": seed}), client.schema)


def random_play(client, seed, length):
    rng, names = Random(seed), list(client.schema.command)
    for game in count(1000 * seed):
        match = Match(client, whole_game(client, game).load(client, game))
        while not match.over and len(match.commands) < length:
            yield match.perform((rng.choice(names),))


def mark(client, knowledge, seed):
    if client.schema.game == "minigrid":
        maps = [whole_game(client, 8 * seed + n) for n in range(len(LEVELS))]
        return PlayedExam(maps, 1000).marks(client, knowledge, seed).mean()
    rules = [*true_rules(), *rules_in_code()]
    untried = sum(name not in knowledge.executions for name, *_ in rules)
    wrong = sum(not fault.startswith("extra") for fault in faults(knowledge, awake=False))
    return 1 - (untried + wrong) / len(rules)


def curve(client, order, seed):
    game = client.schema.game
    points, stages = CHECKPOINTS[game], read_stages(read_curriculum(game), client.schema)
    if game == "crafter":
        stages = [replace(stage, attempts=ceil(stage.attempts / 4)) for stage in stages]
    with Store(None, client.schema) as store:
        bank = Bank(store)
        if order == "unstaged":
            for trace in islice(random_play(client, seed, max(100, points[-1] // 8)), points[-1]):
                bank.add(trace, order, "explore")
        else:
            practise(client, bank, arranged(stages, order, client.schema, seed), points[-1], seed)
        return [mark(client, bank.knowledge_after(point), seed) for point in points]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=CHECKPOINTS)
    parser.add_argument("--seeds", type=int, nargs=2, default=(1000, 1009))
    options, curves = parser.parse_args(), defaultdict(list)
    with open_game(options.game) as client:
        for seed in range(options.seeds[0], options.seeds[1] + 1):
            for order in ORDERS:
                curves[order].append(marks := curve(client, order, seed))
                print(seed, order, *(f"{each:.3f}" for each in marks), flush=True)
    print("steps", *CHECKPOINTS[options.game])
    for order, runs in curves.items():
        columns = zip(*runs, strict=True)
        print(order, *(f"{fmean(c):.0%} (±{stdev(c) / len(c) ** 0.5:.0%})" for c in columns))


if __name__ == "__main__":
    main()

"""`explore` beside random commands, on the random games, with no curriculum.

Run: python benchmarks/exploring_games.py [--seeds FIRST LAST] [--budgets N...] [--random N...].
Both play the same 20 maps. Random commands have arguments of the declared types, and a new map
after every 20. Accuracy is the share of 300 fresh practice steps, from other maps, that the events
give their true probability to within 0.1. Tune on seeds below 1000.
"""

import argparse
import sys
import time
from functools import partial
from itertools import cycle
from pathlib import Path
from random import Random
from statistics import fmean

from drillmaster import Scenario
from drillmaster.curricula.bank import Bank
from drillmaster.curricula.explorer import Explorer
from drillmaster.curricula.match import Match
from drillmaster.curricula.practice import random_command
from drillmaster.kb.store import Store
from drillmaster.learner.learning import learn
from drillmaster.learner.replay import likelihoods

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from random_games import RandomGame, connected, generate, practise
from random_games.scoring import FIRST_FRESH_MAP, TOLERANCE

MAPS, STEPS_A_MAP, FRESH = 20, 20, 300


def explored(client, starts, budget):
    with Store(None, client.schema) as store:
        bank = Bank(store)
        Explorer(client, starts, bank, "explore", budget, Random(0)).run()
    return [trace for _, trace in bank.learner.entries]


def at_random(client, starts, budget):
    rng, traces = Random(0), []
    for start in cycle(starts):
        match = Match(client, start(rng.getrandbits(30)))
        for _ in range(STEPS_A_MAP):
            if command := random_command(list(client.schema.commands), match.state, rng):
                traces.append(match.perform(command))
        if len(traces) >= budget:
            return traces
    return None


def accuracies(schema, traces, budgets, fresh):
    for budget in budgets:
        chances = likelihoods(
            learn(schema, enumerate(traces[:budget], 1)), [s.trace for s in fresh]
        )
        pairs = zip(chances, fresh, strict=True)
        yield fmean(abs(p - step.probability) <= TOLERANCE for p, step in pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(12_000, 12_019))
    parser.add_argument("--budgets", type=int, nargs="*", default=(50, 100, 200))
    parser.add_argument("--random", type=int, nargs="*", default=(100, 250, 500, 1000))
    options, rows = parser.parse_args(), []
    print(
        "seed ",
        *(f"explore {n}" for n in options.budgets),
        *(f"random {n}" for n in options.random),
    )
    for seed in range(options.seeds[0], options.seeds[1] + 1):
        game, row, began = RandomGame(generate(seed)), [], time.process_time()
        fresh = practise(game.rules, FRESH, FIRST_FRESH_MAP)
        with connected(game) as client:
            starts = [partial(client.load, Scenario(settings={"map": n})) for n in range(MAPS)]
            if options.budgets:
                traces = explored(client, starts, max(options.budgets))
                row += accuracies(client.schema, traces, options.budgets, fresh)
            if options.random:
                traces = at_random(client, starts, max(options.random))
                row += accuracies(client.schema, traces, options.random, fresh)
        rows.append(row)
        print(
            f"{seed:5}",
            *(f"{n:.3f}" for n in row),
            f"{time.process_time() - began:.0f} s",
            flush=True,
        )
    print("mean ", *(f"{fmean(column):.3f}" for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()

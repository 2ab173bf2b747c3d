"""Plans in skirmish, beside what comes of them.  Run: python benchmarks/fights.py TEST [options]

odds   the stated probability of `plan` and the result of `play`, against each opponent
goals  maps on which units must be placed, spared or kept alive, each with a script that solves it
"""

import argparse
import sys
import time
import types
from collections import Counter
from contextlib import closing, contextmanager
from itertools import cycle, islice
from pathlib import Path
from random import Random

import numpy as np
import wards
from planning import checked, play

import drillmaster
from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.games.skirmish import engine, opponents, world
from drillmaster.agent_bridge.games.skirmish.game import Skirmish
from drillmaster.curricula.curriculum import SHIPPED, read_stages
from drillmaster.curricula.documents import Document
from drillmaster.curricula.generator import Generator
from drillmaster.curricula.match import Match

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

# In the engine's source: units take the weakest target, and look for one a third as often.
CHANGES = {
    "rank = distance if u[j, c.DAMAGE] else distance + 1e6": "rank = 1e3 * u[j, c.HP] + distance",
    "frame % c.LOOK_EVERY": "frame % 44",
    "cache.compiled(function,": "__import__('numba').njit(function,",
}


@contextmanager
def skirmish(changed):
    """The address of the game and a client. If `changed`, its schema no longer tells its rules."""
    from rebalanced import Rebalanced

    if changed:
        source, world.engine = Path(engine.__file__).read_text(), types.ModuleType("changed")
        for old, new in CHANGES.items():
            assert old in source
            source = source.replace(old, new)
        exec(source, vars(world.engine))
    game = Rebalanced if changed else Skirmish
    with drillmaster.serve(game) as address, closing(Client(address)) as client:
        yield address, client


def combat_maps(schema):
    return Generator.like(read_stages(Document.read(SHIPPED / "combat.yaml"), schema), schema)


def odds(client, knowledge, seed, number):
    for opponent in opponents.NAMES:
        pairs = []
        for data in islice(combat_maps(client.schema).maps(f"{seed} {opponent}"), number):
            achieved, executor = play(
                client, knowledge, checked(data | {"opponent": opponent}, client)
            )
            pairs.append((executor.revisions[0].plan.probability, achieved))
        chance, achieved = np.array(pairs).T
        sure, bins = chance >= 0.9, np.minimum(chance * 10, 9).astype(int)
        error = np.abs(np.bincount(bins, chance - achieved)).sum() / number
        print(
            f"{opponent:<14} achieved {achieved.sum():.0f} of {number}; of plans at 0.9 or more,",
            f"{achieved[sure].sum():.0f} of {sure.sum()}; calibration error {error:.3f}",
            flush=True,
        )


def follows(client, found, script):
    """Whether the script, whose rounds each wait for the one before, achieves the goal."""
    match = Match(client, found.load(client, 0), found.goal)
    for commands in script:
        executions = match.start([c for c in commands if match.state.exists(c[1])], 1500)
        while not match.achieved and any(
            e.trace.ended is None and not match.settled(e) for e in executions
        ):
            match.advance()
    while not match.achieved and match.state.frame < wards.LONGEST:
        match.advance(100)
    return match.achieved


def goals(client, knowledge, seed, number):
    dice, counts = Random(seed), {family.__name__: Counter() for family in wards.FAMILIES}
    for family in islice(cycle(wards.FAMILIES), number):
        while True:
            data, direct, script = family(dice)
            if follows(client, found := checked(data, client), script):
                break
        achieved, executor = play(client, knowledge, found)
        sure = bool(executor.revisions) and executor.revisions[0].plan.probability >= 0.9
        counts[family.__name__].update(
            maps=1,
            achieved=achieved,
            direct=follows(client, found, [direct]),
            sure=sure,
            sure_and_achieved=sure and achieved,
        )
        if not achieved and options.failures:
            print(data, script, executor.match.commands, sep="\n", end="\n\n")
    for name, count in (counts | {"all": sum(counts.values(), Counter())}).items():
        print(f"{name:<10}", dict(count))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("test", choices=["odds", "goals"])
    parser.add_argument("--maps", type=int, default=200)
    parser.add_argument("--seed", default="held out")
    parser.add_argument("--changed", action="store_true", help="other rules, the same schema")
    parser.add_argument("--kb", type=Path, required=True, help="is learned if it is missing")
    parser.add_argument("--failures", action="store_true", help="prints the maps that were lost")
    options = parser.parse_args()
    with skirmish(options.changed) as (address, client):
        for name in () if options.kb.exists() else ("combat", "economy"):
            drillmaster.learn(name, options.kb, connect=address)
        began, test = time.process_time(), odds if options.test == "odds" else goals
        test(client, drillmaster.load(options.kb), options.seed, options.maps)
        print(f"{time.process_time() - began:.0f} s")

"""How time grows with the job in skirmish.  Run: python benchmarks/crowds.py [KB [SEED]]

Seconds are those of this process, and leave the game's own out.
"""

import sys
import time
from itertools import product
from random import Random

import campaigns
from planning import checked, learned, play

import drillmaster
from drillmaster.agent_bridge.launch import open_game
from drillmaster.priors.rts.planning.planner import Planner

LAYOUTS = ("blocks", "apart", "mingled")


def armies(rng, units, goal, layout):
    """Half are ours. The enemies stand in one block, out of each other's notice, or among ours."""
    rows, step = round((units / 2) ** 0.5), 420 if layout == "apart" else 60

    def block(kinds, left, step):
        cells = (divmod(n, rows) for n in range(units // 2))
        return [(rng.choice(kinds), left + step * c, 60 + step * r) for c, r in cells]

    ours = block(campaigns.HEAVY, 60, 60)
    theirs = block(campaigns.LIGHT, ours[-1][1] + 700, step)
    size = [theirs[-1][1] + 200, step * rows + 100]
    if layout == "mingled":
        size = [400 * rows] * 2
        cells = rng.sample(list(product(range(60, size[0] - 60, 80), repeat=2)), units)
        placed = [(rng.choice(campaigns.LIGHT + campaigns.HEAVY), *cell) for cell in cells]
        ours, theirs = placed[::2], placed[1::2]
    data = campaigns.scenario(size, ours, theirs, goal)
    for number, unit in enumerate(data["units"], 1):
        unit["id"] = number
    return data


def timed(call, *arguments):
    start = time.process_time()
    return call(*arguments), time.process_time() - start


def plays(client, knowledge, seed):
    for layout in LAYOUTS:
        for units in (50, 100, 200):
            found = checked(armies(Random(seed), units, "(won)", layout), client)
            (won, executor), took = timed(play, client, knowledge, found)
            told = f"{'won' if won else 'not won'}, {len(executor.revisions)} plans, {took:.1f} s"
            print(f"play (won), {units} units, {layout}: {told}", flush=True)


def plans(client, knowledge, seed):
    ours, neutral = campaigns.base(Random(seed))
    goal = "(>= (count Terran_Marine self) 1001)"
    maps = {"1,001 Marines": campaigns.scenario([1500, 1000], ours, [], goal, neutral)}
    for layout, goal in product(LAYOUTS, ("(not (alive 1500))", "(won)")):
        maps[f"{goal}, 2,000 units, {layout}"] = armies(Random(seed), 2000, goal, layout)
    for name, data in maps.items():
        found = checked(data, client)
        plan, took = timed(Planner(knowledge).plan, found.load(client, 0), found.goal)
        print(f"plan, {name}: {plan.status}, {len(plan.steps)} steps, {took:.1f} s", flush=True)


if __name__ == "__main__":
    knowledge = drillmaster.load(sys.argv[1]) if sys.argv[1:] else learned()
    seed = int(sys.argv[2]) if sys.argv[2:] else 500
    with open_game("skirmish") as client:
        plays(client, knowledge, seed)
        plans(client, knowledge, seed)

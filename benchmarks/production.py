"""Production goals beside the best build order that a search in the engine finds.

Run: python benchmarks/production.py [ROUNDS [KB]]. The search anneals a list of things to make and a
number of gas workers, knows the true prices, and is judged by the engine itself.
"""

import math
import sys
from random import Random

import campaigns
from planning import checked, learned, play

import drillmaster
from drillmaster.agent_bridge.games.skirmish import units as c
from drillmaster.agent_bridge.games.skirmish.game import Skirmish
from drillmaster.agent_bridge.launch import open_game

GOALS = [
    {"Terran_Marine": 12},
    {"Terran_Siege_Tank_Tank_Mode": 2, "Terran_Vulture": 3},
    {"Terran_Firebat": 6, "Terran_Medic": 2},
    {"Terran_Marine": 30},
]
EXTRAS = ["Terran_SCV"] * 3 + ["Terran_Supply_Depot", "Terran_Barracks", "Terran_Factory"]


def frames_of(scenario, goal, order, gas_workers, limit):
    """Gives each order as soon as the engine would take it."""
    game = Skirmish()
    game.load(scenario, 0)
    world, todo = game.world, list(order)
    [home] = world.finished("Terran_Command_Center")
    patch = min(
        world.finished("Resource_Mineral_Field", None),
        key=lambda i: math.dist(world.position(i), world.position(home)),
    )
    while world.frame < limit:
        if all(len(world.finished(kind)) >= number for kind, number in goal.items()):
            return world.frame
        workers = world.finished("Terran_SCV")
        source = {i: world.jobs[i].target if i in world.jobs else None for i in workers}
        free = [
            i
            for i in workers
            if i not in world.jobs or world.jobs[i].part in ("fetch", "dig", "deliver")
        ]
        while todo and start(game, c.TYPES[todo[0]], free):
            todo.pop(0)
        wells = world.finished("Terran_Refinery")[:1] * (
            sum(c.TYPES[k].gas for k in todo) > world.stocks[0, "gas"]
        )
        for at, i in enumerate(free):
            wanted = wells[0] if wells and at < gas_workers else patch
            if source[i] != wanted:
                game.order(("gather", world.ids[i], world.ids[wanted]))
        game.run(12)
    return math.inf


def start(game, kind, free):
    world = game.world
    stocks = world.holdings()
    if (
        kind.minerals > stocks["minerals"]
        or kind.gas > stocks["gas"]
        or kind.supply_used > stocks["supply"]
    ):
        return False
    builds = kind.built_by == "Terran_SCV"
    makers = free if builds else [i for i in world.finished(kind.built_by) if i not in world.jobs]
    if not makers or (kind.requires and not world.finished(kind.requires)):
        return False
    maker = makers.pop()
    game.order(
        ("build", world.ids[maker], kind.type, *world.position(maker))
        if builds
        else ("train", world.ids[maker], kind.type)
    )
    return True


def changed(order, gas_workers, goal, dice):
    order, roll = list(order), dice.random()
    if roll < 0.2:
        order.insert(dice.randrange(len(order)), dice.choice(EXTRAS))
    elif roll < 0.35:
        spare = [at for at, kind in enumerate(order) if kind not in goal]
        order.pop(dice.choice(spare))
    elif roll < 0.45:
        gas_workers = max(1, gas_workers + dice.choice((-1, 1)))
    else:
        at = dice.randrange(len(order))
        order.insert(max(0, at + dice.randint(-4, 4)), order.pop(at))
    return order, gas_workers


def search(scenario, goal, order, rounds, dice):
    """Starts from the planner's own order, so that it can only widen the gap."""
    current = (order, 2)
    best = frames = frames_of(scenario, goal, *current, 30_000)
    for done in range(rounds):
        limit = frames - 60 * (1 - done / rounds) * math.log(dice.random())
        proposal = changed(*current, goal, dice)
        if (result := frames_of(scenario, goal, *proposal, min(limit, 30_000))) < math.inf:
            current, frames, best = proposal, result, min(best, result)
    return best


if __name__ == "__main__":
    knowledge, dice = drillmaster.load(sys.argv[2]) if sys.argv[2:] else learned(), Random(500)
    with open_game("skirmish") as client:
        for goal in GOALS:
            ours, neutral = campaigns.base(dice)
            relations = " ".join(f"(>= (count {kind} self) {n})" for kind, n in goal.items())
            data = campaigns.scenario(
                [1500, 1000], ours, [], f"(and {relations})", neutral, resources={"minerals": 50}
            )
            found = checked(data, client)
            achieved, executor = play(client, knowledge, found)
            frames = executor.match.achieved_at if achieved else math.inf
            order = [command[2] for command in executor.match.commands if command[0] != "gather"]
            best = search(
                found.scenario, goal, order, int(sys.argv[1]) if sys.argv[1:] else 1000, dice
            )
            print(f"{goal}: {frames} frames, search {best}, ratio {frames / best:.2f}", flush=True)

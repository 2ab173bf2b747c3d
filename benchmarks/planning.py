"""Plans of many steps on fresh maps.  Run: python benchmarks/planning.py [SEED [MAPS [KB]]]"""

import statistics
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle
from pathlib import Path
from random import Random

import campaigns

import drillmaster
from drillmaster.agent_bridge.launch import open_game
from drillmaster.agent_bridge.protocol import Edit
from drillmaster.curricula.documents import Document
from drillmaster.curricula.executor import Executor
from drillmaster.curricula.experience import Experience
from drillmaster.curricula.maps import Map
from drillmaster.curricula.match import Match
from drillmaster.curricula.rts_player import RtsPlayer
from drillmaster.planner.explore import aimed
from drillmaster.priors.rts.battlefield import onto_map
from drillmaster.priors.rts.planning.planner import Planner


def learned():
    with tempfile.TemporaryDirectory() as folder:
        drillmaster.learn("combat", Path(folder, "a.kb"))
        return drillmaster.learn("economy", Path(folder, "a.kb")).knowledge


def checked(data, client):
    return Map.checked(Document.of("a campaign", data), client.schema)


def solves(client, found, script):
    match = Match(client, found.load(client, 0), found.goal)
    for commands in script:
        executions = match.start([c for c in commands if match.state.exists(c[1])])
        while not match.achieved and not all(map(match.settled, executions)):
            match.advance()
    return match.achieved


def single_command_solves(client, found):
    state, schema = found.load(client, 0), client.schema
    commands = [
        aimed(schema.command[name], state, found.goal) for name in ("move", "attack_move", "attack")
    ]
    options = [schema.with_actor(c, unit) for c in commands if c for unit in state.ready("self")]
    return any(solves(client, found, [[command]]) for command in options)


def fresh_maps(client, seed, number):
    dice = Random(seed)
    for family, _ in zip(cycle(campaigns.FAMILIES), range(number)):
        while True:
            data, script = family(dice)
            found = checked(data, client)
            if (not script or solves(client, found, script)) and not single_command_solves(
                client, found
            ):
                break
        yield family.__name__, found


class Disturbed(Match):
    """In mid-plan, a unit that the goal does not name is killed, or an enemy is added."""

    def __init__(self, client, state, goal, frame, dice):
        super().__init__(client, state, goal)
        self.due, self.dice = frame, dice

    def advance(self, frames=None):
        run = super().advance(min(frames or 12, 12))
        if self.state.frame < self.due:
            return run
        self.due = float("inf")
        spare = [u for u in self.state.ready("self") if u != 1]
        if len(spare) > 3 and self.dice.random() < 0.5:
            victim = self.dice.choice(spare)
            self.client.edit(Edit(remove=[victim]))
            self.state.set(victim, "alive", 0)
        else:
            x, y = onto_map(
                self.state, (self.state.size[0] * 0.62, self.dice.uniform(0, self.state.size[1]))
            )
            enemy = {
                "id": 900,
                "type": self.dice.choice(campaigns.LIGHT[:3]),
                "owner": "enemy",
                "x": x,
                "y": y,
                "hp": 25,
            }
            self.state.entities = self.client.edit(Edit(place=[enemy])).entities
        return run


def play(client, knowledge, found, match=None):
    match = match or Match(client, found.load(client, 0), found.goal)
    executor = Executor(RtsPlayer(match, Experience(knowledge)))
    return executor.run() == "achieved", executor


def success(client, knowledge, seed, number):
    plain, disturbed, total, dice = Counter(), Counter(), Counter(), Random(seed)
    for family, found in fresh_maps(client, seed, number):
        achieved, executor = play(client, knowledge, found)
        frame = dice.uniform(0.2, 0.6) * executor.match.state.frame
        match = Disturbed(client, found.load(client, 0), found.goal, frame, dice)
        total[family] += 1
        plain[family] += achieved
        disturbed[family] += play(client, knowledge, found, match)[0]
    for family in total:
        print(f"{family}: {plain[family]} of {total[family]}; disturbed {disturbed[family]}")
    print(f"all: {plain.total()} of {total.total()}; disturbed {disturbed.total()}")


def milliseconds(call):
    times = []
    for _ in range(7):
        start = time.process_time()
        result = call()
        times.append(1000 * (time.process_time() - start))
    return statistics.median(times), result


def speed(client, knowledge, seed):
    dice = Random(seed)
    ours, neutral = campaigns.base(dice)
    goal = "(>= (count Terran_Marine self) 14)"
    found = checked(
        campaigns.scenario([1500, 1000], ours, [], goal, neutral, resources={"minerals": 50}),
        client,
    )
    state, planner = found.load(client, 0), Planner(knowledge)
    took, plan = milliseconds(lambda: planner.plan(state, found.goal))
    print(f"a plan of {len(plan.steps)} steps: {took:.0f} ms")
    state.set(3, "alive", 0)
    took, plan = milliseconds(lambda: planner.repair(state, found.goal, plan.steps))
    print(f"its repair after losing a worker, {len(plan.steps)} steps: {took:.0f} ms")
    kinds = campaigns.LIGHT + campaigns.HEAVY
    ours, theirs = (
        [(dice.choice(kinds), x + 60 * (n // 20), 50 + 100 * (n % 20)) for n in range(100)]
        for x in (100, 1500)
    )
    found = checked(campaigns.scenario([2048, 2048], ours, theirs, "(not (alive 150))"), client)
    state = found.load(client, 0)
    took, plan = milliseconds(lambda: Planner(knowledge).plan(state, found.goal))
    print(f"200 units, {len(plan.steps)} steps, probability {plan.probability:.2f}: {took:.0f} ms")


if __name__ == "__main__":
    seed, number = (*map(int, sys.argv[1:3]), *(500, 200)[len(sys.argv) - 1 :])
    knowledge = drillmaster.load(sys.argv[3]) if sys.argv[3:] else learned()
    with open_game("skirmish") as client:
        speed(client, knowledge, seed)
        success(client, knowledge, seed, number)

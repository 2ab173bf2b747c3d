"""Drillmaster in microRTS, on maps that no stage uses.  Run: python benchmarks/microrts.py

The variants A to F of the basesWorkers maps were used in tuning, so they are left out here.
"""

import time
from collections import Counter
from itertools import product
from random import Random

import numpy as np

import drillmaster
from drillmaster.agent_bridge.launch import open_game
from drillmaster.curricula.contest import Contest
from drillmaster.curricula.dispatch import executor_for
from drillmaster.curricula.documents import Document
from drillmaster.curricula.executor import Executor
from drillmaster.curricula.experience import Experience
from drillmaster.curricula.maps import Map
from drillmaster.curricula.match import Match

VARIANTS = ["", *"GHIJKL"]
OTHERS = [
    "8x8/TwoBasesWorkers8x8",
    "8x8/basesWorkers8x8Obstacle",
    "8x8/basesWorkersBarracks8x8",
    "8x8/bases8x8",
    "10x10/basesWorkers10x10",
    "12x12/complexBasesWorkers12x12",
    "16x16/TwoBasesBarracks16x16",
    "NoWhereToRun9x8",
    "DoubleGame24x24",
]
PRODUCTION = "(and (>= (count Light self) 3) (>= (count Ranged self) 2))"
OPPONENTS = ["RandomBiasedAI", "LightRush", "WorkerRush", "CoacAI", "mayari"]


def bases_workers(sides, variants=VARIANTS):
    return [f"{n}x{n}/basesWorkers{n}x{n}{variant}" for n in sides for variant in variants]


def start(client, name, goal, **settings):
    data = {"map": f"{name}.xml", "goal": goal, **settings}
    found = Map.checked(Document.of(name, data), client.schema)
    return Match(client, found.load(client, 0), found.goal)


def record(client, knowledge, names, opponent, decisions):
    results = Counter()
    for name, side in product(names, (0, 1)):
        match = start(client, name, "(won)", opponent=opponent, side=side)
        Executor(Contest(match, Experience(knowledge), on_decision=decisions.append)).run()
        results["won" if match.achieved else "drawn" if match.state.ready("self") else "lost"] += 1
    return results


if __name__ == "__main__":
    began = time.perf_counter()
    lesson = drillmaster.learn("microrts")
    print(f"learn microrts: {lesson.executions} executions, {time.perf_counter() - began:.0f} s")
    knowledge, decisions = lesson.knowledge, []
    with open_game("microrts") as client:
        names = bases_workers((8, 12, 16, 24)) + OTHERS
        for goal in (PRODUCTION, "(won)"):
            failed = []
            for name in names:
                match = start(client, name, goal)
                executor_for(match, Experience(knowledge), Random(0)).run()
                failed += [] if match.achieved else [name]
            print(
                f"PassiveAI, {goal}: {len(names) - len(failed)} of {len(names)}; not {failed}",
                flush=True,
            )
        for opponent, side in product(OPPONENTS, (8, 12, 16)):
            results = record(client, knowledge, bases_workers([side]), opponent, decisions)
            print(f"{opponent}, {side}x{side}: {dict(results)}", flush=True)
    most, slowest = 1000 * np.quantile(decisions, [0.99, 1])
    print(f"99% of decisions within {most:.1f} ms, all within {slowest:.0f} ms")

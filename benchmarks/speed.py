"""Times the engine, the command line and the API.  Run: python benchmarks/speed.py"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import drillmaster
from agent_bridge.games.skirmish.game import Skirmish
from agent_bridge.launch import open_game
from curricula.curriculum import SHIPPED, read_stages
from curricula.documents import Document
from curricula.generator import Generator
from kb.scenario import Scenario
from kb.store import Store
from learner.bank import Bank
from planner.planner import Planner


def army(ours, theirs):
    kinds = ["Terran_Marine", "Protoss_Dragoon", "Protoss_Zealot", "Zerg_Hydralisk"]
    return [
        {
            "id": first + n,
            "type": kinds[n % 4],
            "owner": owner,
            "x": x + 40 * (n // 8),
            "y": 100 + 40 * (n % 8),
        }
        for owner, first, x, size in (("self", 0, 200, ours), ("enemy", 100, 600, theirs))
        for n in range(size)
    ]


def frames_per_second(ours, theirs):
    """Whole fights, loading included, with every frame's changes handed over as Python values."""
    game, scenario = Skirmish(), Scenario((1024, 512), units=army(ours, theirs))
    frames, start = 0, time.perf_counter()
    while time.perf_counter() - start < 2:
        game.load(scenario, 0)
        for unit in range(ours):
            game.order(("attack_move", unit, 900, 100 + 12 * unit))
        fighting = ours
        while fighting:
            fighting -= len(game.run(10_000).ended)
        frames += game.world.frame
    return frames / (time.perf_counter() - start)


def command_line(*words, repeats=5):
    """The median seconds, and the most memory that the command and its game held together."""
    seconds, peak = [], 0
    for _ in range(repeats):
        start = time.perf_counter()
        call = [Path(sys.executable).with_name("drillmaster"), *words]
        with subprocess.Popen(call, stdout=subprocess.DEVNULL, env=os.environ) as child:
            while child.poll() is None:
                peak = max(peak, resident_megabytes(child.pid))
                time.sleep(0.005)
        seconds.append(time.perf_counter() - start)
    return f"{statistics.median(seconds):.2f} s, {peak:.0f} MB"


def resident_megabytes(pid):
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGESIZE") / 1e6 + sum(map(resident_megabytes, children))


def milliseconds_to_add(source, path):
    """The mean over 3,000 additions to a bank of 10,000, which spans one full rebuild."""
    with Store(source) as known, Store(path, known.schema) as store:
        traces = [known.trace(n + 1) for n in range(sum(known.executions().values()))]
        bank = Bank(store)
        for n in range(13_100):
            if n == 10_000:
                bank.knowledge()
                start = time.perf_counter()
            bank.add(traces[n % len(traces)], "benchmark", "trial")
            if n >= 10_000:
                bank.knowledge(exact=False)
        return (time.perf_counter() - start) / 3.1


def milliseconds_to_choose(knowledge):
    with open_game("skirmish") as client:
        stages = read_stages(Document.read(SHIPPED / "combat.yaml"), client.schema)
        maps = islice(Generator.like(stages, client.schema).checked_maps("speed"), 1000)
        problems = [(found.load(client, 0), found.goal) for found in maps]
    planner, start = Planner(knowledge), time.perf_counter()
    for state, goal in problems:
        planner.plan(state, goal, max_steps=1)
    return time.perf_counter() - start


def main(folder):
    kb, trial = folder / "combat.kb", SHIPPED / "thesis" / "trial-5.yaml"
    print(f"engine, 3 units: {frames_per_second(2, 1):,.0f} frames/s")
    print(f"engine, 57 units: {frames_per_second(27, 30):,.0f} frames/s")
    print("demo:", command_line("demo"))
    print("learn combat:", command_line("learn", "combat", "--kb", kb, repeats=1))
    print("--help:", command_line("--help"))
    print("show:", command_line("show", "--kb", kb))
    print("play, 1 map:", command_line("play", trial, "--kb", kb))
    maps = drillmaster.write_maps(folder, count=500, seed=1)
    print("play, 500 maps:", command_line("play", *maps, "--kb", kb, repeats=1))
    print(f"choosing a command: {milliseconds_to_choose(drillmaster.load(kb)):.2f} ms")
    print(f"adding to a bank of 10,000: {milliseconds_to_add(kb, folder / 'large.kb'):.1f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

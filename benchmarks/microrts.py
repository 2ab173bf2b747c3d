"""Matches in microRTS on table 2, from both sides. A draw or a rival's forfeit is no win.

python benchmarks/microrts.py PART... [--seed N]; the parts are those of PARTS.
"""

import argparse
import time
from collections import Counter
from itertools import product
from random import Random

import numpy as np
from scipy.ndimage import label

import drillmaster
from drillmaster.agent_bridge.games.microrts.install import engine_folder
from drillmaster.curricula.contest import Contest

COMPETITION = {
    "8x8/basesWorkers8x8A": 3000,
    "8x8/FourBasesWorkers8x8": 3000,
    "NoWhereToRun9x8": 4000,
    "16x16/basesWorkers16x16A": 4000,
    "16x16/TwoBasesBarracks16x16": 4000,
    "DoubleGame24x24": 5000,
    "BWDistantResources32x32": 6000,
    "BroodWar/(4)BloodBath.scmB": 8000,
}
UNIT = '<rts.units.Unit type="{}" ID="{}" player="{}" x="{}" y="{}" resources="{}" hitpoints="{}"/>'


def competition(seed):
    return {name: {"map": f"{name}.xml", "max_frames": n} for name, n in COMPETITION.items()}


def walled(seed):
    return {f"walled {n}": {"map": walled_map(Random(f"{seed} {n}"))} for n in range(20)}


def engine_maps(seed):
    """Those up to 32x32."""
    from xml.etree import ElementTree

    folder = engine_folder() / "maps"
    sizes = {path: ElementTree.parse(path).getroot().attrib for path in folder.glob("**/*.xml")}
    small = (p for p, size in sizes.items() if max(int(size["width"]), int(size["height"])) <= 32)
    names = sorted(path.relative_to(folder).as_posix() for path in small)
    return {name: {"map": name} for name in names if name != "melee4x4Mixed2.xml"}  # it is broken


def walled_map(rng):
    """From 10x10 to 24x24, the same when turned half round, with a way between the bases."""
    side = rng.randint(10, 24)
    x, y = rng.randint(1, 3), rng.randint(2, side // 2 - 1)
    camp = [("Base", x + 1, y, 0, 10), ("Worker", x, y, 0, 1)]
    camp += [
        ("Resource", 0, y + at, rng.choice((10, 20, 25)), 1)
        for at in (-2, -1, 0)[: rng.randint(1, 3)]
    ]
    while True:
        walls = np.zeros((side, side), bool)
        for _ in range(side // 3):
            top, left, long = rng.randrange(side), rng.randrange(side), rng.randint(2, side // 2)
            high, wide = rng.sample((long, rng.randint(1, 2)), 2)
            walls[top : top + high, left : left + wide] = True
        walls[max(0, y - 3) : y + 3, : x + 4] = False
        walls |= walls[::-1, ::-1].copy()
        parts = label(~walls)[0]
        is_clear = not any(walls[b, a] for _, a, b, *_ in camp)
        if is_clear and parts[y, x] == parts[-1 - y, -1 - x]:
            break
    units = [
        UNIT.format(kind, 10 * player + n, -1 if held else player, *place, held, hp)
        for n, (kind, a, b, held, hp) in enumerate(camp)
        for player, place in enumerate([(a, b), (side - 1 - a, side - 1 - b)])
    ]
    players = "".join(f'<rts.Player ID="{player}" resources="5"/>' for player in (0, 1))
    return (
        f'<rts.PhysicalGameState width="{side}" height="{side}">'
        f"<terrain>{''.join(map(str, walls.ravel().astype(int)))}</terrain>"
        f"<players>{players}</players><units>{''.join(units)}</units></rts.PhysicalGameState>"
    )


PARTS = {
    "bots": (competition, ["CoacAI", "mayari"], (0, 1), {}),
    "rushes": (competition, ["WorkerRush", "LightRush"], (0, 1), {}),
    "walls": (walled, ["CoacAI", "mayari"], (0, 1), {}),
    "fog": (competition, ["POWorkerRush", "POLightRush"], (0, 1), {"fog": True}),
    "passive": (engine_maps, ["PassiveAI"], (0,), {}),
}


def timed(method, seconds):
    def call(*arguments):
        began = time.thread_time()
        result = method(*arguments)
        seconds.append(time.thread_time() - began)
        return result

    return call


def play(part, seed, knowledge, address):
    maps, opponents, sides, more = PARTS[part]
    for opponent in opponents:
        results, missed = Counter(), []
        for (name, keys), side in product(maps(seed).items(), sides):
            match = {"game": "microrts", "goal": "(won)", "table": 2, "side": side, **keys, **more}
            [outcome] = drillmaster.play(
                match | {"opponent": opponent}, knowledge, seed=seed, connect=address
            )
            result = "forfeit" if outcome.achieved and outcome.cause else outcome.result
            results[result] += 1
            missed += [f"{name} as {side}: {result}"] * (result != "won")
        print(f"{part}, {opponent}: {dict(results)}; {missed}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    frames, analyses = [], []
    Contest.due, Contest.revised = timed(Contest.due, frames), timed(Contest.revised, analyses)
    with drillmaster.serve("microrts") as address:
        began = time.perf_counter()
        lesson = drillmaster.learn(
            "microrts", settings={"table": 2}, seed=options.seed, connect=address
        )
        print(f"learn: {lesson.executions} executions, {time.perf_counter() - began:.0f} s")
        analyses.clear()
        for part, at in product(options.parts, range(options.seeds)):
            play(part, options.seed + at, lesson.knowledge, address)
    usual, most, slowest = 1000 * np.quantile(frames, [0.5, 0.99, 1])
    print(f"frames: median {usual:.1f} ms, 99% within {most:.1f} ms, all within {slowest:.0f} ms")
    print(f"analysis of a map: at most {max(analyses):.1f} s")

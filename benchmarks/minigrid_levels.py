"""MiniGrid: games won on levels that are no stage, with the full grid and under fog.

Run: python benchmarks/minigrid_levels.py [--kb FILE] [--seeds FIRST LAST] [--fog] [LEVEL...].
Without a file it runs `learn minigrid` first. Each win is checked by replaying its commands in the
plain environment. Tune on seeds below 1000.
"""

import argparse
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

import gymnasium
import minigrid  # noqa: F401
from lessons import learned

import drillmaster
from drillmaster.agent_bridge.games.minigrid.game import COMMANDS

LEVELS = (
    *("DoorKey-16x16-v0", "LavaCrossingS11N5-v0", "MultiRoom-N6-v0", "KeyCorridorS6R3-v0"),
    *(
        "BlockedUnlockPickup-v0",
        "LockedRoom-v0",
        "ObstructedMaze-2Dlhb-v1",
        "ObstructedMaze-Full-v1",
    ),
)


def is_won(level, seed, commands):
    env = gymnasium.make(f"MiniGrid-{level}")
    env.reset(seed=seed)
    for command in commands:
        _, reward, terminated, truncated, _ = env.step(COMMANDS.index(command.strip("()")))
        if terminated or truncated:
            return reward > 0
    return False


def played(level, seeds, fog, kb, folder):
    maps, ends = [folder / f"{seed}.yaml" for seed in seeds], [time.process_time()]
    for seed, path in zip(seeds, maps, strict=True):
        keys = f"level: MiniGrid-{level}\nlevel_seed: {seed}\nfog: {fog}"
        path.write_text(f"game: minigrid\n{keys}\ngoal: (won)\n")
    outcomes = drillmaster.play(
        maps, kb, jobs=1, on_outcome=lambda _: ends.append(time.process_time())
    )
    games = dict(zip(seeds, outcomes, strict=True))
    lost = {seed: o for seed, o in games.items() if not is_won(level, seed, o.commands)}
    steps = median(len(outcome.commands) for outcome in outcomes)
    seconds = median(b - a for a, b in pairwise(ends))
    print(
        f"{level:24}{len(seeds) - len(lost):3} of {len(seeds)}; median {steps:.0f} steps, {seconds:.2f} s"
    )
    for seed, outcome in lost.items():
        print(f"    {seed}: {outcome.verdict}, after {len(outcome.commands)} steps", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("levels", nargs="*", default=LEVELS)
    parser.add_argument("--kb")
    parser.add_argument("--seeds", type=int, nargs=2, default=(5000, 5049))
    parser.add_argument("--fog", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        kb = options.kb or learned("minigrid", Path(scratch))
        seeds = range(options.seeds[0], options.seeds[1] + 1)
        for level in options.levels:
            played(level, seeds, options.fog, kb, Path(scratch))


if __name__ == "__main__":
    main()

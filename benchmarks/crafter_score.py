"""Crafter's score on fresh worlds: the geometric mean of how often each achievement is reached.

Run: python benchmarks/crafter_score.py [--kb FILE] [--seeds FIRST LAST] [--jobs N].
Without a file it runs `learn crafter` first. Tune on seeds below 1000.
"""

import argparse
import tempfile
import time
from collections import Counter
from math import expm1, log1p
from pathlib import Path
from statistics import fmean, median

from crafter import constants
from lessons import learned

import drillmaster


def score(outcomes):
    counts = Counter(part.strip("()").split()[0] for o in outcomes for part in o.reached)
    rates = {name: 100 * counts[name] / len(outcomes) for name in constants.achievements}
    return expm1(fmean(map(log1p, rates.values()))), rates


def played(kb, seeds, folder, jobs=1):
    maps, ends = [folder / f"{seed}.yaml" for seed in seeds], [time.perf_counter()]
    for seed, path in zip(seeds, maps, strict=True):
        path.write_text(f"game: crafter\nlevel_seed: {seed}\ngoal: (achievements)\n")

    def tell(outcome):
        ends.append(time.perf_counter())
        own = outcome.after["self"]
        print(
            f"{Path(outcome.map).stem}: {len(outcome.reached)} in {len(outcome.commands)} steps,",
            f"{ends[-1] - ends[-2]:.0f} s; {outcome.verdict};",
            *(f"{name} {own[name]}" for name in ("health", "food", "drink", "energy", "sleeping")),
            flush=True,
        )

    outcomes = drillmaster.play(maps, kb, jobs=jobs, on_outcome=tell)
    return outcomes, jobs * (ends[-1] - ends[0]) / len(maps)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kb")
    parser.add_argument("--seeds", type=int, nargs=2, default=(5000, 5049))
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        kb = options.kb or learned("crafter", Path(scratch))
        seeds = range(options.seeds[0], options.seeds[1] + 1)
        outcomes, seconds = played(kb, seeds, Path(scratch), options.jobs)
    total, rates = score(outcomes)
    print(*(f"{name} {rate:.0f}%" for name, rate in rates.items()), sep=", ")
    steps = median(len(outcome.commands) for outcome in outcomes)
    print(f"score {total:.1f}; a median of {steps:.0f} steps; {seconds:.1f} s a game")


if __name__ == "__main__":
    main()

"""Random games: how many are learned from 1,000 executions, as judged on 1,000 fresh steps.

Run: python benchmarks/random_games.py [--seeds FIRST LAST] [--jobs N] [--show [STEPS]].
A game passes if 99% of its deterministic steps are predicted and its chances are within 0.1.
Tune on seeds below 1000; the default seeds are held out. tests/random_games has the generator.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path
from statistics import median

from joblib import Parallel, delayed

from drillmaster.kb.events import WORLD
from drillmaster.render.as_text import knowledge_lines

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from random_games import generate
from random_games.scoring import TOLERANCE, score


def diagnosis(result, shown):
    """The true and the learned rules, and a few of each command's mispredicted steps."""
    rules = generate(result.seed)
    yield str(rules)
    yield from knowledge_lines(result.knowledge, [*rules.commands, WORLD])
    for name in rules.commands:
        misses = [(step, p) for step, p in result.misses if step.trace.command[0] == name]
        for step, p in misses[:shown]:
            yield f"missed: true {step.probability:.2f}, learned {p:.2f}: {step}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(11_000, 11_199))
    parser.add_argument("--executions", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--show", type=int, nargs="?", const=2, help="diagnose failing games")
    options = parser.parse_args()
    seeds = range(options.seeds[0], options.seeds[1] + 1)
    jobs = Parallel(options.jobs, return_as="generator")
    passed, strictly, sure, fair, seconds = 0, 0, 0, 0, []
    for result in jobs(delayed(score)(seed, options.executions) for seed in seeds):
        rules = generate(result.seed)
        worst = max(map(result.chance_error, rules.commands))
        misses = Counter(step.trace.command[0] for step, _ in result.misses)
        print(
            f"{result.seed:5} {'pass' if result.passed else 'FAIL'} {rules.words.space:5}",
            f"predicted {result.predicted:6.1%}, chances off by {result.chance_error():.3f}",
            f"(worst command {worst:.3f}), {result.seconds:.1f} s",
            *(f"{name}:{count}" for name, count in misses.most_common()),
            flush=True,
        )
        if options.show is not None and not result.passed:
            print(*diagnosis(result, options.show), sep="\n")
        passed += result.passed
        strictly += result.passed and worst <= TOLERANCE
        sure += result.predicted >= 0.99
        fair += result.chance_error() <= TOLERANCE
        seconds.append(result.seconds)
    print(f"{passed} of {len(seeds)} games pass; {strictly} with each command's chances within 0.1")
    print(f"{sure} reach 99% of the deterministic steps, and {fair} have chances within 0.1")
    print(f"learning took a median of {median(seconds):.1f} s, and at most {max(seconds):.1f} s")


if __name__ == "__main__":
    main()

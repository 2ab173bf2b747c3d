"""`explore` and then `play` on PDDLGym's domains with chance, beside the best policy.

    python benchmarks/exploring_chance.py FOLDER [--only DOMAIN] [--seed N] [--games N]

FOLDER holds DOMAIN.pddl, with problems to explore in DOMAIN/ and others to play in DOMAIN_test/.
The best policy comes from value iteration on the true domain, which shares no code with Drillmaster.
"""

import argparse
import time
from collections import defaultdict
from itertools import product
from math import prod
from pathlib import Path
from statistics import fmean

import numpy as np
from simulator import Task, conjuncts, written

import drillmaster

DOMAINS = ("tireworld", "explodingblocks")


def outcomes(effect):
    """Pairs of a probability and a list of literals."""
    draws = []
    for part in conjuncts(effect):
        if part[0] == "probabilistic":
            branches = list(zip(part[1::2], map(conjuncts, part[2::2]), strict=True))
            draws.append([*branches, (1 - sum(part[1::2]), [])])
        else:
            draws.append([(1, [part])])
    for drawn in product(*draws):
        yield prod(p for p, _ in drawn), [each for _, literals in drawn for each in literals]


def best_chance(task):
    """Of reaching the goal. A state is a set of facts, as the bits of a number."""
    bits = defaultdict(lambda: 1 << len(bits))

    def masks(literals, env):
        found = [0, 0]
        for literal in literals:
            atom = literal[1] if literal[0] == "not" else literal
            found[literal[0] == "not"] |= bits[tuple(env.get(word, word) for word in atom)]
        return found

    actions = [
        (
            *masks(conjuncts(action[":precondition"]), env),
            [(p, *masks(literals, env)) for p, literals in outcomes(action[":effect"])],
        )
        for action in task.actions.values()
        for env in task.bindings(action[":parameters"], {})
    ]
    goal, states = masks(conjuncts(task.goal), {})[0], [masks(task.start, {})[0]]
    numbers, sources, links = {states[0]: 0}, [], []
    for number, state in enumerate(states):
        for needed, barred, results in actions if state & goal != goal else ():
            if state & needed == needed and not state & barred:
                for p, added, deleted in results:
                    if (after := state & ~deleted | added) not in numbers:
                        numbers[after] = len(states)
                        states.append(after)
                    links.append((len(sources), numbers[after], p))
                sources.append(number)
    choices, targets, chances = map(np.array, zip(*links, strict=True))
    values, total = np.array([state & goal == goal for state in states], float), -1
    while total + 1e-9 < (total := values.sum()):
        np.maximum.at(values, sources, np.bincount(choices, chances * values[targets]))
    return values[0]


def compared(task, knowledge):
    """Each true outcome with its probability, and that of the events with just those effects."""
    for name, action in task.actions.items():
        events = [event for event in knowledge.by_command.get(name, ()) if event.success]
        for p, literals in outcomes(action[":effect"]):
            effects = sorted(map(written, literals))
            same = (e for e in events if sorted(map(written, e.effects)) == effects)
            yield name, p, [event.probability for event in same]


def share_achieved(knowledge, truth, problem, seeds):
    outcomes = drillmaster.play(problem, knowledge, simulate=truth, seeds=seeds, jobs=1)
    return fmean(outcome.achieved for outcome in outcomes)


def measure(domain, options):
    truth, began = options.folder / f"{domain}.pddl", time.process_time()
    practice, tests = (sorted(options.folder.glob(f"{domain}{s}/*.pddl")) for s in ("", "_test"))
    found = drillmaster.explore(practice, budget=options.budget, simulate=truth, seed=options.seed)
    print(f"{domain}: {found.executions} executions, {time.process_time() - began:.0f} s")
    for name, true, learned in compared(Task(truth, practice[0]), found.knowledge):
        print(f"  {name:12} {true:.2f}, learned as {learned}", flush=True)
    rows = []
    for problem in tests if options.games else ():
        seeds = range(options.seed * options.games, (options.seed + 1) * options.games)
        share = share_achieved(found.knowledge, truth, problem, seeds)
        rows.append((share, best_chance(Task(truth, problem))))
        print("  {:12} {:.2f} of games; at best {:.3f}".format(problem.stem, *rows[-1]), flush=True)
    if rows:
        print("  mean         {:.3f}; at best {:.3f}".format(*np.mean(rows, axis=0)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=DOMAINS, metavar="DOMAIN")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--budget", type=int, default=1000)
    parser.add_argument("--games", type=int, default=100, help="on each test problem")
    options = parser.parse_args()
    for domain in options.only:
        measure(domain, options)


if __name__ == "__main__":
    main()

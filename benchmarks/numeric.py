"""Numeric domains: the share of held-out steps accepted, and ENHSP on the learned model.

Run: python benchmarks/numeric.py FOLDER [--solve]. FOLDER has a folder for each domain of
numeric-sam, with domain.pddl and trajectories. --solve needs unified-planning and up-enhsp.
"""

import sys
import tempfile
from functools import cache
from pathlib import Path
from random import Random
from statistics import fmean

from simulator import Task, parse

import drillmaster

SPLITS = range(100, 110)
PROBLEMS = 12


@cache
def transitions(path):
    parts = parse(path)
    states = [
        dict(fact[1:] if fact[0] == "=" else (fact, True) for fact in part[1:])
        for part in parts[::2]
    ]
    return list(zip(states, (part[1] for part in parts[1::2]), states[1:], strict=False))


def accepted(learned, paths):
    """For each step, whether the exported domain allows it and foretells the next state."""
    for path in paths:
        task = Task(learned, path.with_suffix(".pddl"))
        for state, step, seen in transitions(path):
            after = task.after(step, state) or {}
            yield after.keys() == seen.keys() and all(abs(after[k] - seen[k]) < 1e-6 for k in seen)


def solve(domain, truth, problem):
    """Whether ENHSP finds a plan, and whether it is valid in the true domain."""
    from unified_planning import shortcuts as up
    from unified_planning.io import PDDLReader

    up.get_environment().credits_stream = None
    reader = PDDLReader()
    task, real = (reader.parse_problem(str(d), str(problem)) for d in (domain, truth))
    with up.OneshotPlanner(name="enhsp") as planner:
        plan = planner.solve(task, timeout=10).plan
    if plan is None or domain == truth:
        return plan is not None, True
    lines = [f"({a.action.name} {' '.join(map(str, a.actual_parameters))})" for a in plan.actions]
    with up.PlanValidator(name="sequential_plan_validator") as validator:
        return True, bool(
            validator.validate(real, reader.parse_plan_string(real, "\n".join(lines)))
        )


def measure(folder, learned):
    truth, files = folder / "domain.pddl", sorted(folder.glob("*.trajectory"))
    shares = {3: [], 10: []}
    for split in SPLITS:
        Random(split).shuffle(files)
        for size, found in shares.items():
            drillmaster.export(drillmaster.watch(files[:size], domain=truth).knowledge, learned)
            found.append(fmean(accepted(learned, files[10:])))
    results = (f"from {n}: {fmean(s):.3f} (least {min(s):.3f})" for n, s in shares.items())
    print(folder.name, *results, flush=True)
    if "--solve" in sys.argv:
        problems = [path.with_suffix(".pddl") for path in files[10 : 10 + PROBLEMS]]
        ours, best = ([solve(d, truth, problem) for problem in problems] for d in (learned, truth))
        solved, invalid = sum(s for s, _ in ours), sum(not valid for _, valid in ours)
        print(f"  solves {solved}, the true domain {sum(s for s, _ in best)}; {invalid} invalid")


for folder in sorted(path.parent for path in Path(sys.argv[1]).glob("*/domain.pddl")):
    with tempfile.TemporaryDirectory() as scratch:
        measure(folder, Path(scratch, "learned.pddl"))

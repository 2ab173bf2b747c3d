"""Numeric domains: the share of held-out steps accepted, and ENHSP on the learned model.

Run: python benchmarks/numeric.py FOLDER [--solve]. FOLDER has a folder for each domain of
numeric-sam, with domain.pddl and trajectories. --solve needs unified-planning and up-enhsp.
"""

import operator
import sys
import tempfile
from pathlib import Path
from random import Random
from statistics import fmean

import drillmaster
from drillmaster.kb.pddl.trajectory import read_trajectory
from drillmaster.learner.relational.experience import key

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "not": operator.not_}
OPERATORS |= {">=": operator.ge, "<=": operator.le, "=": operator.eq}
SPLITS = range(100, 110)
PROBLEMS = 12


def value(expr, state, names):
    if not isinstance(expr, tuple):
        return expr
    if expr[0] in OPERATORS:
        return OPERATORS[expr[0]](*(value(part, state, names) for part in expr[1:]))
    return state.get(key(expr, names)) or 0


def accepted(knowledge, paths):
    """For each step, whether the model allows it and foretells its numbers."""
    for recording in (r for path in paths for r in read_trajectory(path, knowledge.schema)):
        state = recording.start
        for (name, *arguments), changes in recording.steps:
            variables = [p.variable for p in knowledge.schema.command[name].parameters]
            names, after = dict(zip(variables, arguments, strict=True)), state | changes
            yield any(fits(event, state, after, names) for event in knowledge.by_command[name])
            state = after


def fits(event, state, after, names):
    signs = {"increase": "+", "decrease": "-"}
    results = [(e[1], (signs[e[0]], *e[1:])) for e in event.effects if e[0] in signs]
    right = all(
        abs(value(term, after, names) - value(new, state, names)) < 1e-6 for term, new in results
    )
    return right and all(value(p.relation, state, names) for p in event.preconditions)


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


for folder in sorted(path.parent for path in Path(sys.argv[1]).glob("*/domain.pddl")):
    truth, files, shares = (
        folder / "domain.pddl",
        sorted(folder.glob("*.trajectory")),
        {3: [], 10: []},
    )
    for split in SPLITS:
        Random(split).shuffle(files)
        for size, found in shares.items():
            knowledge = drillmaster.watch(files[:size], domain=truth).knowledge
            found.append(fmean(accepted(knowledge, files[10:])))
    print(
        folder.name,
        *(f"from {n}: {fmean(s):.3f} (least {min(s):.3f})" for n, s in shares.items()),
        flush=True,
    )
    if "--solve" in sys.argv:
        with tempfile.TemporaryDirectory() as scratch:
            drillmaster.export(knowledge, learned := Path(scratch, "learned.pddl"))
            problems = [path.with_suffix(".pddl") for path in files[10 : 10 + PROBLEMS]]
            ours, best = (
                [solve(d, truth, problem) for problem in problems] for d in (learned, truth)
            )
        solved, invalid = sum(s for s, _ in ours), sum(not valid for _, valid in ours)
        print(
            f"  solves {solved}, the true domain {sum(s for s, _ in best)}; {invalid} invalid",
            flush=True,
        )

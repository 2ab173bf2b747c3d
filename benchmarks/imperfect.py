"""AMLGym's trajectories with facts flipped or hidden, and the errors of a domain learned from them.

As in NOLAM's and OffLAM's own traces, a state lists every well-typed fact as true or false, and each
is flipped or hidden by a draw of its own. Their parsers take quadratic time, so on a large map the
false facts are those about the objects of the steps before and after, as in AMLGym's adapters.
"""

from collections import defaultdict
from itertools import product
from random import Random

from simulator import Task, conjuncts, keyed, parse, typed, written

MAX_FACTS = 1000  # of a map whose states are listed in full


def observation(trajectory, truth, problem, flipped, hidden):
    task, rng = Task(truth, problem), Random(trajectory.name)
    parts = parse(trajectory)[1:]
    states, steps = parts[::2], [part[1] for part in parts[1::2]]
    if not problem.stat().st_size:  # as some of visitall's are; it has one type
        names = {name: None for state in states for fact in state[1:] for name in fact[1:]}
        task.members = defaultdict(lambda: names)
    every = facts_about(task, task.members["object"])
    constants = [n for part in parse(truth) if part[0] == ":constants" for n, _ in typed(part[1:])]
    lines = ["(observation"]
    for at, (_, *true) in enumerate(states):
        near = {name for step in steps[max(at - 1, 0) : at + 1] for name in step[1:]}
        listed = every if len(every) <= MAX_FACTS else facts_about(task, {*near, *constants})
        values = dict.fromkeys(listed, False) | dict.fromkeys(true, True)
        seen = [
            (f, v != (rng.random() < flipped)) for f, v in values.items() if rng.random() >= hidden
        ]
        lines.append(f"(:state {' '.join(written(f if v else ('not', f)) for f, v in seen)})")
        lines += [written((":action", step)) for step in steps[at : at + 1]]
    return "\n\n".join([*lines, ")"])


def facts_about(task, names):
    return [
        (symbol, *arguments)
        for symbol, slots in task.predicates.items()
        for arguments in product(*([n for n in task.objects(k) if n in names] for _, k in slots))
    ]


def parts_of(domain):
    """Each precondition and effect, with its action's parameters numbered."""

    def renamed(expr, names):
        return (
            tuple(renamed(e, names) for e in expr)
            if isinstance(expr, tuple)
            else names.get(expr, expr)
        )

    found = set()
    for action in (part for part in parse(domain) if part[0] == ":action"):
        body, name = keyed(action), action[1].replace("_", "-")
        names = {v: f"?{at}" for at, (v, _) in enumerate(typed(body.get(":parameters", ())), 1)}
        for key in (":precondition", ":effect"):
            found |= {(name, key, renamed(part, names)) for part in conjuncts(body.get(key, ()))}
    return found


def errors(learned, truth):
    """What is wrong, and what is missing."""
    ours, real = parts_of(learned), parts_of(truth)
    return sorted(ours - real, key=written), sorted(real - ours, key=written)


def is_negative_precondition(part):
    return part[1] == ":precondition" and part[2][0] == "not"

"""Compares what the curriculum `crafter` teaches with the rules in the package's data.yaml.

    python benchmarks/crafter_rules.py [--changed] [--kb FILE] SEED...

With `--changed`, each seed draws other recipes, tools and walkable kinds, and swaps two actions.
With `--kb`, it checks that knowledge base and learns nothing.
"""

import argparse
import time
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

from crafter import constants

import drillmaster
from drillmaster.agent_bridge.games.crafter.game import Crafter
from drillmaster.kb.notation import effect_expression, expression
from drillmaster.kb.operators import operators
from drillmaster.kb.relations import text

AHEAD = ("terrain", ("ahead_x", "self"), ("ahead_y", "self"))
FACED = ("faced", "self")
X, Y = ("x", "self"), ("y", "self")
MOVES = {  # the facing, the step, and the cell that it leads to
    "move_left": ("west", ("decrease", X, 1), (("-", X, 1), Y)),
    "move_right": ("east", ("increase", X, 1), (("+", X, 1), Y)),
    "move_up": ("north", ("decrease", Y, 1), (X, ("-", Y, 1))),
    "move_down": ("south", ("increase", Y, 1), (X, ("+", Y, 1))),
}
AWAKE = ("or", ("not", ("sleeping", "self")), (">=", ("energy", "self"), 9))
GOODS = ("sapling", "wood", "stone", "coal", "iron", "diamond", "drink")


def gain(item, amount):
    return ("increase", (item, "self"), amount, ("up_to", ("limit", "self")))


def having(items):
    return [(">=", (item, "self"), amount) for item, amount in items.items()]


def spending(items):
    return [("decrease", (item, "self"), amount) for item, amount in items.items()]


def one_of(cell, kinds):
    return ("or", *(("=", cell, kind) for kind in kinds))


def true_rules():
    """Each way in which a command works: its name, needs and effects, and whether it is sure."""
    vacant = ("=", FACED, "nothing")
    for name, (facing, step, cell) in MOVES.items():
        ground, free = ("terrain", *cell), ("=", ("occupant", *cell), "nothing")
        walk = ("when", ("and", free, one_of(ground, [*constants.walkable, "lava"])), step)
        burn = ("when", ("and", free, ("=", ground, "lava")), ("=", ("health", "self"), 0))
        yield name, [], [("=", ("facing", "self"), facing), walk, burn], True
    for kind, rule in constants.collect.items():
        effects = [gain(*pair) for pair in rule["receive"].items()]
        effects += [(f"collect_{item}", "self") for item in rule["receive"]]
        effects += [("assign", AHEAD, rule["leaves"])] * (rule["leaves"] != kind)
        needs = [("=", AHEAD, kind), vacant, *having(rule["require"])]
        yield "do", needs, effects, "probability" not in rule
    for kind, rule in constants.place.items():
        effects = [*spending(rule["uses"]), (f"place_{kind}", "self")]
        effects += [("assign", AHEAD, kind)] if rule["type"] == "material" else planted(kind)
        needs = [one_of(AHEAD, rule["where"]), vacant, *having(rule["uses"])]
        yield f"place_{kind}", needs, effects, True
    for item, rule in constants.make.items():
        needs = [*having(rule["uses"]), *(("nearby", "self", kind) for kind in rule["nearby"])]
        effects = [*spending(rule["uses"]), gain(item, rule["gives"]), (f"make_{item}", "self")]
        yield f"make_{item}", needs, effects, True


def rules_in_code():
    """Those that data.yaml does not hold."""
    gone, kind = ("not", ("present", FACED)), ("type", FACED)
    yield "do", [("=", kind, "cow")], [gone, gain("food", 6), ("eat_cow", "self")], False
    for foe in ("zombie", "skeleton"):
        yield "do", [("=", kind, foe)], [gone, (f"defeat_{foe}", "self")], False
    eaten = [("not", ("ripe", FACED)), gain("food", 4), ("eat_plant", "self")]
    yield "do", [("=", kind, "plant"), ("ripe", FACED)], eaten, True
    yield "sleep", [("<=", ("energy", "self"), 8)], [("sleeping", "self")], False


def planted(kind):
    place = [("=", (axis, "?new"), (f"ahead_{axis}", "self")) for axis in "xy"]
    return [("create", "?new", kind), *place, ("present", "?new"), ("not", ("ripe", "?new"))]


def spelled(part):
    """In one spelling, whatever the order of its parts."""
    match part:
        case ("and" | "or", only):
            return spelled(only)
        case ("and" | "or" as joint, *parts):
            return f"({joint} {' '.join(sorted(map(spelled, parts)))})"
        case (">", amount, int(bound)):
            return spelled((">=", amount, bound + 1))
        case tuple():
            return f"({' '.join(map(spelled, part))})"
    return text(part)


def line(name, needs, effects):
    return f"{name}: {spelled(('and', *needs))} => {spelled(('and', *effects))}"


def faults(knowledge, swapped=(), awake=True):
    """The rules that the events lack, and the events that are no rule. Empty if they agree."""
    other = dict(zip(swapped, reversed(swapped), strict=True))
    learned = {}
    for _, operator in operators(knowledge):
        needs = map(expression, (*operator.preconditions, *operator.presumptions))
        needs = [need for need in needs if awake or spelled(need) != spelled(AWAKE)]
        effects = [effect_expression(effect, knowledge.schema) for effect in operator.effects]
        if ("not", ("present", FACED)) in effects:  # a sword makes a kill likelier
            needs = [need for need in needs if "_sword" not in text(need)]
        if ("sleeping", "self") in effects:  # a player who starves may wake at once
            needs = [n for n in needs if "(food " not in text(n) and "(drink " not in text(n)]
        if operator.command:
            name = other.get(operator.command, operator.command)
            learned[line(name, needs, effects)] = expression(operator.chance)
    rules = {
        line(name, [*needs, *[AWAKE] * awake], effects): is_sure
        for name, needs, effects, is_sure in (*true_rules(), *rules_in_code())
        if other.get(name, name) in knowledge.executions
    }
    return [
        *(f"missing {rule}" for rule in rules if rule not in learned),
        *(f"extra   {rule}" for rule in learned if rule not in rules),
        *(f"unsure  {r}" for r, is_sure in rules.items() if is_sure and learned.get(r, 1) != 1),
    ]


@contextmanager
def changed_rules(seed):
    """Gives two actions to swap."""
    rng, rules = (
        Random(seed),
        {k: deepcopy(getattr(constants, k)) for k in ("collect", "place", "make")},
    )

    def some(names, least, most):
        return rng.sample(list(names), rng.randint(least, most))

    def amounts(names, least, most, highest):
        return {name: rng.randint(1, highest) for name in some(names, least, most)}

    for kind in ("tree", "stone", "coal", "iron", "diamond"):
        rule = rules["collect"][kind]
        rule["require"] = amounts(constants.make, 0, 2, 2)
        rule["receive"] = amounts(rule["receive"], 1, 1, 2)
    for kind, rule in rules["place"].items():
        rule["uses"] = amounts(GOODS, 1, 2, 4)
        rule["where"] = some([k for k in constants.materials if k != kind], 1, 5)
    for rule in rules["make"].values():
        rule["uses"], rule["gives"] = amounts(GOODS, 1, 3, 3), rng.randint(1, 2)
        rule["nearby"] = some(("table", "furnace", "water", "tree"), 0, 2)
    walkable = ["grass", *some(("path", "sand", "water", "tree", "table"), 1, 3)]
    with patch.multiple(constants, walkable=walkable, **rules):
        yield tuple(rng.sample(constants.actions, 2))


def taught(curriculum, kb, seed=0, swapped=()):
    """The game runs in this process, so that it has the rules as they now are."""
    other = dict(zip(swapped, reversed(swapped), strict=True))

    class Swapped(Crafter):
        def action(self, command):
            return super().action((other.get(command[0], command[0]),))

    drillmaster.learn(curriculum, kb, seed=seed, connect=Swapped)
    return drillmaster.load(kb)


def report(seed, swapped=()):
    start = time.process_time()
    with TemporaryDirectory() as folder:
        knowledge = taught("crafter", Path(folder) / "crafter.kb", seed, swapped)
    found, steps = faults(knowledge, swapped), sum(knowledge.executions.values())
    took = time.process_time() - start
    print(f"seed {seed}: {len(found)} faults, {steps} steps, {took:.0f} s", *swapped)
    print(*found, sep="\n", end="\n" * bool(found), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int)
    parser.add_argument("--changed", action="store_true")
    parser.add_argument("--kb")
    options = parser.parse_args()
    if options.kb:
        print(*faults(drillmaster.load(options.kb)) or ["no faults"], sep="\n")
    for seed in options.seeds:
        if options.changed:
            with changed_rules(seed) as swapped:
                report(seed, swapped)
        else:
            report(seed)


if __name__ == "__main__":
    main()

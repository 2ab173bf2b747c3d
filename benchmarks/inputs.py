"""Inputs of any size, for the other benchmarks."""

from random import Random

import yaml

from drillmaster.api.knowledge import rebuild
from drillmaster.curricula.bank import Bank
from drillmaster.curricula.curriculum import SHIPPED
from drillmaster.kb.runs import Writer
from drillmaster.kb.sources import Source, saved
from drillmaster.kb.store import Store

DOMAIN = """(define (domain ring) (:types cell) (:predicates (at ?c - cell) (next ?a ?b - cell))
  (:functions (steps)) (:action walk :parameters (?from ?to - cell)))"""


def write_walks(folder, files, steps):
    """A PDDL domain, then its trajectories."""
    (domain := folder / "ring.pddl").write_text(DOMAIN)
    ring = " ".join(f"(next c{n} c{(n + way) % 10})" for n in range(10) for way in (1, -1))
    paths = [folder / f"walk-{steps}-{number}" for number in range(files)]
    for number, path in enumerate(paths):
        dice, here = Random(number), 0
        with path.open("w") as file:
            file.write(f"(:trajectory (:state (at c0) (= (steps) 0) {ring})\n")
            for step in range(1, steps + 1):
                there = (here + dice.choice((1, -1))) % 10
                state = f"(:state (at c{there}) (= (steps) {step}) {ring})"
                file.write(f"(:action (walk c{here} c{there})) {state}\n")
                here = there
            file.write(")")
    return domain, *paths


def write_course(path, times):
    """The first five stages of `combat`, so many times over."""
    data = yaml.safe_load((SHIPPED / "combat.yaml").read_text())
    path.write_text(yaml.safe_dump(data | {"stages": data["stages"][:5] * times}))
    return path


def write_bank(source, path, size):
    """A knowledge base of so many executions, copied from another in stages of 200."""
    with Store(source) as known, Store(path, known.schema) as store, store.transaction():
        writer = Writer(store, saved(store, Source("play", "copies")))
        bank, count = Bank(store, writer=writer), sum(known.executions().values())
        for n in range(size):
            bank.add(known.trace(1 + n % count), f"part {n // 200}", "trial")
        rebuild(store)
    return path

"""Watching a million steps, and the report on 10,000 executions.  Run: python benchmarks/watching.py"""

import tempfile
from pathlib import Path
from random import Random

from speed import command_line

import drillmaster
from kb.store import Store
from learner.bank import Bank

DOMAIN = """(define (domain ring) (:types cell) (:predicates (at ?c - cell) (next ?a ?b - cell))
  (:functions (steps)) (:action walk :parameters (?from ?to - cell)))"""


def write_walk(path, steps):
    dice, here = Random(0), 0
    ring = " ".join(f"(next c{n} c{(n + way) % 10})" for n in range(10) for way in (1, -1))
    with path.open("w") as file:
        file.write(f"(:trajectory (:state (at c0) (= (steps) 0) {ring})\n")
        for step in range(1, steps + 1):
            there = (here + dice.choice((1, -1))) % 10
            file.write(
                f"(:action (walk c{here} c{there})) (:state (at c{there}) (= (steps) {step}) {ring})\n"
            )
            here = there
        file.write(")")


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    (folder / "ring.pddl").write_text(DOMAIN)
    for steps in (100_000, 1_000_000):
        write_walk(folder / "walk", steps)
        words = (
            "watch",
            folder / "walk",
            "--domain",
            folder / "ring.pddl",
            "--kb",
            folder / f"{steps}.kb",
        )
        print(f"{steps:,} steps:", command_line(*words, repeats=1), flush=True)
    count = drillmaster.learn("combat", folder / "large.kb").executions
    with Store(folder / "large.kb") as store, store.source("copies", ""):
        bank = Bank(store)
        for n in range(count, 10_000):
            bank.add(store.trace(1 + n % count), f"copy {n // 2000}", "trial")
        bank.save()
    print(
        "report on 10,000:",
        command_line("report", "--kb", folder / "large.kb", "-o", folder / "a.html", repeats=1),
    )
    print(f"its size: {(folder / 'a.html').stat().st_size / 1e6:.1f} MB")

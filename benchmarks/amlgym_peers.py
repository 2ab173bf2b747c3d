"""Drillmaster beside AMLGym's learners, by AMLGym's own metrics.

Run it in an environment that has both Drillmaster and amlgym (install torch's CPU build first):
    python benchmarks/amlgym_peers.py [--solve] [PEER...]
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

from amlgym import benchmarks, metrics
from amlgym.algorithms import get_algorithm
from amlgym.util.util import empty_domain

import drillmaster

DOMAINS = sorted(os.listdir(Path(benchmarks.__file__).parent / "trajectories" / "learning"))


def ours(signature, trajectories):
    drillmaster.export(drillmaster.watch(trajectories, domain=signature).knowledge, "learned.pddl")


def peer(name):
    def learn(signature, trajectories):
        Path("learned.pddl").write_text(get_algorithm(name).learn(signature, trajectories))

    return learn


def measure(name, learn, solve):
    rows, solved = [], [0.0, 0.0, 0.0]
    for domain in DOMAINS:
        truth, trajectories = (
            benchmarks.get_domain_path(domain),
            benchmarks.get_trajectories_path(domain),
        )
        signature = empty_domain(truth, "signature.pddl")
        start = time.process_time()
        learn(signature, trajectories)
        seconds = time.process_time() - start
        scores = [
            m("learned.pddl", truth)["mean"]
            for m in (metrics.syntactic_precision, metrics.syntactic_recall)
        ]
        rows.append((*scores, seconds))
        if solve:
            problems = benchmarks.get_problems_path(domain, "solving")
            got, best = (
                metrics.problem_solving(m, truth, problems, timeout=20, show_progress=False)
                for m in ("learned.pddl", truth)
            )
            counts = (got["solving_ratio"], best["solving_ratio"], got["false_plans_ratio"])
            solved = [
                total + share * len(problems) for total, share in zip(solved, counts, strict=True)
            ]
            print(domain, *scores, *counts, flush=True)
    precision, recall, seconds = zip(*rows, strict=True)
    means = f"precision {fmean(precision):.3f}, recall {fmean(recall):.3f}"
    print(f"{name}: {means}, {sum(seconds):.2f} CPU s")
    if solve:
        print(
            "solved {:.0f} where the true domain solves {:.0f}; {:.0f} invalid plans".format(
                *solved
            )
        )


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)  # the peers delete ./tmp
    measure("Drillmaster", ours, "--solve" in sys.argv)
    for peer_name in (word for word in sys.argv[1:] if word != "--solve"):
        measure(peer_name, peer(peer_name), False)

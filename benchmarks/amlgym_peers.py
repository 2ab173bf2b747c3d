"""Drillmaster beside AMLGym's learners, by AMLGym's own metrics.

Run it in an environment that has both Drillmaster and amlgym (install torch's CPU build first):
    python benchmarks/amlgym_peers.py [--solve] [PEER...]
    python benchmarks/amlgym_peers.py --imperfect flipped|hidden [--keep FOLDER] [--show]

The second flips 10% of the facts, against NOLAM, which is told the rate; or hides half of them,
against OffLAM. It counts wrong and missing preconditions and effects. FOLDER keeps the files and
the peers' domains for later runs.
"""

import argparse
import contextlib
import multiprocessing
import os
import resource
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

from amlgym import benchmarks, metrics
from amlgym.algorithms import get_algorithm
from amlgym.util.util import empty_domain
from imperfect import errors, is_negative_precondition, observation
from simulator import written

import drillmaster

DOMAINS = sorted(os.listdir(Path(benchmarks.__file__).parent / "trajectories" / "learning"))
FAULTS = {"flipped": ("NOLAM", 0.1, 0), "hidden": ("OffLAM", 0, 0.5)}
PEER_SECONDS = 300  # of processor time, for one domain


def ours(signature, trajectories):
    Path("learned.pddl").unlink(missing_ok=True)
    drillmaster.export(drillmaster.watch(trajectories, domain=signature).knowledge, "learned.pddl")


def peer(name):
    def learn(signature, trajectories):
        Path("learned.pddl").write_text(get_algorithm(name).learn(signature, trajectories))

    return learn


def measure(name, learn, domains, solve):
    rows, solved = [], [0.0, 0.0, 0.0]
    for domain in domains:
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


def spoiled(domain, fault, folder):
    """Writes the domain's signature and imperfect trajectories, unless they are there."""
    truth, signature = Path(benchmarks.get_domain_path(domain)), folder / "signature.pddl"
    if not signature.exists():
        folder.mkdir(parents=True, exist_ok=True)
        problems = benchmarks.get_problems_path(domain, "learning")
        problems = {Path(path).name.split("_")[0]: Path(path) for path in problems}
        for path in map(Path, benchmarks.get_trajectories_path(domain)):
            seen = observation(path, truth, problems[path.name.split("_")[0]], *FAULTS[fault][1:])
            (folder / f"{path.name}.trajectory").write_text(seen)
        empty_domain(str(truth), str(signature))
    return str(signature), sorted(map(str, folder.glob("*.trajectory")))


def run_peer(fault, signature, files, out):
    """Their own entry points, since AMLGym's adapters take an unlisted fact to be false."""
    from nolam.algorithm.Learner import Learner
    from offlam.algorithm import learn

    resource.setrlimit(resource.RLIMIT_CPU, (PEER_SECONDS, PEER_SECONDS))
    with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
        if fault == "flipped":
            out.write_text(str(Learner().learn(signature, files, e=FAULTS[fault][1])))
        else:
            out.write_text(learn(signature, files))


def compare(fault, domains, keep, show):
    rival, totals = FAULTS[fault][0], Counter()
    for domain in domains:
        signature, files = spoiled(domain, fault, folder := keep / fault / domain)
        if not (theirs := folder / f"{rival}.pddl").exists():
            theirs.touch()  # it stays empty if the peer fails
            process = multiprocessing.Process(
                target=run_peer, args=(fault, signature, files, theirs)
            )
            process.start()
            process.join()
        start = time.process_time()
        ours(signature, files)
        seconds, truth = time.process_time() - start, Path(benchmarks.get_domain_path(domain))
        wrong, missing = errors(Path(shutil.copy("learned.pddl", folder)), truth)
        print(f"{domain}: {len(wrong)} wrong, {len(missing)} missing, {seconds:.1f} s;", end=" ")
        if theirs.stat().st_size:
            extra, lacking = errors(theirs, truth)
            negative = sum(map(is_negative_precondition, extra))
            print(f"{rival} {len(extra)} ({negative} negative preconditions), {len(lacking)}")
            totals.update(ours=len(wrong + missing), theirs=len(extra + lacking), negative=negative)
        else:
            print(f"{rival} failed, so the domain is not counted")
        for sign, parts in (("+", wrong), ("-", missing)) if show else ():
            print(*(f"    {sign} {written(part)}\n" for part in parts), sep="", end="", flush=True)
    print(
        f"{fault}: Drillmaster makes {totals['ours']} errors and {rival} {totals['theirs']}, "
        f"of which {totals['negative']} are negative preconditions"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="*")
    parser.add_argument("--solve", action="store_true")
    parser.add_argument("--imperfect", choices=FAULTS)
    parser.add_argument("--keep", type=lambda folder: Path(folder).resolve())
    parser.add_argument("--show", action="store_true", help="list Drillmaster's errors")
    parser.add_argument("--only", nargs="+", choices=DOMAINS, default=DOMAINS, metavar="DOMAIN")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):  # peers delete ./tmp
        if options.imperfect:
            compare(options.imperfect, options.only, options.keep or Path(scratch), options.show)
            return
        measure("Drillmaster", ours, options.only, options.solve)
        for name in options.peers:
            measure(name, peer(name), options.only, False)


if __name__ == "__main__":
    main()

"""`explore` beside OLAM on AMLGym's domains, from one problem each, by AMLGym's own metrics.

Run it in an environment that has both Drillmaster and amlgym (install torch's CPU build first):
    python benchmarks/exploring_pddl.py [--problem N] [--no-olam] [--keep FOLDER] [--show]

Drillmaster runs twice: until it is sure, and with twice the executions that OLAM took. Its time
includes the game's process. FOLDER keeps OLAM's results for later runs.
"""

import argparse
import contextlib
import json
import multiprocessing
import os
import signal
import tempfile
import time
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from amlgym import benchmarks, metrics
from amlgym.util.util import empty_domain
from imperfect import errors
from simulator import written

import drillmaster

DOMAINS = sorted(os.listdir(Path(benchmarks.__file__).parent / "trajectories" / "learning"))
OLAM_SECONDS = 240  # of processor time, for one domain
BUDGET = 1000


class Result(NamedTuple):
    precision: float
    recall: float
    executions: int
    seconds: float

    def __str__(self):
        return "{:.3f} {:.3f} {:4.0f} executions {:5.1f} s".format(*self)


def seconds():
    """Of this process and its children, since OLAM's planner and our game run in their own."""
    own = os.times()
    return time.process_time() + own.children_user + own.children_system


def scored(truth, executions, spent):
    measures = (metrics.syntactic_precision, metrics.syntactic_recall)
    return Result(*(float(m("learned.pddl", truth)["mean"]) for m in measures), executions, spent)


def ours(truth, problem, budget):
    Path("learned.pddl").unlink(missing_ok=True)
    start = seconds()
    found = drillmaster.explore(problem, budget=budget, simulate=truth)
    spent = seconds() - start
    drillmaster.export(found.knowledge, "learned.pddl")
    return scored(truth, found.executions, spent)


def run_olam(truth, problem, out):
    from amlgym.algorithms import get_algorithm
    from olam.modeling.PDDLenv import PDDLEnv
    from unified_planning.io import PDDLReader
    from unified_planning.shortcuts import SequentialSimulator

    simulator = SequentialSimulator(PDDLReader().parse_problem(truth, problem))
    start, step, executions = seconds(), PDDLEnv.step, []
    PDDLEnv.step = lambda *given: executions.append(given) or step(*given)  # failures count too
    signal.signal(signal.SIGALRM, lambda *_: seconds() - start > OLAM_SECONDS and os._exit(1))
    signal.setitimer(signal.ITIMER_REAL, 1, 1)
    with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
        learner = get_algorithm("OLAM", input_domain_path=empty_domain(truth, "signature.pddl"))
        model, _ = learner.learn(simulator)
    spent = seconds() - start
    Path("learned.pddl").write_text(model)
    out.write_text(json.dumps(scored(truth, len(executions), spent)))


def olam(truth, problem, out):
    """None if it failed or ran out of time."""
    if not out.exists():
        process = multiprocessing.Process(target=run_olam, args=(truth, problem, out))
        process.start()
        process.join()
        out.touch()
    return Result(*json.loads(out.read_text())) if out.stat().st_size else None


def summary(name, results):
    precision, recall, executions, spent = zip(*results, strict=True)
    total = Result(fmean(precision), fmean(recall), sum(executions), sum(spent))
    print(f"{name}, {len(results)} domains: {total}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problem", type=int, default=0)
    parser.add_argument("--olam", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--keep", type=lambda folder: Path(folder).resolve())
    parser.add_argument("--show", action="store_true", help="list Drillmaster's errors")
    parser.add_argument("--only", nargs="+", choices=DOMAINS, default=DOMAINS, metavar="DOMAIN")
    options, whole, pairs = parser.parse_args(), [], []
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for domain in options.only:
            truth = benchmarks.get_domain_path(domain)
            problem = sorted(benchmarks.get_problems_path(domain, "learning"))[options.problem]
            whole.append(ours(truth, problem, BUDGET))
            print(f"{domain:14}{whole[-1]}", flush=True)
            wrong, missing = errors(Path("learned.pddl"), Path(truth)) if options.show else ((), ())
            for sign, parts in (("+", wrong), ("-", missing)):
                print(*(f"    {sign} {written(part)}\n" for part in parts), sep="", end="")
            out = (options.keep or Path(scratch)) / f"{domain}-{options.problem}.json"
            if options.olam and (theirs := olam(truth, problem, out)):
                pairs.append((theirs, ours(truth, problem, 2 * theirs.executions)))
                print("  OLAM        {}\n  twice that  {}".format(*pairs[-1]), flush=True)
    summary("Drillmaster", whole)
    if pairs:
        summary(f"OLAM, where it finished in {OLAM_SECONDS} s", [pair[0] for pair in pairs])
        summary("Drillmaster, with twice its executions", [pair[1] for pair in pairs])


if __name__ == "__main__":
    main()

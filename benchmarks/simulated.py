"""Does `--simulate` agree with other simulators on random walks, and how fast is it?

    python benchmarks/simulated.py FOLDER... [--unified-planning | --speed]

A folder holds a domain and its problems, of which the smallest is walked. Each legal step comes after
a near miss: the same step with one argument drawn afresh. After every step the whole state is
compared with that of simulator.py or of unified-planning.
"""

import argparse
import re
import signal
from collections import Counter
from itertools import cycle, islice
from pathlib import Path
from random import Random

import psutil
from simulator import Task, written

from drillmaster import InputError
from drillmaster.api.opening import opened_maps
from drillmaster.curricula.match import Match

WALKS, LENGTH = 3, 30
TIMED = 3000  # steps
SECONDS = 5  # of processor time for a domain, after which the other simulator is given up on


class Own:
    def __init__(self, task):
        self.start, self.after, self.facts = task.start, task.after, dict


class UnifiedPlanning:
    def __init__(self, domain, problem):
        from unified_planning.engines.sequential_simulator import UPSequentialSimulator
        from unified_planning.io import PDDLReader

        self.problem = PDDLReader().parse_problem(str(domain), str(problem))
        self.simulator = UPSequentialSimulator(self.problem, error_on_failed_checks=False)
        self.start = self.simulator.get_initial_state()
        self.fluents = {
            (f.fluent().name.lower(), *(str(a).lower() for a in f.args)): f
            for f in self.problem.initial_values
        }

    def after(self, step, state):
        from unified_planning.exceptions import UPInvalidActionError

        action, objects = self.problem.action(step[0]), list(map(self.problem.object, step[1:]))
        pairs = zip(action.parameters, objects, strict=True)
        if not all(parameter.type.is_compatible(each.type) for parameter, each in pairs):
            return None
        try:
            return self.simulator.apply(state, action, objects)
        except UPInvalidActionError:  # a precondition that never changes is false
            return None

    def facts(self, state):
        return {key: state.get_value(f).constant_value() for key, f in self.fluents.items()}


def files_in(folder):
    files = sorted(folder.rglob("*.pddl"))
    domains = [path for path in files if re.search(rb"(?i)\(\s*domain\s", path.read_bytes())]
    problems = [path for path in files if path not in domains]
    problem = min(problems, key=lambda path: (path.stat().st_size, path))
    own = [d for d in domains if problem.stem in d.name or d.name[:3] == problem.name[:3]]
    return (own or domains)[0], problem


def steps_of(task, rng):
    for step in task.walk(task.start, LENGTH, rng):
        if step[1:]:
            at = rng.randrange(1, len(step))
            miss = (*step[:at], rng.choice(list(task.members["object"])), *step[at + 1 :])
            yield miss
        yield step


def compared(domain, problem, unified, tally):
    """The first difference, or None."""
    with opened_maps(problem, None, None, simulate=domain) as (client, [found]):
        task = Task(domain, problem)
        other = UnifiedPlanning(domain, problem) if unified else Own(task)
        for seed in range(WALKS):
            match, state = Match(client, found.load(client, 0)), other.start
            for step in steps_of(task, Random(seed)):
                command, after = found.command(written(step)), other.after(step, state)
                match.perform(command)
                tally.update(steps=1, legal=after is not None)
                state = state if after is None else after
                ours, theirs = match.state.facts, other.facts(state)
                for key in ours | theirs:
                    is_metric = unified and key == ("total-cost",)  # and no fluent there
                    if abs(ours.get(key, 0) - theirs.get(key, 0)) > 1e-6 and not is_metric:
                        return f"after {step}, {key} is {ours.get(key)}, not {theirs.get(key)}"
    return None


def speed(domain, problem):
    """Steps a second of processor time, ours and the agent's together, with a load for each walk."""
    with opened_maps(problem, None, None, simulate=domain) as (client, [found]):
        walk = [found.command(written(s)) for s in steps_of(Task(domain, problem), Random(0))]
        processes = [psutil.Process(), *psutil.Process().children()]
        seconds = -sum(sum(each.cpu_times()[:2]) for each in processes)
        for at, command in islice(cycle(enumerate(walk)), TIMED):
            if at == 0:
                match = Match(client, found.load(client, 0))
            match.perform(command)
        return TIMED / (seconds + sum(sum(each.cpu_times()[:2]) for each in processes))


def verdict_on(folder, unified, tally):
    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
    try:
        difference = compared(*files_in(folder), unified, tally)
        return ("differs", difference) if difference else ("agrees", "")
    except InputError as fault:
        return "refused", str(fault)
    except OutOfTime:
        return "agrees until cut short" if tally["steps"] else "not compared", "out of time"
    except Exception as fault:  # the other simulator's
        return "not compared", repr(fault)[:150]
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


class OutOfTime(BaseException):
    pass


def out_of_time(*_):
    raise OutOfTime


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--unified-planning", action="store_true")
    parser.add_argument("--speed", action="store_true")
    options, total = parser.parse_args(), Counter()
    signal.signal(signal.SIGVTALRM, out_of_time)
    for folder in filter(Path.is_dir, options.folders):
        if options.speed:
            print(f"{folder.name}: {speed(*files_in(folder)):.0f} steps a second", flush=True)
            continue
        verdict, detail = verdict_on(folder, options.unified_planning, tally := Counter())
        print(f"{folder.name}: {verdict}, {tally['steps']} steps {detail}", flush=True)
        total.update(tally + Counter([verdict]))
    print(dict(total))

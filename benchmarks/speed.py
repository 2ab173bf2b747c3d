"""Times every command and its twin in the API, on a usual input and on one ten times as large.

Run: python benchmarks/speed.py [COMMAND...]. `loops`, `million` and `jobs` name further parts.
Times are processor time, the games' included, except under `jobs`.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from random import Random

import campaigns
import psutil
import yaml
from inputs import write_bank, write_course, write_walks

import drillmaster as d
from drillmaster.agent_bridge.games.skirmish.game import Skirmish
from drillmaster.api.opening import opened_maps
from drillmaster.curricula.bank import Bank
from drillmaster.kb.runs import Writer
from drillmaster.kb.scenario import Scenario
from drillmaster.kb.sources import sources
from drillmaster.kb.store import Store
from drillmaster.priors.rts.planning.planner import Planner

MOVE = "(attack_move 1 400 300)"


def armies(size, seed=0):
    dice = Random(seed)
    ours, theirs = (
        [
            (
                dice.choice(campaigns.LIGHT + campaigns.HEAVY),
                x + 45 * (n // 10),
                100 + 45 * (n % 10),
            )
            for n in range(size)
        ]
        for x in (100, 1100)
    )
    return campaigns.scenario([1700, 700], ours, theirs, "(not (alive 101))")


def cases(folder, combat, scale):
    """For each command: what its input is, its words, and the same as a call."""
    (folder := folder / str(scale)).mkdir()
    kb, out = write_bank(combat, folder / "bank.kb", 1000 * scale), folder / "out"
    course, maps = (
        write_course(folder / "course.yaml", scale),
        d.write_maps(folder, count=50 * scale, seed=1),
    )
    domain, walk = write_walks(folder, 1, 50_000 * scale)
    (crowd := folder / "crowd.yaml").write_text(yaml.safe_dump(armies(10 * scale)))
    bank, many, units = f"{1000 * scale:,} executions", f"{len(maps)} maps", f"{20 * scale} units"
    n, copy = 100 * scale, folder / "copy.kb"

    def fresh_copy():
        shutil.copy(kb, copy)

    yield "learn", f"{5 * scale} stages", [course, "--kb", out], lambda: d.learn(course, out)
    yield "show", bank, ["--kb", kb], lambda: d.load(kb)
    yield "plan", units, [crowd, "--kb", combat], lambda: d.plan(crowd, combat)
    yield "play", many, [*maps, "--kb", combat], lambda: d.play(maps, combat)
    yield "do", many, [*maps, "--command", MOVE], lambda: d.do(maps, MOVE)
    words = [walk, "--domain", domain, "--kb", out]
    yield "watch", f"{50_000 * scale:,} steps", words, lambda: d.watch(walk, out, domain=domain)
    yield "export", bank, ["--kb", kb, "--pddl", out], lambda: d.export(kb, out)
    yield "report", bank, ["--kb", kb, "-o", out], lambda: d.write_report(kb, out)
    words = [crowd, "--kb", combat, "--command", MOVE]
    yield "explain", units, words, lambda: d.explain(crowd, combat, MOVE)
    yield "diff", bank, [kb, "--since", "part 3"], lambda: d.diff(kb, since="part 3")
    yield "gaps", bank, ["--kb", kb], lambda: d.gaps(kb)
    yield "forget", bank, ["part 3", "--kb", copy], lambda: d.forget(copy, "part 3"), fresh_copy
    yield (
        "evaluate",
        f"{n} maps",
        ["--kb", combat, "--maps", n],
        lambda: d.evaluate(kb=combat, maps=n),
    )
    yield "maps", f"{n} maps", [out, "--count", n], lambda: d.write_maps(out, count=n)
    yield "check", many, maps, lambda: d.check(maps)
    words = ["check", "skirmish", "--map", crowd]
    yield "agent", f"check, {units}", words, lambda: d.check_agent("skirmish", crowd)
    words, games = (
        ["targeting", "--kb", combat, "--games", 2 * scale],
        f"targeting, {6 * scale} games",
    )
    yield "tactics", games, words, lambda: d.tactics("targeting", kb=combat, games=2 * scale)
    if scale == 1:  # these have no input to enlarge
        yield "new", "", [out], lambda: d.new(out)
        yield "demo", "", ["--json"], lambda: d.learn("thesis")


def processor_time():
    """Of this process, and of those that it has waited for."""
    return time.process_time() + sum(os.times()[2:4])


def command_line(*words, clock=processor_time):
    """The seconds, and the most megabytes that the command and its games held together."""
    start, peak = clock(), 0
    call = [sys.executable, "-m", "drillmaster", *map(str, words)]
    with psutil.Popen(call, stdout=subprocess.DEVNULL) as child:
        while child.poll() is None:
            with suppress(psutil.Error):
                family = [child, *child.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in family))
                child.wait(0.1)
    assert child.returncode in (0, 1), words[0]
    return clock() - start, peak / 1e6


def timed(out, name, words, call, prepare=lambda: None):
    def ready():
        shutil.rmtree(out) if out.is_dir() else out.unlink(missing_ok=True)
        prepare()

    ready()
    seconds, megabytes = command_line(name, *words)
    ready()
    start = processor_time()
    call()
    page = f"; the page has {out.stat().st_size / 1e6:.1f}" if name == "report" else ""
    return f"{seconds:.2f} | {processor_time() - start:.2f} | {megabytes:.0f}{page}"


def frames_per_second(size):
    """Whole fights, loading included, with every frame's changes handed over as Python values."""
    game, scenario = Skirmish(), Scenario((1700, 700), units=armies(size)["units"])
    frames, start = 0, processor_time()
    while processor_time() - start < 2:
        game.load(scenario, 0)
        for unit in range(size):
            game.order(("attack_move", unit + 1, 1600, 100 + 12 * unit))
        fighting = size
        while fighting:
            fighting -= len(game.run(10_000).ended)
        frames += game.world.frame
    return frames / (processor_time() - start)


def milliseconds_to_add(source, path):
    """The mean over 3,100 additions to a bank of 10,000, which spans one full rebuild."""
    with Store(write_bank(source, path, 10_000)) as store:
        writer = Writer(store, sources(store)[0])
        bank, traces = Bank(store, writer=writer), [store.trace(n + 1) for n in range(3100)]
        start = processor_time()
        for trace in traces:
            bank.add(trace, "benchmark", "trial")
            bank.knowledge(exact=False)
        return (processor_time() - start) / 3.1


def milliseconds_to_choose(folder, knowledge):
    with opened_maps(d.write_maps(folder, count=1000, seed=3), None, None) as (client, maps):
        problems = [(found.load(client, 0), found.goal) for found in maps]
    planner, start = Planner(knowledge), processor_time()
    for state, goal in problems:
        planner.plan(state, goal, max_steps=1)
    return processor_time() - start


def inner_loops(folder, combat):
    for size in (2, 28):
        print(f"the engine, with {2 * size} units: {frames_per_second(size):,.0f} frames/s")
    print(f"choosing a command: {milliseconds_to_choose(folder, d.load(combat)):.2f} ms")
    print(f"adding to a bank of 10,000: {milliseconds_to_add(combat, folder / 'large.kb'):.1f} ms")


def million(folder):
    for steps in (100_000, 1_000_000):
        domain, walk = write_walks(folder, 1, steps)
        kb = folder / f"{steps}.kb"
        seconds, megabytes = command_line("watch", walk, "--domain", domain, "--kb", kb)
        print(f"watching {steps:,} steps: {seconds:.1f} s, {megabytes:.0f} MB")


def jobs(folder, combat):
    maps = d.write_maps(folder / "many", count=10_000, seed=2)
    for words in (["play", *maps, "--kb", combat], ["evaluate", "--seeds", 4]):
        one, two = (
            command_line(*words, "--jobs", number, clock=time.perf_counter)[0] for number in (1, 2)
        )
        print(
            f"{words[0]}: {one:.1f} s with one job, {two:.1f} s with two, {one / two:.2f} times as fast"
        )


def main(folder, wanted):
    d.learn("combat", combat := folder / "combat.kb")
    print("| Command | Input | Command line, s | API, s | MB |\n|---|---|---|---|---|")
    for scale in (1, 10) if wanted - {"loops", "million", "jobs"} or not wanted else ():
        for name, size, *rest in cases(folder, combat, scale):
            if name in wanted or not wanted:
                print(
                    f"| `{name}` | {size} | {timed(folder / str(scale) / 'out', name, *rest)} |",
                    flush=True,
                )
    if "loops" in wanted or not wanted:
        inner_loops(folder, combat)
    if "million" in wanted or not wanted:
        million(folder)
    if "jobs" in wanted or not wanted:
        jobs(folder, combat)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), set(sys.argv[1:]))

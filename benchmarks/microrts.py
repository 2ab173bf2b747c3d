"""Matches in microRTS on table 2, from both sides. A draw or a rival's forfeit is no win.

python benchmarks/microrts.py PART... [--seed N]; the parts are those of PARTS.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import cache
from itertools import product
from random import Random
from typing import NamedTuple

import numpy as np
from jpype import JClass
from msgspec import Struct, structs
from scipy.ndimage import label

import drillmaster
from drillmaster.agent_bridge.games.microrts.install import engine_folder
from drillmaster.curricula.contest import Contest
from drillmaster.kb.scenario import Scenario
from drillmaster.priors.rts.matches.commander import warm_up

COMPETITION = {
    "8x8/basesWorkers8x8A": 3000,
    "8x8/FourBasesWorkers8x8": 3000,
    "NoWhereToRun9x8": 4000,
    "16x16/basesWorkers16x16A": 4000,
    "16x16/TwoBasesBarracks16x16": 4000,
    "DoubleGame24x24": 5000,
    "BWDistantResources32x32": 6000,
    "BroodWar/(4)BloodBath.scmB": 8000,
}
UNIT = '<rts.units.Unit type="{}" ID="{}" player="{}" x="{}" y="{}" resources="{}" hitpoints="{}"/>'


def competition(seed):
    return {name: {"map": f"{name}.xml", "max_frames": n} for name, n in COMPETITION.items()}


def walled(seed):
    return {f"walled {n}": {"map": walled_map(Random(f"{seed} {n}"))} for n in range(20)}


def engine_maps(seed):
    """Those up to 32x32."""
    from xml.etree import ElementTree

    folder = engine_folder() / "maps"
    sizes = {path: ElementTree.parse(path).getroot().attrib for path in folder.glob("**/*.xml")}
    small = (p for p, size in sizes.items() if max(int(size["width"]), int(size["height"])) <= 32)
    names = sorted(path.relative_to(folder).as_posix() for path in small)
    return {name: {"map": name} for name in names if name != "melee4x4Mixed2.xml"}  # it is broken


def walled_map(rng):
    """From 10x10 to 24x24, the same when turned half round, with a way between the bases."""
    side = rng.randint(10, 24)
    x, y = rng.randint(1, 3), rng.randint(2, side // 2 - 1)
    camp = [("Base", x + 1, y, 0, 10), ("Worker", x, y, 0, 1)]
    camp += [
        ("Resource", 0, y + at, rng.choice((10, 20, 25)), 1)
        for at in (-2, -1, 0)[: rng.randint(1, 3)]
    ]
    while True:
        walls = np.zeros((side, side), bool)
        for _ in range(side // 3):
            top, left, long = rng.randrange(side), rng.randrange(side), rng.randint(2, side // 2)
            high, wide = rng.sample((long, rng.randint(1, 2)), 2)
            walls[top : top + high, left : left + wide] = True
        walls[max(0, y - 3) : y + 3, : x + 4] = False
        walls |= walls[::-1, ::-1].copy()
        parts = label(~walls)[0]
        is_clear = not any(walls[b, a] for _, a, b, *_ in camp)
        if is_clear and parts[y, x] == parts[-1 - y, -1 - x]:
            break
    units = [
        UNIT.format(kind, 10 * player + n, -1 if held else player, *place, held, hp)
        for n, (kind, a, b, held, hp) in enumerate(camp)
        for player, place in enumerate([(a, b), (side - 1 - a, side - 1 - b)])
    ]
    players = "".join(f'<rts.Player ID="{player}" resources="5"/>' for player in (0, 1))
    return (
        f'<rts.PhysicalGameState width="{side}" height="{side}">'
        f"<terrain>{''.join(map(str, walls.ravel().astype(int)))}</terrain>"
        f"<players>{players}</players><units>{''.join(units)}</units></rts.PhysicalGameState>"
    )


def middling(seed):
    return {name: keys for name, keys in competition(seed).items() if name.startswith("16x16")}


class Part(NamedTuple):
    maps: Callable
    opponents: tuple
    sides: tuple = (0, 1)
    keys: Mapping = {}
    baselines: tuple = ()  # bots that play the same games in our place
    swaps: Mapping = {}  # names that are exchanged in the events


BOTS = ("CoacAI", "mayari")
CHANGED = {"changes": "Light.cost=1 Ranged.attackRange=5"}
PARTS = {
    "bots": Part(competition, BOTS, baselines=BOTS),
    "rushes": Part(competition, ("WorkerRush", "LightRush"), baselines=BOTS),
    "walls": Part(walled, BOTS, baselines=BOTS),
    "fog": Part(
        competition, PO := ("POWorkerRush", "POLightRush"), keys={"fog": True}, baselines=PO
    ),
    "passive": Part(engine_maps, ("PassiveAI",), (0,)),
    "unchanged": Part(middling, BOTS),
    "changed": Part(middling, BOTS, keys=CHANGED),
    "false-types": Part(middling, BOTS, swaps={"Heavy": "Ranged", "Ranged": "Heavy"}),
    "false-commands": Part(middling, BOTS, swaps={"strike": "deliver", "deliver": "strike"}),
}


def timed(method, seconds):
    def call(*arguments):
        began = time.thread_time()
        result = method(*arguments)
        seconds.append(time.thread_time() - began)
        return result

    return call


def swapped(value, swaps):
    if isinstance(value, Struct):
        return type(value)(*(swapped(each, swaps) for each in structs.astuple(value)))
    if isinstance(value, tuple):
        return tuple(swapped(each, swaps) for each in value)
    return swaps.get(value, value) if isinstance(value, str) else value


def bot_wins(bot, keys, seed):
    """In our place, in the engine alone."""
    from drillmaster.agent_bridge.games.microrts.game import Fogged, MicroRTS
    from drillmaster.agent_bridge.games.microrts.opponents import Opponent, bot_named

    quiet = JClass("java.io.PrintStream")(JClass("java.io.OutputStream").nullOutputStream())
    JClass("java.lang.System").setOut(quiet)  # the bots chatter
    JClass("java.lang.System").setErr(quiet)
    match, side = MicroRTS(), keys["side"]
    match.load(Scenario(settings=keys), seed)
    game, bots = (
        match.game,
        [Opponent(bot_named(bot), match.table), match.opponent][:: 1 - 2 * side],
    )
    with closing(bots[0]), closing(bots[1]):
        while not game.gameover() and game.getTime() < match.last_frame:
            views = [Fogged(game, n) if keys.get("fog") else game for n in (0, 1)]
            for actions in [each.actions(n, views[n]) for n, each in enumerate(bots)]:
                if actions is None:
                    return False
                game.issueSafe(actions)
            game.cycle()
    return game.winner() == side


def games_of(part, opponent, seed):
    for (name, keys), side in product(part.maps(seed).items(), part.sides):
        yield (
            f"{name} as {side}",
            {"table": 2, "side": side, "opponent": opponent, **keys, **part.keys},
        )


def play(name, seed, knowledge, address):
    part = PARTS[name]
    knowledge = structs.replace(knowledge, events=swapped(knowledge.events, part.swaps))
    for opponent in part.opponents:
        results, made, missed = Counter(), Counter(), []
        for game, keys in games_of(part, opponent, seed):
            match = {"game": "microrts", "goal": "(won)", **keys}
            [outcome] = drillmaster.play(match, knowledge, seed=seed, connect=address)
            if outcome.frames:  # else the map has no rival
                result = "forfeit" if outcome.achieved and outcome.cause else outcome.result
                results[result] += 1
                missed += [f"{game}: {result}"] * (result != "won")
                made.update(c.split()[2] for c in outcome.commands if c.startswith("(produce"))
        print(f"{name}, {opponent}: {dict(results)}; made {dict(made)}; {missed}", flush=True)


def play_baselines(name, seed):
    part = PARTS[name]
    for opponent, bot in product(part.opponents, part.baselines):
        wins = [bot_wins(bot, keys, seed) for _, keys in games_of(part, opponent, seed)]
        print(f"{name}, {opponent}: {bot} wins {sum(wins)} of {len(wins)}", flush=True)


@cache
def learned(changes, seed, address):
    began, settings = time.perf_counter(), {"table": 2, "changes": changes}
    lesson = drillmaster.learn("microrts", settings=settings, seed=seed, connect=address)
    print(f"learn: {lesson.executions} executions, {time.perf_counter() - began:.0f} s", flush=True)
    return lesson.knowledge


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    frames, analyses = [], []
    warm_up()
    Contest.due, Contest.revised = timed(Contest.due, frames), timed(Contest.revised, analyses)
    with drillmaster.serve("microrts") as address:
        for name, at in product(options.parts, range(options.seeds)):
            knowledge = learned(PARTS[name].keys.get("changes", "none"), options.seed, address)
            play(name, options.seed + at, knowledge, address)
            play_baselines(name, options.seed + at)
    usual, most, slowest = 1000 * np.quantile(frames, [0.5, 0.99, 1])
    print(f"frames: median {usual:.1f} ms, 99% within {most:.1f} ms, all within {slowest:.0f} ms")
    print(f"analysis of a map: at most {max(analyses):.1f} s")

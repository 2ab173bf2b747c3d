"""Whether play in MiniGrid and Crafter comes from what was learned.

Run: python benchmarks/changed_rules.py GAME --kb FILE [--games N].
FILE is from the usual game. The game is then changed, and played both with that file and with what
the same curriculum teaches anew. Last, the usual game is played with corrupted events.
"""

import argparse
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from crafter import constants
from crafter_score import score
from minigrid_levels import LEVELS
from msgspec.structs import replace

import drillmaster
from drillmaster.agent_bridge.games.crafter.game import Crafter
from drillmaster.agent_bridge.games.minigrid.game import MiniGrid

FIRST_SEED = 5000
GAMES = {"minigrid": MiniGrid, "crafter": Crafter}
SWAPS = {"minigrid": ("forward", "toggle"), "crafter": ("do", "move_up")}
CORRUPTED = {"minigrid": ("pickup", "toggle"), "crafter": ("do", "place_table")}


def other_recipes():
    rules = {name: deepcopy(getattr(constants, name)) for name in ("collect", "place", "make")}
    rules["collect"]["stone"]["require"] = {"wood_sword": 1}
    rules["collect"]["iron"]["require"] = {"stone_sword": 1}
    rules["place"]["table"]["uses"] = {"wood": 1, "sapling": 1}
    rules["place"]["furnace"]["uses"] = {"stone": 2, "coal": 1}
    rules["make"]["wood_pickaxe"]["uses"] = {"wood": 2}
    rules["make"]["stone_pickaxe"]["uses"] = {"stone": 3}
    rules["make"]["iron_pickaxe"]["uses"] = {"iron": 1, "stone": 2}
    return patch.multiple(constants, **rules)


def swapped(name, pair):
    return dict(zip(pair, reversed(pair), strict=True)).get(name, name)


@contextmanager
def changed(game):
    """It runs in this process, so that it has the rules as they now are."""

    class Swapped(GAMES[game]):
        def action(self, command):
            return super().action((swapped(command[0], SWAPS[game]),))

    with other_recipes() if game == "crafter" else nullcontext():
        yield Swapped


def corrupted(knowledge, pair):
    events = (replace(e, command=swapped(e.command, pair)) for e in knowledge.events)
    return replace(knowledge, events=tuple(events))


def write_maps(game, games, folder):
    for seed in range(FIRST_SEED, FIRST_SEED + games):
        keys = "goal: (achievements)"
        if game == "minigrid":
            keys = f"goal: (won)\nlevel: MiniGrid-{LEVELS[seed % len(LEVELS)]}"
        (folder / f"{seed}.yaml").write_text(f"game: {game}\nlevel_seed: {seed}\n{keys}\n")
    return sorted(folder.glob("*.yaml"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=GAMES)
    parser.add_argument("--kb", required=True)
    parser.add_argument("--games", type=int, default=16)
    options = parser.parse_args()
    game, usual = options.game, drillmaster.load(options.kb)

    def report(name, knowledge, connect=None):
        outcomes = drillmaster.play(maps, knowledge, connect=connect)
        wins = f"{sum(outcome.achieved for outcome in outcomes)} of {len(maps)}"
        print(name, f"{score(outcomes)[0]:.1f}" if game == "crafter" else wins, flush=True)

    with TemporaryDirectory() as folder:
        maps = write_maps(game, options.games, Path(folder))
        with changed(game) as other:
            lesson = drillmaster.learn(game, Path(folder) / "changed.kb", connect=other)
            report("changed game, learned anew:", lesson.knowledge, other)
            report("changed game, old events:", usual, other)
        report("usual game, corrupted events:", corrupted(usual, CORRUPTED[game]))


if __name__ == "__main__":
    main()

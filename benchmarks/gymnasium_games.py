"""Gymnasium's small games: explored with no teacher, and then played on fresh maps and seeds.

Run: python benchmarks/gymnasium_games.py [--seed N] [--games N] [GAME...].
Each game is replayed in the plain environment, and set against the policy that most often wins within
the time limit, worked out from the environment's own table of chances. Tune on seeds below 1000.
"""

import argparse
import runpy
import tempfile
import time
from pathlib import Path
from statistics import mean

import gymnasium
import numpy as np
import yaml
from gymnasium.envs.toy_text.frozen_lake import MAPS, generate_random_map

import drillmaster
from drillmaster import GymGame, Schema, Signature
from drillmaster.kb.scenario import Scenario

EXAMPLES = Path(__file__).parent.parent / "examples/environments"
Lake = runpy.run_path(str(EXAMPLES / "lake.py"))["Lake"]
Taxi = runpy.run_path(str(EXAMPLES / "taxi.py"))["Taxi"]


class Cliff(GymGame):
    schema = Schema(
        game="cliff",
        types=(),
        attributes=Lake.schema.attributes[:2],
        commands=tuple(Signature(name, ()) for name in ("up", "right", "down", "left")),
        terrain=("ground", "cliff", "goal"),
    )

    def make(self, scenario):
        return gymnasium.make("CliffWalking-v1", max_episode_steps=100)

    def cells(self, observation):
        ground = {(x, y): "ground" for x in range(12) for y in range(4)}
        return ground | {(x, 3): "cliff" for x in range(1, 11)} | {(11, 3): "goal"}

    def entities(self, observation):
        y, x = divmod(observation, 12)
        yield {"id": "self", "x": x, "y": y}


def lake(rows, slippery=False):
    return {"rows": " ".join(rows), "slippery": slippery}


# The class, the budget, the settings to explore, and for each test those that go with a seed.
GAMES = {
    "lake": (Lake, 200, lake(MAPS["4x4"]), {"8x8": lambda s: lake(generate_random_map(8, seed=s))}),
    "taxi": (Taxi, 500, {}, {"fresh seeds": lambda _: {}}),
    "slippery": (
        Lake,
        600,
        lake(MAPS["4x4"], True),
        {
            "standard 4x4": lambda _: lake(MAPS["4x4"], True),
            "standard 8x8": lambda _: lake(MAPS["8x8"], True),
            "random 8x8": lambda s: lake(generate_random_map(8, 0.9, s), True),
        },
    ),
    "cliff": (Cliff, 500, {}, {"its map": lambda _: {}}),
}


def is_win(game, reward, terminated):
    return terminated and (reward > 0 or game is Cliff)


def best_policy(game, env):
    """For each step of an episode, the action in each state. A tie goes to the sooner win."""
    table, limit = env.unwrapped.P, env.spec.max_episode_steps
    draws = [(s, a, *draw) for s in table for a in table[s] for draw in table[s][a]]
    states, actions, chances, ends, rewards, overs = map(np.array, zip(*draws, strict=True))
    wins = np.array([is_win(game, *pair) for pair in zip(rewards, overs, strict=True)])
    values, policy = np.zeros(len(table)), []
    for _ in range(limit):
        worth = np.zeros((len(table), env.action_space.n))
        np.add.at(worth, (states, actions), chances * np.where(overs, wins, values[ends]))
        values = worth.max(axis=1) * (1 - 1e-9)
        policy.insert(0, worth.argmax(axis=1))
    return policy


def episode(game, env, seed, choose):
    """How it ended, and after how many steps. `choose` gets the step's number and the state."""
    state, step = env.reset(seed=seed)[0], 0
    while (action := choose(step, state)) is not None:
        state, reward, terminated, truncated, _ = env.step(int(action))
        step += 1
        if terminated or truncated:
            return (
                "won" if is_win(game, reward, terminated) else "lost" if terminated else "late"
            ), step
    return "stopped", step


def judged(game, settings, seed, commands):
    """The episode of these commands, and that of the best policy."""
    env = game().make(Scenario(settings=settings))
    actions = [list(game.schema.command).index(command.strip("()")) for command in commands]
    policy = best_policy(game, env)
    return (
        episode(game, env, seed, lambda step, _: [*actions, None][step]),
        episode(game, env, seed, lambda step, state: policy[step][state]),
    )


def summary(episodes):
    endings = [ending for ending, _ in episodes]
    steps = [steps for ending, steps in episodes if ending == "won"]
    counts = ", ".join(f"{endings.count(each)} {each}" for each in sorted({*endings})[::-1])
    return f"{counts}; {mean(steps or [0]):.1f} steps a win"


def measure(name, seeds, address, folder):
    game, budget, lesson, tests = GAMES[name]

    def written(file, settings):
        goal = "(over self)" if game is Cliff else "(won)"
        (folder / file).write_text(yaml.dump({"game": game.schema.game, "goal": goal, **settings}))
        return folder / file

    start, kb = time.process_time(), folder / f"{name}.kb"
    lesson = written("lesson.yaml", lesson)
    found = drillmaster.explore(lesson, kb, budget=budget, seed=seeds[0], connect=address)
    print(f"{name}: {found.executions} steps of exploring, {time.process_time() - start:.0f} s")
    for test, settings in tests.items():
        start = time.process_time()
        maps = [written(f"{seed}.yaml", settings(seed) | {"level_seed": seed}) for seed in seeds]
        outcomes = drillmaster.play(maps, kb, connect=address, jobs=1)
        seconds = (time.process_time() - start) / len(seeds)
        pairs = (
            judged(game, settings(s), s, o.commands) for s, o in zip(seeds, outcomes, strict=True)
        )
        ours, best = map(summary, zip(*pairs, strict=True))
        print(f"  {test}: {ours}; {seconds:.2f} s a game. Best policy: {best}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=GAMES, metavar="GAME")
    parser.add_argument("--seed", type=int, default=5000)
    parser.add_argument("--games", type=int, default=100)
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.games)
    for name in options.names:
        with tempfile.TemporaryDirectory() as scratch, drillmaster.serve(GAMES[name][0]) as address:
            measure(name, seeds, address, Path(scratch))


if __name__ == "__main__":
    main()

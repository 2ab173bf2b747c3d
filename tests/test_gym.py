"""Gymnasium environments as games, and what is learned in games of cells without a facing."""

import json
import runpy
import shlex
import shutil
import sys
from contextlib import closing
from random import Random
from typing import ClassVar

import gymnasium
import pytest
from conftest import cli, serving
from manual import ROOT, blocks
from msgspec.structs import replace

import drillmaster
from drillmaster import GameError
from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.games.minigrid.game import MiniGrid
from drillmaster.curricula.match import Match
from drillmaster.kb.relations import text
from drillmaster.kb.scenario import Scenario
from drillmaster.learner.learning import learn

Lake = runpy.run_path(str(ROOT / "examples/environments/lake.py"))["Lake"]
Taxi = runpy.run_path(str(ROOT / "examples/environments/taxi.py"))["Taxi"]


def started(client, seed=0, **settings):
    return Match(client, client.load(Scenario(settings=settings), seed))


def wandered(game, steps, **settings):
    """The events that random commands teach."""
    rng, traces = Random(0), []
    with serving(game) as address, closing(Client(address)) as client:
        match = started(client, **settings)
        for seed in range(steps):
            match = started(client, seed, **settings) if match.over else match
            traces.append(match.perform((rng.choice(game.schema.commands).name,)))
    return learn(game.schema, enumerate(traces)).events


def test_the_tutorial(tmp_path):
    folder = shutil.copytree(ROOT / "examples/environments", tmp_path / "examples")
    [code], calls = blocks("docs/gymnasium.md", "python"), blocks("docs/gymnasium.md", "console")
    assert code == (folder / "lake.py").read_text()
    assert len(code.splitlines()) < 40
    runs = [cli(*shlex.split(line)[2:], cwd=folder) for line in "".join(calls).splitlines()]
    assert [run.returncode for run in runs] == [0] * 4
    [quoted] = blocks("docs/gymnasium.md", "text")
    assert [line for line in quoted.splitlines() if line not in runs[2].stdout] == []
    assert len(json.loads(runs[3].stdout)["commands"]) == 14


def test_a_passenger_is_set_down_at_what_is_underfoot(tmp_path):
    (tmp_path / "taxi.yaml").write_text("game: taxi\ngoal: (won)")
    for seed in range(5):
        (tmp_path / f"{seed}.yaml").write_text(f"game: taxi\nlevel_seed: {seed}\ngoal: (won)")
    with serving(Taxi) as address:
        kb = tmp_path / "taxi.kb"
        drillmaster.explore(tmp_path / "taxi.yaml", kb, budget=300, connect=address)
        outcomes = drillmaster.play(sorted(tmp_path.glob("?.yaml")), kb, connect=address, jobs=1)
    assert [outcome.achieved for outcome in outcomes] == [True] * 5
    assert "(= (passenger self) (underfoot self))" in cli("show", "--kb", str(kb)).stdout


class Walled(Lake):
    """Its holes cannot be entered."""

    def make(self, scenario):
        env = super().make(scenario)
        kinds = env.unwrapped.desc.ravel()
        for cell, actions in env.unwrapped.P.items():
            for draws in actions.values():
                draws[:] = [(d[0], cell, 0, False) if kinds[d[1]] == b"H" else d for d in draws]
        return env


@pytest.mark.parametrize(("game", "blocked"), [(Lake, 0), (Walled, 12)])
def test_a_slip_is_an_outcome_of_the_command(game, blocked):
    events = wandered(game, 600, rows="FFFF FSFF FFHF FFFF", slippery=True)
    moves = [event for event in events if event.command in game.schema.command]
    assert len(moves) == 12
    assert all(abs(event.probability - 1 / 3) < 0.15 for event in moves)
    assert sum("terrain" in text(event.effects[0]) for event in moves) == blocked


def test_the_end_of_an_episode_is_reported():
    with serving(Lake) as address, closing(Client(address)) as client:
        for commands, flags in (
            (["right", "left"], [1, 1, 1, 0]),
            (["down", "right"], [0, 1, 0, 0]),
            (["left"] * 100 + ["right"], [0, 0, 0, 1]),
        ):
            match = started(client, rows="SG HF")
            for command in commands:
                match.perform((command,))
            assert [
                match.state.get("self", n) for n in ("x", "over", "rewarded", "expired")
            ] == flags
        assert match.state.by_role("self", "deadline") == 100


def test_a_level_seed_replaces_the_seed_of_the_call():
    with serving(Taxi) as address, closing(Client(address)) as client:
        own = started(client, 1, level_seed=7).state.entities
        assert own == started(client, 7).state.entities != started(client, 1).state.entities


class Short(Lake):
    schema = replace(Lake.schema, commands=Lake.schema.commands[:3])


class Continuous(Lake):
    def make(self, scenario):
        return gymnasium.make("Pendulum-v1")


class Needy(Lake):
    def make(self, scenario):
        return __import__("no_such_env")


class Undeclared(Lake):
    shown: ClassVar = [{"id": "self", "speed": 3}]

    def entities(self, observation):
        return self.shown


class Nameless(Undeclared):
    shown: ClassVar = {"id": "self", "x": 0}


@pytest.mark.parametrize(
    ("game", "problem"),
    [
        (Short, r"3 commands.*Discrete\(4\).*override `action`"),
        (Continuous, "Box.*override `action`"),
        (Needy, "needs no_such_env; install"),
        (Undeclared, "'speed' is not in the schema"),
        (Nameless, "dicts with an id"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(game, problem):
    with serving(game) as address, pytest.raises(GameError, match=problem):
        drillmaster.explore(ROOT / "examples/environments/pond.yaml", connect=address)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "minigrid", None)
    with serving(MiniGrid) as address, pytest.raises(GameError, match=r"\.\[minigrid\]"):
        Client(address)


def test_a_game_in_which_no_fluent_has_an_argument(tmp_path):
    domain, problem = tmp_path / "domain.pddl", tmp_path / "problem.pddl"
    domain.write_text(
        "(define (domain lamp) (:predicates (lit) (wired))"
        "(:action wire :parameters () :effect (wired))"
        "(:action light :parameters () :precondition (wired) :effect (lit)))"
    )
    problem.write_text("(define (problem dark) (:domain lamp) (:init) (:goal (lit)))")
    drillmaster.explore(problem, tmp_path / "lamp.kb", budget=20, simulate=domain)
    [outcome] = drillmaster.play([problem], tmp_path / "lamp.kb", simulate=domain, jobs=1)
    assert outcome.commands == ("(wire)", "(light)")

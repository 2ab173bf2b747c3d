"""Crafter's adapter: what it shows, and that it is the package's own game."""

import sys
from random import Random

import crafter
import pytest

from drillmaster.agent_bridge.conformance import Checker
from drillmaster.agent_bridge.games.crafter.game import Crafter
from drillmaster.agent_bridge.launch import open_game
from drillmaster.curricula.curriculum import read_stages
from drillmaster.curricula.documents import Document
from drillmaster.curricula.match import Match
from drillmaster.kb.errors import GameError, InputError
from drillmaster.kb.scenario import checked_scenario

STAGE = {"legend": {".": "grass", "t": "tree", "!": "lava"}, "terrain": "...\n!.t\n..."}


@pytest.fixture(scope="module")
def client():
    with open_game("crafter") as opened:
        yield opened


def played(client, scenario, commands=(), seed=0):
    match = Match(client, client.load(checked_scenario(scenario, client.schema), seed))
    for name in commands:
        match.perform((name,))
    return match.state


def test_it_keeps_the_protocol(client):
    findings = Checker(client, checked_scenario(client.schema.example, client.schema)).findings()
    assert [finding for finding in findings if finding.problem] == []


def test_a_level_seed_shows_nine_by_seven_cells_of_the_packages_world(client):
    env = crafter.Env(seed=7)
    env.reset()
    cells = {("terrain", x, y): env._world[x, y][0] for x in range(28, 37) for y in range(29, 36)}
    assert played(client, {"level_seed": 7}).facts == cells


def test_a_seed_repeats_through_a_night(client):
    commands = Random(0).choices(list(client.schema.command), k=250)
    first, second = (played(client, {"level_seed": 3}, commands) for _ in range(2))
    assert first == second
    assert len(first.entities) > 2


def test_a_staged_world_is_as_written(client):
    scenario = STAGE | {"facing": "east", "health": 4, "resources": {"wood": 2}}
    own = played(client, scenario, ["do"]).entities["self"]
    assert (own["wood"], own["collect_wood"], own["health"], own["limit"]) == (3, 1, 4, 9)


def test_death_ends_the_game(client):
    own = played(client, STAGE, ["move_left"]).entities["self"]
    assert (own["health"], own["over"], own["expired"]) == (0, 1, 0)


@pytest.mark.parametrize(
    "scenario",
    [
        {"resources": {"wood": 1}},
        STAGE | {"x": 3},
        STAGE | {"facing": "up"},
        STAGE | {"resources": {"wood": 10}},
        STAGE | {"units": [{"id": "daisy", "type": "cow", "x": 1, "y": 1}]},
    ],
)
def test_an_impossible_world_is_refused(client, scenario):
    with pytest.raises(InputError):
        played(client, scenario)


def test_the_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "crafter", None)
    with pytest.raises(GameError, match=r"\.\[crafter\]"):
        Crafter()


def varied(tmp_path, client, vary):
    path = tmp_path / "varied.yaml"
    path.write_text(f"game: crafter\nstages:\n  - attempts: 2\n    vary: {vary}\n")
    return read_stages(Document.read(path), client.schema)[0]


def test_a_varied_stage_draws_each_value_by_the_seed(tmp_path, client):
    stage = varied(
        tmp_path,
        client,
        '{terrain: "?? ??", legend: {"?": [grass, sand]}, resources: {any: [1, 2], wood: 7}, '
        "units: [{id: a, type: [cow, none], x: 0, y: 0}]}",
    )
    states = [stage.load(client, seed) for seed in range(20)]
    assert stage.load(client, 0) == states[0]
    assert {(s.get("self", "coal"), s.get("self", "wood")) for s in states} == {(1, 7), (2, 7)}
    assert {state.exists("a") for state in states} == {True, False}
    assert len({tuple(state.facts.values()) for state in states}) > 4


@pytest.mark.parametrize(
    "vary",
    [
        '{terrain: "?", legend: {"?": [grass, sand, mud]}}',
        '{terrain: "?!", legend: {"?": grass}}',
        '{terrain: "?", legend: {"?": []}}',
        "{resources: [1, 2]}",
        "{resources: {wood: [1, many]}}",
        "{units: [cow]}",
        "{weather: [rain]}",
        "[1, 2]",
    ],
)
def test_a_wrong_variation_is_refused_with_its_line(tmp_path, client, vary):
    with pytest.raises(InputError, match=r"varied\.yaml:4: "):
        varied(tmp_path, client, vary)

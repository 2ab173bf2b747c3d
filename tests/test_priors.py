"""Turning the priors off, and telling what came from one."""

import json

import pytest
import yaml
from conftest import cli, unit
from msgspec.structs import replace

import drillmaster
from drillmaster import Attribute, GameError, InputError, Parameter, Signature
from drillmaster.agent_bridge.games.skirmish.game import Skirmish
from drillmaster.agent_bridge.games.skirmish.schema import SCHEMA
from drillmaster.api.opening import opened_maps
from drillmaster.kb.trace_files import trace_lines
from drillmaster.priors.rts.names import QUANTITIES, clashes
from drillmaster.priors.rts.outlook import FORECASTS
from drillmaster.priors.rts.situation import MEASURES

WALKER = [unit(1, "Marine", "self", 10, 10)]
GOAL = "(and (= (x 1) 25) (= (y 1) 20))"


@pytest.fixture
def walks(tmp_path):
    places = [(20, 12), (15, 25), (28, 18)]
    stage = {"name": "Walk", "commands": [f"(move 1 {x} {y})" for x, y in places]}
    stage["scenario"] = {"size": [32, 32], "units": WALKER}
    (path := tmp_path / "walks.yaml").write_text(
        yaml.safe_dump({"game": "skirmish", "stages": [stage]})
    )
    return path


@pytest.mark.parametrize("priors", [True, False])
def test_a_file_opens_either_way_whichever_way_it_was_learned(walks, write_map, address, priors):
    kb, path = walks.with_suffix(".kb"), write_map(WALKER, GOAL, size=[32, 32])
    lesson = drillmaster.learn(walks, kb, priors=priors, connect=address)
    stored = kb.read_bytes()
    assert drillmaster.load(kb, priors=priors).events == lesson.knowledge.events
    assert drillmaster.load(kb).events != drillmaster.load(kb, priors=False).events
    for way in (True, False):
        assert drillmaster.play(path, kb, priors=way, connect=address)[0].achieved
        reason = drillmaster.plan(path, kb, priors=way, connect=address).steps[0].reason
        assert ("no fail event applies" in reason) == way
    assert kb.read_bytes() == stored
    drillmaster.play(path, kb, priors=not priors, learn=True, connect=address)
    counts = [drillmaster.load(kb, priors=way).executions["move"] for way in (True, False)]
    assert counts == [lesson.executions + 1] * 2


def test_what_cannot_be_used_without_the_prior_is_refused(
    thesis_kb, tactics_kb, write_map, address
):
    path = write_map(WALKER, GOAL)
    with pytest.raises(InputError, match="priors=True"):
        drillmaster.plan(path, drillmaster.load(thesis_kb), priors=False, connect=address)
    with pytest.raises(InputError, match="tactic"):
        drillmaster.plan(path, tactics_kb, priors=False, connect=address)


def test_show_marks_what_came_from_the_prior(full_kb, walks, address):
    lines = cli("show", "train", "--kb", full_kb).stdout.splitlines()
    assert {"(prior)" in line for line in lines if "(increase (count" in line} == {True}
    assert {"(prior)" in line for line in lines if "(decrease (minerals" in line} == {False}
    shown = json.loads(cli("show", "move", "--kb", full_kb, "--json").stdout)
    marks = {
        "(harm " in need: mark
        for event in shown["commands"]["move"]["events"]
        for need, mark in zip(
            event["preconditions"], event["from_prior"]["preconditions"], strict=True
        )
        if "(harm " in need
    }
    assert (shown["prior"], marks) == ("rts", {True: True})
    kb = walks.with_suffix(".kb")
    assert cli("learn", walks, "--kb", kb, "--no-priors", "--connect", address).returncode == 0
    assert "(prior)" not in cli("show", "--kb", kb, "--no-priors").stdout


def with_more(attributes=(), commands=()):
    more = {"attributes": SCHEMA.attributes + attributes, "commands": SCHEMA.commands + commands}
    return replace(SCHEMA, **more)


def test_all_the_quantities_of_the_prior_are_reserved():
    assert {*MEASURES, *FORECASTS} == QUANTITIES


@pytest.mark.parametrize(
    "schema",
    [
        with_more(attributes=(Attribute("frames"),)),
        with_more(commands=(Signature("wave", (Parameter("aim", "entity"),)),)),
    ],
)
def test_the_words_of_the_prior_are_refused_only_in_its_games(schema, tmp_path):
    game = Skirmish()
    game.schema = schema
    with pytest.raises(GameError, match="word of the RTS prior"):
        drillmaster.check_agent(game)
    (path := tmp_path / "seen.jsonl").write_text(trace_lines(schema, []))
    with pytest.raises(InputError, match=r"seen\.jsonl:1: .*word of the RTS prior"):
        drillmaster.watch([path])
    still = tuple(each for each in schema.attributes if each.role != "speed")
    assert not list(clashes(replace(schema, attributes=still)))


def test_a_goal_follows_a_reference_only_without_the_prior(write_map):
    game = Skirmish()
    game.schema = with_more(attributes=(Attribute("leader", "entity"),))
    path = write_map(WALKER, "(alive (leader 1))")
    with pytest.raises(InputError, match="expected a unit's id"), opened_maps(path, None, game):
        pass
    with opened_maps(path, None, game, priors=False) as (_, [found]):
        assert found.goal == ("alive", ("leader", 1))

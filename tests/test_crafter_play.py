"""Crafter is played from what its curriculum teaches: recipes, digging, looking and staying alive."""

import re

import pytest
from manual import blocks, follow

import drillmaster
from drillmaster.planner.threats import Threats

HEAD = 'game: crafter\nlegend: {".": grass, t: tree, s: stone, c: coal, w: water, "!": lava}\n'


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    drillmaster.learn("crafter", path := tmp_path_factory.mktemp("kb") / "a.kb")
    return path


@pytest.fixture(scope="module")
def knowledge(kb):
    return drillmaster.load(kb)


def test_the_manuals_session_and_the_readmes_rule(kb, knowledge, tmp_path):
    follow("docs/grid.md", tmp_path, "Crafter", learned={"crafter": kb})
    [rule] = [event for event in knowledge.by_command["make_stone_pickaxe"] if event.success]
    _, *quoted = re.findall(r"\(.*", blocks("README.md", "text")[0])
    assert {*quoted} == {*map(drillmaster.text, (*rule.preconditions, *rule.effects))}


def played(folder, knowledge, text):
    (path := folder / "world.yaml").write_text(text)
    return drillmaster.play(path, knowledge)[0]


def test_the_end_of_the_game_is_regressed_to_reserves_and_hazards(knowledge):
    threats = Threats(knowledge)
    assert threats.vital == ["health"]
    assert {reserve.name for reserve in threats.reserves} == {"food", "drink", "energy"}
    assert "zombie" in {hazard.type for hazard in threats.hazards}


def test_it_makes_a_tool_and_digs_to_what_it_wants(tmp_path, knowledge):
    rows = ("t.t.!ssss", ".....sscs", "t.t.!ssss")
    world = f"{HEAD}terrain: {' '.join(rows)}\nx: 1\ny: 1\ngoal: (collect_coal self)\n"
    outcome = played(tmp_path, knowledge, world)
    assert outcome.achieved
    assert outcome.after["self"]["stone"] >= 2


def test_it_drinks_first_when_it_is_about_to_die_of_thirst(tmp_path, knowledge):
    world = f"{HEAD}terrain: w.......t\nx: 3\ny: 0\nresources: {{drink: 1}}\n"
    outcome = played(tmp_path, knowledge, world + "goal: (collect_wood self)\n")
    assert outcome.achieved
    assert outcome.after["self"]["collect_drink"]


def test_it_reaches_most_achievements_in_a_whole_world(tmp_path, knowledge):
    outcome = played(tmp_path, knowledge, "game: crafter\nlevel_seed: 2\ngoal: (achievements)\n")
    assert len(outcome.reached) > 11

"""The learner and the planner on a game that is nothing like skirmish."""

import pytest
from conftest import serving
from toys import Boxes

import drillmaster

CURRICULUM = """
game: boxes
stages:
  - scenario: {units: [{id: 1, type: box}]}
    commands: [(lift 1), (turn 1 4)]
  - scenario: {units: [{id: 1, type: box, open: true}]}
    commands: [(shut 1), (turn 1 7), (jam 1 7)]
"""


@pytest.fixture(scope="module")
def boxes():
    with serving(Boxes) as address:
        yield address


@pytest.fixture
def lesson(boxes, tmp_path):
    (tmp_path / "course.yaml").write_text(CURRICULUM)
    (tmp_path / "map.yaml").write_text(
        "game: boxes\nunits: [{id: a, type: box}, {id: b, type: box}]"
    )
    return drillmaster.learn(tmp_path / "course.yaml", connect=boxes)


def test_a_retry_tells_a_parameter_from_a_literal(lesson):
    events = lesson.knowledge.by_command
    assert events["turn"][0].effects == (("=", ("dial", "?box"), "?to"),)
    assert [effect[1:] for effect in events["jam"][0].effects] == [(("dial", "?box"), 7)]
    assert [p.relation for p in events["turn"][0].preconditions] == [("open", "?box")]


def test_a_blocked_precondition_is_solved_and_its_link_protected(lesson, boxes, tmp_path):
    goal = "(and (not (open b)) (= (dial b) 3))"
    plan = drillmaster.plan(tmp_path / "map.yaml", lesson.knowledge, goal=goal, connect=boxes)
    assert [step.command for step in plan.steps] == [("lift", "b"), ("turn", "b", 3), ("shut", "b")]
    assert drillmaster.Link(1, ("open", "b"), 2) in plan.links
    assert plan.orderings == ((1, 2), (2, 3))
    [outcome] = drillmaster.play(tmp_path / "map.yaml", lesson.knowledge, goal=goal, connect=boxes)
    assert outcome.achieved


def test_with_nothing_known_untried_commands_are_explored_and_learned(lesson, boxes, tmp_path):
    path, kb = tmp_path / "map.yaml", tmp_path / "new.kb"
    kb.touch()
    [outcome] = drillmaster.play(path, kb, goal="(open a)", learn=True, connect=boxes)
    assert outcome.achieved
    assert drillmaster.load(kb).events[0].effects == (("open", "?box"),)

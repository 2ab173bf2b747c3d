"""Set-up commands, demonstrations, and what the name of a command stands for."""

import pytest
import test_teaching
from own_games.sokoban import Sokoban
from test_teaching import Locksmith, traces

from drillmaster import InputError, text
from drillmaster.agent_bridge.games.skirmish.game import Skirmish
from drillmaster.api.checking import file_problems
from drillmaster.kb.store import Store

learn = test_teaching.learn

SMITHY = """game: locksmith
stages:
  - scenario:
      resources: {wood: 2}
      units: [{id: oak, type: tree}, {id: seam, type: vein}, {id: gate, type: door}]
"""
YARD = """game: sokoban
stages:
  - scenario:
      terrain: [[floor, floor, floor, floor, floor, wall]]
      units: [{id: kim, type: keeper, x: 0, y: 0}, {id: box, type: crate, x: 3, y: 0}]
"""
FRIENDS = """game: skirmish
commands: [heal]
stages:
  - scenario:
      size: [300, 200]
      units:
        - {id: 1, type: Terran_Medic, owner: self, x: 50, y: 100}
        - {id: 2, type: Terran_Marine, owner: self, x: 150, y: 100, hp: 30}
"""
TOUR = "    demonstration: (walk kim east) x 2 (push kim east) x 2 (walk kim west) x {}\n"


def tried(lesson):
    return [attempt.command for attempt in lesson.stages[0].attempts]


def test_a_trial_starts_where_the_setup_ends_and_only_it_is_stored(learn, tmp_path):
    lesson = learn(Locksmith, SMITHY + "    setup: (collect oak) x 3\n    commands: [craft]")
    starts = [t.start(Locksmith.schema) for t in traces(tmp_path / "a.kb", "trial")]
    assert {start.get("self", "wood") for start in starts} == {5}
    assert list(lesson.knowledge.executions) == ["craft"]


@pytest.mark.parametrize(
    "steps",
    [
        "[(collect oak) x 2, (craft pick), (collect seam)]",
        "(collect oak)*2, (CRAFT pick) (collect seam)",
        "|\n      (collect oak) X2 ; twice\n\n      # then\n      (craft pick)\n      (collect seam)",
    ],
)
def test_each_step_of_a_demonstration_is_learned_from(learn, tmp_path, steps):
    lesson = learn(Locksmith, SMITHY + f"    attempts: 2\n    demonstration: {steps}")
    shown = traces(tmp_path / "a.kb", "demonstration")
    assert [text(trace.command) for trace in shown] == 2 * [
        *["(collect oak)"] * 2,
        "(craft pick)",
        "(collect seam)",
    ]
    assert [trace.end(Locksmith.schema).get("self", "ore") for trace in shown] == 2 * [0, 0, 0, 1]
    assert lesson.executions == 8


def test_names_stand_for_their_groundings_without_a_goal(learn):
    assert tried(learn(Sokoban, YARD + "    commands: [walk]")) == [
        f"(walk kim {way})" for way in ("north", "east", "south", "west")
    ]


def test_names_are_aimed_at_friends(learn):
    course = FRIENDS + "      goal: (= (hp 2) 40)\n"
    assert tried(learn(Skirmish, course)) == ["(heal 1 2)"]
    assert tried(learn(Skirmish, course + "    commands: [heal]")) == ["(heal 1 2)", "(heal 2 1)"]


@pytest.mark.parametrize(
    ("more", "line", "words"),
    [
        ("commands: [move]", 4, "would run nothing"),
        ("demonstration: []", 4, "would run nothing"),
        ("demonstration: (heal 1 2) (heal 1 9)", 9, "no unit 9"),
        ("demonstration: (heal 1 2) x 0", 9, "count"),
        ("demonstration: (heal 1 2) x 60000 (heal 1 2) x 60000", 9, "100,000"),
        ("setup:\n      - (heal 1 2)\n      - (heal 1", 11, "step 2"),
        ("setup: (move 1 290 190)\n    frames: 5", 9, "has not ended"),
    ],
)
def test_a_faulty_stage_is_refused_with_its_line(learn, tmp_path, address, more, line, words):
    with pytest.raises(InputError, match=f"course.yaml:{line}: .*{words}") as refusal:
        learn(Skirmish, f"{FRIENDS}    {more}")
    assert not (tmp_path / "a.kb").exists()
    assert [*file_problems([tmp_path / "course.yaml"], address, 10).values()] == [
        str(refusal.value)
    ]


def test_a_name_with_too_many_groundings_is_refused(learn):
    units = ", ".join(f"{{id: t{n}, type: tree}}" for n in range(1001))
    with pytest.raises(InputError, match="1,001 commands"):
        learn(Locksmith, f"game: locksmith\nstages: [{{scenario: {{units: [{units}]}}}}]")


@pytest.mark.parametrize("stop", [3, 9])
def test_a_demonstration_is_resumed_and_then_found_unchanged(learn, stop):
    def interrupt(label, done, total):
        if done >= stop:
            raise KeyboardInterrupt

    course = YARD + "    setup: (walk kim east)\n    attempts: 2\n" + TOUR.format(3)
    with pytest.raises(KeyboardInterrupt):
        learn(Sokoban, course, progress=interrupt)
    resumed, whole = learn(Sokoban, course), learn(Sokoban, course, "whole.kb")
    assert (resumed.resumed, resumed.knowledge) == (stop, whole.knowledge)
    assert learn(Sokoban, course).resumed == 14


def test_a_rule_that_changes_late_in_a_demonstration_is_learned_again(learn):
    class Heavy(Sokoban):
        def do_push(self, keeper, way):
            pass

    course = YARD + TOUR.format(3)
    learn(Sokoban, course)
    again = learn(Heavy, course)
    assert sum(again.replaced.values()) == 7
    assert not any(event.success for event in again.knowledge.by_command["push"])


def test_a_demonstration_is_stored_and_audited_in_linear_space_and_orders(learn, tmp_path):
    orders = []

    class Counting(Sokoban):
        def order(self, command):
            orders.append(command)
            super().order(command)

    learn(Sokoban, course := YARD + TOUR.format(296))
    with Store(tmp_path / "a.kb") as store:
        sizes = [size for (size,) in store.rows("SELECT length(script) FROM executions")]
    assert max(sizes[1:]) < 1.2 * sizes[1]
    assert learn(Counting, course).resumed == len(orders) == 300

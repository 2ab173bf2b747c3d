"""The thesis's results, and what must not change them."""

import json
import os

import msgspec
import pytest
import yaml
from conftest import cli, serving, unit
from renamed import Renamed, rename

import drillmaster
from drillmaster.curricula.curriculum import SHIPPED

FIGURE_1_5 = """\
"(and " +
" (= (ATR:XCoord getX (ENT:Terran_Marine 3)) (VAL:XCoord 370))" +
" (= (ATR:YCoord getY (ENT:Terran_Marine 3)) (VAL:YCoord 300))" +
" (= (ATR:XCoord getX (ENT:Terran_Marine 1)) (VAL:XCoord 299))" +
" (= (ATR:YCoord getY (ENT:Terran_Marine 1)) (VAL:YCoord 257))" +
" (= (ATR:XCoord getX (ENT:Terran_Marine 2)) (VAL:XCoord 399))" +
" (= (ATR:YCoord getY (ENT:Terran_Marine 2)) (VAL:YCoord 357)) )" );
"""


def test_the_demo_reproduces_every_cell_and_both_tests():
    done = cli("demo", "--json")
    result = json.loads(done.stdout)
    assert done.returncode == 0
    assert len(result["trials"]) == 15
    assert all(row["ours"] == row["thesis"] for row in result["trials"] + result["tests"])


@pytest.mark.parametrize(("name", "command"), [("trial-5", "attack_move"), ("test-2", "attack")])
@pytest.mark.parametrize(
    ("flip_x", "flip_y", "turn"), [(1, 1, 0), (-1, 1, 0), (1, -1, 0), (-1, -1, 1)]
)
def test_the_tests_hold_mirrored_shifted_and_renumbered(
    name, command, flip_x, flip_y, turn, write_map, thesis_kb, address
):
    units = yaml.safe_load((SHIPPED / "thesis" / f"{name}.yaml").read_text())["units"]
    for each in units:
        x, y = 1037 + flip_x * each["x"], 911 + flip_y * each["y"]
        each.update(id=90 - 7 * each["id"], x=y if turn else x, y=x if turn else y)
    path = write_map(units[::-1], "(not (alive 76))", size=[2048, 2048])
    [outcome] = drillmaster.play(path, thesis_kb, connect=address)
    assert outcome.achieved
    assert [words.split()[0] for words in outcome.commands] == [f"({command}"]


def test_figure_1_5_as_printed_is_one_command_a_marine_all_at_once(write_map, thesis_kb, address):
    path = write_map([unit(n, "Marine", "self", 900 - 200 * n, 40 * n) for n in (1, 2, 3)])
    plan = drillmaster.plan(path, thesis_kb, goal=FIGURE_1_5, connect=address)
    assert (len(plan.steps), plan.orderings) == (3, ())
    assert sum(link.target == "goal" for link in plan.links) == 6
    [outcome] = drillmaster.play(path, thesis_kb, goal=FIGURE_1_5, connect=address)
    assert outcome.achieved
    assert len(outcome.commands) == 3


def test_out_of_order_still_learns_where_move_goes_and_that_it_can_fail(address):
    lesson = drillmaster.learn("thesis-out-of-order", connect=address)
    assert [stage.attempts[0].achieved for stage in lesson.stages] == [True, False, True]
    success, failure = lesson.knowledge.events
    assert ("=", ("x", "?unit"), "?x") in success.effects
    assert failure.prevents == success.effects


def test_renaming_the_game_renames_the_events(tmp_path, address):
    stages = yaml.safe_load((SHIPPED / "combat.yaml").read_text())["stages"][:4]
    curriculum = {"game": "skirmish", "stages": stages}
    (tmp_path / "plain.yaml").write_text(json.dumps(curriculum))
    (tmp_path / "renamed.yaml").write_text(json.dumps(rename(curriculum)))
    plain = drillmaster.learn(tmp_path / "plain.yaml", connect=address).knowledge
    with serving(Renamed) as other:
        renamed = drillmaster.learn(tmp_path / "renamed.yaml", connect=other).knowledge
    assert not set(plain.executions) & set(renamed.executions)
    assert any(event.preconditions for event in plain.events)
    assert rename(msgspec.to_builtins(plain.events)) == json.loads(
        msgspec.json.encode(renamed.events)
    )


def test_the_hash_seed_changes_nothing():
    runs = [cli("demo", "--json", env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"]
    assert runs[0].stdout == runs[1].stdout != ""

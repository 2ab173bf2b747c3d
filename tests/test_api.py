"""The API as a script uses it: values in place of files, one running game, and predictions."""

import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import cli, unit
from own_games.fight import Fight

import drillmaster
from drillmaster import InputError
from drillmaster.curricula.curriculum import SHIPPED
from drillmaster.results import Rate, Score, StageSummary

GAMES = Path(__file__).parent / "own_games"
DUEL = {
    "game": "fight",
    "units": [
        {"id": 1, "type": "knight", "owner": "self"},
        {"id": 2, "type": "goblin", "owner": "enemy", "hp": 3},
    ],
    "goal": "(not (alive 2))",
}
TWO = {
    "game": "skirmish",
    "size": [1024, 512],
    "units": [unit(n, "Marine", "self", 100, 100 * n) for n in (1, 2)],
}


@pytest.fixture(scope="module")
def fighting():
    curriculum = yaml.safe_load((GAMES / "fight.yaml").read_text())
    return drillmaster.learn(curriculum, connect=Fight).knowledge


def test_a_dict_is_played_as_its_file_is(thesis_kb, address, write_map):
    units, goal = [unit(1, "Marine", "self", 100, 100)], "(= (x 1) 300)"
    typed = {"game": "skirmish", "size": np.array([1024, 512]), "units": tuple(units), "goal": goal}
    from_dict, from_file = drillmaster.play(
        [typed, write_map(units, goal)], thesis_kb, connect=address
    )
    assert from_dict.achieved
    assert from_dict.map == "map 1"
    assert (from_dict.commands, from_dict.after) == (from_file.commands, from_file.after)


def test_a_fault_in_a_dict_is_named_by_its_keys(address):
    wrong = TWO | {"units": [unit(1, "Dragon", "self", 1, 1)]}
    with pytest.raises(InputError, match=r"^map 2\['units'\]\[0\]"):
        drillmaster.do([TWO, wrong], [], connect=address)
    with pytest.raises(InputError, match="holds a set"):
        drillmaster.do(TWO | {"size": {1, 2}}, [], connect=address)


def test_only_a_curriculum_of_the_same_name_replaces_another(tmp_path):
    def learned(command, **name):
        stage = {"scenario": DUEL, "commands": [f"({command} 1 2)"]}
        curriculum = {"game": "fight", "stages": [stage], **name}
        return set(
            drillmaster.learn(curriculum, tmp_path / "k.kb", connect=Fight).knowledge.executions
        )

    assert learned("jab") == {"jab"}
    assert learned("smash", name="blows") == {"jab", "smash"}
    assert learned("jab", name="blows") == {"jab"}


def test_each_map_is_played_with_each_seed(fighting):
    outcomes = drillmaster.play([DUEL, DUEL], fighting, seeds=[4, 9], connect=Fight)
    assert [(o.map, o.seed) for o in outcomes] == [(f"map {n}", s) for n in (1, 2) for s in (4, 9)]
    [alone] = drillmaster.play(DUEL, fighting, seed=9, connect=Fight)
    assert alone.after == outcomes[1].after


def test_the_command_line_takes_settings_and_seeds(thesis_kb, address, write_map):
    units = [unit(1, "Marine", "self", 100, 100), unit(2, "Zergling", "enemy", 900, 400)]
    call = ("play", write_map(units, "(= (x 1) 300)"), "--kb", thesis_kb, "--connect", address)
    lines = cli(*call, "--json", "--seeds", 2, "--set", "opponent=closest").stdout.splitlines()
    first, second = map(json.loads, lines)
    assert (first["seed"], second["seed"]) == (0, 1)
    assert next(e["x"] for e in first["entities"] if e["id"] == 2) < 900
    assert cli(*call, "--set", "weather=rain").returncode == 2


def test_a_game_object_serves_several_calls_and_stays_open():
    class Watched(Fight):
        closed = False

        def close(self):
            self.closed = True

    game = Watched()
    for _ in range(2):
        [outcome] = drillmaster.do(DUEL, "(jab 1 2)", connect=game)
    assert game.things[2]["hp"] == outcome.after[2]["hp"]
    assert not game.closed
    with pytest.raises(InputError, match="no Game"):
        drillmaster.do(DUEL, "(jab 1 2)", connect=object())


def test_orders_in_an_inner_list_run_at_the_same_time(address):
    moves = ["(move 1 500 100)", "(move 2 500 200)"]
    [in_turn], [at_once] = (drillmaster.do(TWO, c, connect=address) for c in (moves, [moves]))
    assert at_once.after[1]["x"] == at_once.after[2]["x"] == 500
    assert at_once.frames < 0.7 * in_turn.frames
    with pytest.raises(InputError, match="one actor"):
        drillmaster.do(TWO, [[moves[0], moves[0]]], connect=address)


@pytest.mark.parametrize("name", ["move", "attack_move"])
def test_a_selector_can_be_a_function(thesis_kb, address, name):
    walk = TWO | {"goal": "(= (x 1) 300)"}
    plan = drillmaster.plan(
        walk, thesis_kb, connect=address, selector=lambda choice: choice.command[0] == name
    )
    assert [step.command[0] for step in plan.steps] == [name]


def test_predictions_agree_with_the_game(fighting):
    def health(entities):
        return entities[1]["hp"], entities[2]["hp"]

    predictions = drillmaster.predict(DUEL, fighting, "(smash 1 2)", connect=Fight)
    chances = {health(each.state.entities): each.probability for each in predictions}
    assert chances == pytest.approx({(20, 0): 0.6, (18, 3): 0.24, (20, 3): 0.16}, abs=0.12)
    assert sum(chances.values()) == pytest.approx(1)
    won = predictions[0]
    assert won.changes == {("hp", 2): 0, ("alive", 2): 0}
    [still] = drillmaster.predict(won.state, fighting, "(drink 1)")
    assert (still.probability, still.changes) == (1, {})


@pytest.mark.parametrize("name, survives", [("move", 0), ("attack_move", 1)])
def test_predictions_in_an_rts_game_agree_with_it(combat_kb, address, name, survives):
    trial, command = SHIPPED / "thesis" / "trial-2.yaml", f"({name} 1 700 256)"
    predictions = drillmaster.predict(trial, combat_kb, command, connect=address)
    [outcome] = drillmaster.do(trial, command, connect=address)
    likeliest = predictions[0]
    assert sum(each.probability for each in predictions) == pytest.approx(1)
    assert likeliest.probability > 0.9
    assert likeliest.state.get(1, "alive") == outcome.after[1]["alive"] == survives
    assert likeliest.state.get(2, "alive") == outcome.after[2]["alive"]
    assert likeliest.state.get(1, "hp") == pytest.approx(outcome.after[1]["hp"], abs=6)


def test_results_print_and_turn_into_plain_data(fighting):
    plan = drillmaster.plan(DUEL, fighting, connect=Fight)
    [outcome] = drillmaster.play(DUEL, fighting, connect=Fight)
    [likeliest, *_] = drillmaster.predict(DUEL, fighting, "(jab 1 2)", connect=Fight)
    for result in (fighting, plan, outcome, likeliest):
        assert json.loads(json.dumps(result.to_dict())) == result.to_dict()
    assert outcome.commands[0] in str(outcome)
    assert "(= (hp 2) 0)" in str(likeliest)
    assert "Preconditions" in str(fighting)


def test_a_lesson_and_an_evaluation_print_and_turn_into_plain_data(fighting):
    lesson = drillmaster.Lesson(0, (StageSummary("Duel", (), 0),), fighting)
    assert lesson.to_dict()["stages"] == [{"name": "Duel", "attempts": [], "executions": 0}]
    marked = drillmaster.Evaluation(4, None, None, (Score("staged", 9, Rate(0.5, 0.2, 0.8)),), ())
    assert "50.0 [20.0, 80.0]" in str(marked)
    assert marked.to_dict()["scores"][0]["success"]["mean"] == 0.5


def test_the_version_is_told():
    assert cli("--version").stdout == f"drillmaster {drillmaster.__version__}\n"

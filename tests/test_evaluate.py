"""`evaluate` on the user's own maps, in games without a prior."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from conftest import cli, serving
from own_games import GAMES
from test_simulate import written

import drillmaster as d

EXAMPLES = Path(__file__).parent.parent / "examples"
LOCKSMITH = "locksmith:Locksmith"


@pytest.fixture
def examples(tmp_path, monkeypatch, own_cache):
    monkeypatch.chdir(shutil.copytree(EXAMPLES, tmp_path / "examples"))


def test_three_orders_get_the_same_executions_and_a_curve_each(examples):
    call = ["evaluate", "locksmith.yaml", "--exam", ".", "--agent", LOCKSMITH, "--seeds", 2]
    result = json.loads(cli(*call, "--json", "--csv", "a.csv", "--plot", "a.svg").stdout)
    staged, shuffled, unstaged = result["scores"]
    assert (result["maps"], unstaged["method"]) == (1, "unstaged")
    assert staged["executions"] == shuffled["executions"] == unstaged["executions"] == 24
    rows = list(csv.DictReader(Path("a.csv").read_text().splitlines()))
    curve = [float(r["success"]) for r in rows[3:] if r["method"] == staged["method"]]
    assert (curve[0], curve[-1]) == (0, 1)
    assert "share of goals achieved" in Path("a.svg").read_text()


def test_a_most_goal_counts_by_its_parts_and_a_file_needs_no_curriculum(examples):
    d.learn("locksmith.yaml", "a.kb", connect=LOCKSMITH)
    Path("wood.YML").write_text(
        "game: locksmith\nunits: [{id: oak, type: tree}, {id: gate, type: door}]\n"
        "goal: (most (>= (wood self) 1) (open gate))"
    )
    [score] = d.evaluate(kb="a.kb", exam=".", connect=LOCKSMITH).scores
    assert score.success.mean == (1 + 1 / 2) / 2


def test_nothing_is_learned_in_the_exam(tmp_path):
    """Play finds out what a command does by trying it. That must not count as knowledge."""
    domain, problem = written(
        tmp_path,
        "(define (domain count) (:functions (n ?x))"
        " (:action up :parameters (?x) :effect (increase (n ?x) 1)))",
        "(define (problem three) (:domain count) (:objects a)"
        " (:init (= (n a) 0)) (:goal (>= (n a) 3)))",
    )
    (kb := tmp_path / "empty.kb").touch()
    d.play(problem, kb, goal="(>= (n a) 0)", simulate=domain, learn=True)
    assert d.play(problem, kb, simulate=domain)[0].achieved
    assert d.evaluate(kb=kb, exam=tmp_path, simulate=domain).scores[0].success.mean == 0


def test_random_commands_teach_a_game_of_ones_own(tmp_path, own_cache):
    game = GAMES["logistics"]
    game.write_maps(tmp_path, 2)
    with serving(game) as address:
        options = {"exam": tmp_path, "orders": ["unstaged"], "budget": 12, "connect": address}
        result = d.evaluate(game.curriculum(), **options)
        assert result == d.evaluate(game.curriculum(), **options)
    assert [point.executions for point in result.curves] == [2, 5, 10, 12]


def test_a_missing_exam_is_explained(examples, tmp_path):
    with pytest.raises(d.InputError, match="--exam"):
        d.evaluate("locksmith.yaml", connect=LOCKSMITH)
    with pytest.raises(d.InputError, match="holds no maps"):
        d.evaluate("locksmith.yaml", exam=tmp_path, connect=LOCKSMITH)
    Path("idle.yaml").write_text("game: locksmith\nunits: [{id: oak, type: tree}]")
    with pytest.raises(d.InputError, match=r"idle.yaml:1: the map has no goal"):
        d.evaluate("locksmith.yaml", exam=".", connect=LOCKSMITH)

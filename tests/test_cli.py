"""The command line's fixed surface: JSON and exit status."""

import json
import re
import subprocess
import sys

import pytest
import typer
from conftest import cli

import drillmaster
from drillmaster.cli.common import app
from drillmaster.curricula.curriculum import SHIPPED

TRIALS = [SHIPPED / "thesis" / f"trial-{n}.yaml" for n in (1, 2)]


@pytest.fixture
def call(address):
    def call(*words):
        done = cli(*words, "--json", *([] if words[0] == "show" else ["--connect", address]))
        return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]

    return call


def test_learn_then_show(call, tmp_path):
    status, [lesson] = call("learn", "thesis", "--kb", tmp_path / "a.kb")
    _, [shown] = call("show", "--kb", tmp_path / "a.kb")
    assert status == 0
    assert lesson["executions"] == sum(c["executions"] for c in shown["commands"].values())
    _, [one] = call("show", "MOVE", "--kb", tmp_path / "a.kb")
    [(name, command)] = one["commands"].items()
    event = command["events"][0]
    assert (name, event["success"], event["effects"][0]) == ("move", True, "(= (x ?unit) ?x)")
    assert {"preconditions", "holds", "probability"} <= event.keys()


def test_plan_gives_steps_links_and_what_it_rejected(call, thesis_kb):
    status, [plan] = call("plan", TRIALS[1], "--kb", thesis_kb)
    [step] = plan["steps"]
    assert (status, step["command"]) == (0, "(attack_move 1 700 256)")
    assert step["rejected"][0]["command"] == "(move 1 700 256)"
    assert {"from": 1, "relation": "(= (x 1) 700)", "to": "goal"} in plan["links"]


def test_no_plan_is_status_1_and_names_the_relation(call, thesis_kb):
    status, [plan] = call("plan", TRIALS[1], "--kb", thesis_kb, "--goal", "(>= (hp 1) 30)")
    assert (status, plan["status"], plan["missing"]) == (1, "no_command", "(>= (hp 1) 30)")


@pytest.mark.parametrize("selector", ["learned", "thesis"])
def test_play_prints_a_line_a_map(call, thesis_kb, selector):
    status, lines = call("play", *TRIALS, "--kb", thesis_kb, "--selector", selector)
    assert status == 0
    assert [(line["map"], line["achieved"]) for line in lines] == [(str(t), True) for t in TRIALS]
    assert lines[0]["frames"] == 600 / 4


def test_do_needs_no_knowledge_and_fails_if_any_map_does(call):
    status, lines = call(
        "do", *TRIALS, "--command", "(move 1 200 256)", "--command", "(move 1 700 256)"
    )
    assert (status, [line["achieved"] for line in lines]) == (1, [True, False])
    assert (lines[0]["frames"], len(lines[0]["commands"])) == (150, 2)


@pytest.mark.parametrize(
    "words",
    [
        ["show", "--kb", TRIALS[0]],
        ["show", "--kb", "missing.kb"],
        ["learn", "thesys", "--kb", "new.kb"],
        ["do", "missing.yaml", "--command", "(move 1 1 1)"],
        ["do", TRIALS[0], "--command", "(move 1 1)"],
        ["do", TRIALS[0], "--command", "(move 1 1 1)", "--connect", "nonsense"],
        ["play", TRIALS[0], "--kb", "missing.kb", "--selector", "best"],
        ["agent", "serve", "chess"],
    ],
)
def test_bad_input_is_status_2_with_one_error_and_no_new_file(words, tmp_path):
    done = cli(*words, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("error:")) == (2, "", 1)
    assert list(tmp_path.iterdir()) == []


def test_the_help_lists_every_command():
    listed = re.findall(r"^  ([a-z]+)  ", cli("--help").stdout, re.M)
    assert sorted(listed) == sorted(typer.main.get_command(app).commands)


def test_a_game_of_ones_own_imports_neither_the_api_nor_the_launcher():
    code = "from drillmaster import Game, Schema; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"drillmaster.api", "subprocess", "numpy"} & {*loaded}
    assert all(getattr(drillmaster, name).__name__ == name for name in drillmaster.__all__)

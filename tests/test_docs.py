"""The manual's examples run."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from conftest import cli, unit
from manual import ROOT, blocks, follow

import drillmaster
from drillmaster.agent_bridge.game import installed_class


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("map.yaml").write_text(blocks("README.md", "yaml")[0])


def test_the_readme_session(combat_kb):
    follow("README.md", ".", learned={"combat": combat_kb})
    follow("docs/inspecting.md", ".", "In the terminal")


@pytest.mark.parametrize(
    "page, section",
    [
        ("your-game", "In Python"),
        ("your-game", "In another language"),
        ("your-game", "A PDDL domain"),
        ("inspecting", "How well the events fit"),
        ("commands", "Evaluate"),
        ("exploring", None),
        ("planning", None),
        ("watching", None),
    ],
)
def test_a_session_in_the_examples(page, section):
    follow(f"docs/{page}.md", shutil.copytree(ROOT / "examples", "examples"), section)


def test_every_link_leads_somewhere():
    broken = []
    for page in (*ROOT.glob("*.md"), *ROOT.glob("[db]*/*.md")):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, file, anchor))
    assert broken == []


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", ["README.md", "docs/commands.md", "docs/your-game.md"])
def test_the_python_examples(page):
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    assert names["drillmaster"] is drillmaster


def test_the_tutorial():
    page = "docs/tutorial.md"
    calls = [
        shlex.split(line)[2:] for block in blocks(page, "console") for line in block.splitlines()
    ]
    runs = [cli(*words) for words in calls]
    assert [run.returncode for run in runs] == [0] * len(calls)
    printed = " ".join("".join(run.stdout for run in runs).split())
    quoted = [
        " ".join(line.split()) for block in blocks(page, "text") for line in block.splitlines()
    ]
    assert [line for line in quoted if line not in printed] == []


def test_check_names_each_faulty_file(address):
    drillmaster.new("course.yaml")
    source = Path("course.yaml").read_text()
    Path("idle.yaml").write_text(source.replace("(not (alive 2))", "(alive 2)"))
    Path("typo.yaml").write_text(Path("map.yaml").read_text().replace("Marine", "Marin"))
    done = cli("check", "course.yaml", "idle.yaml", "typo.yaml", "map.yaml", "combat", "--json")
    problems = [problem and problem.split(" ")[0] for problem in json.loads(done.stdout).values()]
    assert (done.returncode, problems) == (2, [None, "idle.yaml:13:", "typo.yaml:5:", None, None])
    with pytest.raises(drillmaster.InputError, match="exists"):
        drillmaster.new("map.yaml")


def test_the_goals_and_commands_of_the_formats_page(address):
    *goals, _, commands = blocks("docs/formats.md", "text")[0].splitlines()
    units = [unit(1, "Marine", "self", 50, 50), unit(3, "Marine", "self", 90, 50)]
    units += [
        unit(4, "Barracks", "self", 300, 99),
        *(unit(n, "SCV", "enemy", 99 * n, 400) for n in (2, 7)),
    ]
    maps = [{"game": "skirmish", "size": [1024, 512], "units": units, "goal": g} for g in goals]
    outcomes = drillmaster.do(maps, re.findall(r"\(.*?\)", commands), connect=address)
    assert outcomes[-1].goal == "(= (x 3) 370)" and len(outcomes[-1].commands) == 3


def test_the_file_examples(address):
    scenario, curriculum, *_ = blocks("docs/formats.md", "yaml")
    Path("map.yaml").write_text(scenario)
    Path("course.yaml").write_text(curriculum)
    assert drillmaster.learn("course.yaml", connect=address).stages[-1].attempts[0].achieved


def test_the_stage_examples():
    steps, varied = map(yaml.safe_load, blocks("docs/formats.md", "yaml")[2:])
    things = {"oak": "tree", "seam": "vein", "gate": "door"}
    units = [{"id": name, "type": kind} for name, kind in things.items()]
    stage = steps | {"scenario": {"units": units, "resources": {"wood": 1}}}
    game = runpy.run_path(str(ROOT / "examples/locksmith.py"))["Locksmith"]
    known = drillmaster.learn({"game": "locksmith", "stages": [stage]}, connect=game).knowledge
    assert {e.command for e in known.events if e.success} == {"collect", "craft", "unlock"}
    Path("course.yaml").write_text(yaml.safe_dump({"game": "crafter", "stages": [varied]}))
    assert drillmaster.check("course.yaml") == {"course.yaml": None}


def test_the_forms_of_trajectory():
    Path("domain.pddl").write_text(
        "(define (domain d) (:types block) (:predicates (clear ?b) (holding ?b)) (:functions (x ?b))"
        " (:action pick :parameters (?b)) (:action step :parameters (?b)))"
    )
    for form in blocks("docs/watching.md", "text")[0].splitlines():
        Path("run").write_text(form)
        assert drillmaster.watch("run", domain="domain.pddl").executions == 1


def test_the_entry_point_names_the_game(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    points = tomllib.loads(blocks("docs/your-game.md", "toml")[0])["project"]["entry-points"]
    [(name, point)] = points["drillmaster.games"].items()
    assert installed_class(point).schema.game == name


def test_the_laws_are_printed_as_quoted(combat_kb):
    """Its tables have more rows and columns than are quoted."""

    def rounded(text):
        whole = re.sub(r"\d+\.\d+", lambda number: str(round(float(number[0]))), text)
        return [line.split() for line in whole.splitlines() if line]

    printed = rounded(cli("show", "--kb", combat_kb).stdout)
    for words in rounded(blocks("docs/fights.md", "text")[0]):
        assert any(line[:1] == words[:1] and set(words) <= set(line) for line in printed), words


@pytest.mark.parametrize(
    "at, fewer",
    [(0, "--seeds 0 0 --executions 20"), (1, "dungeon --maps 1")],
    ids=["random", "own"],
)
def test_the_benchmarks_of_test_games_run(at, fewer):
    _, _, *words = blocks("benchmarks/README.md", "console")[at].split()
    call = [sys.executable, *words, *fewer.split()]
    assert " of 1 " in subprocess.check_output(call, cwd=ROOT, text=True)

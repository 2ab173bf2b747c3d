"""The manual's examples run."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from conftest import cli

import drillmaster

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("map.yaml").write_text(blocks("README.md", "yaml")[0])


def test_the_readme_session(combat_kb):
    learn, *others = [
        shlex.split(line)[2:] for line in blocks("README.md", "console")[0].splitlines()
    ]
    assert learn[:3] == ["learn", "combat", "--kb"]
    shutil.copy(combat_kb, learn[3])
    runs = [cli(*words) for words in others]
    assert [run.returncode for run in runs] == [0] * len(others)
    assert "(sum passing (toll ?e ?unit (passing ?e)))" in runs[0].stdout
    assert "rejected (move 1 700 256)" in runs[1].stdout


@pytest.mark.parametrize("page", ["README.md", "docs/commands.md"])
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
    assert (done.returncode, problems) == (2, [None, "idle.yaml:13:", "typo.yaml:4:", None, None])
    with pytest.raises(drillmaster.InputError, match="exists"):
        drillmaster.new("map.yaml")


def test_the_file_examples(address):
    scenario, curriculum = blocks("docs/formats.md", "yaml")
    Path("map.yaml").write_text(scenario)
    Path("course.yaml").write_text(curriculum)
    assert drillmaster.learn("course.yaml", connect=address).stages[-1].attempts[0].achieved

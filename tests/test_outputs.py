"""What leaves the program: files that destroy nothing, harmless names, and PDDL there and back."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from conftest import cli
from manual import blocks

import drillmaster
from drillmaster import Attribute, EntityType, InputError, Parameter, Schema, Signature
from drillmaster.curricula.curriculum import SHIPPED
from drillmaster.files.kinds import DOMAIN, PLOT, PROBLEM, RECORD, REPORT, SCORES, SEAL
from drillmaster.files.outputs import Outputs
from drillmaster.files.plans import read_steps
from drillmaster.kb.events import Event, Knowledge
from drillmaster.kb.state import State
from drillmaster.priors.rts.pddl import Translation
from drillmaster.render import charts

TRIAL = SHIPPED / "thesis" / "trial-4.yaml"
NO_GAME = "nowhere:Game"  # a call that gets as far as starting it fails with another message
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs any bytes in a file's name")

SIGNATURE = """(define (domain lamps) (:types lamp) (:predicates (lit ?x - lamp))
  (:action press :parameters (?x - lamp)))"""
TRAJECTORY = "(:trajectory (:state) (:action (press a)) (:state (lit a)))"
OLD_DOMAIN = """(define (domain lamps)
  (:requirements :strips :typing)
  (:types lamp - object)
  (:predicates
    (lit ?x - lamp))
  (:action press
    :parameters (?x - lamp)
    :precondition (and)
    :effect (and
      (lit ?x)))
)
"""
OLD_PROBLEM = """(define (problem map) (:domain skirmish)
  (:objects u1 - entity u2 - entity)
  (:init
      (alive u1)
      (alive u2))
  (:goal (and
      (not (alive u2)))))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def watched(signature=SIGNATURE, trajectory=TRAJECTORY):
    Path("s.pddl").write_text(signature, encoding="utf-8")
    Path("run").write_text(trajectory, encoding="utf-8")
    return drillmaster.watch("run", domain="s.pddl").knowledge


@pytest.fixture(scope="module")
def earlier(tmp_path_factory, thesis_kb, address):
    """An output of each kind."""
    folder = tmp_path_factory.mktemp("earlier")
    made = {k: folder / k.name for k in (RECORD, REPORT, DOMAIN, PROBLEM, SCORES, PLOT)}
    drillmaster.play(TRIAL, thesis_kb, record=made[RECORD], report=made[REPORT], connect=address)
    drillmaster.export(thesis_kb, made[DOMAIN], map=TRIAL, problem=made[PROBLEM])
    call = ["evaluate", "thesis", "--kb", thesis_kb, "--maps", 8, "--connect", address]
    unheard(*call, "--csv", made[SCORES], "--plot", made[PLOT])
    return made


def unheard(*words):
    """Runs with a standard output whose reader has left."""
    reading, writing = os.pipe()
    os.close(reading)
    call = [sys.executable, "-m", "drillmaster", *map(str, words)]
    with os.fdopen(writing) as pipe:
        done = subprocess.run(call, stdout=pipe, stderr=subprocess.PIPE, timeout=300)
    assert (done.returncode, done.stderr) == (0, b"")


def replaces(kind, content):
    Path("out").write_bytes(content.encode() if isinstance(content, str) else content)
    with suppress(InputError):
        return bool(Outputs({kind: "out"}, []))
    return False


def test_an_output_replaces_its_own_kind_or_an_empty_file_and_nothing_else(earlier, thesis_kb):
    mine = [TRIAL.read_bytes(), thesis_kb.read_bytes(), SIGNATURE, OLD_DOMAIN, "\n", b"\xff\0"]
    mine += ["<!doctype html><p>Mine", "a,b\n1,2\n", *blocks("docs/watching.md", "json")]
    mine += [charts.svg(lambda figure: figure.subplots().plot([1, 2]))]
    for kind in earlier:
        assert [k for k, path in earlier.items() if replaces(kind, path.read_bytes())] == [kind]
        assert replaces(kind, "")
        assert not any(replaces(kind, content) for content in mine)


def test_an_output_that_was_edited_is_the_users(earlier):
    for kind, path in earlier.items():
        content = path.read_text(encoding="utf-8")
        assert replaces(kind, content.replace("\n", "\r\n"))
        assert not replaces(kind, content + "my note\n")
        assert not replaces(kind, content * 2)
    for kind in (DOMAIN, PROBLEM):
        content = earlier[kind].read_text()
        assert not replaces(kind, content.replace("alive", "awake"))
        assert not replaces(kind, re.sub(f".*{SEAL}.*\n", "", content))


def test_outputs_of_the_last_release_are_replaced(earlier):
    assert replaces(PROBLEM, OLD_PROBLEM)
    assert replaces(DOMAIN, f"; Left out: probabilities and durations\n{OLD_DOMAIN}")
    for kind in (REPORT, PLOT):
        assert replaces(kind, re.sub(f".*{SEAL}.*\n", "", earlier[kind].read_text("utf-8")))
    Path("d.pddl").write_text(OLD_DOMAIN)
    for _ in range(2):
        drillmaster.export(watched(), "d.pddl")
    assert SEAL in Path("d.pddl").read_text()


@pytest.mark.parametrize(
    "call",
    [
        f"play --record mine map.yaml --report new --agent {NO_GAME}",
        f"do map.yaml --command x --record mine --agent {NO_GAME}",
        "export --pddl mine --map map.yaml --problem new",
        f"evaluate mine --csv mine --agent {NO_GAME}",
        "tactics nonsense --plot mine",
        "report -o mine",
    ],
)
def test_each_command_refuses_before_it_works_or_writes(call, folder, thesis_kb):
    for name in ("mine", "map.yaml"):
        shutil.copy(TRIAL, name)
    before, done = contents(folder), cli(*call.split(), "--kb", thesis_kb)
    assert (done.returncode, done.stdout, contents(folder)) == (2, "", before)
    assert "mine exists" in done.stderr


@pytest.mark.parametrize(
    ("report", "cause"),
    [
        ("x/../out", "both"),
        ("out/a.html", "both"),
        ("new.kb", "input"),
        (".", "folder"),
        (TRIAL / "a.html", "not a folder"),
    ],
)
def test_a_place_that_cannot_serve_is_refused_before_the_game(report, cause, folder):
    with pytest.raises(InputError, match=cause):
        drillmaster.play(TRIAL, "new.kb", learn=True, record="out", report=report, connect=NO_GAME)
    assert not contents(folder)


def test_a_file_saved_during_the_work_is_kept(thesis_kb, address):
    def save(_):
        Path("out").write_text("mine")

    with pytest.raises(InputError, match="out exists"):
        drillmaster.play(TRIAL, thesis_kb, record="out", on_outcome=save, connect=address)
    assert Path("out").read_text() == "mine"


def test_files_are_written_though_nobody_reads_the_output(thesis_kb, address, earlier):
    call = ["play", TRIAL, TRIAL, "--kb", thesis_kb, "--connect", address]
    unheard(*call, "--record", "r.jsonl", "--report", "r.html")
    traces = earlier[RECORD].read_text().splitlines()[1:]
    assert Path("r.jsonl").read_text().splitlines()[1:] == traces * 2
    assert Path("r.html").exists()


@linux
def test_a_file_name_is_harmless_on_the_terminal_in_json_and_in_a_report(thesis_kb, address):
    name = os.fsdecode(b"\xff\x1b[2J\xc2\x9b\r")
    shutil.copy(TRIAL, f"{name}.yaml")
    shutil.copy(thesis_kb, f"{name}.kb")
    play = ["play", f"{name}.yaml", "--kb", f"{name}.kb", "--connect", address]
    as_json = cli(*play, "--json", "--report", "a.html")
    assert json.loads(as_json.stdout)["map"] == f"{name}.yaml"
    assert as_json.stdout.strip().isprintable()
    drillmaster.write_report(f"{name}.kb", "b.html")
    shown = [
        cli(*play).stdout,
        cli("show", "--kb", name).stderr,
        cli("gaps", "--kb=a", name).stderr,
    ]
    for text in (*shown, *(Path(page).read_text() for page in ("a.html", "b.html"))):
        assert r"\xff\x1b[2J\x9b" in text
        assert "\x1b" not in text


@linux
def test_the_progress_bar_shows_a_stages_name_as_text(address):
    shutil.copy(TRIAL, "map.yaml")
    stage = {"name": "a\x1b]0;title\x07", "commands": ["attack"], "scenario": "map.yaml"}
    course = {"game": "skirmish", "stages": [stage]}
    Path("c.yaml").write_text(json.dumps(course))
    screen, terminal = os.openpty()
    call = [sys.executable, "-m", "drillmaster", "learn", "c.yaml", "--kb=a.kb", "--no-experiments"]
    seen, env = b"", os.environ | {"TERM": "xterm"}
    with subprocess.Popen([*call, "--connect", address], stdout=terminal, stderr=terminal, env=env):
        os.close(terminal)
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                seen += chunk
    os.close(screen)
    assert seen.count(rb"a\x1b]0;title\x07") >= 2
    assert b"\x1b]0" not in seen and b"\x1b[" in seen


def parsed(domain, problem=None):
    from unified_planning.io import PDDLReader

    assert all(line.isascii() and line.isprintable() for line in domain.split("\n"))
    return PDDLReader().parse_problem_string(domain, problem)


def test_a_games_names_become_distinct_identifiers_and_come_back():
    flags, commands = ["on.", "on!", "ON_", "next", "go_"], ["go.", "go_", "GO_", "1\x1b"]
    schema = Schema(
        "my game)",
        (EntityType("thing"),),
        tuple(Attribute(flag, "flag") for flag in flags),
        tuple(Signature(name, (Parameter("a b", "actor"),)) for name in (*commands, "no\x1b")),
    )
    effects = tuple((flag, "?a b") for flag in flags)
    events = [Event(name, True, 1, (), effects) for name in commands]
    events += [Event("no\x1b", True, 1, (), (("=", ("on.", "?a b"), "?x"),))]
    ids = [1, "u1", "U1", "a b", "a)b", "é", "and", "?x"]
    state = State.of(schema, ({"id": each, "type": "thing"} for each in ids))
    out, back = (Translation(Knowledge(schema, tuple(events))) for _ in range(2))
    problem = parsed(out.domain.text(), out.problem(state, ("on!", "a)b")))
    assert len(problem.fluents) == len(flags)
    steps = [[a.name.upper(), o.name.upper()] for a in problem.actions for o in problem.all_objects]
    assert [back.commands(s, state) for s in steps] == [[(c, i)] for c in commands for i in ids]


def test_a_signature_keeps_its_legal_names_and_lists_the_others():
    signature = SIGNATURE.replace("(lit ?x - lamp)", "(a.b ?x - lamp) (a_b ?x - lamp) (é\x1b ?é)")
    trajectory = TRAJECTORY.replace("(lit a)", "(a.b a) (é\x1b a)")
    left_out = drillmaster.export(watched(signature, trajectory), "d.pddl")
    problem = parsed(Path("d.pddl").read_text())
    assert [fluent.name for fluent in problem.fluents] == ["a_b_2", "a_b", "x__"]
    assert {str(e.fluent) for e in problem.action("press").effects} == {"a_b_2(x)", "x__(x)"}
    assert "the name a.b, which is written a_b_2" in left_out


PLANS = {
    "Metric-FF": """ff: parsing domain file\n ... done.\n\nff: found legal plan as follows\n
step    0: GO-1 U1 U2\n        1: REST\n        2: REACH-GOAL\nplan cost: 2.000000\n
time spent:    0.00 seconds instantiating 2 easy, 0 hard action templates\n   0.00 seconds total time""",
    "Metric-FF's steps": "step    0: GO-1 U1 U2\n        1: REST\n",
    "Fast Downward's file": "(go-1 u1 u2)\n(rest )\n; cost = 2 (unit cost)\n",
    "Fast Downward": """[t=0.1s, 9 KB] Solution found!\n[t=0.1s, 9 KB] Actual search time: 0.1s
rest  (1)\n[t=0.1s, 9 KB] Plan length: 1 step(s).\n[t=0.2s, 9 KB] Solution found!
[t=0.2s, 9 KB] Actual search time: 0.1s\ngo-1 u1 u2 (1)\nrest  (1)
[t=0.2s, 9 KB] Plan length: 2 step(s).\nSolution found.""",
    "ENHSP": """Domain parsed\n g(n)= 1.0 h(n)=1.0\nProblem Solved\n\nFound Plan:
0.0: (go-1 u1 u2)\n1.0: (rest)\n\nPlan-Length:2\nMetric (Search):2.0""",
    "LPG's file": "; Version LPG-td-1.4\n\n1.0005:   (REST) [1.0000]\n0.0003:   (GO-1 U1 U2) [1.0000]",
    "LPG": """ solution found: \n\nPlan computed:\n   Time: (ACTION) [action Duration; action Cost]
 0.0000: (GO-1 U1 U2) [D:1.00; C:1.00]\n 1.0000: (REST) [D:1.00; C:1.00]\n\nSolution number: 1""",
    "unified-planning": "SequentialPlan:\n    go-1(u1, u2)\n    rest",
    "unified-planning's result": """status: SOLVED_SATISFICING\nengine: Tamer
plan: TimeTriggeredPlan:\n    0.0: go-1(u1, u2) [1.0]\n    1.0: rest [1.0]""",
}


@pytest.mark.parametrize("planner", PLANS)
def test_each_planners_plan_is_read(planner):
    Path("plan").write_text(PLANS[planner])
    steps = [" ".join(step.words).lower() for step in read_steps(Path("plan"))]
    assert steps == ["go-1 u1 u2", "rest"]


@pytest.mark.parametrize(
    "line", ["1: (attack u1", "1: attack u1 x2", "attack u1 u2 attack u1 u2", "plan: None"]
)
def test_a_faulty_step_is_refused_with_its_line(line, thesis_kb, address):
    Path("plan").write_text("ff: found legal plan as follows\nstep 0: ATTACK U1 U2\n")
    assert drillmaster.read_plan("plan", TRIAL, thesis_kb, connect=address) == ["(attack 1 2)"]
    Path("plan").write_text(f"{Path('plan').read_text()}{line}\n")
    with pytest.raises(InputError, match="plan:3: "):
        drillmaster.read_plan("plan", TRIAL, thesis_kb, connect=address)

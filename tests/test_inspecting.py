"""What a user is told of the events of a game without a prior."""

import json
import subprocess
import sys
from random import Random

import pytest
from conftest import cli, serving
from own_games import Fight
from test_jugs import Jugs, shelf
from test_watch import DOMAIN, trajectory

import drillmaster
from drillmaster import Attribute, EntityType, Parameter, Schema, Signature, text
from drillmaster.kb.events import WORLD, Event, Knowledge, Precondition
from drillmaster.kb.state import Trace
from drillmaster.kb.syntax import formula
from drillmaster.kb.trace_files import trace_lines
from drillmaster.render import as_text
from drillmaster.render.english import phrases, sentences
from drillmaster.render.indenting import laid_out

POT = (Parameter("pot", "entity"),)
KILN = Schema(
    "kiln",
    (EntityType("pot"),),
    (Attribute("heat"), Attribute("fired", "flag"), Attribute("hunger", role="stock")),
    (Signature("fire", POT), Signature("warm", POT), Signature("cool", POT)),
)


def kiln_traces(seed):
    """Firing needs a heat of 5, and then works two times in three. Hunger always grows."""
    rng = Random(seed)
    for name in rng.choices(["fire", "fire", "warm", "cool"], k=150):
        heat, hunger = rng.randint(2, 9), rng.randint(0, 50)
        pot, changes = {"id": 1, "type": "pot", "heat": heat, "fired": 0}, []
        if name != "fire":
            changes = [(1, 1, "heat", heat + (1 if name == "warm" else -2))]
        elif heat >= 5 and rng.random() < 2 / 3:
            changes = [(1, 1, "fired", 1)]
        changes.append((1, "self", "hunger", hunger + 1))
        yield Trace((name, 1), [pot, {"id": "self", "hunger": hunger}], (), 0, changes, 1, 1)


@pytest.fixture(scope="module")
def kiln(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kiln")
    for seed, name in enumerate(("mon", "tue")):
        (folder / name).write_text("".join(trace_lines(KILN, kiln_traces(seed))))
    drillmaster.watch([folder / "mon", folder / "tue"], folder / "a.kb")
    return folder / "a.kb"


@pytest.fixture(scope="module")
def firing():
    """Executions in all, those that were hot enough, and those that worked."""
    traces = [t for seed in (0, 1) for t in kiln_traces(seed) if t.command[0] == "fire"]
    hot = [trace for trace in traces if trace.entities[0]["heat"] >= 5]
    return len(traces), len(hot), sum(len(trace.changes) > 1 for trace in hot)


def test_show_gives_true_counts_and_the_world(kiln, firing):
    executions, hot, worked = firing
    shown = json.loads(cli("show", "--kb", kiln, "--json").stdout)
    fire = shown["commands"]["fire"]
    assert (fire["executions"], fire["predicted"]) == (executions, executions - hot + worked)
    assert (fire["events"][0]["matched"], fire["events"][0]["tried"]) == (worked, hot)
    assert fire["events"][0]["probability"] == pytest.approx(worked / hot, abs=0.01)
    assert [event["effects"] for event in shown["world"]] == [["(increase (hunger self) 1)"]]
    lines = cli("show", "--kb", kiln).stdout
    assert f"{fire['predicted']} predicted" in lines
    assert f"from {worked} of {hot} executions" in lines
    assert "World event" in lines
    assert "hunger" not in cli("show", "fire", "--kb", kiln).stdout
    assert "(world): " in cli("show", "--effect", "hunger", "--thesis", "--kb", kiln).stdout


def test_show_does_not_load_numpy(kiln):
    call = [sys.executable, "-X", "importtime", "-m", "drillmaster", "show", "--kb", kiln]
    assert "numpy" not in subprocess.run(call, capture_output=True, text=True, check=True).stderr


def test_gaps_name_an_unknown_cause_and_advise_what_can_be_done(kiln, firing):
    _, hot, worked = firing
    gaps = drillmaster.gaps(kiln)
    [unknown] = [gap for gap in gaps if "no known cause" in gap]
    assert unknown.startswith("fire: ")
    assert f"{hot - worked} of the {hot}" in unknown
    assert [gap.split(":")[0] for gap in gaps if "never failed" in gap] == ["warm", "cool"]
    assert all("recording" in gap for gap in gaps)


def test_gaps_ask_no_failure_of_trajectories_and_no_stage_of_exploring(tmp_path):
    (tmp_path / "post.pddl").write_text(DOMAIN)
    (tmp_path / "run").write_text(trajectory(0))
    watched = drillmaster.watch(tmp_path / "run", domain=tmp_path / "post.pddl").knowledge
    first, *others = drillmaster.gaps(watched)
    assert "`explore`" in first and not any("fail" in gap or "stage" in gap for gap in others)
    drillmaster.explore(shelf(3, 5), tmp_path / "a.kb", connect=Jugs, budget=9)
    gaps = drillmaster.gaps(tmp_path / "a.kb")
    assert gaps and all("explore a map" in gap.lower() for gap in gaps)


def test_the_report_has_the_world_a_plot_and_the_stages(kiln, firing):
    drillmaster.write_report(kiln, kiln.with_suffix(".html"))
    page = kiln.with_suffix(".html").read_text(encoding="utf-8")
    for part in ("The world", f"{firing[2]} of {firing[1]} executions", "<circle", "<b>tue</b>"):
        assert part in page
    assert 'class="arrow"' in page  # warming enables firing
    assert "(world)" in drillmaster.load(kiln)._repr_html_()


def test_explain_gives_the_chance_and_the_margin(tmp_path):
    units = [
        {"id": "k", "type": "knight", "owner": "self"},
        {"id": "m", "type": "knight", "owner": "enemy"},
    ]
    path = tmp_path / "map.yaml"
    path.write_text(json.dumps({"game": "fight", "resources": {"potions": 3}, "units": units}))
    with serving(Fight) as address:
        knowledge = drillmaster.learn(Fight.curriculum(), connect=address).knowledge
        success, failure = drillmaster.explain(path, knowledge, "(drink k)", connect=address)
    assert (success.chance, failure.chance) == (1, 0)
    [check] = [c for c in success.checks if c.precondition.quantity == ("potions", "self")]
    assert (check.value, check.holds, check.margin) == (3, True, 2)


def test_a_domain_with_facts_without_arguments(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "post.pddl").write_text(DOMAIN.replace("(:predicates", "(:predicates (loud)"))
    (tmp_path / "run").write_text(trajectory(0))
    (tmp_path / "honk").write_text("(:trajectory (:state) (:action (honk)) (:state (loud)))")
    (tmp_path / "p.pddl").write_text(
        """(define (problem p) (:domain post) (:objects a - place) (:goal (at a))
        (:init (at depot) (seen depot) (road depot a) (= (fuel) 1)))"""
    )
    drillmaster.watch(["run", "honk"], "a.kb", domain="post.pddl")
    drillmaster.write_report("a.kb", "a.html")
    assert "(loud) comes to hold" in (tmp_path / "a.html").read_text(encoding="utf-8")
    [drive] = drillmaster.explain("p.pddl", "a.kb", "(drive depot a)")
    assert drive.chance == 0
    assert [(c.value, c.margin) for c in drive.checks if not c.holds] == [(1, -2)]
    assert "honk" in [each.command for each in drillmaster.diff("a.kb", since="run")]


LONG = (
    "forall",
    ("?p", "-", "pot"),
    formula(
        """(when (and (not (fired ?p)) (>= (heat ?p) (about (hunger self) 1)) (>= (heat ?p) 500))
        (probabilistic 0.25 (increase (heat ?p) 2 (up_to 9)) 0.5 (changes (heat ?p))))"""
    ),
)


def test_a_long_effect_is_laid_out_and_its_words_explained():
    lines = laid_out(LONG, 60)
    assert max(map(len, lines)) <= 60
    assert " ".join(" ".join(lines).split()) == text(LONG)
    need = Precondition(("heat", ("the", "pot")), ">=", 3)
    event = Event(WORLD, True, 0.5, (need,), (LONG,), chance=("*", 0.1, ("hunger", "self")))
    shown = list(as_text.knowledge_lines(Knowledge(KILN, (event,)), [WORLD]))
    assert any("Chance:" in line and "(* 0.1 (hunger self))" in line for line in shown)
    explained = {line.split()[0] for line in shown[shown.index("Terms") + 1 :]}
    assert explained == {"forall", "when", "about", "probabilistic", "up_to", "changes", "the"}
    assert sentences.headline(event, KILN).endswith("if the heat of the only pot is at least 3.")


def test_a_share_is_never_rounded_to_all_or_none():
    assert [phrases.share(n, 1000) for n in (0, 1, 999, 1000)] == ["0%", "1%", "99%", "100%"]


def test_gaps_warn_of_an_event_that_needs_a_lone_entity():
    cools = ("decrease", ("heat", ("the", "pot")), 1)
    known = Knowledge(KILN, (Event(WORLD, True, 1, (), (cools,)),))
    assert "the only pot" in drillmaster.gaps(known)[0]

"""The laws of a fight: what is learned, and the plans that follow."""

import re
from pathlib import Path

import pytest
import yaml
from conftest import cli, unit
from msgspec.structs import replace
from rebalanced import FACTORS, Rebalanced

import drillmaster
from drillmaster.curricula.curriculum import SHIPPED
from drillmaster.kb.events import Knowledge, Law
from drillmaster.kb.state import State
from drillmaster.priors.rts.fights.laws import Stance
from drillmaster.priors.rts.fights.model import model_of
from drillmaster.priors.rts.outlook import Outlook

CASES = Path(__file__).parent / "data" / "fights"
MARINE, SIEGE = "Terran_Marine", "Terran_Siege_Tank_Siege_Mode"
CHASE = CASES / "scripted-chase.yaml"


@pytest.fixture(scope="module")
def known(full_kb):
    return drillmaster.load(full_kb)


def without(knowledge, name):
    return replace(knowledge, laws=tuple(law for law in knowledge.laws if law.name != name))


def test_conducts_tempers_and_stances_are_learned(known):
    model = model_of(known)
    conducts = [model.conduct(name) for name in ("move", "attack_move", "attack", "gather")]
    assert conducts == ["walks", "marches", "pursues", "visits"]
    assert [model.trait("temper", kind) for kind in (MARINE, "Terran_SCV")] == ["fights", "flees"]
    assert {law.about[0]: Stance(*law.about[1:]) for law in known.laws if law.name == "stance"} == {
        "": ("never", "nearest"),
        "closest": ("always", "nearest"),
        "group_closest": ("always", "central"),
        "weakest": ("always", "weakest"),
        "guard": ("alarmed", "nearest"),
    }


def test_damage_carries_over_to_a_type_never_met(known):
    assert not any(SIEGE in law.about for law in known.laws)
    victims = (MARINE, "Terran_Vulture", "Zerg_Sunken_Colony")
    blows = [model_of(known).damage(SIEGE, victim) for victim in victims]
    assert blows == pytest.approx([70 / 2, 70 * 3 / 4, 70 - 2], rel=0.05)


def test_show_prints_the_laws(full_kb):
    shown = " ".join(cli("show", "--kb", full_kb).stdout.split())
    assert "Terran_Marine 4 128 128 15 attacks" in shown
    strikers, blows = (re.search(rf"{name} (.*?) \w+_", shown)[1] for name in ("Victim", r"\(Ma\)"))
    assert dict(zip(strikers.split(), blows.split(), strict=True))["Vu"] == "20"


def test_the_frames_overrule_the_schema(tmp_path):
    stages = yaml.safe_load((SHIPPED / "combat.yaml").read_text())["stages"][:3]
    (tmp_path / "c.yaml").write_text(yaml.safe_dump({"game": "skirmish", "stages": stages}))
    model = model_of(drillmaster.learn(tmp_path / "c.yaml", connect=Rebalanced).knowledge)
    true = [round(value * factor) for value, factor in zip((6, 15), FACTORS[MARINE], strict=True)]
    assert [model.damage(MARINE, MARINE), model.trait("period", MARINE)] == true != [6, 15]


def test_laws_are_settled_again_once_a_rule_has_changed(address):
    """Under the assumed rules, these idle enemies seem to hunt when alarmed."""
    stages = yaml.safe_load((SHIPPED / "combat.yaml").read_text())["stages"][:7]
    course = {"game": "skirmish", "stages": stages}
    laws = drillmaster.learn(course, connect=address, experiments=False).knowledge.laws
    assert [law.about for law in laws if law.name == "stance"] == [("", "never", "nearest")]


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("guarded-minerals", "(gather 3 4)"),
        ("keep-alive-script", "(move 1 "),
        ("scripted-chase", "(move 1 1500 500)"),
    ],
)
def test_a_plan_sees_the_danger(name, first, known, address):
    [outcome] = drillmaster.play(CASES / f"{name}.yaml", known, connect=address)
    assert outcome.achieved and outcome.commands[0].startswith(first)
    assert len(outcome.revisions) == 1 and outcome.revisions[0].plan.probability > 0.9


def test_a_gatherer_has_its_home_defended(known, address):
    [outcome] = drillmaster.play(CASES / "shelled-home.yaml", known, connect=address)
    assert outcome.achieved and outcome.commands[0].startswith("(attack")


@pytest.mark.parametrize(
    ("laws", "is_hit"),
    [
        ({}, True),
        ({("wind_up",): 1}, True),
        ({("wind_up",): 1, ("follows_through",): 0}, False),
        ({("on_the_move", "Protoss_Zealot"): 0}, False),
    ],
)
def test_the_laws_decide_whether_a_blow_catches_a_passer_by(laws, is_hit, known):
    schema = known.schema
    ours = schema.fresh(1, "Terran_Vulture", "self") | {"x": 100, "y": 100}
    theirs = schema.fresh(2, "Protoss_Zealot", "enemy") | {"x": 400, "y": 140}
    lawful = Knowledge(schema, laws=tuple(Law(k[0], k[1:], value) for k, value in laws.items()))
    at = Outlook(lawful, State.of(schema, [ours, theirs], (1000, 500), 0), ("move", 1, 900, 100))
    assert (at.value(("harm", "arriving")) > 0) == is_hit


def test_the_odds_allow_for_an_opponent_never_met_until_it_is_seen(known, write_map, address):
    units = [unit(1, "Marine", "self", 100, 100, hp=5), unit(2, "Vulture", "enemy", 900, 450)]
    path, stranger = write_map(units, "(= (x 1) 900)", opponent="guard"), without(known, "stance")
    assert drillmaster.plan(path, known, connect=address).probability > 0.9
    [outcome] = drillmaster.play(path, stranger, connect=address)
    first, seen = (revision.plan.probability for revision in outcome.revisions)
    assert 0.2 < first < 0.6 and seen > 0.9 and outcome.achieved


def test_false_laws_make_for_worse_play(known, address):
    [outcome] = drillmaster.play(CHASE, known, connect=address)
    swapped = {"walks": "marches", "marches": "walks"}
    laws = tuple(replace(law, value=swapped.get(law.value, law.value)) for law in known.laws)
    [misled] = drillmaster.play(CHASE, replace(known, laws=laws), connect=address)
    assert (outcome.achieved, misled.achieved) == (True, False)


@pytest.mark.parametrize("kind", ["Siege_Tank_Siege_Mode", "Goliath"])
def test_a_kill_is_planned_as_a_person_would(kind, known, write_map, address):
    units = [unit(1, kind, "self", 100, 100), unit(2, "Marine", "enemy", 400, 100)]
    plan = drillmaster.plan(write_map(units, "(not (alive 2))"), known, connect=address)
    assert [step.command for step in plan.steps] == [("attack", 1, 2)]

"""What the combat curriculum teaches, on maps that it never showed."""

import csv
import json
from random import Random

import pytest
import yaml
from conftest import cli, unit
from msgspec.structs import replace

import drillmaster
from drillmaster.curricula.bank import Bank
from drillmaster.curricula.curriculum import SHIPPED
from drillmaster.kb.store import Store
from drillmaster.priors.rts.learning.generalize import generalize


def assert_compact(knowledge):
    assert max(map(len, knowledge.by_command.values())) <= 12
    assert max(len(event.preconditions) for event in knowledge.events) <= 5


def test_few_executions_give_few_short_events_that_cite_them(combat_lesson):
    _, lesson = combat_lesson
    assert lesson.executions <= 1500
    assert_compact(lesson.knowledge)
    assert all(0 < n <= lesson.executions for e in lesson.knowledge.events for n in e.evidence)


def test_the_events_answer_to_their_evidence(combat_lesson):
    knowledge = combat_lesson[1].knowledge
    for event in knowledge.events:
        assert event.probability == pytest.approx(event.matched / event.tried, abs=0.05)
        assert "sight" not in str(event.side_effects)


def test_the_first_command_beats_the_baselines_and_is_calibrated(combat_kb):
    result = drillmaster.evaluate("combat", combat_kb, maps=1500, seed=7)
    ours, *baselines = result.scores
    assert ours.success.mean >= 0.95
    assert 1 - ours.success.mean <= min(1 - b.success.mean for b in baselines) / 2
    assert ours.calibration_error <= 0.05


def test_one_rule_covers_five_enemies_of_a_type_never_met(combat_kb, write_map, address):
    def chance(enemies):
        line = [
            unit(2 + n, "Siege_Tank_Siege_Mode", "enemy", 200 + 150 * n, 480)
            for n in range(enemies)
        ]
        path = write_map([unit(1, "Dragoon", "self", 20, 80), *line], "(= (x 1) 1000)")
        [truth] = drillmaster.do(path, "(move 1 1000 80)", connect=address)
        plan = drillmaster.plan(path, combat_kb, max_commands=1, connect=address)
        return truth.achieved, plan.probability > 0.5

    assert (chance(1), chance(5)) == ((True, True), (False, False))


def test_the_plan_says_when_it_is_outside_its_experience(combat_kb, write_map, address):
    def novelties(kind):
        path = write_map([unit(1, kind, "self", 20, 100)], "(= (x 1) 500)")
        return drillmaster.plan(path, combat_kb, connect=address).steps[0].novelties

    assert novelties("Marine") == ()
    assert "Terran_Medic" in novelties("Medic")[0]


def test_with_jitter_the_rules_stay_compact(tmp_path, address):
    stages = yaml.safe_load((SHIPPED / "combat.yaml").read_text())["stages"][:5]
    for stage in stages:
        stage["scenario"]["jitter"] = True
    (tmp_path / "c.yaml").write_text(json.dumps({"game": "skirmish", "stages": stages}))
    knowledge = drillmaster.learn(tmp_path / "c.yaml", connect=address).knowledge
    assert_compact(knowledge)
    assert all(any(not e.success for e in knowledge.by_command[c]) for c in knowledge.executions)


def test_experiments_stop_when_they_teach_nothing(tmp_path, address):
    scenario = {
        "size": [512, 512],
        "units": [unit(1, "Marine", "self", 9, 9)],
        "goal": "(= (x 1) 400)",
    }
    stage = {"scenario": scenario, "commands": ["move"], "experiments": 500}
    (tmp_path / "c.yaml").write_text(json.dumps({"game": "skirmish", "stages": [stage]}))
    assert 2 < drillmaster.learn(tmp_path / "c.yaml", connect=address).executions < 100


def test_evaluate_writes_a_table_csv_and_curves(tmp_path):
    words = ["--maps", 40, "--budget", 25, "--seeds", 2, "--order", "shuffled", "--order", "random"]
    done = cli("evaluate", *words, "--csv", tmp_path / "a.csv", "--plot", tmp_path / "a.svg")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert {row["method"] for row in rows if row["row"] == "curve"} == {
        "shuffled + experiments",
        "random",
    }
    assert all(
        float(r["success_low"]) <= float(r["success"]) <= float(r["success_high"]) for r in rows
    )
    assert "best fixed command" in done.stdout
    assert "shuffled + experiments" in (tmp_path / "a.svg").read_text()


def test_random_maps_can_be_played_and_are_never_overwritten(tmp_path, combat_kb, address):
    paths = drillmaster.write_maps(tmp_path, count=6)
    assert len(drillmaster.play(paths, combat_kb, connect=address)) == 6
    with pytest.raises(drillmaster.InputError, match="exists"):
        drillmaster.write_maps(tmp_path, count=6)


def test_with_one_outcome_in_twenty_flipped_the_odds_move_and_the_rules_stay_compact(combat_kb):
    kill, dice = ("not", ("alive", "?target")), Random(0)
    with Store(combat_kb) as store:
        bank = Bank(store).learner.bank("attack")
    for number, o in bank.items():
        if dice.random() < 0.05:
            bank[number] = replace(
                o, effects=[] if o.effects else [(kill, 9)], lost=9 if o.effects else None
            )
    success, *failures = generalize(store.schema, store.schema.command["attack"], bank)
    [fatal] = [event for event in failures if event.effects]
    assert len(fatal.preconditions) <= 2
    assert fatal.preconditions[0].quantity == ("harm", "killing")
    assert fatal.preconditions[0].bound == pytest.approx(1, abs=0.15)
    assert 0.85 < success.probability < 0.99

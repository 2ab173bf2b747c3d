"""What the economy curriculum teaches, and the plans that it allows."""

import pytest
from conftest import unit

import drillmaster
from drillmaster.agent_bridge.games.skirmish.units import TYPES
from drillmaster.priors.rts.recipes import Recipes

BASE = [
    unit(1, "Command_Center", "self", 400, 300),
    *(unit(2 + n, "SCV", "self", 300, 240 + 30 * n) for n in range(4)),
    unit(6, "Mineral_Field", "neutral", 170, 280),
    unit(7, "Vespene_Geyser", "neutral", 400, 90),
]
MAKEABLE = [k for k in TYPES.values() if k.type.startswith("Terran") and k.requires in ("", *TYPES)]


def test_prices_makers_and_requirements_equal_the_tables(full_kb):
    recipes = Recipes(drillmaster.load(full_kb)).by_product
    assert set(recipes) == {kind.type for kind in MAKEABLE}
    for kind in MAKEABLE:
        recipe, prices = (
            recipes[kind.type],
            {"minerals": kind.minerals, "gas": kind.gas, "supply": kind.supply_used},
        )
        needs = {f"(>= ({name} self) {price})" for name, price in prices.items() if price}
        needs |= {f"(= ?type {kind.type})", f"(= (type ?unit) {kind.built_by})"}
        needs |= {f"(>= (count {kind.requires} self) 1)"} if kind.requires else set()
        assert {str(p) for p in recipe.event.preconditions if "Geyser" not in str(p)} == needs
        assert recipe.costs == {name: price for name, price in prices.items() if price}
        assert kind.build_frames <= recipe.event.duration <= kind.build_frames + 30


def test_a_command_that_does_nothing_is_a_fail_event(full_kb, write_map, address):
    [outcome] = drillmaster.do(write_map(BASE), "(train 1 Terran_SCV)", connect=address)
    assert outcome.after == outcome.before
    assert any(
        not e.success and not e.effects for e in drillmaster.load(full_kb).by_command["train"]
    )


@pytest.mark.parametrize(
    ("goal", "frames"),
    [
        ("(>= (count Terran_Marine self) 12)", 5500),
        (
            "(and (>= (count Terran_Siege_Tank_Tank_Mode self) 2)"
            " (= (count Terran_Vulture self) 3))",
            7000,
        ),
        ("(and (>= (count Terran_Marine self) 4) (>= (minerals self) 100))", 3500),
        ("(or (>= (count Terran_Goliath self) 1) (> (gas self) 40))", 1800),
        ("(> (count any self) 7)", 1500),
        ("(and (>= (supply self) 20) (not (< (count Terran_SCV self) 5)))", 1500),
    ],
)
def test_production_goals(goal, frames, full_kb, write_map, address):
    [outcome] = drillmaster.play(
        write_map(BASE, goal, resources={"minerals": 50}), full_kb, connect=address
    )
    assert outcome.achieved
    assert outcome.frames < frames


def test_steps_on_units_not_yet_made_are_linked_to_their_makers(full_kb, write_map, address):
    plan = drillmaster.plan(
        write_map(BASE, "(>= (count Terran_Marine self) 1)"), full_kb, connect=address
    )
    numbers = {step.command[2]: n for n, step in enumerate(plan.steps, 1)}
    barracks, marine = numbers["Terran_Barracks"], numbers["Terran_Marine"]
    assert (
        drillmaster.Link(barracks, ("alive", plan.steps[barracks - 1].made), marine) in plan.links
    )
    [paid_by] = [
        k.source for k in plan.links if k.target == marine and "minerals" in str(k.relation)
    ]
    assert plan.steps[paid_by - 1].command[0] == "gather"


@pytest.mark.parametrize(
    ("units", "goal", "missing"),
    [
        (BASE, "(>= (count Terran_Goliath self) 1)", "Terran_Goliath"),
        (BASE[:5], "(>= (count Terran_Marine self) 1)", "minerals"),
    ],
)
def test_what_cannot_be_made_is_named(units, goal, missing, full_kb, write_map, address):
    plan = drillmaster.plan(write_map(units, goal), full_kb, connect=address)
    assert plan.status == "no_command"
    assert missing in plan.verdict


def test_without_a_command_center_it_builds_one_first(full_kb, write_map, address):
    path = write_map(BASE[1:], "(>= (count Terran_Marine self) 1)", resources={"minerals": 450})
    [outcome] = drillmaster.play(path, full_kb, connect=address)
    assert outcome.achieved
    assert "Terran_Command_Center" in outcome.commands[0]

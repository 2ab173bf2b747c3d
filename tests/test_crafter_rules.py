"""The curriculum `crafter`, cut down to some commands, teaches a game whose rules were changed."""

import runpy
from contextlib import closing
from pathlib import Path
from random import Random
from unittest.mock import patch

import pytest
import yaml
from conftest import serving
from crafter import constants

from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.games.crafter.game import Crafter
from drillmaster.curricula.curriculum import find_curriculum
from drillmaster.curricula.match import Match
from drillmaster.kb.operators import operators
from drillmaster.kb.relations import text
from drillmaster.kb.scenario import Scenario
from drillmaster.learner.intake import timeline_of
from drillmaster.learner.transitions import each_command

CHECK = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "crafter_rules.py"))
SWAPPED = ("do", "place_table")
COMMANDS = [
    *SWAPPED,
    "noop",
    "move_up",
    "sleep",
    "place_plant",
    "make_wood_sword",
    "make_iron_sword",
]


@pytest.fixture(scope="module")
def lesson(tmp_path_factory):
    """The knowledge, and its faults by the changed rules."""
    folder = tmp_path_factory.mktemp("crafter")
    curriculum = yaml.safe_load(find_curriculum("crafter").read_text()) | {"commands": COMMANDS}
    for stage in curriculum["stages"]:
        stage["attempts"] = stage["attempts"] * 2 // 3
    (folder / "short.yaml").write_text(yaml.safe_dump(curriculum))
    sword = {"uses": {"coal": 2, "drink": 1}, "nearby": ["water"], "gives": 2}
    tree = constants.collect["tree"] | {"require": {"stone_sword": 1}}
    with patch.multiple(
        constants,
        make=constants.make | {"wood_sword": sword},
        collect=constants.collect | {"tree": tree},
        walkable=["grass", "water"],
    ):
        knowledge = CHECK["taught"](folder / "short.yaml", folder / "short.kb", 0, SWAPPED)
        return knowledge, CHECK["faults"](knowledge, SWAPPED)


def test_the_changed_rules_are_learned_exactly(lesson):
    assert lesson[1] == [], "\n".join(lesson[1])


def test_the_check_tells_them_from_the_usual_ones(lesson):
    missing = [fault for fault in CHECK["faults"](lesson[0], SWAPPED) if "missing" in fault]
    assert [fault.split()[1] for fault in missing] == ["move_up:", "do:", "make_wood_sword:"]


@pytest.mark.parametrize(
    ("effect", "cause", "rate"),
    [
        ("(decrease (food self) 1", "", 1 / 26),
        ("(decrease (energy self) 1", "", 1 / 31),
        ("(increase (energy self) 1", "sleeping", 1 / 11),
        ("(decrease (health self) 2", "zombie", 1 / 6),
        ("(wake_up self)", "energy", 1),
        ("(over self)", "health", 1),
    ],
)
def test_hidden_timers_are_learned_as_rates(lesson, effect, cause, rate):
    found = [
        event.probability
        for event, operator in operators(lesson[0])
        if not event.command
        and text(event.effects[0]).startswith(effect)
        and cause in repr(operator.condition)
    ]
    assert pytest.approx(rate, rel=0.35) in found


def test_what_comes_into_sight_or_leaves_it_is_no_change():
    rng = Random(0)
    with serving(Crafter) as address, closing(Client(address)) as client:
        match = Match(client, client.load(Scenario(), 2))
        moves = [rng.choice(["move_left", "move_right", "move_up"]) for _ in range(12)]
        traces = [match.perform((name,)) for name in moves for _ in range(4)]
    reported = {name for trace in traces for _, _, name, _ in trace.changes}
    timeline = timeline_of(client.schema, enumerate(traces))
    changed = {
        timeline.grounds.symbols[symbol]
        for seen in each_command(timeline).values()
        for symbol in timeline.grounds.symbol[seen.changes.grounds]
    }
    assert {"type", "present", "x"} <= reported
    assert changed & {"type", "present", "terrain", "x"} == {"x"}

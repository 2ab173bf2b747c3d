"""Shares of useful damage, and assaults on troops."""

from random import Random

import pytest
from conftest import unit

import drillmaster
from drillmaster.papers.forces import KINDS, battlefield, rush
from drillmaster.priors.rts.planning.assaults import ENOUGH
from drillmaster.priors.rts.tactics import with_tactics

TANK, VULTURE, MARINE = KINDS.values()


@pytest.fixture(scope="module")
def knowledge(tactics_kb):
    return drillmaster.load(tactics_kb)


@pytest.mark.parametrize(
    ("pair", "share"),
    [
        ((TANK, MARINE), 40 / (3 * 30)),  # half damage, and the third shot has some to spare
        ((VULTURE, TANK), (20 - 1) / 4 / 20),
        ((VULTURE, MARINE), 1),
        ((MARINE, TANK), (6 - 1) / 6),
    ],
)
def test_shares_are_learned_from_duels(knowledge, pair, share):
    assert knowledge.shares[pair] == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize(("troop", "tanks"), [((0, 0, 14), False), ((0, 12, 0), True)])
def test_it_trains_what_suits_the_troop_and_wins(knowledge, client, troop, tanks):
    client.schema = with_tactics(client.schema)
    game = rush(knowledge, ENOUGH, client, battlefield(troop, Random(0)))
    assert game["won"]
    assert (TANK in game["army"]) == tanks


def test_an_even_battle_is_won_by_focus(tactics_kb, write_map, address):
    sides = (("self", 1, 150), ("enemy", 21, 1150))
    units = [
        unit(first + n, "Dragoon", owner, x + 50 * (n // 5), 300 + 50 * (n % 5))
        for owner, first, x in sides
        for n in range(10)
    ]
    path = write_map(units, "(won)", size=[1400, 900], opponent="closest")
    [outcome] = drillmaster.play(path, tactics_kb, connect=address)
    assert outcome.achieved
    assert outcome.commands[0].startswith("(focus ")


def test_a_command_that_never_failed_is_not_trusted_with_a_deadly_fight(write_map, address):
    duel = [unit(1, "Marine", "self", 100, 100), unit(2, "Marine", "enemy", 400, 100, hp=12)]
    scenario = {"size": [1024, 512], "units": duel, "goal": "(not (alive 2))"}
    stages = [{"commands": ["attack"], "scenario": scenario}]
    for hp in (18, 24, 30):
        stages.append(
            {**stages[0], "scenario": scenario | {"units": [duel[0], duel[1] | {"hp": hp}]}}
        )
    course = {"game": "skirmish", "stages": stages}
    known = drillmaster.learn(course, experiments=False, connect=address).knowledge
    assert all(event.success for event in known.events)
    easy, deadly = (
        drillmaster.plan(write_map(units, "(not (alive 2))"), known, connect=address).probability
        for units in (duel, [duel[0] | {"hp": 5}, duel[1] | {"hp": 40}])
    )
    assert deadly < 0.5 < easy

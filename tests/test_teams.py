"""Several players at one table, mending, and cooperation."""

import json
from contextlib import closing

import pytest
from conftest import cli, unit

import drillmaster
from drillmaster import InputError, Scenario
from drillmaster.agent_bridge.client import Client
from drillmaster.kb.state import State
from drillmaster.priors.rts.tactics.team.commander import Commander
from drillmaster.priors.rts.tactics.team.teammate import Teammate


@pytest.fixture
def seats(address, tmp_path):
    """Two players of one team and one of the other, with a Barracks each."""
    with (
        closing(Client(address)) as a,
        closing(Client(address)) as b,
        closing(Client(address)) as c,
    ):
        for n, client in enumerate((a, b, c)):
            units = [unit(n + 1, "Barracks", "self", 200 + 300 * n, 200)]
            settings = {"table": str(tmp_path), "team": n // 2}
            client.load(
                Scenario((1024, 512), False, {"minerals": 60, "supply": 9}, units, settings)
            )
        yield a, b, c


def test_each_player_sees_owners_from_its_side_and_commands_its_own(seats):
    owners = [[seat.observe().get(n, "owner") for n in (1, 2, 3)] for seat in seats]
    assert owners == [
        ["self", "ally", "enemy"],
        ["ally", "self", "enemy"],
        ["enemy", "enemy", "self"],
    ]
    with pytest.raises(InputError, match="no unit 1"):
        seats[1].order([("train", 1, "Terran_Marine")])
    with pytest.raises(InputError, match="table"):
        seats[0].snapshot()


def test_players_share_time_but_not_stocks(seats):
    seats[2].order([("train", 3, "Terran_Marine")])
    runs = [seat.run(400) for seat in seats]
    assert [(run.frame, run.ended) for run in runs] == [(400, []), (400, []), (400, [3])]
    states = [seat.observe() for seat in seats]
    assert [state.get("self", "minerals") for state in states] == [60, 60, 10]
    assert [state.get(4, "owner") for state in states] == ["enemy", "enemy", "self"]


def test_only_teammates_hear_an_announcement(seats):
    seats[0].say("(attack 10 20)")
    assert [seat.run(1).heard for seat in seats] == [[], ["(attack 10 20)"], []]
    mate = Teammate()
    for words in ("(attack 10 20)", "good luck", "(attack here now)"):
        mate.hear(words)
    assert (mate.stance, mate.target) == ("attack", (10, 20))


@pytest.mark.parametrize(
    ("patient", "hp", "command"), [("Marine", 40, "(heal 1 3)"), ("Vulture", 80, "(repair 2 3)")]
)
def test_the_planner_mends_with_the_right_unit(
    patient, hp, command, tactics_kb, write_map, address
):
    units = [unit(1, "Medic", "self", 50, 50), unit(2, "SCV", "self", 50, 150)]
    path = write_map([*units, unit(3, patient, "self", 400, 100, hp=5)], f"(>= (hp 3) {hp})")
    [outcome] = drillmaster.play(path, tactics_kb, connect=address)
    assert (outcome.achieved, outcome.commands) == (True, (command,))


def orders(kb, ways, *others, heard="(defend)"):
    """For three Marines and a Medic, which are too few to attack by themselves."""
    knowledge = drillmaster.load(kb)
    schema = knowledge.schema
    units = [
        *(unit(1 + n, "Marine", "self", 300, 200 + 30 * n) for n in range(3)),
        unit(4, "Medic", "self", 300, 300),
        unit(5, "Barracks", "self", 200, 200),
        unit(6, "Barracks", "ally", 1800, 200),
        unit(7, "Barracks", "enemy", 1000, 1900),
        *others,
    ]
    entities = [schema.fresh(u["id"], u["type"], u["owner"]) | u for u in units]
    player = {"id": "self", "minerals": 50, "gas": 0, "supply": 2}
    commander = Commander(knowledge, {"Terran_Marine": 4, "Terran_Medic": 1}, ways)
    commander.mate.hear(heard)
    found = commander.orders(State.of(schema, [*entities, player], (2000, 2000)), [])
    return {command[1]: command for command in found}


@pytest.mark.parametrize(
    ("way", "others", "heard", "order"),
    [
        (
            "defend",
            [unit(8, "Zealot", "enemy", 1800, 400)],
            "(defend)",
            ("attack_move", 1, 1800, 400),
        ),
        ("assist", [unit(8, "Marine", "ally", 350, 300, hp=9)], "(defend)", ("heal", 4, 8)),
        (
            "assist",
            [
                *(
                    unit(8 + n, "Siege_Tank_Tank_Mode", "ally", 700 - 500 * n, 300 + 500 * n)
                    for n in (0, 1)
                ),
                unit(10, "Vulture", "enemy", 900, 300),
                unit(11, "Dragoon", "enemy", 200, 1000),
            ],
            "(defend)",
            ("attack_move", 1, 200, 1000),
        ),
        (
            "attack",
            [unit(8, "Marine", "ally", 350, 300)],
            "(ready)",
            ("attack_move", 1, 1000, 1900),
        ),
    ],
    ids=["defend", "heal", "guard", "attack"],
)
def test_each_way_of_cooperating_can_be_switched_off(tactics_kb, way, others, heard, order):
    assert orders(tactics_kb, [way], *others, heard=heard)[order[1]] == order
    assert orders(tactics_kb, [], *others, heard=heard).get(order[1]) != order


def test_the_experiment_plays_every_combination(tactics_kb, tmp_path):
    words = ("tactics", "cooperation", "--games", 2, "--kb", tactics_kb, "--json")
    control, *series = json.loads(cli(*words, "--plot", tmp_path / "a.svg").stdout)["series"]
    assert (control["lead"], len(series)) == (0, 7)
    assert sum(row["lead"] for row in series) > 0

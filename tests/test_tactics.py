import json

import numpy as np
import pytest
from conftest import cli, unit

import drillmaster
from drillmaster.agent_bridge.games.skirmish.schema import SCHEMA
from drillmaster.kb.state import State
from drillmaster.papers.kiting import PRINTED
from drillmaster.papers.rounds import Round
from drillmaster.papers.siege import Siege
from drillmaster.priors.rts.battlefield import hostiles_in
from drillmaster.priors.rts.fights.model import FightModel
from drillmaster.priors.rts.tactics.anchors import crossed

PACK = [
    unit(1, "Vulture", "self", 300, 256),
    *(unit(2 + n, "Zealot", "enemy", 700, 220 + 36 * n) for n in range(3)),
]


def test_the_papers_controller_scores_as_published():
    assert 2.41 <= Siege().utility(np.array(PRINTED), 0.01) <= 2.42


def test_other_damage_profiles_change_the_score():
    assert Siege(attacker=np.zeros_like).utility(np.array(PRINTED), 0.1) < 0


def test_evolution_comes_close_to_the_optimum(tmp_path):
    result = json.loads(cli("tactics", "kiting", "--json", "--plot", tmp_path / "a.svg").stdout)
    assert len(result["anchors"]) <= 8
    assert 2.52 <= Siege().utility(np.array(result["anchors"]), 0.01) == result["utility"] <= 2.53
    assert "retreat" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize("seed", range(10))
def test_crossover_takes_each_place_from_one_parent(seed):
    dice = np.random.default_rng(seed)
    places = dice.uniform(0, 10, (6, 2))
    child = crossed(*(np.column_stack([places, [[move, 0]] * 6]) for move in (-1, 1)), dice)
    assert sorted(child[:, 0]) == sorted(places[:, 0])


def test_a_vulture_that_kites_kills_three_zealots_which_kill_it_otherwise(
    write_map, thesis_kb, address
):
    path = write_map(PACK, "(won)")
    [rushed] = drillmaster.do(path, "(attack_move 1 900 256)", connect=address)
    [kited] = drillmaster.do(
        path, [f"(kite 1 {n})" for n in (2, 3, 4)], kb=thesis_kb, connect=address
    )
    assert (rushed.after[1]["alive"], kited.achieved) == (0, True)
    with pytest.raises(drillmaster.InputError, match="knowledge base"):
        drillmaster.do(path, "(kite 1 2)", connect=address)


def test_the_planner_learns_to_pick_kiting(write_map, tactics_kb, address):
    [outcome] = drillmaster.play(write_map(PACK, "(won)"), tactics_kb, connect=address)
    assert outcome.achieved
    assert outcome.commands[0].startswith("(kite ")


def round_of(*units):
    full = [
        SCHEMA.fresh(each["id"], each["type"], each["owner"]) | {"loaded": 1} | each
        for each in units
    ]
    state = State.of(SCHEMA, full)
    return Round(FightModel(SCHEMA, {}), state, state.ready("self"), hostiles_in(state))


def test_one_round_has_range_and_gives_no_credit_for_overkill():
    ours = [unit(n, "Marine", "self", 0, 30 * n) for n in (1, 2)]
    theirs = [unit(3, "Marine", "enemy", 90, 30, hp=6), unit(4, "Marine", "enemy", 99, 60, hp=6)]
    model = round_of(*ours, *theirs, unit(5, "Marine", "enemy", 900, 30, hp=6))
    spread, piled, wasted = model.objectives(np.array([[0, 1], [0, 0], [2, 2]]))
    assert (spread[0], piled[0], wasted[0]) == (1 - 2, 2 - 2, 3 - 2)
    assert (spread[1], piled[1]) == pytest.approx((6 - 80, 12 - 74))
    assert piled[3] < spread[3]
    assert sorted(model.ours.greedy()) == [0, 1]


def test_one_round_has_splash():
    theirs = [unit(2 + n, "Marine", "enemy", 300, y, hp=10) for n, y in enumerate((0, 22, 200))]
    model = round_of(unit(1, "Siege_Tank_Siege_Mode", "self", 0, 0), *theirs)
    assert model.ours.survivors(np.array([0])).tolist() == [0, 0, 1]


def test_focus_beats_each_of_grubers_scripts(tmp_path):
    result = json.loads(
        cli("tactics", "targeting", "--battles", 2, "--json", "--plot", tmp_path / "a.svg").stdout
    )
    assert set(result["wins"].values()) == {1}
    assert all(search["hypervolume_per_second"] > 0 for search in result["searches"].values())

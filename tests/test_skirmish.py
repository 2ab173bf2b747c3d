"""The engine's rules, against fights worked out by hand from the unit table."""

from itertools import combinations

import pytest
from conftest import unit
from hypothesis import given
from hypothesis import strategies as st

from drillmaster.agent_bridge.games.skirmish import engine
from drillmaster.agent_bridge.games.skirmish.game import Skirmish
from drillmaster.agent_bridge.games.skirmish.units import TYPES
from drillmaster.agent_bridge.protocol import Edit
from drillmaster.curricula.match import Match
from drillmaster.kb.scenario import Scenario


@pytest.fixture
def run(client):
    def run(units, commands, frames, seed=0, **more):
        match = Match(client, client.load(Scenario((1024, 512), units=units, **more), seed))
        match.start(commands, patience=frames)
        while match.state.frame < frames:
            match.advance(frames - match.state.frame)
        return match.state

    return run


@pytest.mark.parametrize(
    ("shooter", "target", "hp", "shields"),
    [
        ("Marine", "Medic", 60 - (6 - 1), 0),
        ("Vulture", "Medic", 60 - (20 - 1), 0),
        ("Vulture", "Supply_Depot", 496, 0),  # (20 - 1) / 4 = 4.75, shown rounded up
        ("Dragoon", "Medic", 51, 0),  # (20 - 1) / 2
        ("Dragoon", "Vulture", 80 - 15, 0),
        ("Zealot", "Medic", 60 - 2 * (8 - 1), 0),
        ("Vulture", "Dragoon", 100, 80 - 20),  # shields ignore armor and size
    ],
)
def test_one_shot(run, shooter, target, hp, shields):
    x = (
        100
        + (
            TYPES[unit(0, shooter, "", 0, 0)["type"]].width
            + TYPES[unit(0, target, "", 0, 0)["type"]].width
        )
        // 2
        + 5
    )
    state = run(
        [unit(1, shooter, "self", 100, 100), unit(2, target, "enemy", x, 100)],
        [("attack", 1, 2)],
        1,
    )
    assert (state.get(2, "hp"), state.get(2, "shields")) == (hp, shields)


def test_what_shields_leave_meets_armor_and_size(run):
    units = [unit(1, "Vulture", "self", 100, 100), unit(2, "Dragoon", "enemy", 250, 100, shields=3)]
    assert run(units, [("attack", 1, 2)], 1).get(2, "hp") == 100 - (20 - 3 - 1) / 4


def test_a_marine_needs_seven_shots_for_another_and_they_fall_together(run):
    units = [unit(1, "Marine", "self", 100, 100), unit(2, "Marine", "enemy", 200, 100)]
    assert [run(units, [], 90).get(e, "hp") for e in (1, 2)] == [4, 4]
    assert run(units, [], 91).living() == []


@pytest.mark.parametrize(("x", "hp"), [(100 + 17 + 128, 34), (100 + 17 + 129, 40)])
def test_range_is_the_gap_between_boxes_inclusive(run, x, hp):
    units = [unit(1, "Marine", "self", 100, 100), unit(2, "Marine", "enemy", x, 100)]
    assert run(units, [], 10).get(1, "hp") == hp


def test_splash_falls_off_and_a_sieged_tank_hurts_its_own_side(run):
    units = [
        unit(1, "Siege_Tank_Siege_Mode", "self", 100, 100),
        unit(2, "Medic", "enemy", 400, 100),
        unit(3, "Medic", "enemy", 418, 100),  # its box is 9.5 from the impact
        unit(4, "Medic", "self", 400, 130),  # 20
        unit(5, "Medic", "enemy", 400, 55),  # 35
        unit(6, "Medic", "enemy", 349, 100),  # 42.5
    ]
    state = run(units, [("attack", 1, 2)], 1)
    assert [state.get(e, "hp") for e in range(2, 7)] == [26, 26, 43, 52, 60]


def test_a_firebat_spares_its_own_side(run):
    units = [unit(1, "Firebat", "self", 100, 100), unit(2, "Medic", "enemy", 140, 100)]
    units += [unit(3, "Medic", "self", 140, 121), unit(4, "Medic", "enemy", 140, 79)]
    state = run(units, [("attack", 1, 2)], 1)
    assert [state.get(e, "hp") for e in (2, 3, 4)] == [39, 60, 39]


def test_a_sieged_tank_cannot_hit_what_is_close(run):
    units = [
        unit(1, "Siege_Tank_Siege_Mode", "self", 100, 100),
        unit(2, "Medic", "enemy", 160, 100),
    ]
    assert run(units, [("attack", 1, 2)], 100).get(2, "hp") == 60


def test_shields_and_zerg_regain_life(run):
    units = [
        unit(1, "Zealot", "self", 100, 100, shields=0),
        unit(2, "Zergling", "self", 200, 100, hp=1),
    ]
    state = run(units, [], 256)
    assert (state.get(1, "shields"), state.get(2, "hp")) == (7, 5)


@pytest.mark.parametrize(
    ("command", "frames", "alive"), [("move", 100, 1), ("attack_move", 116, 0)]
)
def test_move_never_fires_and_attack_move_stops_to(run, command, frames, alive):
    units = [unit(1, "Marine", "self", 100, 100), unit(2, "Medic", "enemy", 300, 150, hp=10)]
    state = run(units, [(command, 1, 500, 100)], frames)
    assert (state.position(1), state.get(2, "alive")) == ((500, 100), alive)


def test_idle_units_prefer_enemies_that_can_hit_back(run):
    units = [unit(1, "Marine", "self", 100, 100), unit(2, "Medic", "enemy", 130, 100)]
    state = run([*units, unit(3, "Marine", "enemy", 220, 100)], [], 1)
    assert (state.get(2, "hp"), state.get(3, "hp")) == (60, 34)


@pytest.mark.parametrize(("kind", "way"), [("Marine", -1), ("SCV", 1)])
def test_a_unit_hit_from_afar_fights_back_and_a_worker_flees(run, kind, way):
    units = [unit(1, "Goliath", "self", 100, 100), unit(2, kind, "enemy", 310, 100)]
    assert way * (run(units, [("attack", 1, 2)], 8).get(2, "x") - 310) > 20


def test_a_unit_walks_around_a_building(run):
    units = [unit(1, "Marine", "self", 100, 256), unit(2, "Command_Center", "self", 300, 256)]
    assert run(units, [("move", 1, 500, 256)], 140).position(1) == (500, 256)


def test_a_unit_finds_its_way_out_of_a_pocket(run):
    walls = [(400, 256), (360, 207), (360, 305), (283, 207), (283, 305)]
    units = [unit(2 + n, "Supply_Depot", "self", *at) for n, at in enumerate(walls)]
    state = run([unit(1, "Marine", "self", 100, 256), *units], [("move", 1, 600, 256)], 400)
    assert state.position(1) == (600, 256)


def test_a_worker_brings_eight_a_round_and_training_takes_price_and_time(run):
    units = [
        unit(1, "Command_Center", "self", 300, 100),
        unit(2, "SCV", "self", 226, 100),
        unit(3, "Mineral_Field", "neutral", 180, 100),
    ]
    commands, rich = [("gather", 2, 3), ("train", 1, "Terran_SCV")], {"minerals": 50}
    state = run(units, commands, 299, resources=rich)
    assert (state.get("self", "minerals"), state.get("self", "supply")) == (3 * 8, 20 - 2 - 2)
    assert [len(run(units, commands, n, resources=rich).ready("self")) for n in (299, 300)] == [
        2,
        3,
    ]


def test_fog_hides_a_unit_until_it_is_in_sight_and_then_remembers_it(client):
    units = [unit(1, "Marine", "self", 100, 100), unit(2, "Medic", "enemy", 600, 100)]
    match = Match(client, client.load(Scenario((1024, 512), fog=True, units=units)))
    assert 2 not in match.state.entities
    assert client.query(2, "x") is None
    match.start([("move", 1, 500, 100)])
    match.advance()
    assert match.state.get(1, "x") == 360  # the first step within 224 of its box
    assert match.state.get(2, "type") == "Terran_Medic"
    match.perform(("move", 1, 100, 100))
    assert (match.state.get(2, "visible"), match.state.position(2)) == (0, (600, 100))


def test_jitter_is_off_unless_asked_for_and_follows_the_seed(run):
    units = [unit(1, "Marine", "self", 100, 100), unit(2, "Barracks", "enemy", 250, 100)]

    def left(seed, **more):
        return run(units, [], 2000, seed, **more).get(2, "hp")

    assert {left(seed) for seed in range(3)} == {1000 - 5 * 134}
    jittered = [left(seed, settings={"jitter": True}) for seed in (0, 0, *range(1, 9))]
    assert jittered[0] == jittered[1]
    assert len(set(jittered)) > 1


def test_a_snapshot_replays_the_same_and_undoes_edits(client):
    units = [unit(1, "Zealot", "self", 100, 100), unit(2, "Hydralisk", "enemy", 300, 100)]
    start = client.load(Scenario((1024, 512), units=units))
    saved = client.snapshot()
    first = Match(client, start).perform(("attack", 1, 2))
    edited = client.edit(Edit(remove=[2], place=[unit(1, "Vulture", "self", 5, 5, hp=7)]))
    assert (edited.living(), edited.get(1, "hp")) == ([1], 7)
    assert Match(client, client.restore(saved)).perform(("attack", 1, 2)) == first


CELLS = st.lists(
    st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=2, max_size=14, unique=True
)


@given(CELLS, st.data())
def test_units_never_stack(cells, data):
    kinds = st.sampled_from(["Marine", "Zealot", "Zergling", "Goliath", "Photon_Cannon"])
    units = [
        unit(at, data.draw(kinds), ("self", "enemy")[at % 2], 30 + 50 * x, 30 + 50 * y)
        for at, (x, y) in enumerate(cells)
    ]
    game = Skirmish()
    game.load(Scenario((512, 512), units=units), 0)
    for at in range(0, len(units), 2):
        game.order((("move", "attack_move")[at // 2 % 2], at, 200, 200))
    for _ in range(20):
        game.run(7)
        rows = game.world.units
        living = [at for at, entity in enumerate(game.observe().entities) if entity.get("alive")]
        assert not any(
            engine.overlaps(rows, i, *rows[i, :2], j) for i, j in combinations(living, 2)
        )

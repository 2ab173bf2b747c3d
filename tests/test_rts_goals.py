"""The whole language of goals, in skirmish."""

import pytest
from conftest import unit

import drillmaster
from drillmaster import Knowledge
from drillmaster.kb.language import Reader
from drillmaster.kb.scenario import Scenario
from drillmaster.planner.problem import Domain
from drillmaster.planner.truth import holding
from drillmaster.priors.rts.situation import is_true

MINE = [
    unit(1, "Command_Center", "self", 300, 300),
    unit(2, "Mineral_Field", "neutral", 100, 300),
    unit(3, "SCV", "self", 200, 260),
]
PAIR = [unit(1, "Marine", "self", 100, 400), unit(2, "Marine", "self", 200, 400)]
SENTRY = [unit(1, "Marine", "self", 100, 500), unit(9, "Marine", "enemy", 800, 520)]
SIEGE = [
    unit(1, "Marine", "self", 700, 500),
    unit(2, "Siege_Tank_Tank_Mode", "self", 100, 500),
    unit(9, "Bunker", "enemy", 900, 500),
]


@pytest.fixture(scope="module")
def known(full_kb):
    return drillmaster.load(full_kb)


@pytest.fixture
def play(known, write_map, address):
    def play(units, goal, **more):
        path = write_map(units, goal, size=[1600, 1000], **more)
        return drillmaster.play(path, known, connect=address)[0]

    return play


def first_plan(outcome):
    return outcome.revisions[0].plan


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("(exists (?m - Terran_Marine) (> (x ?m) 150))", True),
        ("(forall (?m - Terran_Marine) (> (x ?m) 150))", False),
        ("(forall (?m) (imply (= (owner ?m) enemy) (> (x ?m) 150)))", True),
        ("(exists (?a ?b) (and (= (type ?a) (type ?b)) (= (manhattan ?a ?b) 720)))", True),
        ("(exists (?a ?b) (> (chebyshev ?a ?b) 700))", False),
        ("(exists (?a) (and (= (x ?a) 100) (exists (?a) (= (x ?a) 800))))", True),
        ("(not (exists (?z - Zerg_Zergling) (alive ?z)))", True),
    ],
)
def test_a_goal_means_what_it_does_to_the_general_planner(client, goal, expected):
    state = client.load(Scenario((1600, 1000), units=SENTRY))
    relation = Reader(client.schema, state.entities).goal(goal)
    assert is_true(relation, state) == expected
    assert bool(holding(Domain(Knowledge(client.schema)), [relation], state)) == expected


def test_under_fog_nothing_is_known_of_all_enemies_until_none_is_left(play):
    units = [unit(1, "Goliath", "self", 50, 50), unit(9, "Medic", "enemy", 700, 450)]
    outcome = play(units, "(forall (?m - Terran_Medic) (not (alive ?m)))", fog=True)
    assert outcome.achieved and outcome.after[9]["alive"] == 0
    ours = "(forall (?u) (imply (= (owner ?u) self) (>= (x ?u) 200)))"
    assert len(play(units, ours, fog=True).commands) == 1


@pytest.mark.parametrize(
    ("where", "fits"),
    [
        ("(and (= (x ?d) 800) (= (y ?d) 600))", lambda x, y: (x, y) == (800, 600)),
        ("(<= (distance ?d 1) 200)", lambda x, y: (x - 300) ** 2 + (y - 300) ** 2 <= 200**2),
    ],
)
def test_a_depot_is_built_at_a_place(play, where, fits):
    outcome = play(
        MINE, f"(exists (?d - Terran_Supply_Depot) {where})", resources={"minerals": 100}
    )
    [depot] = [e for e in outcome.after.values() if e.get("type") == "Terran_Supply_Depot"]
    assert outcome.achieved and depot["completed"] and fits(depot["x"], depot["y"])


def test_units_are_sent_where_there_is_room(play):
    assert play(PAIR, "(forall (?m - Terran_Marine) (>= (x ?m) 1000))").achieved
    units = [PAIR[0], unit(2, "Command_Center", "self", 1000, 400)]
    assert play(units, "(<= (distance 1 2) 60)").achieved


def test_any_number_of_ors(play):
    clauses = (f"(or (= (x 1) {300 + n}) (= (y 2) {10 + n}) (= (x 1) 700))" for n in range(30))
    outcome = play(PAIR, f"(and {' '.join(clauses)})")
    assert outcome.achieved and len(outcome.commands) == 1
    hopeless = " ".join(f"(= (hp 1) {100 + n})" for n in range(100))
    assert play(PAIR, f"(or {hopeless} (= (x 1) 700))").achieved


def test_most_reaches_parts_that_exclude_each_other_and_names_what_it_cannot(play):
    parts = ["(= (x 1) 500)", "(and (= (x 1) 900) (= (y 2) 700))", "(= (y 2) 50)"]
    assert play(PAIR, f"(most {' '.join(parts)})").achieved
    outcome = play(PAIR, f"(most (>= (hp 1) 99) {' '.join(parts)})")
    assert (outcome.achieved, set(outcome.reached)) == (False, set(parts))
    assert "(>= (hp 1) 99)" in outcome.verdict


@pytest.mark.parametrize(("amount", "purchases"), [(80, 0), (70, 1)])
def test_an_exact_amount_of_a_stock(play, amount, purchases):
    outcome = play(MINE, f"(= (minerals self) {amount})", resources={"minerals": 0})
    assert outcome.achieved
    assert sum("gather" not in command for command in outcome.commands) == purchases
    assert first_plan(outcome).frames == pytest.approx(outcome.frames, rel=0.2)


def test_a_guarded_source_is_passed_over_or_else_doubted(play):
    units = [*MINE, unit(9, "Sunken_Colony", "enemy", 100, 480)]
    units[2] = unit(3, "SCV", "self", 400, 200)
    goal, safe = "(>= (minerals self) 40)", unit(4, "Mineral_Field", "neutral", 800, 200)
    assert play([*units, safe], goal).commands == ("(gather 3 4)",)
    assert first_plan(play(units, goal)).status == "unlikely"


def test_it_waits_for_a_frame_and_gets_out_of_harms_way(play):
    assert (play(PAIR, "(= (frame) 77)").frames, play(PAIR, "(> (frame) 77)").frames) == (77, 78)
    assert play(PAIR, "(most (= (frame) 50) (>= (frame) 100))").achieved
    outcome = play(SIEGE, "(and (alive 1) (>= (frame) 1000))")
    assert (outcome.achieved, outcome.frames) == (True, 1000)


def test_a_deadline_that_cannot_be_met_is_told(play):
    outcome = play(PAIR, "(and (<= (frame) 100) (>= (x 1) 1500))")
    assert (outcome.achieved, first_plan(outcome).status) == (False, "unlikely")
    assert "(<= (frame) 100)" in outcome.verdict


def test_a_life_that_must_last_is_taken_round_the_fire(play):
    assert play(SENTRY, "(and (= (x 1) 1500) (= (y 1) 500) (>= (hp 1) 40))").achieved


@pytest.mark.parametrize("party", [1, 2])
def test_a_fight_that_is_sure_to_break_what_must_last_is_unlikely(play, party):
    units = [*PAIR[:party], unit(9, "Marine", "enemy", 800, 520)]
    unhurt = "(forall (?m - Terran_Marine) (imply (= (owner ?m) self) (>= (hp ?m) 39)))"
    for goal in (unhurt, " ".join(f"(>= (hp {n + 1}) 39)" for n in range(party))):
        outcome = play(units, f"(and (not (alive 9)) {goal})")
        assert first_plan(outcome).status == "unlikely" and first_plan(outcome).probability < 0.1


def test_a_bystander_is_withdrawn_from_enemy_fire_and_from_our_own(play):
    assert play(SIEGE, "(and (not (alive 9)) (alive 1))").achieved
    units = [
        unit(1, "Siege_Tank_Siege_Mode", "self", 100, 500),
        unit(2, "SCV", "self", 440, 500, hp=20),
        unit(9, "Supply_Depot", "enemy", 440, 540),
    ]
    assert play(units, "(and (not (alive 9)) (alive 2))").achieved


def test_the_verdict_says_who_died(play):
    units = [unit(1, "SCV", "self", 700, 500, hp=1), SIEGE[1], unit(9, "Marine", "enemy", 760, 500)]
    outcome = play(units, "(and (not (alive 9)) (alive 1))")
    assert outcome.verdict.startswith("1 was lost") and "(alive 1)" in outcome.verdict

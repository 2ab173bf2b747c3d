"""The general planner, on events written by hand."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from conftest import cli
from msgspec.structs import replace
from own_games.fight import Fight
from written import knowledge

from drillmaster import (
    Attribute,
    EntityType,
    InputError,
    Link,
    Parameter,
    Schema,
    Signature,
    text,
    watch,
)
from drillmaster.files.plans import read_steps
from drillmaster.kb.language import Reader
from drillmaster.kb.pddl.reading import read_domain, read_problem
from drillmaster.kb.schema import Predicate
from drillmaster.kb.state import State
from drillmaster.planner.planner import Planner

A, B = Parameter("a", "entity"), Parameter("b", "entity")
STOCKS = ("wood", "ore", "picks", "keys", "food")
SCHEMA = Schema(
    "things",
    tuple(EntityType(name) for name in ("hero", "door", "lamp", "town", "box", "wall")),
    (
        Attribute("alive", "flag", "existence"),
        Attribute("open", "flag"),
        Attribute("at", "entity"),
        Attribute("x", role="x"),
        Attribute("y", role="y"),
        *(Attribute(name, role="stock") for name in STOCKS),
    ),
    (
        *(Signature(name, ()) for name in ("one", "two", "three", "wait")),
        Signature("use", (A,)),
        Signature("join", (A, B)),
        Signature("take", (Parameter("n", "number"),)),
        Signature("go", (A, Parameter("x", "x"), Parameter("y", "y"))),
    ),
    predicates=(Predicate("road", (A, B)),),
)


def things(*entities, facts=(), size=(), **stocks):
    player = {"id": "self", **dict.fromkeys(STOCKS, 0), **stocks}
    own = (
        {"id": name, "type": kind, "alive": 1, "open": 0, **dict(*more)}
        for name, kind, *more in entities
    )
    state = State.of(SCHEMA, [player, *own], size)
    state.facts = dict.fromkeys(facts, 1)
    return state


def planned(state, goal, *rules, **options):
    wanted = Reader(state.schema, state.entities).goal(goal)
    return Planner(knowledge(state.schema, *rules), **options).plan(state, wanted)


def commands(plan):
    return [text(step.command) for step in plan.steps]


CHOP = ("one", "(and)", "(increase (wood self) 1)")
PICK = ("two", "(>= (wood self) 3)", "(and (decrease (wood self) 3) (increase (picks self) 1))")
UNLOCK = ("use", "(>= (keys self) 1)", "(and (decrease (keys self) 1) (open ?a))")


def test_an_exact_amount_is_reached_by_going_past_it():
    up, down = (
        ("one", "(and)", "(increase (wood self) 5)"),
        ("two", "(and)", "(decrease (wood self) 3)"),
    )
    assert sorted(commands(planned(things(wood=10), "(= (wood self) 12)", up, down))) == [
        "(one)",
        "(two)",
    ]


def test_a_number_parameter_takes_the_amount_that_is_missing():
    plan = planned(
        things(wood=10), "(= (wood self) 47)", ("take", "(and)", "(increase (wood self) ?n)")
    )
    assert commands(plan) == ["(take 37)"]


def test_what_is_spent_is_made_first_and_linked():
    plan = planned(things(), "(and (>= (picks self) 40) (>= (wood self) 2))", CHOP, PICK)
    assert len(plan.steps) == 162
    plan = planned(things(wood=1), "(>= (picks self) 1)", CHOP, PICK)
    need = (">=", ("wood", "self"), 3)
    assert {Link("start", need, 3), Link(1, need, 3), Link(2, need, 3)} < set(plan.links)
    assert plan.orderings == ((1, 3), (2, 3))


def test_no_plan_names_what_nothing_brings_about():
    plan = planned(things(("gate", "door")), "(open gate)", CHOP, UNLOCK)
    assert (plan.status, text(plan.missing)) == ("no_command", "(>= (keys self) 1)")


def test_no_plan_is_told_from_giving_up():
    doors, goal = things(("d1", "door"), ("d2", "door"), keys=1), "(and (open d1) (open d2))"
    assert planned(doors, goal, UNLOCK).status == "impossible"
    even = [
        ("one", "(and)", "(increase (wood self) 2)"),
        ("two", "(and)", "(decrease (wood self) 2)"),
    ]
    assert planned(things(), "(= (wood self) 3)", *even, work=1e6).status == "out_of_time"


def test_most_takes_the_largest_set_and_counts_what_has_been_true():
    opens_two = ("one", "(>= (keys self) 1)", "(and (decrease (keys self) 1) (open d2) (open d3))")
    doors = things(("d1", "door"), ("d2", "door"), ("d3", "door"), keys=1)
    plan = planned(doors, "(most (open d1) (open d2) (open d3))", UNLOCK, opens_two)
    assert (commands(plan), plan.goal) == (["(one)"], (("open", "d2"), ("open", "d3")))
    plan = planned(things(), "(most (>= (wood self) 3) (>= (picks self) 1))", CHOP, PICK)
    assert len(plan.steps) == 4


def test_references_chains_and_effects_on_what_is_not_named():
    towns = [(f"t{n}", "town") for n in range(4)]
    state = things(
        *towns, ("van", "hero", {"at": "t0"}), ("box", "box", {"at": "t2"}),
        facts=[("road", "t0", "t1"), ("road", "t1", "t2"), ("road", "t2", "t3")],
    )  # fmt: skip
    drive = (
        "join",
        "(and (= (type ?a) hero) (reachable (at ?a) ?b (?p ?q - town) (road ?p ?q)))",
        "(and (= (at ?a) ?b) (forall (?c - box) (when (open ?c) (= (at ?c) ?b))))",
    )
    load = ("use", "(= (at ?a) (at van))", "(open ?a)")
    plan = planned(state, "(= (at box) t3)", drive, load)
    assert commands(plan) == ["(join van t2)", "(use box)", "(join van t3)"]
    assert not planned(state, "(and (= (at box) t3) (= (at van) t1))", drive, load).steps


def test_a_walk_goes_only_through_what_can_be_passed():
    walls = [(f"w{y}", "wall", {"x": 2, "y": y}) for y in (0, 2)]
    state = things(
        ("me", "hero", {"x": 0, "y": 0}), ("gate", "door", {"x": 2, "y": 1}), *walls, size=(5, 3)
    )
    walk = (
        "go",
        "(and (= (type ?a) hero) (walkable (x ?a) (y ?a) ?x ?y (through)))",
        "(and (= (x ?a) ?x) (= (y ?a) ?y))",
    )
    smash = ("use", "(and (= (type ?a) door) (<= (manhattan me ?a) 1))", "(not (alive ?a))")
    stay_out = "(forall (?w - object) (imply (and (= (x ?w) ?x) (= (y ?w) ?y)) (= ?w ?a)))"
    walk = (walk[0], f"(and {walk[1]} {stay_out})", walk[2])
    plan = planned(state, "(and (= (x me) 4) (= (y me) 0))", walk, smash)
    assert commands(plan) == ["(go me 1 1)", "(use gate)", "(go me 4 0)"]


MAKE = (
    "two",
    "(>= (wood self) 1)",
    "(and (decrease (wood self) 1) (create ?l lamp) (not (open ?l)))",
)
LIGHT = ("use", "(= (type ?a) lamp)", "(open ?a)")


def test_new_entities_are_named_and_counted():
    plan = planned(things(), "(exists (?l - lamp) (open ?l))", CHOP, MAKE, LIGHT)
    assert (commands(plan), plan.steps[1].made) == (["(one)", "(two)", "(use new1)"], "new1")
    assert len(planned(things(), "(>= (count lamp self) 12)", CHOP, MAKE).steps) == 24
    sell = (
        "use",
        "(and (= (type ?a) lamp) (alive ?a))",
        "(and (not (alive ?a)) (increase (ore self) 1))",
    )
    assert len(planned(things(), "(>= (ore self) 5)", CHOP, MAKE, sell).steps) == 15


def test_a_presumption_is_dropped_only_if_nothing_else_serves():
    gate, rule = things(("gate", "door")), ("use", "(and)", "(open ?a)", "1", "(>= (wood self) 2)")
    assert len(planned(gate, "(open gate)", rule, CHOP).steps) == 3
    bold = planned(gate, "(open gate)", rule)
    assert bold.probability == 0.5 and "(>= (wood self) 2)" in bold.steps[0].novelties[0]
    assert planned(gate, "(open gate)", rule, cautious=True).status == "no_command"


def test_a_miss_is_tried_again_unless_it_costs_something():
    gate = things(("gate", "door"), keys=2)
    plan = planned(gate, "(open gate)", ("use", "(and)", "(open ?a)", "0.6"))
    assert (plan.probability, plan.steps[0].probability) == pytest.approx((1, 0.6))
    costly = (
        "use",
        "(>= (keys self) 1)",
        "(and (decrease (keys self) 1) (probabilistic 0.6 (open ?a)))",
    )
    assert planned(gate, "(open gate)", costly).probability == pytest.approx(1 - 0.4**2)


def test_a_long_sure_way_beats_a_short_gamble():
    gamble = (
        "three",
        "(>= (keys self) 1)",
        "(and (= (keys self) 0) (probabilistic 0.9 (open gate)))",
    )
    sure = ("use", "(and (>= (keys self) 1) (>= (wood self) 9))", "(open ?a)")
    plan = planned(things(("gate", "door"), keys=1), "(open gate)", gamble, sure, CHOP)
    assert (len(plan.steps), plan.probability) == (10, 1)


def test_surviving_until_a_frame_allows_for_hunger():
    hunger = (
        "",
        "(and)",
        "(and (decrease (food self) 1) (when (<= (food self) 1) (not (alive me))))",
    )
    eat = (
        "one",
        "(>= (wood self) 1)",
        "(and (decrease (wood self) 1) (increase (food self) 4 (up_to 5)))",
    )
    goal = "(and (alive me) (>= (frame) 10))"
    plan = planned(things(("me", "hero"), food=3, wood=2), goal, hunger, eat)
    assert len(plan.steps) == 10 and commands(plan).count("(one)") == 2
    assert planned(things(("me", "hero"), food=3, wood=1), goal, hunger, eat).status == "impossible"


def blow(victim, damage):
    return (
        f"(and (decrease (hp {victim}) {damage} (down_to 0))"
        f" (when (<= (hp {victim}) {damage}) (not (alive {victim}))))"
    )


FIGHTING = "(and (alive ?knight) (alive ?monster) (= (owner ?monster) enemy))"
FIGHT = (
    ("jab", FIGHTING, blow("?monster", 3), "0.9"),
    ("smash", FIGHTING, blow("?monster", 7), "0.6"),
    (
        "drink",
        "(and (alive ?knight) (>= (potions self) 1))",
        "(and (decrease (potions self) 1) (increase (hp ?knight) 10 (up_to 20)))",
    ),
    ("", "(alive foe)", blow("kay", "(attack foe)"), "0.6"),
)


def duel(hp, potions):
    kay = {"id": "kay", "type": "knight", "owner": "self", "alive": 1, "hp": hp}
    foe = {"id": "foe", "type": "troll", "owner": "enemy", "alive": 1, "hp": 18}
    return State.of(Fight.schema, [{"id": "self", "potions": potions}, kay, foe])


@cache
def best(hp, foe, potions, turns=60):
    """The chance of winning the duel by the best play."""
    if hp <= 0 or foe <= 0 or not turns:
        return float(foe <= 0)

    def answered(hp, foe, potions):
        hit, missed = (best(left, foe, potions, turns - 1) for left in (hp - 4, hp))
        return 0.6 * hit + 0.4 * missed

    blows = [
        p * answered(hp, foe - damage, potions) + (1 - p) * answered(hp, foe, potions)
        for p, damage in ((0.9, 3), (0.6, 7))
    ]
    return max(*blows, answered(min(20, hp + 10), foe, potions - 1) if potions else 0)


@pytest.mark.parametrize(("hp", "potions"), [(5, 0), (7, 1), (12, 2)])
def test_a_fight_is_planned_as_well_as_it_can_be_played(hp, potions):
    plan = planned(duel(hp, potions), "(and (alive kay) (not (alive foe)))", *FIGHT)
    assert plan.probability == pytest.approx(best(hp, 18, potions), abs=0.01)


def test_a_relation_that_holds_at_the_start_is_weighed_too():
    plan = planned(duel(20, 0), "(and (>= (hp kay) 20) (not (alive foe)))", *FIGHT)
    assert plan.status == "unlikely" and plan.probability < 0.1


@pytest.mark.parametrize(
    "goal",
    [
        "(and (most (open d)))",
        "(open ?d)",
        "(exists (d) (open d))",
        "(exists (?d - dor) (open ?d))",
        "(exists () (open d))",
        "(road d)",
        "(open (wood self))",
        "(frame)",
    ],
)
def test_a_goal_that_is_wrong_is_refused(goal):
    with pytest.raises(InputError):
        Reader(SCHEMA, {"d": "door"}).goal(goal)


TOWERS = """(define (domain towers) (:requirements :adl :derived-predicates)
  (:predicates (on ?a ?b) (above ?a ?b))
  (:derived (above ?a ?b) (or (on ?a ?b) (exists (?c) (and (on ?a ?c) (above ?c ?b)))))
  (:action put :parameters (?a ?b)
    :precondition (and (not (= ?a ?b)) (forall (?c) (not (or (on ?c ?a) (on ?c ?b)))))
    :effect (and (forall (?c) (not (on ?a ?c))) (on ?a ?b))))"""


def test_derived_predicates_may_be_recursive(tmp_path):
    (tmp_path / "d.pddl").write_text(TOWERS)
    (tmp_path / "p.pddl").write_text(
        "(define (problem p) (:domain towers) (:objects a b c) (:init)"
        " (:goal (and (above a c) (not (on a c)))))"
    )
    known = read_domain(tmp_path / "d.pddl")
    problem = read_problem(tmp_path / "p.pddl", known.schema)
    assert commands(Planner(known).plan(problem.state, problem.goal)) == ["(put b c)", "(put a b)"]


def test_plans_do_not_depend_on_the_hash_seed():
    code = (
        "from test_search import *;"
        "print(planned(duel(12, 2), '(and (alive kay) (not (alive foe)))', *FIGHT),"
        "planned(things(), '(>= (count lamp self) 4)', CHOP, MAKE))"
    )
    here = Path(__file__).parent
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", code], cwd=here, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second


def test_a_budget_of_commands_bounds_the_plan_and_its_retries():
    gamble = (
        "three",
        "(>= (keys self) 1)",
        "(and (= (keys self) 0) (probabilistic 0.9 (open gate)))",
    )
    sure = ("use", "(>= (wood self) 2)", "(open ?a)")
    gate, goal = things(("gate", "door"), keys=1), ("open", "gate")
    plan = Planner(knowledge(SCHEMA, gamble, sure, CHOP)).plan(gate, goal, 1)
    assert (commands(plan), plan.probability) == (["(three)"], 0.9)
    plan = Planner(knowledge(SCHEMA, ("use", "(and)", "(open ?a)", "0.5"))).plan(gate, goal, 2)
    assert plan.probability == 0.75


def test_a_risk_is_taken_when_the_deadline_leaves_no_time_for_the_safe_way():
    schema = replace(SCHEMA, attributes=(*SCHEMA.attributes, Attribute("limit", role="deadline")))
    safe = ("one", "(>= (keys self) 1)", "(open gate)", "0.2")
    risky = ("two", safe[1], "(and (= (keys self) 0) (probabilistic 0.7 (open gate)))")
    gate = things(("gate", "door"), keys=1, limit=3)
    state = State.of(schema, gate.entities.values())
    plan = Planner(knowledge(schema, safe, risky)).plan(state, ("open", "gate"))
    assert plan.probability == pytest.approx(1 - 0.8 * 0.8 * 0.3)


def test_tools_are_not_left_behind_on_a_one_way_road(tmp_path):
    (tmp_path / "d.pddl").write_text(
        """(define (domain shed) (:requirements :strips)
        (:predicates (here ?p) (next ?p ?q) (lies ?t ?p) (held ?t) (new ?t) (stands ?n ?p) (done ?n))
        (:action walk :parameters (?p ?q) :precondition (and (here ?p) (next ?p ?q))
          :effect (and (here ?q) (not (here ?p))))
        (:action take :parameters (?t ?p) :precondition (and (here ?p) (lies ?t ?p))
          :effect (and (held ?t) (not (lies ?t ?p))))
        (:action fix :parameters (?n ?t ?p) :precondition (and (here ?p) (stands ?n ?p) (held ?t) (new ?t))
          :effect (and (done ?n) (not (new ?t)))))"""
    )

    def each(form):
        return " ".join(form.format(n, n + 1) for n in range(10))

    (tmp_path / "p.pddl").write_text(
        f"""(define (problem p) (:domain shed) (:objects p10 {each("p{0} t{0} n{0}")})
        (:init (here p0) {each("(next p{0} p{1}) (lies t{0} p{0}) (new t{0}) (stands n{0} p10)")})
        (:goal (and {each("(done n{0})")})))"""
    )
    known = read_domain(tmp_path / "d.pddl")
    problem = read_problem(tmp_path / "p.pddl", known.schema)
    assert len(Planner(known, work=5e7).plan(problem.state, problem.goal).steps) == 30


def test_what_lacks_an_attribute_is_no_example_and_adds_nothing():
    state = things(("me", "hero"), ("gate", "door", {"x": 2}))
    alone = (
        "(and (not (exists (?e - object) (> (x ?e) 2))) (= (total (?e - object) (and) (x ?e)) 2))"
    )
    assert planned(state, "(open gate)", ("use", alone, "(open ?a)")).steps


def test_a_pddl_problem_is_planned_with_what_was_watched(tmp_path):
    files = {
        "kitchen.pddl": "(define (domain kitchen) (:predicates (dirty ?c) (clean ?c) (full ?c))"
        " (:action wash :parameters (?c)) (:action fill :parameters (?c)))",
        "run.trajectory": "(:trajectory (:state (dirty a) (dirty b)) (:action (wash a))"
        " (:state (clean a) (dirty b)) (:action (fill a)) (:state (full a) (dirty b)))",
        "pfile1": "; no suffix\n(define (problem p) (:domain kitchen) (:objects c d)"
        " (:init (dirty c)) (:goal (full c)))",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    watch(tmp_path / "run.trajectory", tmp_path / "k.kb", domain=tmp_path / "kitchen.pddl")
    call = ("plan", "pfile1", "--kb", "k.kb", "--out", "plan")
    assert [cli(*call, cwd=tmp_path).returncode for _ in range(2)] == [0, 0]
    assert [step.words for step in read_steps(tmp_path / "plan")] == [["wash", "c"], ["fill", "c"]]
    refused = cli(*call, "--goal", "(full d)", cwd=tmp_path)
    assert refused.returncode == 1 and "(dirty d)" in refused.stdout
    assert cli(*call[:-1], "pfile1", cwd=tmp_path).returncode == 2


def test_an_effect_on_a_new_entity_may_stand_outside_its_creation():
    make = ("two", "(and)", "(and (open ?new) (when (>= (wood self) 1) (create ?new lamp)))")
    assert len(planned(things(), "(exists (?l - lamp) (open ?l))", CHOP, make).steps) == 2


def test_a_condition_reads_through_a_fluent_of_a_new_entity():
    place = ("use", "(= (type ?a) town)", "(and (create ?new box) (= (at ?new) ?a))")
    light = ("join", "(= (type ?a) town)", "(open ?a)")
    reap = ("one", "(exists (?b - box) (open (at ?b)))", "(increase (food self) 1)")
    plan = planned(things(("rome", "town")), "(>= (food self) 1)", place, light, reap)
    assert sorted(step.command[0] for step in plan.steps) == ["join", "one", "use"]


def test_a_bound_holds_wherever_an_estimate_may_fall_if_some_plan_allows_it():
    near = ("join", "(and (= (type ?a) hero) (= (type ?b) door))", "(= (x ?a) (about (x ?b) 1))")
    push = ("use", "(and (= (type ?a) door) (<= (abs (- (x me) (x ?a))) 1))", "(open ?a)")
    state = things(("me", "hero", {"x": 0}), ("d1", "door", {"x": 5}), ("d2", "door", {"x": 6}))
    plan = planned(state, "(and (open d1) (open d2))", near, push)
    assert sorted(commands(plan)) == ["(join me d1)", "(join me d2)", "(use d1)", "(use d2)"]
    assert "slack" not in str([step.effects for step in plan.steps])
    exact = ("use", "(and (= (type ?a) door) (<= (abs (- (x me) (x ?a))) 0))", "(open ?a)")
    assert commands(planned(state, "(open d1)", near, exact)) == ["(join me d1)", "(use d1)"]


@pytest.mark.parametrize("shares", [(0.2, 0.4, 0.3, 0.1), (0.57, 0.35, 0.08), (1 / 9,) * 9])
def test_rounding_takes_no_probability_above_one(shares):
    plan = planned(things(), "(>= (wood self) 1)", *((*CHOP, str(share)) for share in shares))
    assert all(0.999 < each.probability <= 1 for each in (plan, *plan.steps))

"""A PDDL domain as a game: what its actions mean, and the commands that play it."""

import json
from collections import Counter
from contextlib import closing
from random import Random

import pytest
from conftest import cli

import drillmaster as d
from drillmaster.agent_bridge.games.pddl.game import simulator
from drillmaster.api.opening import opened_maps, read_map
from drillmaster.curricula.maps import Map
from drillmaster.curricula.match import Match
from drillmaster.kb.pddl.reading import read_domain
from drillmaster.kb.pddl.signature import read_signature

WORKS = """(define (domain Works) (:requirements :adl :fluents :derived-predicates)
  (:types van bike - vehicle vehicle box place)
  (:constants depot - place)
  (:predicates (at ?v - vehicle ?p - place) (on ?b - box ?p - place) (in ?b - box ?v - vehicle)
    (road ?a ?b - place) (linked ?a ?b - place) (cut-off ?p - place) (tagged ?x) (shut) (a) (b) (c))
  (:functions (fuel ?v - vehicle) (toll ?p - place) (total-cost))
  (:derived (cut-off ?p - place) (and (not (= ?p depot)) (not (linked depot ?p))))
  (:derived (linked ?a ?b - place)
    (or (road ?a ?b) (exists (?c - place) (and (linked ?a ?c) (road ?c ?b)))))
  (:action drive :parameters (?e - vehicle ?from ?to - place)
    :precondition (and (at ?e ?from) (or (road ?from ?to) (= ?to depot)) (not (< (fuel ?e) 0.1)))
    :effect (and (not (at ?e ?from)) (at ?e ?to) (decrease (fuel ?e) 0.1)
      (increase (total-cost) (toll ?to))
      (forall (?b - box) (when (in ?b ?e) (and (not (on ?b ?from)) (on ?b ?to))))))
  (:action tag :parameters (?x - (either bike box)) :effect (tagged ?x))
  (:action block :parameters (?a ?b - place) :effect (not (road ?a ?b)))
  (:action shut :precondition (forall (?b - box) (imply (tagged ?b) (on ?b depot))) :effect (shut))
  (:action swap :parameters (?v ?w - vehicle)
    :effect (and (assign (fuel ?v) (fuel ?w)) (assign (fuel ?w) (fuel ?v))))
  (:action toss :effect (and (increase (reward) 5)
    (probabilistic 1/4 (a) 0.5 (and (b) (probabilistic 0.2 (c)))))))"""
YARD = """(define (problem yard) (:domain works)
  (:objects V - van k - bike x y - box p q - place thing)
  (:init (at v depot) (at k depot) (on x depot) (on y p) (in x v) (road depot p) (road p q)
    (= (fuel v) 0.3) (= (toll p) 2) (= (toll depot) 1))
  (:goal (on x p)))"""

FERRY = """(define (domain ferry) (:requirements :typing :negative-preconditions) (:types car bank)
  (:predicates (at ?c - car ?b - bank) (ferry-at ?b - bank) (aboard ?c - car) (full))
  (:action sail :parameters (?from ?to - bank) :precondition (ferry-at ?from)
    :effect (and (not (ferry-at ?from)) (ferry-at ?to)))
  (:action board :parameters (?c - car ?b - bank)
    :precondition (and (at ?c ?b) (ferry-at ?b) (not (full)))
    :effect (and (not (at ?c ?b)) (aboard ?c) (full)))
  (:action land :parameters (?c - car ?b - bank) :precondition (and (aboard ?c) (ferry-at ?b))
    :effect (and (at ?c ?b) (not (aboard ?c)) (not (full)))))"""
CROSSING = """(define (problem crossing) (:domain ferry) (:objects a b - car west east - bank)
  (:init (at a west) (at b west) (ferry-at east)) (:goal (and (at a east) (at b east))))"""


def written(folder, domain, problem):
    (folder / "domain.pddl").write_text(domain)
    (folder / "problem.pddl").write_text(problem)
    return folder / "domain.pddl", folder / "problem.pddl"


@pytest.fixture
def ferry(tmp_path):
    return written(tmp_path, FERRY, CROSSING)


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    domain, problem = written(tmp_path_factory.mktemp("works"), WORKS, YARD)
    with opened_maps(problem, None, None, simulate=domain) as (client, [found]):
        assert client.schema == read_signature(domain)
        yield client, found


def changes(yard, *commands, seed=0):
    """Of the last command."""
    client, found = yard
    match = Match(client, found.load(client, seed))
    traces = [match.perform(found.command(command)) for command in commands]
    return {" ".join(fact[:-1]): round(fact[-1], 6) for fact in traces[-1].fact_changes}


def test_an_action_has_its_conditional_universal_and_numeric_effects(yard):
    assert changes(yard, "(DRIVE V depot p)") == {
        "at v depot": 0, "at v p": 1, "on x depot": 0, "on x p": 1, "fuel v": 0.2, "total-cost": 2,
    }  # fmt: skip


def test_what_is_added_and_deleted_holds_and_rounding_does_not_cost_a_step(yard):
    stay = "(drive v depot depot)"
    assert changes(yard, stay, stay, stay) == {"fuel v": 0, "total-cost": 3}
    assert not changes(yard, stay, stay, stay, stay)


@pytest.mark.parametrize(
    "commands",
    [
        ["(drive v p q)"],
        ["(drive v depot q)"],
        ["(drive k depot p)"],  # its fuel has no value, so even a negation fails
        ["(drive v depot p)", "(drive v p q)"],  # nor has this toll
        ["(swap v k)"],
        ["(tag v)"],
        ["(tag thing)"],
        ["(block depot v)"],
        ["(tag y)", "(shut)"],
    ],
)
def test_an_action_that_does_not_apply_does_nothing(yard, commands):
    assert not changes(yard, *commands)


def test_either_and_forall_hold_where_they_should(yard):
    assert changes(yard, "(tag k)") == {"tagged k": 1}
    assert changes(yard, "(tag k)", "(tag x)", "(shut)") == {"shut": 1}


def test_derived_facts_follow_by_strata(yard):
    assert changes(yard, "(block depot p)") == {
        "road depot p": 0, "linked depot p": 0, "linked depot q": 0, "cut-off p": 1, "cut-off q": 1,
    }  # fmt: skip


def test_chance_follows_the_seed_and_the_stated_odds(yard):
    outcomes = ["".join(changes(yard, "(toss)", seed=seed)) for seed in range(1000)]
    assert outcomes[:30] == ["".join(changes(yard, "(toss)", seed=seed)) for seed in range(30)]
    shares = {outcome: count / 1000 for outcome, count in Counter(outcomes).items()}
    assert shares == pytest.approx({"a": 0.25, "b": 0.4, "bc": 0.1, "": 0.25}, abs=0.04)


def test_the_agent_keeps_to_the_protocol(tmp_path):
    domain, problem = written(tmp_path, WORKS, YARD)
    findings = d.check_agent(map=problem, simulate=domain)
    assert {"facts", "snapshots"} <= findings.keys() and not any(findings.values())


def test_random_commands_teach_the_domain_and_every_command_takes_the_result(ferry, tmp_path):
    (domain, problem), kb, dice = ferry, tmp_path / "ferry.kb", Random(0)
    cars, banks = ["a", "b"], ["west", "east"]
    slots = [("sail", banks), ("board", cars), ("land", cars)]
    commands = [
        f"({name} {dice.choice(first)} {dice.choice(banks)})"
        for name, first in dice.choices(slots, k=300)
    ]
    d.do(problem, commands, simulate=domain, record=tmp_path / "walk.jsonl")
    d.watch(tmp_path / "walk.jsonl", kb)
    plan = [d.text(step.command) for step in d.plan(problem, kb).steps]
    assert d.do(problem, plan, simulate=domain)[0].achieved
    assert d.play(problem, kb, simulate=domain, learn=True)[0].achieved
    d.export(kb, tmp_path / "learned.pddl")
    true, learned = read_domain(domain), read_domain(tmp_path / "learned.pddl")
    assert learned.schema.commands == true.schema.commands
    for ours, theirs in zip(learned.events, true.events, strict=True):
        assert set(ours.effects) == set(theirs.effects)
        assert set(ours.preconditions) >= set(theirs.preconditions)


def test_what_was_learned_of_a_types_only_object_is_exported(tmp_path):
    domain, problem = written(
        tmp_path,
        """(define (domain hall) (:types lamp) (:predicates (on ?l - lamp))
        (:action light :effect (forall (?l - lamp) (on ?l)))
        (:action dim :effect (forall (?l - lamp) (not (on ?l)))))""",
        "(define (problem one) (:domain hall) (:objects a - lamp) (:init) (:goal (on a)))",
    )
    d.do(problem, ["(light)", "(dim)"] * 3, simulate=domain, record=tmp_path / "seen.jsonl")
    left_out = d.export(d.watch(tmp_path / "seen.jsonl").knowledge, tmp_path / "learned.pddl")
    assert "that light was seen with only one lamp" in left_out
    assert d.do(problem, "(light)", simulate=tmp_path / "learned.pddl")[0].achieved


def test_objects_need_no_types(tmp_path):
    domain, problem = written(
        tmp_path,
        "(define (domain lamps) (:predicates (on ?x)) (:action light :parameters (?x) :effect (on ?x)))",
        "(define (problem two) (:domain lamps) (:objects a b) (:init) (:goal (on b)))",
    )
    d.do(problem, "(light a)", simulate=domain, record=tmp_path / "one.jsonl")
    knowledge = d.watch(tmp_path / "one.jsonl").knowledge
    assert d.play(problem, knowledge, simulate=domain)[0].commands == ("(light b)",)


def test_what_was_watched_is_played(ferry, tmp_path):
    domain, problem = ferry
    (tmp_path / "seen").write_text(
        """(:trajectory (:state (at c n) (ferry-at n)) (:action (board c n))
        (:state (aboard c) (full) (ferry-at n)) (:action (sail n s))
        (:state (aboard c) (full) (ferry-at s)) (:action (land c s)) (:state (at c s) (ferry-at s))
        (:action (sail s n)) (:state (at c s) (ferry-at n)))"""
    )
    d.watch(tmp_path / "seen", tmp_path / "seen.kb", domain=domain)
    assert d.play(problem, tmp_path / "seen.kb", simulate=domain)[0].achieved


def test_the_command_line_checks_a_plan(ferry, tmp_path):
    domain, problem = ferry
    (plan := tmp_path / "plan").write_text("(SAIL east west)\n(board a west)\n; cost = 2\n")
    run = cli("do", problem, "--simulate", domain, "--plan", plan, "--goal", "(full)", "--json")
    assert json.loads(run.stdout)["achieved"]


@pytest.mark.parametrize(
    ("section", "problem"),
    [
        ("(:durative-action row)", r"line 2, .*\(:durative-action \.\.\.\) is not supported"),
        ("(:process drift)", r"line 2, .*\(:process \.\.\.\) is not supported"),
        ("(:action row :effect (oneof (full)))", "line 2, .*oneof"),
        ("(:predicates (odd)) (:derived (odd) (not (odd)))", "its own negation"),
    ],
)
def test_what_cannot_be_simulated_is_refused(tmp_path, section, problem):
    domain, _ = written(tmp_path, FERRY.replace("\n", f"\n{section}", 1), CROSSING)
    with pytest.raises(d.InputError, match=f"domain.pddl: .*{problem}"):
        simulator(domain)


def test_bad_calls_are_explained(ferry):
    domain, problem = ferry
    with pytest.raises(d.InputError, match="--simulate"):
        d.do(problem, "(sail east west)")
    with pytest.raises(d.InputError, match=r"problem.pddl: line 1.*domain file\n"):
        d.do(domain, "(sail east west)", simulate=problem)
    with pytest.raises(d.InputError, match="is an input"):
        d.do(problem, "(sail east west)", simulate=domain, record=domain)


def test_the_game_refuses_what_names_no_object(ferry):
    domain, problem = ferry
    with closing(simulator(domain)()) as game:
        game.load(Map.checked(read_map(problem), game.schema).scenario, 0)
        with pytest.raises(d.InputError, match="north"):
            game.order(("sail", "east", "north"))

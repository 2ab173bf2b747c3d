"""Learning with no teacher."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import cli
from random_games import RandomGame, generate

import drillmaster

EXAMPLES = Path(__file__).parents[1] / "examples"
LOCKSMITH = "locksmith:Locksmith"
FERRY = """(define (domain ferry) (:requirements :strips :typing) (:types car place)
  (:predicates (at ?c - car ?p - place) (moored ?p - place) (aboard ?c - car) (empty)
               (route ?a - place ?b - place))
  (:action sail :parameters (?a - place ?b - place) :precondition (and (moored ?a) (route ?a ?b))
    :effect (and (moored ?b) (not (moored ?a))))
  (:action board :parameters (?c - car ?p - place) :precondition (and (at ?c ?p) (moored ?p) (empty))
    :effect (and (aboard ?c) (not (at ?c ?p)) (not (empty))))
  (:action land :parameters (?c - car ?p - place) :precondition (and (aboard ?c) (moored ?p))
    :effect (and (at ?c ?p) (empty) (not (aboard ?c)))))"""
CROSSING = """(define (problem crossing) (:domain ferry) (:objects van cab - car a b c - place)
  (:init (at van b) (at cab c) (moored a) (empty) (route a b) (route b c) (route c a) (route b a))
  (:goal (and (at van a) (at cab b))))"""


@pytest.fixture
def ferry(tmp_path):
    (tmp_path / "ferry.pddl").write_text(FERRY)
    (tmp_path / "crossing.pddl").write_text(CROSSING)
    return tmp_path / "ferry.pddl", tmp_path / "crossing.pddl"


@pytest.fixture
def smithy(tmp_path, monkeypatch):
    for name in ("locksmith.py", "vault.yaml"):
        shutil.copy(EXAMPLES / name, tmp_path)
    monkeypatch.chdir(tmp_path)


def test_a_pddl_world_is_learned_exactly_and_then_it_stops(ferry):
    domain, problem = ferry
    found = drillmaster.explore(problem, budget=1000, simulate=domain)
    needs = {
        event.command: sorted(map(str, event.preconditions))
        for event in found.knowledge.events
        if event.success
    }
    assert needs == {
        "sail": ["(moored ?a)", "(route ?a ?b)"],
        "board": ["(at ?c ?p)", "(empty)", "(moored ?p)"],
        "land": ["(aboard ?c)", "(moored ?p)"],
    }
    assert found.sure and found.executions < 300
    assert drillmaster.play(problem, found.knowledge, simulate=domain)[0].achieved


def test_the_budget_holds_and_a_second_call_adds_to_the_file(ferry, tmp_path):
    domain, problem = ferry
    call = ("explore", problem, "--simulate", domain, "--kb", tmp_path / "f.kb", "--json")
    for _ in range(2):
        printed = json.loads(cli(*call, "--budget", 7).stdout)
        assert (printed["executions"], printed["sure"]) == (7, False)
    assert sum(drillmaster.load(tmp_path / "f.kb").executions.values()) == 14


def test_the_locksmith_is_learned_from_the_vault_alone(smithy):
    found = drillmaster.explore("vault.yaml", budget=400, connect=LOCKSMITH)
    [outcome] = drillmaster.play("vault.yaml", found.knowledge, connect=LOCKSMITH)
    assert outcome.achieved and len(outcome.commands) == 10


def test_a_stage_explores_and_the_same_seed_gives_the_same_events(smithy):
    Path("course.yaml").write_text("game: locksmith\nstages: [{scenario: vault.yaml, explore: 30}]")
    first, second = (drillmaster.learn("course.yaml", connect=LOCKSMITH) for _ in range(2))
    assert first.executions == 30 and first.knowledge == second.knowledge
    assert any(event.success for event in first.knowledge.by_command["collect"])


def explored(folder, actions, init, budget=1000):
    """The success events of a world of places, by command."""
    (folder / "d.pddl").write_text(
        f"""(define (domain d) (:requirements :strips :typing :probabilistic-effects) (:types place)
        (:predicates (at ?p - place) (paved ?p - place) (lit ?p - place) (next ?a ?b - place)
                     (fuel ?p - place) (seen ?p - place)) {actions})"""
    )
    (folder / "p.pddl").write_text(
        f"(define (problem p) (:domain d) (:objects a b c d - place) (:init {init}) (:goal (at d)))"
    )
    found = drillmaster.explore(folder / "p.pddl", budget=budget, simulate=folder / "d.pddl")
    by_command = found.knowledge.by_command.items()
    return {name: [event for event in events if event.success] for name, events in by_command}


def test_a_rare_outcome_is_found_with_its_probability(tmp_path):
    go = """(:action go :parameters (?a ?b - place) :precondition (and (at ?a) (next ?a ?b))
        :effect (and (at ?b) (not (at ?a)) (probabilistic 0.2 (lit ?b))))"""
    events = explored(tmp_path, go, "(at a) (next a b) (next b c) (next c d)")["go"]
    chances = {("lit", "?b") in event.effects: event.probability for event in events}
    assert chances == pytest.approx({True: 0.2, False: 0.8}, abs=0.1)


def test_what_holds_of_wherever_one_can_go_is_not_presumed_of_where_one_is(tmp_path):
    go = """(:action go :parameters (?a ?b - place) :precondition (and (at ?a) (paved ?b))
        :effect (and (at ?b) (not (at ?a))))"""
    [event] = explored(tmp_path, go, "(at a) (paved a) (paved b) (paved c)")["go"]
    assert sorted(map(str, event.preconditions)) == ["(at ?a)", "(paved ?b)"]


def test_a_command_that_needs_one_argument_twice_is_found(tmp_path):
    burn = """(:action burn :parameters (?a ?b ?c - place)
        :precondition (and (at ?a) (fuel ?b) (next ?b ?c)) :effect (and (lit ?c) (not (fuel ?b))))"""
    assert explored(tmp_path, burn, "(at a) (fuel a) (next a b) (next b c)")["burn"]


def test_a_skirmish_map_without_a_goal_teaches_something(tmp_path):
    (tmp_path / "field.yaml").write_text(
        """game: skirmish
size: [640, 480]
units:
  - {id: 1, type: Terran_Marine, owner: self, x: 100, y: 100}
  - {id: 2, type: Terran_SCV, owner: enemy, x: 400, y: 300}"""
    )
    found = drillmaster.explore(tmp_path / "field.yaml", budget=25)
    assert found.executions == 25
    assert {"move", "attack_move"} <= {e.command for e in found.knowledge.events if e.success}


def test_a_stage_that_explores_goes_on_where_it_was_stopped(smithy):
    def stop(_, done, total):
        if done == 20:
            raise KeyboardInterrupt

    Path("course.yaml").write_text("game: locksmith\nstages: [{scenario: vault.yaml, explore: 30}]")
    with pytest.raises(KeyboardInterrupt):
        drillmaster.learn("course.yaml", "a.kb", connect=LOCKSMITH, progress=stop)
    resumed, whole = (
        drillmaster.learn("course.yaml", kb, connect=LOCKSMITH) for kb in ("a.kb", None)
    )
    assert resumed.resumed and (resumed.executions, resumed.knowledge) == (30, whole.knowledge)


def test_it_goes_on_from_what_was_watched(ferry, tmp_path):
    domain, problem = ferry
    rest = "(at van b) (at cab c) (empty) (route a b) (route b c) (route c a) (route b a)"
    (tmp_path / "trip.txt").write_text(
        f"(:trajectory (:state (moored a) {rest}) (:action (sail a b)) (:state (moored b) {rest}))"
    )
    drillmaster.watch(tmp_path / "trip.txt", kb := tmp_path / "f.kb", domain=domain)
    found = drillmaster.explore(problem, kb, budget=60, simulate=domain)
    assert found.knowledge.predicted == found.knowledge.executions
    assert drillmaster.play(problem, kb, simulate=domain)[0].achieved


def test_arguments_of_no_declared_type_are_soon_of_the_right_ones(tmp_path):
    """Seven commands, and the first that works changes nothing of its actor's."""
    for number in range(4):
        (tmp_path / f"{number}.yaml").write_text(f"game: random20\nmap: {number}")
    with drillmaster.serve(RandomGame(generate(20))) as address:
        found = drillmaster.explore(sorted(tmp_path.glob("?.yaml")), budget=35, connect=address)
    assert len({event.command for event in found.knowledge.events if event.success}) >= 4

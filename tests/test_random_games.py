"""The generator of random games: it must be right, since it judges the learner and the planner."""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from random_games import RandomGame, connected, generate, practise, random_map, task
from random_games.scoring import score
from random_games.semantics import IDS, Param, Rule, Rules

import drillmaster
from drillmaster import Scenario
from drillmaster.curricula.match import Match


def symbols(tree):
    if isinstance(tree, tuple):
        yield from (word for part in tree for word in symbols(part))
    else:
        yield tree


def test_the_games_use_the_whole_language():
    games = [generate(seed) for seed in (*range(15), 43, 56)]
    rules = [rule for game in games for rule in game.commands.values()]
    needs = {word for rule in rules for word in symbols(rule.needs)}
    effects = {word for rule in rules for word in symbols(rule.effects)}
    assert needs >= {"or", "!=", "exists", "forall", "count", "reachable", "walkable", "terrain"}
    assert effects >= {"when", "each", "chance", "create", "add", "take", "terrain"}
    kinds = {param.kind for rule in rules for param in rule.params}
    assert kinds == {"actor", "entity", "x", "y", "type", "choice", "number"}
    assert {len(game.commands) for game in games} == {4, 5, 6, 7, 8}
    assert {bool(game.world) for game in games} == {False, True}


def test_the_semantics_on_a_worked_case():
    words = generate(0).words
    hit = ("chance", (0.75, ("take", ("hp", "self"), "?n", 0)))
    blow = Rule("blow", (Param("?n", "number", (1, 5)),), ((">", ("hp", "self"), 1),), (hit,))
    heal = ("when", ("=", ("hp", "self"), 0), ("chance", (0.2, ("add", ("hp", "self"), 9, 3))))
    rules = Rules(0, words, {"blow": blow}, (heal,))

    def chances(hp):
        outcomes = rules.outcomes({IDS: ("self",), ("hp", "self"): hp}, ("blow", 5))
        return {end["hp", "self"]: p for p, end in outcomes}

    assert chances(3) == pytest.approx({0: 0.6, 3: 0.4})
    assert chances(1) == {1: 1}


@pytest.mark.parametrize("seed", range(6))
def test_a_game_conforms_and_its_traces_add_up(seed):
    rules = generate(seed)
    game = RandomGame(rules)
    with drillmaster.serve(game) as address:
        assert set(drillmaster.check_agent(address).values()) == {None}
    with connected(game) as client:
        match, rng = Match(client, client.load(Scenario(settings={"map": 1}))), Random(0)
        for _ in range(15):
            trace = match.perform(rng.choice(rules.moves(game.state)))
            told, seen = trace.end(client.schema), client.observe()
            assert told.entities == seen.entities
            assert {fact: value for fact, value in told.facts.items() if value} == seen.facts


def test_practice_both_succeeds_and_fails():
    steps = [step for seed in range(5) for step in practise(generate(seed), 100)]
    assert 0.4 < sum(step.allowed for step in steps) / len(steps) < 0.75
    assert Counter(step.deterministic for step in steps)[False] > 10


@pytest.mark.parametrize("seed", [0, 2, 3])
def test_a_tasks_plan_reaches_its_goal(seed):
    rules = generate(seed)
    job, state = task(rules, 5), random_map(rules.words, 5)
    for command in job.plan:
        assert not job.achieved(rules, state)
        [(_, state)] = rules.outcomes(state, command)
    assert job.achieved(rules, state)


def test_a_seed_gives_one_game_whatever_the_hash_seed():
    code = "from random_games import *; g = generate(3); print(g, *practise(g, 30), task(g, 0))"

    def printed(hash_seed):
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        call = [sys.executable, "-c", code]
        return subprocess.check_output(call, cwd=Path(__file__).parent, env=environment)

    assert printed("1") == printed("2")


@pytest.mark.parametrize("seed", [10094, 7, 9], ids=["grid", "links", "no space"])
def test_a_game_is_learned(seed):
    result = score(seed, fresh=400)
    assert result.predicted >= 0.99
    assert result.chance_error() <= 0.1


def test_an_amount_for_where_a_reference_leads_to_nothing():
    assert score(10113, fresh=200).predicted == 1


def test_too_little_practice_does_not_pass():
    assert not score(9, executions=10, fresh=100).passed

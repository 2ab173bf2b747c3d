"""Small recordings that each show one thing, judged by the domain that is exported from them."""

import re
from pathlib import Path

import pytest

import drillmaster
from drillmaster import text
from drillmaster.kb.pddl.reading import read_domain

CASES = Path(__file__).parent / "data" / "watching"
KITCHEN = {
    "wash": ({"(dirty ?c)"}, {"(clean ?c)", "(not (dirty ?c))"}),
    "fill": ({"(clean ?c)"}, {"(full ?c)", "(not (clean ?c))"}),
    "drink": ({"(full ?c)"}, {"(dirty ?c)", "(not (full ?c))"}),
}


def watched(case):
    files = sorted((CASES / case).glob("*.trajectory"))
    return drillmaster.watch(files, domain=CASES / case / "signature.pddl").knowledge


@pytest.fixture
def exported(tmp_path):
    def exported(case):
        drillmaster.export(watched(case), tmp_path / "learned.pddl")
        return read_domain(tmp_path / "learned.pddl")

    return exported


def actions(knowledge):
    """Each one's preconditions and effects, with a quantified variable called ?x."""

    def plain(relations):
        return {
            source.replace(bound[1], "?x")
            if (bound := re.search(r"\((\?\S+) -", source))
            else source
            for source in map(text, relations)
        }

    return {
        event.command: (plain(p.relation for p in event.preconditions), plain(event.effects))
        for event in knowledge.events
    }


@pytest.mark.parametrize("case", ["objects-header", "step-status", "partial-state", "noisy-state"])
def test_the_true_actions_come_from_any_form(exported, case):
    assert actions(exported(case)) == KITCHEN


@pytest.mark.parametrize(
    ("case", "action", "precondition"),
    [
        ("implied-precondition", "slide", "(powered ?d)"),
        ("inequality", "waltz", "(not (= ?a ?b))"),
        ("numeric-precondition", "load", "(= (pos) 0)"),
        ("quantified-precondition", "seal", "(forall (?x - item) (imply (for ?x ?b) (packed ?x)))"),
    ],
)
def test_preconditions(exported, case, action, precondition):
    assert precondition in actions(exported(case))[action][0]


@pytest.mark.parametrize(
    ("case", "action", "effect"),
    [
        ("conditional-effect", "raise", "(when (wired ?l) (lit ?l))"),
        ("universal-effect", "water", "(forall (?x - plant) (when (in ?x ?b) (wet ?x)))"),
        ("unset-fluent", "throw", "(assign (room ?u) 5)"),
    ],
)
def test_effects(exported, case, action, effect):
    assert effect in actions(exported(case))[action][1]


def test_costs_need_no_numeric_fluents(exported):
    assert exported("action-costs").schema.requirements == (":strips", ":typing", ":action-costs")


def test_an_outcome_has_its_chance():
    events = watched("chance-outcome").by_command["fire"]
    chance = sum(event.probability for event in events if ("cracked", "?p") in event.effects)
    assert chance == pytest.approx(0.3, abs=0.07)


def test_the_length_of_the_runs_is_no_ceiling():
    for needs, _ in actions(watched("run-length-ceiling")).values():
        assert not any("total-cost" in need for need in needs)

from itertools import product
from random import Random

import numpy as np
import pytest
from conftest import unit
from hypothesis import given
from hypothesis import strategies as st

from drillmaster.agent_bridge.games.skirmish.schema import SCHEMA
from drillmaster.kb.events import Event, Precondition
from drillmaster.kb.state import State
from drillmaster.priors.rts.learning.causes import causes, written
from drillmaster.priors.rts.learning.compare import reconciled
from drillmaster.priors.rts.learning.estimates import best_line
from drillmaster.priors.rts.learning.margins import Margins
from drillmaster.priors.rts.learning.measures import Measure, Measures
from drillmaster.priors.rts.learning.retests import in_dispute
from drillmaster.priors.rts.situation import Situation

PAIRS = {
    "equal": ("ab", "ab"),
    "subset": ("a", "ab"),
    "superset": ("ab", "a"),
    "neither": ("ab", "ac"),
}


def event(needs, effects):
    preconditions = tuple(Precondition((name, "?u"), ">=", 1) for name in needs)
    return Event("act", True, 0.9, preconditions, tuple((name, "?v") for name in effects))


def promised(events, world):
    fits = [e for e in events if all(p.quantity[0] in world for p in e.preconditions)]
    return {effect for e in fits for effect in e.effects}


@pytest.mark.parametrize(("effects", "needs"), list(product(PAIRS, PAIRS)))
def test_each_of_the_16_cases_keeps_the_meaning_and_says_nothing_twice(effects, needs):
    before = list(map(event, PAIRS[needs], PAIRS[effects]))
    after = reconciled(before)
    for world in ("", "a", "ab", "ac", "abc"):
        assert promised(after, world) == promised(before, world)
    if needs == "neither":
        assert after == before
    else:
        said = [effect for e in after for effect in e.effects]
        assert len(said) == len(set(said))
        assert needs != "equal" or len(after) == 1


def fitted(rows, happened, kind="real", bonus=None):
    """The chance of the effect where no cause stands in its way, and each cause's conditions."""
    measures = Measures(SCHEMA, [Measure((f"q{at}",), kind) for at in range(len(rows[0]))], rows)
    happened = np.array(happened)
    found = causes(measures.favouring(bonus or {}), ~happened, happened)
    _, base = Margins(measures, ~happened, happened).tuned(found)
    return base, [written(cause.tests, measures) for cause in found]


@given(st.integers(0, 1000), st.integers(0, 7), st.integers(30, 70))
def test_a_bound_is_found_among_garbage(seed, column, bound):
    dice = Random(seed)
    rows = [[dice.uniform(1, 100) for _ in range(8)] for _ in range(150)]
    _, [[found]] = fitted(rows, [row[column] < bound for row in rows])
    assert (found.quantity, found.op) == ((f"q{column}",), ">=")
    assert found.bound == pytest.approx(bound, abs=5)


@pytest.mark.parametrize("seed", range(5))
def test_flipped_outcomes_move_the_probabilities_and_leave_the_rule(seed):
    dice = Random(seed)
    rows = [[dice.uniform(1, 100) for _ in range(8)] for _ in range(1000)]
    outcomes = [not (row[2] > 40 and row[5] < 60) ^ (dice.random() < 0.05) for row in rows]
    base, [rule] = fitted(rows, outcomes)
    assert {(p.quantity[0], p.op) for p in rule} == {("q2", ">="), ("q5", "<=")}
    assert 0.92 < base < 0.99


def test_a_bound_lies_in_the_gap_and_is_vague_with_few_rows():
    _, [[found]] = fitted([[1], [2], [8]], [True, True, False])
    assert (found.op, found.bound, found.seen) == (">=", 4, (1, 8))
    assert found.spread >= 0.35


@pytest.mark.parametrize("column", range(3))
def test_side_evidence_decides_between_columns_that_fit_alike(column):
    rows, name = [[n, n, n] for n in (1, 2, 8, 9)], (f"q{column}",)
    _, [[found]] = fitted(rows, [True, True, False, False], bonus={name: 1.0})
    assert found.quantity == name


@pytest.mark.parametrize("needed", range(1, 5))
def test_one_failure_for_each_requirement_is_enough(needed):
    lacking = [[int(at != gone) for at in range(12)] for gone in range(12)]
    _, found = fitted([[1] * 12, *lacking], [True, *(n >= needed for n in range(12))], "whole")
    assert sorted(str(p) for [p] in found) == [f"(<= (q{at}) 0)" for at in range(needed)]


@pytest.mark.parametrize("seed", range(5))
def test_an_estimate_has_only_terms_that_help_on_held_out_rows(seed):
    rng = np.random.default_rng(seed)
    columns, scale, noise = rng.uniform(1, 2, (60, 25)), rng.uniform(0, 90, 25), rng.normal(size=25)
    assert best_line(columns, 5 + noise, scale)[0][2:] == (None, False)
    assert best_line(columns, 0.7 * scale + noise, scale)[0][2:] == (None, True)
    assert best_line(columns, 0.7 * scale * columns[9] + noise, scale)[0][2:] == (9, True)


def test_a_map_is_worth_a_retest_only_where_a_success_and_a_fail_event_both_may_apply():
    effect = ("=", ("x", "?unit"), "?x")
    weak = Precondition(("hp", "?unit"), "<=", 20, 0.3, (5, 40))
    events = [
        Event("move", True, 0.9, (), (effect,)),
        Event("move", False, 0.9, (weak,), prevents=(effect,)),
    ]

    def disputed(hp):
        state = State.of(SCHEMA, [unit(1, "Marine", "self", 0, 0, hp=hp)])
        return in_dispute(events, Situation(state, ("move", 1, 5, 5)))

    assert [disputed(hp) for hp in (5, 21, 40)] == [False, True, False]

"""Operators with one wrong part are put right by a replay of whole steps."""

from random import Random

import pytest
from msgspec.structs import replace
from test_learner import SCHEMA, nothing, plants, traces

import drillmaster
from drillmaster.kb import terms as t
from drillmaster.kb.events import WORLD
from drillmaster.kb.operators import Operator
from drillmaster.learner.intake import timeline_of
from drillmaster.learner.learning import learn
from drillmaster.learner.replay import likelihoods
from drillmaster.learner.revision import revised
from drillmaster.learner.transitions import Transitions

HERO, THING, EACH = map(t.Var, ("?hero", "?thing", "?each"))
WAVE = Operator("wave", (), (), (t.Increase(t.Fluent("points", (HERO,)), t.ONE),), t.ONE)


def of(name, entity):
    return t.Fluent(name, (entity,))


def operator(command, *effects, chance=1):
    return Operator(command, (), (), effects, t.Const(chance))


def healing(condition=t.TRUE):
    heals = t.Increase(of("health", EACH), t.Const(2), 1, t.Const(30))
    return operator(WORLD, t.Each(EACH, "hero", (t.When(condition, (heals,)),)))


def time_heals(hero, things, rng):
    hero["health"] = min(30, hero["health"] + 2)


def revision(use, world, guess, laws):
    timeline = timeline_of(SCHEMA, enumerate(traces(use, world, 400, 0)))
    seen = {name: Transitions.of(timeline, name, steps) for name, steps in timeline.steps.items()}
    commands, laws = revised({"use": guess, "wave": [WAVE], "wait": []}, [laws], seen)
    assert commands["wave"] == [WAVE]
    return commands["use"], laws[0]


def test_an_amount_on_a_number_that_the_world_changes_too():
    def eats(hero, thing, things, rng):
        hero["health"] = min(30, hero["health"] + thing["size"])

    guess = t.Increase(of("health", HERO), t.ONE, 1, t.Const(30))
    [found], _ = revision(eats, time_heals, [operator("use", guess)], [healing()])
    assert found.effects == (replace(guess, amount=of("size", THING)),)


def test_a_command_loses_an_effect_that_is_the_worlds():
    guess = operator("use", t.Increase(of("health", HERO), t.Const(2), 1, t.Const(30)))
    assert revision(nothing, time_heals, [guess], [healing()]) == ([], [healing()])


def test_a_law_loses_a_condition_that_steps_refute():
    _, [law] = revision(nothing, time_heals, [], [healing(of("awake", EACH))])
    assert not any(isinstance(node, t.When) for node in t.nodes(law.effects))


@pytest.mark.parametrize("needs_awake", [True, False])
def test_a_draw_gains_a_need_only_where_luck_does_not_explain_its_failures(needs_awake):
    def pokes(hero, thing, things, rng):
        thing["size"] += (thing["awake"] or not needs_awake) and rng.random() < 0.6

    guess = operator(
        "use", t.Increase(of("size", THING), t.ONE), chance=0.3 if needs_awake else 0.6
    )
    [found], _ = revision(pokes, nothing, [guess], [])
    assert found.preconditions == (of("awake", THING),) * needs_awake
    assert found.chance.value == pytest.approx(0.6, abs=0.1)


def test_a_new_entity_may_have_any_variable():
    def renamed(tree):
        return (
            tuple(map(renamed, tree))
            if isinstance(tree, tuple)
            else {"?new": "?sprout"}.get(tree, tree)
        )

    seen = traces(plants, nothing, 100, 0)
    knowledge = learn(SCHEMA, enumerate(seen))
    events = tuple(replace(event, effects=renamed(event.effects)) for event in knowledge.events)
    assert events != knowledge.events
    assert likelihoods(replace(knowledge, events=events), seen).min() == 1


def test_a_rare_action_borrows_the_universal_need_of_a_like_one(tmp_path):
    (tmp_path / "signature.pddl").write_text(
        """(define (domain yard) (:requirements :adl) (:types cart spot)
        (:predicates (at ?c - cart ?s - spot))
        (:action drive :parameters (?c - cart ?from ?to - spot))
        (:action tow :parameters (?c - cart ?from ?to - spot)))"""
    )
    rng, spots, at = Random(0), [f"s{n}" for n in range(6)], {f"c{n}": f"s{n}" for n in range(3)}

    def state():
        return f"(:state {' '.join(f'(at {cart} {spot})' for cart, spot in at.items())})"

    lines = [state()]
    for name in [*["drive"] * 80, "tow"]:
        cart, to = rng.choice(list(at)), rng.choice([s for s in spots if s not in at.values()])
        lines.append(f"(:action ({name} {cart} {at[cart]} {to}))")
        at[cart] = to
        lines.append(state())
    (run := tmp_path / "run.trajectory").write_text(f"(:trajectory {' '.join(lines)})")
    events = drillmaster.watch([run], domain=tmp_path / "signature.pddl").knowledge.events
    [tow] = [event for event in events if event.command == "tow"]
    assert "(forall (?some - cart) (not (at ?some ?to)))" in map(str, tow.preconditions)

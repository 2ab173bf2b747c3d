"""The learner on small games, each built round one thing that rules can say.

A game is a function that changes the entities in place. The events must foretell fresh steps.
"""

from copy import deepcopy
from random import Random

import msgspec
import pytest

from drillmaster import Attribute, EntityType, Parameter, Predicate, Schema, Signature
from drillmaster.kb.state import Trace
from drillmaster.learner.learning import learn
from drillmaster.learner.replay import likelihoods

HERO, THING = Parameter("hero", "actor"), Parameter("thing", "entity")
SCHEMA = Schema(
    "yard",
    tuple(map(EntityType, ("hero", "pest", "seed"))),
    (
        Attribute("alive", "flag", "existence"),
        *(Attribute(name) for name in ("health", "size", "points")),
        Attribute("awake", "flag"),
        Attribute("colour", "name"),
    ),
    (Signature("use", (HERO, THING)), Signature("wave", (HERO,)), Signature("wait", (HERO,))),
)


def yard(rng):
    def pest():
        colour = rng.choice(["red", "green", "blue"])
        numbers = {"health": rng.randint(1, 9), "size": rng.randint(1, 5)}
        return {"type": "pest", "awake": rng.randint(0, 1), "colour": colour, **numbers}

    hero = pest() | {"type": "hero", "health": rng.randint(5, 30), "points": rng.randint(0, 9)}
    things = [hero, *(pest() for _ in range(rng.randint(1, 5)))]
    ids = rng.sample(range(1, 900), len(things))
    return [{"id": id, "alive": 1, **thing} for id, thing in zip(ids, things, strict=True)]


def traces(use, world, count, seed):
    rng, found = Random(seed), []
    for _ in range(count):
        after = deepcopy(before := yard(rng))
        hero, thing = after[0], rng.choice(after[1:])
        name = rng.choice(["use", "use", "wave", "wait"])
        if name == "use":
            use(hero, thing, after, rng)
        hero["points"] += name == "wave"
        world(hero, after, rng)
        old = {each["id"]: each for each in before}
        changes = [
            (1, each["id"], key, value)
            for each in after
            for key, value in each.items()
            if key != "id" and old.get(each["id"], {}).get(key) != value
        ]
        command = (name, hero["id"], thing["id"])[: 2 + (name == "use")]
        found.append(Trace(command, before, (), 0, changes, 1, 1))
    return found


def nothing(*_):
    pass


def same_colour(hero, thing, things, rng):
    hero["size"] += hero["colour"] == thing["colour"]


def two_awake(hero, thing, things, rng):
    hero["size"] += sum(each["awake"] for each in things[1:]) >= 2


def all_small(hero, thing, things, rng):
    hero["size"] += all(each["size"] <= 3 for each in things[1:])


def either(hero, thing, things, rng):
    hero["size"] += thing["awake"] or thing["size"] >= 4


def wakes_its_like(hero, thing, things, rng):
    for each in things[1:]:
        each["awake"] |= each["colour"] == thing["colour"]


def switches(hero, thing, things, rng):
    thing["awake"] ^= 1


def strikes_by_mood(hero, thing, things, rng):
    thing["health"] = max(0, thing["health"] - (4 if hero["awake"] else 1))
    thing["alive"] = int(thing["health"] > 0)


def strikes_less_armour(hero, thing, things, rng):
    thing["health"] -= max(0, hero["size"] - thing["size"])


def plants(hero, thing, things, rng):
    things.append({"id": 999, "type": "seed", "alive": 1, "size": 1, "colour": thing["colour"]})


def pests_bite(hero, things, rng):
    hero["health"] = max(0, hero["health"] - 2 * sum(each["awake"] for each in things[1:]))


def everything_grows(hero, things, rng):
    for each in things[1:]:
        each["size"] += 1


@pytest.mark.parametrize(
    ("use", "world"),
    [
        *((use, nothing) for use in (same_colour, two_awake, all_small, either, wakes_its_like)),
        *((use, nothing) for use in (switches, strikes_by_mood, strikes_less_armour, plants)),
        (switches, pests_bite),
        (same_colour, everything_grows),
    ],
    ids=lambda rule: rule.__name__,
)
def test_a_rule_without_chance_foretells_fresh_steps(use, world):
    knowledge = learn(SCHEMA, enumerate(traces(use, world, 400, 0)))
    assert knowledge.predicted == knowledge.executions
    assert (likelihoods(knowledge, traces(use, world, 300, 1)) > 0.99).mean() >= 0.99


@pytest.mark.parametrize("word", ["exists", "total", "when", "forall", "max"])
@pytest.mark.parametrize("use", [two_awake, all_small, wakes_its_like, strikes_by_mood])
def test_an_attribute_may_be_named_as_a_word_of_the_language(word, use):
    def renamed(value, kind):
        return msgspec.json.decode(
            msgspec.json.encode(value).replace(b"alive", word.encode()), type=kind
        )

    seen = renamed(traces(use, nothing, 200, 0), list[Trace])
    assert likelihoods(learn(renamed(SCHEMA, Schema), enumerate(seen)), seen).min() == 1


def test_the_events_of_one_game_do_not_foretell_another():
    knowledge = learn(SCHEMA, enumerate(traces(same_colour, nothing, 400, 0)))
    assert (likelihoods(knowledge, traces(either, nothing, 300, 1)) > 0.99).mean() < 0.85


def test_each_pest_draws_for_itself():
    def pests_snap(hero, things, rng):
        hero["health"] -= sum(each["awake"] and rng.random() < 0.4 for each in things[1:])

    knowledge = learn(SCHEMA, enumerate(traces(switches, pests_snap, 600, 0)))
    fresh = [each for each in traces(switches, pests_snap, 600, 1) if each.command[0] == "wait"]
    spared = [each for each in fresh if not each.changes]
    truth = [0.6 ** sum(pest["awake"] for pest in each.entities[1:]) for each in spared]
    assert likelihoods(knowledge, spared) == pytest.approx(truth, abs=0.07)


def test_a_chance_that_goes_with_a_difference():
    def aims(hero, thing, things, rng):
        thing["health"] -= rng.random() < 0.5 + 0.1 * (hero["size"] - thing["size"])

    knowledge = learn(SCHEMA, enumerate(traces(aims, nothing, 1500, 0)))
    hits = [
        each for each in traces(aims, nothing, 300, 1) if each.command[0] == "use" and each.changes
    ]
    sizes = [{e["id"]: e["size"] for e in each.entities} for each in hits]
    truth = [
        0.5 + 0.1 * (size[each.command[1]] - size[each.command[2]])
        for each, size in zip(hits, sizes, strict=True)
    ]
    assert likelihoods(knowledge, hits) == pytest.approx(truth, abs=0.1)


def test_a_predicate_that_was_declared_too_narrowly_is_still_learned():
    places = (Parameter("who", "entity", "pest"), Parameter("whom", "entity", "pest"))
    use = Signature("use", (Parameter("hero", "actor", "hero"), THING))
    schema = Schema(
        "yard", SCHEMA.types, SCHEMA.attributes, (use,), predicates=(Predicate("knows", places),)
    )
    rng, seen = Random(0), []
    for things in (yard(rng) for _ in range(20)):
        pair = things[0]["id"], things[1]["id"]
        seen.append(
            Trace(("use", *pair), things, (), 0, [], 1, 1, fact_changes=[("knows", *pair, 1)])
        )
    [event] = learn(schema, enumerate(seen)).events
    assert event.effects == (("knows", "?hero", "?thing"),)


def test_the_highest_value_so_far_is_no_ceiling():
    found = []
    for trace in traces(nothing, nothing, 120, 0):
        hero, *pests = trace.entities
        if trace.command[0] == "use" and hero["size"] + 2 * len(pests) <= 9:
            change = (1, hero["id"], "size", hero["size"] + 2 * len(pests))
            found.append(msgspec.structs.replace(trace, changes=[change]))
    assert "up_to" not in str(learn(SCHEMA, enumerate(found)).events)


def test_a_command_that_fails_if_it_names_one_entity_twice():
    def paints_both(hero, thing, things, rng):
        if thing is not hero:
            hero["colour"] = thing["colour"] = "gold"

    found = traces(paints_both, nothing, 120, 0)
    for trace in [each for each in found if each.command[0] == "use"][:30]:
        hero = trace.command[1]
        found.append(msgspec.structs.replace(trace, command=("use", hero, hero), changes=[]))
    assert min(likelihoods(learn(SCHEMA, enumerate(found)), found)) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_commands_rarer_outcome_is_not_taken_for_the_worlds(seed):
    """Where a blow does not wound it kills, which is no law that every target dies by itself."""
    rng, blows = Random(seed), []
    damage, health = {"hero": 2, "pest": 1}, {"hero": 4, "pest": 1, "seed": 10}

    def fighter(id, kinds, colour):
        kind = rng.choice([*kinds])
        life = {"alive": 1, "health": rng.randint(1, health[kind])}
        return {"id": id, "type": kind, "colour": colour, **life}

    for _ in range(400):
        actor, target = fighter(1, damage, "red"), fighter(2, health, "blue")
        left = target["health"] - damage[actor["type"]]
        change = (1, 2, "health", left) if left > 0 else (1, 2, "alive", 0)
        blows.append(Trace(("use", 1, 2), [actor, target], (), 0, [change], 1, 1))
    knowledge = learn(SCHEMA, enumerate(blows))
    assert {event.command for event in knowledge.events} == {"use"}
    assert knowledge.predicted == knowledge.executions

"""Water jugs: amounts that stop at limits, and a command whose two arguments may be one."""

import pytest
from own_games.turns import TurnBased

import drillmaster
from drillmaster import Attribute, EntityType, InputError, Parameter, Schema, Signature

JUG, OTHER = Parameter("jug", "entity"), Parameter("other", "entity")


class Jugs(TurnBased):
    schema = Schema(
        "jugs",
        (EntityType("jug"),),
        (Attribute("water"), Attribute("capacity", settable=True)),
        (Signature("fill", (JUG,)), Signature("empty", (JUG,)), Signature("pour", (JUG, OTHER))),
    )

    def defaults(self, kind):
        return {"water": 0}

    def do_fill(self, jug):
        jug["water"] = jug.get("capacity", 0)

    def do_empty(self, jug):
        jug["water"] = 0

    def do_pour(self, jug, other):
        amount = min(jug["water"], other["capacity"] - other["water"])
        jug["water"] -= amount
        other["water"] += amount


def shelf(*capacities, **more):
    units = [{"id": n, "type": "jug", "capacity": n, **more} for n in capacities]
    return {"game": "jugs", "units": units}


def test_what_was_explored_measures_out_an_amount_with_no_slip():
    knowledge = drillmaster.explore(shelf(3, 5, 8), connect=Jugs, budget=150).knowledge
    [empty] = knowledge.by_command["empty"]
    assert (empty.preconditions, empty.effects) == ((), (("=", ("water", "?jug"), 0),))
    [won] = drillmaster.play(shelf(11, 13), knowledge, goal="(= (water 13) 12)", connect=Jugs)
    assert won.achieved and len(won.commands) >= 15 and len(won.revisions) == 1
    [filled] = drillmaster.predict(shelf(11, 4), knowledge, "(fill 4)", connect=Jugs)
    [poured] = drillmaster.predict(filled.state, knowledge, "(pour 4 11)")
    assert [p.changes for p in drillmaster.predict(poured.state, knowledge, "(pour 11 11)")] == [{}]


def test_a_map_cannot_set_what_the_schema_does_not_offer():
    with pytest.raises(InputError, match="settable"):
        drillmaster.plan(shelf(3, water=1), "none.kb", connect=Jugs)

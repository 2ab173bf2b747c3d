"""Small games that are explored and then played, each with one thing that is easy to miss."""

from own_games.farm import Farm
from own_games.turns import TurnBased

import drillmaster
from drillmaster import Attribute, EntityType, Parameter, Schema, Signature


def wins(game, lesson, test, goal, budget):
    maps = [{"game": game.schema.game, **each} for each in (lesson, test)]
    knowledge = drillmaster.explore(maps[0], connect=game, budget=budget).knowledge
    return drillmaster.play(maps[1], knowledge, goal=goal, connect=game)[0]


class Hanoi(TurnBased):
    schema = Schema(
        "hanoi",
        (EntityType("disc"), EntityType("peg")),
        (Attribute("peg", "entity", settable=True), Attribute("size", settable=True)),
        (
            Signature(
                "move", (Parameter("disc", "entity", "disc"), Parameter("to", "entity", "peg"))
            ),
        ),
    )

    def do_move(self, disc, to):
        smaller = (other for other in self.all("disc") if other["size"] < disc["size"])
        if all(other["peg"] not in (disc["peg"], to["id"]) for other in smaller):
            disc["peg"] = to["id"]


def test_two_needs_on_entities_that_the_command_does_not_name():
    def tower(height):
        discs = [{"id": n, "type": "disc", "size": n, "peg": "a"} for n in range(1, height + 1)]
        return {"units": [*discs, *({"id": peg, "type": "peg"} for peg in "abc")]}

    goal = f"(and {' '.join(f'(= (peg {n}) c)' for n in range(1, 5))})"
    won = wins(Hanoi, tower(3), tower(4), goal, 150)
    assert won.achieved and len(won.revisions) == 1


class Smithy(TurnBased):
    schema = Schema(
        "smithy",
        (),
        tuple(Attribute(name, role="stock") for name in ("coal", "iron", "anvils")),
        tuple(Signature(name, ()) for name in ("dig", "mine", "cast")),
    )

    def run(self, frames):
        bag, before, self.frame = self.things["self"], dict(self.things["self"]), self.frame + 1
        for [name] in self.orders:
            bag["coal"] += 4 * (name == "dig")
            bag["iron"] += 3 * (name == "mine")
            if name == "cast" and bag["coal"] >= 40 and bag["iron"] >= 25:
                bag |= {"coal": bag["coal"] - 40, "iron": bag["iron"] - 25, "anvils": 1}
        self.orders = []
        changes = [(self.frame, "self", name, n) for name, n in bag.items() if before[name] != n]
        return drillmaster.Frames(self.frame, changes, [])


def test_a_command_that_costs_much_of_two_stocks():
    assert wins(Smithy, {}, {}, "(>= (anvils self) 1)", 150).achieved


def test_what_has_to_be_made_and_then_tended():
    units = [{"id": "gus", "type": "farmer"}, {"id": "bed", "type": "plot"}]
    field = {"units": units, "resources": {"seeds": 1}}
    assert wins(Farm, field, field, "(>= (coins self) 8)", 150).achieved


class Lane(TurnBased):
    schema = Schema(
        "lane",
        (EntityType("walker"),),
        (Attribute("x", role="x"), Attribute("y", role="y")),
        tuple(Signature(name, (Parameter("who", "actor"),)) for name in ("east", "west")),
    )

    def do_east(self, who):
        who["x"] = min(who["x"] + 1, self.size[0] - 1)

    def do_west(self, who):
        who["x"] = max(who["x"] - 1, 0)


def test_the_edge_of_a_map_without_terrain_is_not_learned_as_a_number():
    short, long = (
        {"size": [n, 1], "units": [{"id": "al", "type": "walker", "x": 0, "y": 0}]} for n in (4, 9)
    )
    assert len(wins(Lane, short, long, "(= (x al) 8)", 60).commands) == 8

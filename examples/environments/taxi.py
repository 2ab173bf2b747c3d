"""Gymnasium's Taxi. Nothing here says what an action does, or where the walls are."""

import gymnasium

from drillmaster import Attribute, EntityType, GymGame, Schema, Signature

ACTIONS = ("south", "north", "east", "west", "pickup", "dropoff")  # in the environment's order


class Taxi(GymGame):
    schema = Schema(
        game="taxi",
        types=(EntityType("stop"),),
        attributes=(
            Attribute("x", role="x"),
            Attribute("y", role="y"),
            Attribute("passenger", "entity"),
            Attribute("destination", "entity"),
        ),
        commands=tuple(Signature(name, ()) for name in ACTIONS),
        terrain=("open", "wall_east", "wall_west", "wall_both"),
    )

    def make(self, scenario):
        return gymnasium.make("Taxi-v4")

    def cells(self, observation):
        picture = self.env.unwrapped.desc[1:-1] == b"|"
        sides = {
            (x, y): picture[y, 2 * x + 2] + 2 * picture[y, 2 * x]
            for x in range(5)
            for y in range(5)
        }
        return {cell: self.schema.terrain[n] for cell, n in sides.items()}

    def entities(self, observation):
        y, x, passenger, destination = self.env.unwrapped.decode(observation)
        names = ("red", "green", "yellow", "blue", "aboard")
        yield {
            "id": "self",
            "x": x,
            "y": y,
            "passenger": names[passenger],
            "destination": names[destination],
        }
        for name, (y, x) in zip(names, self.env.unwrapped.locs, strict=False):
            yield {"id": name, "type": "stop", "x": x, "y": y}

"""Gymnasium's FrozenLake. Nothing here says what an action does."""

import gymnasium

from drillmaster import Attribute, GymGame, Schema, Signature

KINDS = {b"S": "ice", b"F": "ice", b"H": "hole", b"G": "gift"}


class Lake(GymGame):
    schema = Schema(
        game="lake",
        types=(),
        attributes=(Attribute("x", role="x"), Attribute("y", role="y")),
        commands=tuple(Signature(name, ()) for name in ("left", "down", "right", "up")),
        terrain=("ice", "hole", "gift"),
        settings=("rows", "slippery"),
        example={"rows": "SFF FHG"},
    )

    def make(self, scenario):
        rows = scenario.settings.get("rows", "SFF FHG").split()
        slippery = scenario.settings.get("slippery", False)
        return gymnasium.make("FrozenLake-v1", desc=rows, is_slippery=slippery)

    def cells(self, observation):
        rows = self.env.unwrapped.desc.tolist()
        return {(x, y): KINDS[c] for y, row in enumerate(rows) for x, c in enumerate(row)}

    def entities(self, observation):
        y, x = divmod(observation, self.env.unwrapped.ncol)
        yield {"id": "self", "x": x, "y": y}

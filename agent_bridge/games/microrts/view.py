"""What one player knows of a microRTS game, kept up to date as a list of changes."""

from typing import Any

import msgspec
from jpype import JClass

from kb.relations import Id, Value
from kb.state import Change, Entity


class PlayerView:
    """`extras` holds, by type, the values in which this game's table differs from the schema's."""

    def __init__(
        self, side: int, fog: bool, extras: dict[str, dict[str, Value]], sight: dict[str, Any]
    ) -> None:
        self.side, self.fog, self.extras, self.sight = side, fog, extras, sight
        self.entities: dict[Id, Entity] = {}

    def refreshed(self, game: Any, player: Entity, time_is_up: bool) -> tuple[list[Change], bool]:
        """The changes since the last call, and whether a unit was newly seen."""
        writer = JClass("java.io.StringWriter")()
        game.getPhysicalGameState().toJSON(writer)
        units = msgspec.json.decode(writer.toString())["units"]
        eyes = [(u["x"], u["y"], self.sight[u["type"]]) for u in units if u["player"] == self.side]

        def in_sight(x: Any, y: Any) -> bool:
            return not self.fog or any((x - a) ** 2 + (y - b) ** 2 <= r * r for a, b, r in eyes)

        now = {u["ID"]: self._entity(u) for u in units if in_sight(u["x"], u["y"])}
        unopposed = all(u["player"] != 1 - self.side for u in units)
        now["self"] = player | {
            "unopposed": int(unopposed),
            "game_over": int(time_is_up or not eyes),
        }
        appeared, living = bool(now.keys() - self.entities.keys()), {u["ID"] for u in units}
        for key, old in self.entities.items():
            if key not in now and old["alive"]:
                dead = key not in living and (old["visible"] or in_sight(old["x"], old["y"]))
                now[key] = old | ({"alive": 0, "hp": 0} if dead else {"visible": 0})
        frame = int(game.getTime())
        changes: list[Change] = [
            (frame, key, name, value)
            for key, new in now.items()
            if new != (old := self.entities.get(key, {}))
            for name, value in new.items()
            if value != old.get(name) and name != "id"
        ]
        self.entities = self.entities | now
        return changes, appeared

    def _entity(self, unit: dict[str, Any]) -> Entity:
        owner = {-1: "neutral", self.side: "self"}.get(unit["player"], "enemy")
        values = {"x": unit["x"], "y": unit["y"], "hp": unit["hitpoints"], "alive": 1, "visible": 1}
        values |= {"resources": unit["resources"]} if owner == "neutral" else {}
        return {
            "id": unit["ID"],
            "type": unit["type"],
            "owner": owner,
            **values,
            **self.extras[unit["type"]],
        }

"""What a player knows of an engine that reports its whole state: fog, memory, and the changes."""

from collections.abc import Iterable
from typing import Any

from drillmaster.kb.schema import Schema
from drillmaster.kb.state import Change, Entity, changes_between


class Memory:
    def __init__(self, schema: Schema, fog: bool, is_told_all: bool = True) -> None:
        """Unless it `is_told_all`, it gets only the units that are in sight."""
        self.schema, self.fog, self._is_told_all = schema, fog, is_told_all
        self.entities: dict[Any, Entity] = {}

    def forget(self, units: Iterable[object]) -> None:
        gone = set(units)
        self.entities = {key: entity for key, entity in self.entities.items() if key not in gone}

    def refreshed(
        self, frame: int, units: list[Any], player: dict[str, int]
    ) -> tuple[list[Change], bool]:
        """Takes in every living unit. Returns the changes seen, and whether a unit was new."""
        values: Any = self.schema.type_values
        eyes = [
            (u["x"], u["y"], values[u["type"]]["sight"])
            for u in units
            if u["owner"] in ("self", "ally")
        ]

        def in_sight(unit: Any) -> bool:
            return not self.fog or any(
                (unit["x"] - x) ** 2 + (unit["y"] - y) ** 2 <= r * r for x, y, r in eyes
            )

        now = {unit["id"]: unit | {"alive": 1, "visible": 1} for unit in units if in_sight(unit)}
        now["self"] = {
            "id": "self",
            **player,
            "unopposed": int(all(u["owner"] != "enemy" for u in units)),
        }
        appeared, living = bool(now.keys() - self.entities.keys()), {unit["id"] for unit in units}
        for key, old in self.entities.items():
            if key not in now and old["alive"]:
                was_watched = old["visible"] if self._is_told_all else old["owner"] == "self"
                dead = key not in living and (was_watched or in_sight(old))
                now[key] = old | ({"alive": 0, "hp": 0} if dead else {"visible": 0})
        changes = changes_between(self.entities, now, frame)
        self.entities = self.entities | now
        return changes, appeared

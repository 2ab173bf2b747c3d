"""Random maps in the manner of a curriculum: its types, one unit of ours, a few enemies."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from random import Random
from typing import Any

from drillmaster.curricula.curriculum import Stage
from drillmaster.curricula.documents import Document
from drillmaster.curricula.maps import Map
from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import text
from drillmaster.kb.schema import Schema

GOAL_KINDS = ("reach", "kill", "kill and survive")
MAX_ENEMIES = 4


@dataclass(frozen=True)
class Generator:
    schema: Schema
    ours: list[str]
    theirs: list[str]
    sizes: list[tuple[float, ...]]
    commands: list[str]  # that the curriculum aims at goals

    @classmethod
    def like(cls, stages: list[Stage], schema: Schema) -> Generator:
        owner = schema.role.get("owner", "")
        pairs = [(u.get(owner), u["type"]) for stage in stages for u in stage.map.scenario.units]
        pairs += [
            (o, t) for stage in stages for o, kinds in (stage.types or {}).items() for t in kinds
        ]
        ours = [str(kind) for who, kind in dict.fromkeys(pairs) if who == schema.player]
        theirs = [str(kind) for who, kind in dict.fromkeys(pairs) if who in schema.rivals]
        sizes = [size for stage in stages if (size := stage.map.scenario.size)]
        if not (ours and theirs and sizes and schema.position and "existence" in schema.role):
            raise InputError(
                "random maps need a curriculum with units of ours and enemies on a map; "
                "for any other, give `evaluate` maps of your own with --exam"
            )
        commands = [c for c in schema.command if any(c in stage.commands for stage in stages)]
        return cls(schema, ours, theirs, sizes, commands or list(schema.command))

    def checked_maps(self, seed: str) -> Iterator[Map]:
        for data in self.maps(seed):
            yield Map.checked(Document.of("a random map", data), self.schema)

    def maps(self, seed: str) -> Iterator[dict[str, Any]]:
        """Scenarios without end, as a file would hold them. Each is named for its kind of goal."""
        rng = Random(seed)
        for kind in cycle(GOAL_KINDS):
            size = rng.choice(self.sizes)
            units: list[dict[str, Any]] = []
            for number in range(1, 2 + rng.randint(1, MAX_ENEMIES)):
                units.append(self._unit(number, size, units, rng))
            goal = text(self._goal(kind, size, units, rng))
            yield {
                "game": self.schema.game,
                "name": kind,
                "size": list(size),
                **self.schema.rules,
                "units": units,
                "goal": goal,
            }

    def _unit(
        self, number: int, size: tuple[float, ...], others: list[Any], rng: Random
    ) -> dict[str, Any]:
        schema = self.schema
        kind = rng.choice(self.theirs if others else self.ours)
        owner = schema.rivals[0] if others else schema.player
        unit = {"id": number, "type": kind, schema.role["owner"]: owner}
        unit |= self._free_spot(kind, size, others, rng)
        life = schema.role.get("life", "")
        if full := schema.fresh(number, kind, owner).get(life):
            unit[life] = rng.randint(1, int(full))
        return unit

    def _free_spot(
        self, kind: str, size: tuple[float, ...], others: list[Any], rng: Random
    ) -> dict[str, int]:
        def radius(name: str) -> float:
            return float(self.schema.type_values[name].get(self.schema.role.get("radius", ""), 0))

        axes = self.schema.position
        for _ in range(100):
            spot = [rng.randrange(int(side)) for side in size]
            distances = [(math.dist(spot, [u[axis] for axis in axes]), u["type"]) for u in others]
            if all(d > 1.5 * (radius(kind) + radius(other)) for d, other in distances):
                break
        return dict(zip(axes, spot, strict=True))

    def _goal(
        self, kind: str, size: tuple[float, ...], units: list[Any], rng: Random
    ) -> tuple[Any, ...]:
        if kind == "reach":
            point = self._free_spot(units[0]["type"], size, units, rng)
            return ("and", *(("=", (axis, 1), value) for axis, value in point.items()))
        exists = self.schema.role["existence"]
        dead = ("not", (exists, 2))
        return dead if kind == "kill" else ("and", dead, (exists, 1))

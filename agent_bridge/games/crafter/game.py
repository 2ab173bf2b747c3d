"""Crafter, as a player sees it. Creatures' health and the timers are not seen."""

from collections.abc import Iterator
from itertools import product
from statistics import mode
from typing import Any

from drillmaster.agent_bridge.gym import Cells, GymGame, with_endings
from drillmaster.kb.errors import GameError, missing_extra
from drillmaster.kb.relations import Command
from drillmaster.kb.scenario import Scenario
from drillmaster.kb.schema import HEADINGS, Attribute, EntityType, Schema, Signature
from drillmaster.kb.state import Entity

TYPES = ("cow", "zombie", "skeleton", "arrow", "plant")
FACINGS = {step: name for name, step in HEADINGS.items()}
SIGHT = (4, 3)  # cells to each side, across and down
SHADES = 4  # of daylight
EXAMPLE = {
    "legend": {".": "grass", "t": "tree"},
    "terrain": "...\n..t\n...",
    "units": [{"id": "daisy", "type": "cow", "x": 0, "y": 0}],
}


class Crafter(GymGame):
    capabilities = ("fog",)

    def __init__(self) -> None:
        try:
            from crafter import constants
        except ImportError:
            raise GameError(missing_extra("Crafter", "crafter")) from None
        usual = mode(item["max"] for item in constants.items.values())
        limits = {
            name: "limit" if item["max"] == usual else f"{name}_limit"
            for name, item in constants.items.items()
        }
        self._limits = {limits[name]: item["max"] for name, item in constants.items.items()}
        self.schema = with_endings(_schema(constants, limits))

    def load(self, scenario: Scenario, seed: int) -> None:
        super().load(scenario, seed)
        self.fog = True

    def make(self, scenario: Scenario) -> Any:
        from drillmaster.agent_bridge.games.crafter.worlds import world_of

        return world_of(scenario)

    def action(self, command: Command) -> Any:
        return self.env.game.action_names.index(command[0])

    def cells(self, observation: Any) -> Cells:
        world = observation.world
        self.size = tuple(world.area)
        across, down = (
            range(max(0, at - sight), min(side, at + sight + 1))
            for at, sight, side in zip(observation.pos.tolist(), SIGHT, self.size, strict=True)
        )
        self._contents = {cell: world[cell] for cell in product(across, down)}
        return {cell: material for cell, (material, _) in self._contents.items()}

    def entities(self, observation: Any) -> Iterator[Entity]:
        for (x, y), (_, thing) in self._contents.items():
            if thing is observation:
                yield {"id": "self", "x": x, "y": y, **self._player(thing)}
            elif thing and (kind := type(thing).__name__.lower()) in TYPES:
                found: Entity = {"id": self.env.name(thing, kind), "type": kind, "x": x, "y": y}
                if kind == "arrow":
                    found["facing"] = FACINGS[tuple(thing.facing)]
                yield found | ({"ripe": thing.ripe} if kind == "plant" else {})

    def _player(self, player: Any) -> Entity:
        return {
            "facing": FACINGS[tuple(player.facing)],
            "sleeping": player.sleeping,
            "daylight": min(SHADES - 1, int(SHADES * player.world.daylight)),
            "sight": min(SIGHT),
            **player.inventory,
            **self._limits,
            **{name: int(count > 0) for name, count in player.achievements.items()},
        }


def _schema(constants: Any, limits: dict[str, str]) -> Schema:
    flags = " ".join(f"({name} self)" for name in constants.achievements)
    return Schema(
        game="crafter",
        types=tuple(map(EntityType, TYPES)),
        attributes=(
            Attribute("x", role="x"),
            Attribute("y", role="y"),
            Attribute("facing", "name", role="facing", settable=True),
            Attribute("present", "flag", role="existence"),
            Attribute("visible", "flag", role="visible"),
            Attribute("ripe", "flag", settable=True),
            Attribute("sleeping", "flag"),
            Attribute("daylight"),
            Attribute("sight", role="sight"),
            *(
                Attribute(name, role="life" if name == "health" else "stock", limit=limit)
                for name, limit in limits.items()
            ),
            *map(Attribute, dict.fromkeys(limits.values())),
            *(Attribute(name, "flag", role="milestone") for name in constants.achievements),
        ),
        commands=tuple(Signature(name, ()) for name in constants.actions),
        terrain=tuple(constants.materials),
        goals={"achievements": f"(most {flags})"},
        settings=("x", "y", "facing", "health", "sleeping"),
        example=EXAMPLE,
    )

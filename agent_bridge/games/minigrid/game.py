"""MiniGrid's levels, as a player sees them. What a box holds is not seen."""

import re
from collections.abc import Iterator
from typing import Any

from drillmaster.agent_bridge.gym import Cells, GymGame
from drillmaster.kb.errors import GameError, InputError, missing_extra, pick
from drillmaster.kb.relations import Command
from drillmaster.kb.scenario import Scenario
from drillmaster.kb.schema import Attribute, EntityType, Schema, Signature
from drillmaster.kb.state import Entity
from drillmaster.kb.terms import NOTHING

THINGS = ("door", "key", "ball", "box")
TERRAIN = ("floor", "wall", "lava", "goal")
FACINGS = ("east", "south", "west", "north")  # by `agent_dir`
COMMANDS = ("left", "right", "forward", "pickup", "drop", "toggle")
NAMED = re.compile(rf"(\w+) ({'|'.join((*THINGS, 'goal'))})\b")  # in a mission


class MiniGrid(GymGame):
    schema = Schema(
        game="minigrid",
        types=tuple(map(EntityType, THINGS)),
        attributes=(
            Attribute("x", role="x"),  # -1 while it is carried
            Attribute("y", role="y"),
            Attribute("facing", "name", role="facing"),
            Attribute("carrying", "entity"),
            Attribute("colour", "name"),
            Attribute("open", "flag"),
            Attribute("locked", "flag"),
            Attribute("wanted", "flag"),  # it fits what the mission names last
            Attribute("present", "flag", role="existence"),
        ),
        commands=tuple(Signature(name, ()) for name in COMMANDS),
        terrain=TERRAIN,
        settings=("level",),
        example={"level": "MiniGrid-DoorKey-5x5-v0"},
    )
    capabilities = ("fog",)

    def __init__(self) -> None:
        try:
            import minigrid  # noqa: F401  # registers the levels
        except ImportError:
            raise GameError(missing_extra("MiniGrid", "minigrid")) from None

    def make(self, scenario: Scenario) -> Any:
        import gymnasium

        if "level" not in scenario.settings:
            raise InputError("name a level, as in `level: MiniGrid-DoorKey-8x8-v0`")
        for key in ("units", "terrain", "resources", "size"):
            if getattr(scenario, key):
                raise InputError("a level brings its own map; remove this key", (key,))
        # Only a registered id, since `make` would import any module that an id names.
        levels = [
            n for n, s in gymnasium.registry.items() if "minigrid" in f"{n}{s.entry_point}".lower()
        ]
        level = pick(scenario.settings["level"], levels, "level", ("level",))
        self._ids: dict[Any, str] = {}
        return gymnasium.make(level, disable_env_checker=True)

    def action(self, command: Command) -> Any:
        return COMMANDS.index(command[0])

    def cells(self, observation: Any) -> Cells:
        level = self.env.unwrapped
        self.size = (level.width, level.height)
        self._contents = {(x, y): level.grid.get(x, y) for x, y in self._in_sight(level)}
        kinds = {cell: getattr(thing, "type", "") for cell, thing in self._contents.items()}
        return {cell: kind if kind in TERRAIN else "floor" for cell, kind in kinds.items()}

    def entities(self, observation: Any) -> Iterator[Entity]:
        level = self.env.unwrapped
        wanted = (NAMED.findall(level.mission) or [("", "")])[-1]
        for cell, thing in (self._contents | {(-1, -1): level.carrying}).items():
            if thing is not None and thing.type in THINGS:
                yield self._entity(thing, cell, *wanted)
        x, y = level.agent_pos
        carrying = NOTHING if level.carrying is None else self._id(level.carrying)
        yield {
            "id": "self",
            "x": x,
            "y": y,
            "facing": FACINGS[level.agent_dir],
            "carrying": carrying,
        }

    def _in_sight(self, level: Any) -> list[tuple[int, int]]:
        if not self.fog:
            return [(x, y) for y in range(level.height) for x in range(level.width)]
        side, seen = level.agent_view_size, level.gen_obs_grid()[1]
        corner = level.agent_pos + level.dir_vec * (side - 1) - level.right_vec * (side // 2)
        across, back = (axis[:, None] for axis in seen.nonzero())
        cells = (corner + across * level.right_vec - back * level.dir_vec).tolist()
        return [(x, y) for x, y in cells if 0 <= x < level.width and 0 <= y < level.height]

    def _entity(self, thing: Any, cell: tuple[int, int], adjective: str, noun: str) -> Entity:
        is_wanted = noun == thing.type and adjective in (thing.color, "the", "a")
        found: Entity = {"id": self._id(thing), "type": thing.type, "x": cell[0], "y": cell[1]}
        found |= {"colour": thing.color, "wanted": is_wanted}
        if thing.type == "door":
            found |= {"open": thing.is_open, "locked": thing.is_locked}
        return found

    def _id(self, thing: Any) -> str:
        return self._ids.setdefault(thing, f"{thing.type}{len(self._ids) + 1}")

"""Crafter's worlds, generated or staged, with Gymnasium's calls. The observation is the player."""

from collections import Counter
from copy import copy
from functools import cache
from typing import Any

import crafter
from crafter import constants, engine, objects

from drillmaster.agent_bridge.gym import SEED
from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.scenario import Scenario, truth, whole
from drillmaster.kb.schema import HEADINGS
from drillmaster.kb.state import Entity

MAX_HEAD_START = 200  # steps that a staged player's timers have run


def world_of(scenario: Scenario) -> "World":
    if scenario.terrain:
        return StagedWorld(scenario)
    given = [key for key in ("units", "resources", "size") if getattr(scenario, key)]
    for key in (*given, *(key for key in scenario.settings if key != SEED)):
        raise InputError("only a staged world takes this; add a `terrain`, or remove it", (key,))
    return World()


@cache
def _template() -> Any:
    """An Env takes long to make, since it reads its textures."""
    return crafter.Env(seed=0)


class World:
    def __init__(self) -> None:
        self.game = copy(_template())
        self.game._obs = self.game._sem_view = lambda: None  # to render would use up random numbers
        self.game._balance_chunk = self._balance
        self._names: dict[Any, Any] = {}
        self._met = Counter[str]()

    def reset(self, seed: int) -> tuple[Any, dict[str, Any]]:
        self.game._seed, self.game._world = seed, self._empty(self.game._area)
        self.game.reset()
        return self.game._player, {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        _, _, done, info = self.game.step(action)
        return self.game._player, 0, not info["discount"], bool(done), {}

    def close(self) -> None:
        pass

    def name(self, thing: Any, kind: str) -> Any:
        """Numbered as they are first seen, so that a name tells nothing of those unseen."""
        while thing not in self._names:
            self._met[kind] += 1
            if (name := f"{kind}{self._met[kind]}") not in self._names.values():
                self._names[thing] = name
        return self._names[thing]

    def _empty(self, area: tuple[int, int]) -> Any:
        return engine.World(area, constants.materials, self.game._world._chunk_size)

    def _balance(self, chunk: Any, things: set[Any]) -> None:
        """The game picks from a set, whose order differs from run to run."""
        in_order = sorted(things, key=lambda thing: thing.pos.tolist())
        crafter.Env._balance_chunk(self.game, chunk, in_order)


class StagedWorld(World):
    """A moment from the middle of a game: what a player cannot see is drawn by the seed."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__()
        self._scenario, settings = scenario, scenario.settings
        self._size = (len(scenario.terrain[0]), len(scenario.terrain))
        self._place = tuple(
            whole(settings.get(axis, side // 2), axis, (axis,), 0, side - 1)
            for axis, side in zip("xy", self._size, strict=True)
        )
        self._facing = pick(settings.get("facing", "south"), HEADINGS, "facing", ("facing",))
        self._is_asleep = truth(settings.get("sleeping", False), "sleeping", ("sleeping",))
        self._items = {
            name: whole(amount, name, ("resources", name), 0, constants.items[name]["max"])
            for name, amount in scenario.resources.items()
        }
        if "health" in settings:
            full = constants.items["health"]["max"]
            self._items["health"] = whole(settings["health"], "health", ("health",), 1, full)
        taken = {self._place}
        for at, unit in enumerate(scenario.units):
            cell = tuple(whole(unit[axis], axis, ("units", at, axis)) for axis in "xy")
            if cell in taken:
                problem = f"unit {unit['id']} shares its cell with the player or another unit"
                raise InputError(f"{problem}; move it", ("units", at))
            taken.add(cell)

    def reset(self, seed: int) -> tuple[Any, dict[str, Any]]:
        game, world = self.game, self._empty(self._size)
        world.reset(seed % 2**32)
        for y, row in enumerate(self._scenario.terrain):
            for x, material in enumerate(row):
                world[x, y] = material
        game._world, game._player = world, self._player(world)
        game._step, game._unlocked, game._last_health = 0, set(), game._player.health
        game._update_time()
        world.add(game._player)
        for unit in self._scenario.units:
            world.add(thing := _thing(unit, world, game._player))
            self._names[thing] = unit["id"]
        return game._player, {}

    def _player(self, world: Any) -> Any:
        player = objects.Player(world, self._place)
        player.facing, player.sleeping = HEADINGS[self._facing], self._is_asleep
        items = player.inventory | self._items
        for _ in range(world.random.randint(MAX_HEAD_START)):
            player.inventory = dict(items)
            player._update_life_stats()
            player._degen_or_regen_health()
        player.inventory, player._last_health = items, items["health"]
        return player

    def _balance(self, chunk: Any, things: set[Any]) -> None:
        """Nothing spawns or despawns."""


def _thing(unit: Entity, world: Any, player: Any) -> Any:
    kind, place = str(unit["type"]), (int(unit["x"]), int(unit["y"]))
    heading = HEADINGS[str(unit.get("facing", "south"))]
    more = {"zombie": [player], "skeleton": [player], "arrow": [heading]}.get(kind, [])
    thing = getattr(objects, kind.title())(world, place, *more)
    if kind == "plant":
        while not thing.ripe:
            thing.grown += 1
        if not unit.get("ripe"):
            thing.grown = world.random.randint(max(1, thing.grown))
    elif thing.health:
        thing.health = 1 + world.random.randint(thing.health)
    if kind == "zombie":
        thing.cooldown = world.random.randint(_cooldown() + 1)
    return thing


@cache
def _cooldown() -> int:
    """The steps for which a zombie rests after a blow."""
    world = engine.World((2, 1), constants.materials, (2, 1))
    zombie = objects.Zombie(world, (0, 0), objects.Player(world, (1, 0)))
    zombie.update()
    return int(zombie.cooldown)

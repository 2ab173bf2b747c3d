"""Skirmish behind the protocol."""

import numpy as np

from agent_bridge.game import Game
from agent_bridge.games.skirmish import engine
from agent_bridge.games.skirmish import units as c
from agent_bridge.games.skirmish.schema import SCHEMA
from agent_bridge.games.skirmish.world import World
from agent_bridge.protocol import Edit, Frames, View
from kb.errors import InputError
from kb.relations import Command, Id
from kb.scenario import Scenario, truth
from kb.state import Entity


class Skirmish(Game):
    schema = SCHEMA
    capabilities = ("snapshot", "edit", "fog")
    world: World

    def load(self, scenario: Scenario, seed: int) -> None:
        if not scenario.units:
            raise InputError("the map is empty; list its `units`", ("units",))
        jitter = truth(scenario.settings.get("jitter", False), "jitter", ("jitter",))
        dice = 1 + (seed * 2654435761 + 12345) % 2147483646 if jitter else 0
        self.world = World(np.array([0, *scenario.size, scenario.fog, dice], np.int64))
        self.edit(Edit(place=scenario.units, resources=scenario.resources))

    def observe(self) -> View:
        player: Entity = {"id": SCHEMA.player, **self.world.stocks}
        size = self.world.clock[[engine.WIDTH, engine.HEIGHT]].tolist()
        return View(self.world.frame, [*self.world.entities(), player], tuple(size))

    def order(self, command: Command) -> None:
        name, actor, *arguments = command
        world = self.world
        i = world.index.get(actor)
        if i is None or world.units[i, c.OWNER] != c.SELF:
            raise InputError(f"you have no unit {actor}; command a unit whose owner is self")
        if not world.units[i, c.ALIVE]:
            world.command(i, c.IDLE)
        elif name == "attack":
            target = self._target(i, *arguments)
            world.command(i, c.IDLE if target == c.NOBODY else c.ATTACK, target=target)
        else:
            world.command(i, c.MOVE if name == "move" else c.ATTACK_MOVE, *arguments)

    def run(self, frames: int) -> Frames:
        changes, happened = self.world.advance(frames)
        ended = [self.world.ids[i] for i in self.world.take_ended()]
        return Frames(self.world.frame, changes, ended, more=not happened)

    def snapshot(self) -> World:
        return self.world.copy()

    def restore(self, snapshot: World) -> None:
        self.world = snapshot.copy()

    def edit(self, edit: Edit) -> None:
        for unit in edit.remove:
            self.world.remove(unit)
        self.world.place(edit.place)
        self.world.stocks |= {name: int(amount) for name, amount in edit.resources.items()}

    def _target(self, i: int, target: Id) -> int:
        """The target's row, if the unit can attack it."""
        units, j = self.world.units, self.world.index.get(target, i)
        possible = j != i and units[i, c.DAMAGE] and units[j, c.ALIVE] and units[j, c.VISIBLE]
        return j if possible and not units[j, c.SCENERY] else c.NOBODY


def _compile() -> None:
    """Compiles the engine, or loads it from numba's cache, before any client waits for a reply."""
    world = World(np.zeros(5, np.int64))
    world.entities()
    world.advance(1)


_compile()

"""Skirmish behind the protocol."""

from typing import Any

import numpy as np

from agent_bridge.game import Game
from agent_bridge.games.skirmish import economy, engine, opponents
from agent_bridge.games.skirmish import units as c
from agent_bridge.games.skirmish.schema import SCHEMA
from agent_bridge.games.skirmish.world import LOG_ROWS, World
from agent_bridge.protocol import Edit, Frames, View
from kb.errors import InputError, pick
from kb.relations import Command
from kb.scenario import Scenario, truth


class Skirmish(Game):
    schema = SCHEMA
    capabilities = ("snapshot", "edit", "fog")
    world: World

    def load(self, scenario: Scenario, seed: int) -> None:
        if not scenario.units:
            raise InputError("the map is empty; list its `units`", ("units",))
        jitter = truth(scenario.settings.get("jitter", False), "jitter", ("jitter",))
        dice = 1 + (seed * 2654435761 + 12345) % 2147483646 if jitter else 0
        self.opponent = pick(
            scenario.settings.get("opponent", "none"), opponents.NAMES, "opponent", ("opponent",)
        )
        self.world = World(np.array([0, *scenario.size, scenario.fog, dice], np.int64))
        self.edit(Edit(place=scenario.units, resources=scenario.resources))

    def observe(self) -> View:
        clock = self.world.clock
        size = tuple(clock[[engine.WIDTH, engine.HEIGHT]].tolist())
        return View(self.world.frame, self.world.entities(), size, bool(clock[engine.FOG]))

    def order(self, command: Command) -> None:
        name, actor, *arguments = command
        world = self.world
        i = world.index.get(actor)
        if i is None or world.units[i, c.OWNER] != c.SELF:
            raise InputError(f"you have no unit {actor}; command a unit whose owner is self")
        world.jobs.pop(i, None)
        world.command(i, c.IDLE)
        if world.units[i, c.ALIVE] and world.units[i, c.COMPLETED]:
            self._begin(i, name, arguments)

    def run(self, frames: int) -> Frames:
        world, last = self.world, self.world.frame + frames
        chunk = Frames(world.frame, more=True)
        while chunk.more and world.frame < last and len(chunk.changes) < LOG_ROWS:
            stretch = last - world.frame
            if self.opponent != "none":
                stretch = min(stretch, opponents.direct(self.opponent, world.units))
            changes, appeared = world.advance(stretch)
            ended = world.take_ended()
            if working := [i for i in ended if i in world.jobs]:
                for i in working:
                    economy.carry_on(world, i)
                changes += world.advance(0)[0]
            chunk.changes += changes
            chunk.ended = [world.ids[i] for i in ended if i not in world.jobs]
            chunk.frame, chunk.more = world.frame, not (appeared or chunk.ended)
        return chunk

    def snapshot(self) -> World:
        return self.world.copy()

    def restore(self, snapshot: World) -> None:
        self.world = snapshot.copy()

    def edit(self, edit: Edit) -> None:
        for unit in edit.remove:
            self.world.remove(unit)
        self.world.place(edit.place)
        self.world.restock(edit.resources)

    def _begin(self, i: int, name: str, arguments: list[Any]) -> None:
        world, units = self.world, self.world.units
        if name in ("move", "attack_move"):
            world.command(i, c.MOVE if name == "move" else c.ATTACK_MOVE, *arguments)
        elif name == "train":
            economy.train(world, i, *arguments)
        elif name == "build":
            economy.build(world, i, *arguments)
        elif (j := world.index.get(arguments[0], i)) == i:
            return
        elif name == "gather":
            economy.gather(world, i, j)
        elif units[i, c.DAMAGE] and units[j, c.ALIVE] and not units[j, c.SCENERY]:
            known = world.shown[j, c.VISIBLE] != engine.NEVER_SEEN
            world.command(i, c.ATTACK if known else c.IDLE, target=j if known else c.NOBODY)


def _compile() -> None:
    """Compiles the engine, or loads it from numba's cache, before any client waits for a reply."""
    world = World(np.zeros(5, np.int64))
    world.entities()
    world.advance(1)


_compile()

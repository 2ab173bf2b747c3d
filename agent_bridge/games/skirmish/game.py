"""Skirmish behind the protocol."""

from typing import Any

import numpy as np

from drillmaster.agent_bridge.game import Game, not_ours
from drillmaster.agent_bridge.games.skirmish import economy, engine, opponents
from drillmaster.agent_bridge.games.skirmish import units as c
from drillmaster.agent_bridge.games.skirmish.schema import SCHEMA
from drillmaster.agent_bridge.games.skirmish.table import LOCK, Seat
from drillmaster.agent_bridge.games.skirmish.world import LOG_ROWS, World
from drillmaster.agent_bridge.protocol import Edit, Frames, View
from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.relations import Command
from drillmaster.kb.scenario import Scenario, truth, whole


class Skirmish(Game):
    schema = SCHEMA
    capabilities = ("snapshot", "edit", "fog", "chat")
    world: World
    seat: Seat | None = None  # in a game that is shared

    def load(self, scenario: Scenario, seed: int) -> None:
        if not scenario.units:
            raise InputError("the map is empty; list its `units`", ("units",))
        jitter = truth(scenario.settings.get("jitter", False), "jitter", ("jitter",))
        jitter_seed = 1 + (seed * 2654435761 + 12345) % 2147483646 if jitter else 0
        self.opponent = pick(
            scenario.settings.get("opponent", "none"), opponents.NAMES, "opponent", ("opponent",)
        )
        self.world = World(np.array([0, *scenario.size, scenario.fog, jitter_seed], np.int64))
        self.seat = None
        if "table" not in scenario.settings:
            self.edit(Edit(place=scenario.units, resources=scenario.resources))
            return
        team = whole(scenario.settings.get("team", 0), "team", ("team",), 0, 1)
        self.seat = Seat(str(scenario.settings["table"]), team, scenario, self.world)
        self.world = self.seat.world

    def observe(self) -> View:
        if self.seat:
            return self.seat.observe()
        clock = self.world.clock
        size = tuple(clock[[engine.WIDTH, engine.HEIGHT]].tolist())
        *units, player = self.world.entities()
        player |= {} if self.opponent == "none" else {"opponent": self.opponent}
        return View(self.world.frame, [*units, player], size, bool(clock[engine.FOG]))

    def order(self, command: Command) -> None:
        name, actor, *arguments = command
        world = self.world
        i = world.index.get(actor)
        if i is None or world.player(i) != (self.seat.player if self.seat else 0):
            raise not_ours(actor)
        with LOCK:
            world.jobs.pop(i, None)
            world.command(i, c.IDLE)
            if world.units[i, c.ALIVE] and world.units[i, c.COMPLETED]:
                self._begin(i, name, arguments)

    def say(self, text: str) -> None:
        if self.seat:
            self.seat.say(text)

    def run(self, frames: int) -> Frames:
        if self.seat:
            return self.seat.run(frames)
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
        return self._own_world().copy()

    def restore(self, snapshot: World) -> None:
        self.world, self.seat = snapshot.copy(), None

    def edit(self, edit: Edit) -> None:
        world = self._own_world()
        for unit in edit.remove:
            world.remove(unit)
        world.place(edit.place)
        world.restock(edit.resources)

    def _own_world(self) -> World:
        if self.seat:
            raise InputError("a game at a table has no snapshots or edits; remove the key `table`")
        return self.world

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
        elif name in ("heal", "repair"):
            able = c.TYPES[world.types[j]].mended_by == (name, world.types[i])
            if able and units[j, c.COMPLETED] and not engine.hostile(units, i, j):
                world.command(i, c.MEND, j)
        elif units[i, c.DAMAGE] and units[j, c.ALIVE] and not units[j, c.SCENERY]:
            known = world.shown[j, c.VISIBLE] != engine.NEVER_SEEN
            world.command(i, c.ATTACK if known else c.IDLE, target=j if known else c.NOBODY)

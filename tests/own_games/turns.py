"""What the four games share: a command is a method, and takes one frame."""

import operator
from pathlib import Path
from random import Random

import yaml

from drillmaster import Frames, Game, Scenario, View, text

MAX_TURNS = 100


class TurnBased(Game):
    def load(self, scenario, seed):
        self.things = {u["id"]: self.defaults(u["type"]) | u for u in scenario.units}
        stocks = [a.name for a in self.schema.attributes if a.role == "stock"]
        self.things["self"] = {"id": "self", **dict.fromkeys(stocks, 0), **scenario.resources}
        self.size, self.rng, self.frame, self.orders = scenario.size, Random(seed), 0, []

    def observe(self):
        return View(self.frame, list(self.things.values()), self.size)

    def order(self, command):
        self.orders.append(command)

    def run(self, frames):
        before = {name: dict(thing) for name, thing in self.things.items()}
        orders, self.orders, self.frame = self.orders, [], self.frame + 1
        for name, *arguments in orders:
            getattr(self, f"do_{name}")(*(self.things.get(each, each) for each in arguments))
            self.world()
        changes = [
            (self.frame, name, attribute, value)
            for name, thing in self.things.items()
            for attribute, value in thing.items()
            if before.get(name, {}).get(attribute) != value
        ]
        return Frames(self.frame, changes, [command[1] for command in orders])

    def defaults(self, kind):
        return {}

    def world(self):
        """What happens after every command."""

    def all(self, *kinds):
        return [thing for thing in self.things.values() if is_a(thing, *kinds)]

    def holds(self, goal):
        match goal:
            case ("and", *parts):
                return all(map(self.holds, parts))
            case ("not", part):
                return not self.holds(part)
            case (op, (attribute, name), value):
                return {"=": operator.eq, ">=": operator.ge}[op](
                    self.things[name][attribute], value
                )
        return bool(self.things[goal[1]][goal[0]])

    @classmethod
    def curriculum(cls):
        return Path(__file__).with_name(f"{cls.schema.game}.yaml")

    @classmethod
    def script_wins(cls, scenario, goal, seed):
        game = cls()
        game.load(Scenario(**scenario), seed)
        for command, _ in zip(game.script(goal), range(MAX_TURNS), strict=False):
            game.order(command)
            game.run(1)
            if game.holds(goal):
                return True
        return False

    @classmethod
    def write_maps(cls, folder, count, seed=0):
        """Maps whose goal is open, and which the script wins at least nine times in ten."""
        rng, paths = Random(seed), []
        while len(paths) < count:
            scenario, goal = cls.random_map(rng)
            start = cls()
            start.load(Scenario(**scenario), 0)
            wins = sum(cls.script_wins(scenario, goal, luck) for luck in range(20))
            if wins >= 18 and not start.holds(goal):
                paths.append(folder / f"{cls.schema.game}-{len(paths)}.yaml")
                document = {"game": cls.schema.game, **scenario, "goal": text(goal)}
                paths[-1].write_text(yaml.safe_dump(document, default_flow_style=None))
        return paths


def is_a(thing, *kinds):
    return isinstance(thing, dict) and thing.get("type") in kinds and thing.get("alive", 1)


def route(start, goal, neighbours):
    """The shortest way, without its start; None if there is none."""
    ways = {start: []}
    for here in (queue := [start]):
        for there in neighbours(here):
            if there not in ways:
                ways[there] = [*ways[here], there]
                queue.append(there)
    return ways.get(goal)

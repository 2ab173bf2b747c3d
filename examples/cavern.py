"""A game with terrain, a facing, a choice and a predicate. docs/your-game.md explains it."""

from drillmaster import (
    Attribute,
    EntityType,
    Frames,
    Game,
    Parameter,
    Predicate,
    Schema,
    Signature,
    View,
)

WAYS = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
MINER = Parameter("miner", "actor")


class Cavern(Game):
    schema = Schema(
        game="cavern",
        types=(EntityType("miner"), EntityType("lever"), EntityType("lamp")),
        attributes=(
            Attribute("x", role="x"),
            Attribute("y", role="y"),
            Attribute("facing", "name", role="facing", settable=True),
        ),
        predicates=(
            Predicate("lit", (Parameter("lamp", "entity", "lamp"),)),
            Predicate(
                "wired",
                (Parameter("lever", "entity", "lever"), Parameter("lamp", "entity", "lamp")),
            ),
        ),
        terrain=("floor", "rubble", "wall"),
        commands=(
            Signature("turn", (MINER, Parameter("way", "choice", choices=tuple(WAYS)))),
            Signature("walk", (MINER,)),
            Signature("dig", (MINER,)),
            Signature("pull", (MINER, Parameter("lever", "entity", "lever"))),
        ),
        example={
            "terrain": [["floor", "rubble"], ["floor", "wall"]],
            "units": [
                {"id": "mo", "type": "miner", "x": 0, "y": 0, "facing": "east"},
                {"id": "handle", "type": "lever", "x": 0, "y": 0},
                {"id": "torch", "type": "lamp", "x": 0, "y": 1},
            ],
            "facts": ["(wired handle torch)"],
        },
    )

    def load(self, scenario, seed):
        self.things = {unit["id"]: dict(unit) for unit in scenario.units}
        for miner in (thing for thing in self.things.values() if thing["type"] == "miner"):
            miner.setdefault("facing", "north")
        self.facts = [fact[:-1] for fact in scenario.facts]  # without their value, which is 1
        self.rows, self.size = scenario.terrain, scenario.size
        self.frame, self.orders = 0, []

    def observe(self):
        things = list(self.things.values())
        return View(self.frame, things, self.size, facts=self.facts, terrain=self.rows)

    def order(self, command):
        self.orders.append(command)

    def run(self, frames):
        self.frame += 1
        run = Frames(self.frame)
        while self.orders:
            name, actor, *arguments = self.orders.pop(0)
            if "facing" in self.things.get(actor, {}):
                getattr(self, name)(run, self.things[actor], *arguments)
            run.ended.append(actor)
        return run

    def turn(self, run, miner, way):
        miner["facing"] = way
        run.changes.append((self.frame, miner["id"], "facing", way))

    def walk(self, run, miner):
        x, y, kind = self.ahead(miner)
        if kind == "floor":
            miner |= {"x": x, "y": y}
            run.changes += [(self.frame, miner["id"], axis, miner[axis]) for axis in "xy"]

    def dig(self, run, miner):
        x, y, kind = self.ahead(miner)
        if kind == "rubble":
            self.rows[y][x] = "floor"
            run.terrain.append((x, y, "floor"))

    def pull(self, run, miner, lever):
        if all(self.things.get(lever, {}).get(axis) == miner[axis] for axis in "xy"):
            lit = [("lit", fact[2]) for fact in self.facts if fact[:2] == ("wired", lever)]
            self.facts += [fact for fact in lit if fact not in self.facts]
            run.facts += lit

    def ahead(self, miner):
        dx, dy = WAYS[miner["facing"]]
        x, y = miner["x"] + dx, miner["y"] + dy
        inside = 0 <= y < len(self.rows) and 0 <= x < len(self.rows[y])
        return x, y, self.rows[y][x] if inside else "wall"

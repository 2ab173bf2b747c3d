"""A game of turns with terrain, a facing, a choice and a predicate. docs/your-game.md explains it."""

from drillmaster import Attribute, EntityType, Parameter, Predicate, Schema, Signature, TurnGame

WAYS = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
MINER = Parameter("miner", "actor")


class Cavern(TurnGame):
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

    def start(self, scenario, seed):
        self.entities = {unit["id"]: dict(unit) for unit in scenario.units}
        for miner in (thing for thing in self.entities.values() if thing["type"] == "miner"):
            miner.setdefault("facing", "north")
        self.facts = {fact[:-1] for fact in scenario.facts}  # without their value, which is 1
        self.terrain = scenario.terrain

    def step(self, command):
        name, actor, *arguments = command
        if "facing" in self.entities.get(actor, {}):
            getattr(self, name)(self.entities[actor], *arguments)

    def turn(self, miner, way):
        miner["facing"] = way

    def walk(self, miner):
        x, y, kind = self.ahead(miner)
        if kind == "floor":
            miner |= {"x": x, "y": y}

    def dig(self, miner):
        x, y, kind = self.ahead(miner)
        if kind == "rubble":
            self.terrain[y][x] = "floor"

    def pull(self, miner, lever):
        if all(self.entities.get(lever, {}).get(axis) == miner[axis] for axis in "xy"):
            self.facts |= {("lit", fact[2]) for fact in self.facts if fact[:2] == ("wired", lever)}

    def ahead(self, miner):
        dx, dy = WAYS[miner["facing"]]
        x, y = miner["x"] + dx, miner["y"] + dy
        inside = 0 <= y < len(self.terrain) and 0 <= x < len(self.terrain[y])
        return x, y, self.terrain[y][x] if inside else "wall"

"""A crafting game with no combat, positions or snapshots. docs/your-game.md explains it."""

from drillmaster import Attribute, EntityType, Frames, Game, Parameter, Schema, Signature, View

STOCKS = ("wood", "ore", "picks", "ingots", "keys")
RECIPES = {  # what each takes, and the stock that it adds to
    "pick": ({"wood": 3}, "picks"),
    "ingot": ({"ore": 2, "wood": 1}, "ingots"),
    "key": ({"ingots": 1}, "keys"),
}


class Locksmith(Game):
    # The schema names things. It never says what a command does.
    schema = Schema(
        game="locksmith",
        types=tuple(EntityType(name) for name in ("tree", "vein", "door", *RECIPES)),
        attributes=(
            Attribute("open", "flag", settable=True),
            *(Attribute(name, role="stock") for name in STOCKS),
        ),
        commands=(
            Signature("collect", (Parameter("source", "entity"),)),
            Signature("craft", (Parameter("item", "type"),)),
            Signature("unlock", (Parameter("door", "entity"),)),
        ),
        example={"units": [{"id": 1, "type": "door"}, {"id": 2, "type": "tree"}]},
    )

    def load(self, scenario, seed):
        self.things = {unit["id"]: {"open": 0, **unit} for unit in scenario.units}
        self.things["self"] = {"id": "self", **dict.fromkeys(STOCKS, 0), **scenario.resources}
        self.frame, self.orders = 0, []

    def observe(self):
        return View(self.frame, list(self.things.values()))

    def order(self, command):
        self.orders.append(command)

    def run(self, frames):
        """Every command takes one frame."""
        self.frame += 1
        changes = []
        while self.orders:
            for thing, attribute, value in list(self.effects(*self.orders.pop(0))):
                self.things[thing][attribute] = value
                changes.append((self.frame, thing, attribute, value))
        return Frames(self.frame, changes)

    def effects(self, name, argument):
        bag = self.things["self"]
        kind = self.things.get(argument, {}).get("type")
        if name == "collect" and kind == "tree":
            yield "self", "wood", bag["wood"] + 1
        elif name == "collect" and kind == "vein" and bag["picks"]:
            yield "self", "ore", bag["ore"] + 1
        elif name == "unlock" and kind == "door" and bag["keys"]:
            yield "self", "keys", bag["keys"] - 1
            yield argument, "open", 1
        elif name == "craft" and argument in RECIPES:
            price, product = RECIPES[argument]
            if all(bag[stock] >= amount for stock, amount in price.items()):
                yield from (("self", stock, bag[stock] - amount) for stock, amount in price.items())
                yield "self", product, bag[product] + 1

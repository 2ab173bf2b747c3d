"""Gather wood and stone on a grid, and craft tools at a table, while food runs down."""

from drillmaster import Attribute, EntityType, Parameter, Schema, Signature

from .turns import TurnBased, is_a

FULL = 12
YIELDS = {"tree": "wood", "rock": "stone", "bush": "berries"}
RECIPES = {"pickaxe": {"wood": 2}, "sword": {"wood": 1, "stone": 2}}
PLAYER = Parameter("player", "actor")


class Crafting(TurnBased):
    schema = Schema(
        game="crafting",
        types=tuple(map(EntityType, ("player", "table", *YIELDS, *RECIPES))),
        attributes=(
            Attribute("x", role="x"),
            Attribute("y", role="y"),
            Attribute("alive", "flag", "existence"),
            Attribute("food", settable=True),
            *(Attribute(name, role="stock") for name in (*YIELDS.values(), "pickaxes", "swords")),
        ),
        commands=(
            Signature("goto", (PLAYER, Parameter("thing", "entity"))),
            Signature("gather", (PLAYER, Parameter("thing", "entity"))),
            Signature("craft", (PLAYER, Parameter("tool", "type"))),
            Signature("eat", (PLAYER,)),
        ),
        example={
            "size": [8, 8],
            "units": [
                {"id": "bo", "type": "player", "x": 1, "y": 1},
                {"id": 1, "type": "tree", "x": 4, "y": 4},
            ],
        },
    )

    def defaults(self, kind):
        return {"alive": 1} | ({"food": FULL} if kind == "player" else {})

    def world(self):
        for player in self.all("player"):
            player["alive"] = int(player["food"] > 0)
            player["food"] = max(0, player["food"] - 1)

    def do_goto(self, player, thing):
        """Ends on the nearest cell beside the thing."""
        if is_a(player, "player") and is_a(thing, "table", *YIELDS):
            for axis in "xy":
                player[axis] = min(max(player[axis], thing[axis] - 1), thing[axis] + 1)

    def do_gather(self, player, thing):
        bag = self.things["self"]
        beside = is_a(player, "player") and is_a(thing, *YIELDS) and near(player, thing)
        if beside and (thing["type"] != "rock" or bag["pickaxes"]):
            bag[YIELDS[thing["type"]]] += 1
            thing["alive"] = 0

    def do_craft(self, player, tool):
        bag, price = self.things["self"], RECIPES.get(tool, {})
        at_table = is_a(player, "player") and any(near(player, t) for t in self.all("table"))
        if at_table and price and all(bag[stock] >= n for stock, n in price.items()):
            bag |= {stock: bag[stock] - n for stock, n in price.items()}
            bag[f"{tool}s"] += 1

    def do_eat(self, player):
        if is_a(player, "player") and self.things["self"]["berries"]:
            self.things["self"]["berries"] -= 1
            player["food"] = min(FULL, player["food"] + 8)

    @staticmethod
    def random_map(rng):
        size = [rng.randint(8, 16), rng.randint(8, 16)]
        kinds = [
            "table",
            *["tree"] * rng.randint(3, 6),
            *["rock"] * rng.randint(2, 4),
            *["bush"] * 4,
        ]
        cells = rng.sample([(x, y) for x in range(size[0]) for y in range(size[1])], len(kinds) + 1)
        units = [{"id": "ada", "type": "player", "food": rng.randint(6, FULL)}]
        units += [{"id": f"{kind}{n}", "type": kind} for n, kind in enumerate(kinds)]
        units = [unit | {"x": x, "y": y} for unit, (x, y) in zip(units, cells, strict=True)]
        stock, amount = rng.choice([("wood", 3), ("pickaxes", 1), ("stone", 2), ("swords", 1)])
        return {"size": size, "units": units}, (
            "and",
            (">=", (stock, "self"), amount),
            ("alive", "ada"),
        )

    def script(self, goal):
        def errand(kind, *deed):
            if self.things["ada"]["food"] < 5 and kind != "bush":
                yield from errand("bush")
                yield ("eat", "ada")
            for thing in self.all(kind)[:1]:
                yield ("goto", "ada", thing["id"])
                yield deed or ("gather", "ada", thing["id"])

        for _ in range(3):
            yield from errand("tree")
        yield from errand("table", "craft", "ada", "pickaxe")
        for _ in range(2):
            yield from errand("rock")
        yield from errand("table", "craft", "ada", "sword")


def near(a, b):
    return max(abs(a["x"] - b["x"]), abs(a["y"] - b["y"])) <= 1

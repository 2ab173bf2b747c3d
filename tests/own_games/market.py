"""A trader follows roads, buys where a good is made, and sells at a profit where it is wanted."""

from drillmaster import Attribute, EntityType, Parameter, Predicate, Schema, Signature

from .boards import Board
from .turns import is_a, route

GOODS = {
    "salt": {"cost": 2, "worth": 4},
    "wool": {"cost": 3, "worth": 7},
    "silk": {"cost": 8, "worth": 15},
}
TRADER, TOWN = Parameter("trader", "actor", "trader"), Parameter("town", "entity", "town")
BALE = Parameter("bale", "entity")


class Market(Board):
    schema = Schema(
        game="market",
        types=(
            EntityType("trader"),
            EntityType("town"),
            *(EntityType(name, values) for name, values in GOODS.items()),
        ),
        attributes=(
            Attribute("alive", "flag", "existence"),
            Attribute("at", "entity", settable=True),  # a town, or the trader
            Attribute("wants", "name", settable=True),
            Attribute("cargo", settable=True),
            Attribute("capacity", settable=True),
            Attribute("cost"),
            Attribute("worth"),
            Attribute("coins", role="stock"),
        ),
        predicates=(Predicate("road", (Parameter("start", "entity", "town"), TOWN)),),
        commands=(
            Signature("travel", (TRADER, TOWN)),
            Signature("buy", (TRADER, BALE)),
            Signature("sell", (TRADER, BALE)),
        ),
        example={
            "resources": {"coins": 5},
            "units": [
                {"id": "tam", "type": "trader", "at": "ely"},
                {"id": "ely", "type": "town", "wants": "wool"},
                {"id": "york", "type": "town", "wants": "salt"},
                {"id": "sack", "type": "salt", "at": "ely"},
            ],
            "facts": ["(road ely york)"],
        },
    )

    def defaults(self, kind):
        return {"alive": 1} | ({"cargo": 0, "capacity": 2} if kind == "trader" else {})

    def roads(self, town):
        return [end for _, start, end in self.facts if start == town]

    def do_travel(self, trader, town):
        if is_a(trader, "trader") and is_a(town, "town") and town["id"] in self.roads(trader["at"]):
            trader["at"] = town["id"]

    def do_buy(self, trader, bale):
        if is_a(trader, "trader") and is_a(bale, *GOODS) and bale["at"] == trader["at"]:
            bag, cost = self.things["self"], GOODS[bale["type"]]["cost"]
            if bag["coins"] >= cost and trader["cargo"] < trader["capacity"]:
                bag["coins"] -= cost
                trader["cargo"] += 1
                bale["at"] = trader["id"]

    def do_sell(self, trader, bale):
        held = is_a(trader, "trader") and is_a(bale, *GOODS) and bale["at"] == trader["id"]
        if held and self.things.get(trader["at"], {}).get("wants") == bale["type"]:
            self.things["self"]["coins"] += GOODS[bale["type"]]["worth"]
            trader["cargo"] -= 1
            bale["alive"] = 0

    @staticmethod
    def random_map(rng):
        towns = [f"town{n}" for n in range(rng.randint(3, 5))]
        units = [{"id": town, "type": "town", "wants": rng.choice(list(GOODS))} for town in towns]
        facts = []
        for at, town in enumerate(towns[1:], 1):
            other = rng.choice(towns[:at])
            facts += [f"(road {town} {other})", f"(road {other} {town})"]
        for n in range(rng.randint(3, 6)):
            kind = rng.choice(list(GOODS))
            units.append({"id": f"bale{n}", "type": kind, "at": rng.choice(towns)})
        units.append({"id": "pia", "type": "trader", "at": towns[0], "capacity": rng.randint(1, 3)})
        coins = rng.randint(2, 8)
        goal = (">=", ("coins", "self"), coins + rng.randint(4, 14))
        return {"units": units, "facts": facts, "resources": {"coins": coins}}, goal

    def script(self, goal):
        """Delivers one bale at a time, the cheapest first."""

        def journey(town):
            way = route(self.things["pia"]["at"], town, self.roads)
            return [("travel", "pia", each) for each in way]

        for bale in sorted(self.all(*GOODS), key=lambda bale: GOODS[bale["type"]]["cost"]):
            for town in [town for town in self.all("town") if town["wants"] == bale["type"]][:1]:
                yield from [*journey(bale["at"]), ("buy", "pia", bale["id"])]
                yield from [*journey(town["id"]), ("sell", "pia", bale["id"])]

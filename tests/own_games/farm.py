"""Planting makes a crop. Overnight it grows if its plot is wet. A ripe one sells for coins."""

from drillmaster import Attribute, EntityType, Parameter, Schema, Signature

from .boards import Board
from .turns import is_a

RIPE, SEED_PRICE, CROP_PRICE = 2, 2, 5
FARMER, PLOT = Parameter("farmer", "actor", "farmer"), Parameter("plot", "entity", "plot")


class Farm(Board):
    schema = Schema(
        game="farm",
        types=tuple(map(EntityType, ("farmer", "plot", "crop"))),
        attributes=(
            Attribute("alive", "flag", "existence"),
            Attribute("at", "entity", settable=True),
            Attribute("growth", settable=True),
            Attribute("wet", "flag", settable=True),
            *(Attribute(name, role="stock") for name in ("seeds", "turnips", "coins")),
        ),
        commands=(
            *(Signature(name, (FARMER, PLOT)) for name in ("plant", "water", "harvest")),
            *(Signature(name, (FARMER,)) for name in ("sleep", "sell", "buy")),
        ),
        example={
            "resources": {"seeds": 1},
            "units": [{"id": "fay", "type": "farmer"}, {"id": "bed", "type": "plot"}],
        },
    )

    def defaults(self, kind):
        return {"alive": 1} | {"crop": {"growth": 0}, "plot": {"wet": 0}}.get(kind, {})

    def crop(self, plot):
        return next((crop for crop in self.all("crop") if crop.get("at") == plot["id"]), None)

    def do_plant(self, farmer, plot):
        bag = self.things["self"]
        if is_a(farmer, "farmer") and is_a(plot, "plot") and bag["seeds"] and not self.crop(plot):
            bag["seeds"] -= 1
            name = next(f"crop{n}" for n in range(10_000) if f"crop{n}" not in self.things)
            self.things[name] = {"id": name, "type": "crop", "at": plot["id"]}
            self.things[name] |= self.defaults("crop")

    def do_water(self, farmer, plot):
        if is_a(farmer, "farmer") and is_a(plot, "plot"):
            plot["wet"] = 1

    def do_sleep(self, farmer):
        for plot in self.all("plot") if is_a(farmer, "farmer") else ():
            if plot["wet"] and (crop := self.crop(plot)) and crop["growth"] < RIPE:
                crop["growth"] += 1
            plot["wet"] = 0

    def do_harvest(self, farmer, plot):
        crop = is_a(farmer, "farmer") and is_a(plot, "plot") and self.crop(plot)
        if crop and crop["growth"] >= RIPE:
            crop["alive"] = 0
            self.things["self"]["turnips"] += 1

    def do_sell(self, farmer):
        bag = self.things["self"]
        if is_a(farmer, "farmer") and bag["turnips"]:
            bag |= {"turnips": bag["turnips"] - 1, "coins": bag["coins"] + CROP_PRICE}

    def do_buy(self, farmer):
        bag = self.things["self"]
        if is_a(farmer, "farmer") and bag["coins"] >= SEED_PRICE:
            bag |= {"seeds": bag["seeds"] + 1, "coins": bag["coins"] - SEED_PRICE}

    @staticmethod
    def random_map(rng):
        units = [{"id": "gus", "type": "farmer"}]
        units += [{"id": f"plot{n}", "type": "plot"} for n in range(rng.randint(1, 3))]
        if rng.random() < 0.4:
            units.append({"id": "old", "type": "crop", "at": "plot0", "growth": rng.randint(0, 2)})
        resources = {"seeds": rng.randint(0, 2), "coins": rng.randint(0, 4)}
        stock, amount = rng.choice([("turnips", 1), ("turnips", 2), ("coins", 8), ("coins", 12)])
        return {"units": units, "resources": resources}, (">=", (stock, "self"), amount)

    def script(self, goal):
        bag, plot = self.things["self"], self.things["plot0"]
        while True:
            crop = self.crop(plot)
            broke = not crop and not bag["seeds"] and bag["coins"] < SEED_PRICE
            if bag["turnips"] and (broke or goal[1][0] == "coins"):
                yield ("sell", "gus")
            elif not crop:
                yield ("plant", "gus", "plot0") if bag["seeds"] else ("buy", "gus")
            elif crop["growth"] >= RIPE:
                yield ("harvest", "gus", "plot0")
            else:
                yield ("sleep", "gus") if plot["wet"] else ("water", "gus", "plot0")

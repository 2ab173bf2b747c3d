"""Vans and lorries carry packages between towns, along roads that go both ways."""

from drillmaster import Attribute, EntityType, Parameter, Schema, Signature

from .turns import TurnBased, is_a, route

CAPACITY = {"van": 1, "lorry": 3}
TRUCK = Parameter("truck", "actor")


class Logistics(TurnBased):
    schema = Schema(
        game="logistics",
        types=(
            *(EntityType(name, {"capacity": n}) for name, n in CAPACITY.items()),
            *map(EntityType, ("town", "road", "package")),
        ),
        attributes=(
            Attribute("at", "entity", settable=True),
            Attribute("inside", "entity", settable=True),  # a truck, or "nothing"
            Attribute("start", "entity", settable=True),
            Attribute("end", "entity", settable=True),
            Attribute("cargo", limit="capacity"),
            Attribute("capacity"),
        ),
        commands=(
            Signature("drive", (TRUCK, Parameter("town", "entity"))),
            Signature("load", (TRUCK, Parameter("package", "entity"))),
            Signature("unload", (TRUCK, Parameter("package", "entity"))),
        ),
        example={"units": [{"id": "v", "type": "van", "at": "ely"}, {"id": "ely", "type": "town"}]},
    )

    def load(self, scenario, seed):
        super().load(scenario, seed)
        self.world()

    def defaults(self, kind):
        return {"inside": "nothing"} if kind == "package" else {}

    def world(self):
        for truck in self.all(*CAPACITY):
            aboard = [each for each in self.all("package") if each["inside"] == truck["id"]]
            truck["cargo"] = len(aboard)
            for package in aboard:
                package["at"] = truck["at"]

    def neighbours(self, town):
        roads = [(road["start"], road["end"]) for road in self.all("road")]
        return [b if a == town else a for a, b in roads if town in (a, b)]

    def do_drive(self, truck, town):
        if (
            is_a(truck, *CAPACITY)
            and is_a(town, "town")
            and town["id"] in self.neighbours(truck["at"])
        ):
            truck["at"] = town["id"]

    def do_load(self, truck, package):
        here = is_a(truck, *CAPACITY) and is_a(package, "package") and package["at"] == truck["at"]
        if here and package["inside"] == "nothing" and truck["cargo"] < CAPACITY[truck["type"]]:
            package["inside"] = truck["id"]

    def do_unload(self, truck, package):
        if is_a(truck, *CAPACITY) and is_a(package, "package") and package["inside"] == truck["id"]:
            package["inside"] = "nothing"

    @staticmethod
    def random_map(rng):
        towns = [f"town{n}" for n in rng.sample(range(100), rng.randint(4, 8))]
        units = [{"id": town, "type": "town"} for town in towns]
        pairs = [(town, rng.choice(towns[:at])) for at, town in enumerate(towns) if at]
        for n, pair in enumerate([*pairs, rng.sample(towns, 2)]):
            start, end = rng.sample(pair, 2)
            units.append({"id": f"road{n}", "type": "road", "start": start, "end": end})
        for n in range(rng.randint(1, 2)):
            units.append(
                {"id": f"truck{n}", "type": rng.choice(list(CAPACITY)), "at": rng.choice(towns)}
            )
        goal = ["and"]
        for parcel in [f"parcel{n}" for n in range(rng.randint(1, 4))]:
            here, there = rng.sample(towns, 2)
            units.append({"id": parcel, "type": "package", "at": here})
            goal += [("=", ("at", parcel), there), ("=", ("inside", parcel), "nothing")]
        return {"units": units}, tuple(goal)

    def script(self, goal):
        def drive(town):
            way = route(self.things["truck0"]["at"], town, self.neighbours)
            return [("drive", "truck0", each) for each in way]

        for _, (_, parcel), town in goal[1::2]:
            yield from [*drive(self.things[parcel]["at"]), ("load", "truck0", parcel)]
            yield from [*drive(town), ("unload", "truck0", parcel)]

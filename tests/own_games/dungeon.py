"""Rooms joined by doors. A locked door takes a key of its colour, and the hero carries two things."""

from drillmaster import Attribute, EntityType, Parameter, Schema, Signature

from .turns import TurnBased, is_a, route

HANDS = 2
COLOURS = ("red", "green", "blue", "gold")
HERO = Parameter("hero", "actor")


class Dungeon(TurnBased):
    schema = Schema(
        game="dungeon",
        types=tuple(map(EntityType, ("hero", "room", "door", "key", "gem"))),
        attributes=(
            Attribute("at", "entity", settable=True),  # a room, or the hero
            Attribute("front", "entity", settable=True),
            Attribute("back", "entity", settable=True),
            Attribute("colour", "name", settable=True),
            Attribute("locked", "flag", settable=True),
        ),
        commands=(
            Signature("go", (HERO, Parameter("room", "entity"))),
            Signature("take", (HERO, Parameter("item", "entity"))),
            Signature("drop", (HERO, Parameter("item", "entity"))),
            Signature("unlock", (HERO, Parameter("door", "entity"))),
        ),
        example={
            "units": [{"id": "ann", "type": "hero", "at": "hall"}, {"id": "hall", "type": "room"}]
        },
    )

    def defaults(self, kind):
        return {"locked": 0} if kind == "door" else {}

    def carried(self, hero):
        return [item for item in self.all("key", "gem") if item["at"] == hero["id"]]

    def exits(self, room):
        sides = [(door["front"], door["back"]) for door in self.all("door") if not door["locked"]]
        return [b if a == room else a for a, b in sides if room in (a, b)]

    def do_go(self, hero, room):
        if is_a(hero, "hero") and is_a(room, "room") and room["id"] in self.exits(hero["at"]):
            hero["at"] = room["id"]

    def do_take(self, hero, item):
        here = is_a(hero, "hero") and is_a(item, "key", "gem") and item["at"] == hero["at"]
        if here and len(self.carried(hero)) < HANDS:
            item["at"] = hero["id"]

    def do_drop(self, hero, item):
        if is_a(hero, "hero") and item in self.carried(hero):
            item["at"] = hero["at"]

    def do_unlock(self, hero, door):
        here = (
            is_a(hero, "hero")
            and is_a(door, "door")
            and hero["at"] in (door["front"], door["back"])
        )
        if here and door["colour"] in [k["colour"] for k in self.carried(hero) if is_a(k, "key")]:
            door["locked"] = 0

    @staticmethod
    def random_map(rng):
        rooms = [f"room{n}" for n in rng.sample(range(100), rng.randint(4, 8))]
        units = [{"id": room, "type": "room"} for room in rooms]
        for at, room in enumerate(rooms[1:], 1):
            front, back = rng.sample([room, rng.choice(rooms[max(0, at - 2) : at])], 2)
            door = {"front": front, "back": back, "colour": rng.choice(COLOURS)}
            units.append(
                {"id": f"door{at}", "type": "door", **door, "locked": int(rng.random() < 0.5)}
            )
        for colour in COLOURS:
            units.append(
                {"id": f"{colour}key", "type": "key", "colour": colour, "at": rng.choice(rooms)}
            )
        units.append({"id": "jewel", "type": "gem", "at": rooms[-1]})
        units.append({"id": "rogue", "type": "hero", "at": rooms[0]})
        goals = [("rogue", rooms[-1]), ("jewel", "rogue"), ("jewel", rooms[0])]
        thing, place = rng.choice(goals)
        return {"units": units}, ("=", ("at", thing), place)

    def script(self, goal):
        """Opens every door that it can, then fetches the gem."""
        hero, gem = self.things["rogue"], self.things["jewel"]
        home = hero["at"]

        def way(room):
            return route(hero["at"], room, self.exits)

        def walk(room):
            return [("go", "rogue", each) for each in way(room) or ()]

        while jobs := [
            (key, door, side)
            for door in self.all("door")
            for key in self.all("key")
            for side in (door["front"], door["back"])
            if door["locked"] and key["colour"] == door["colour"]
            if None not in (way(key["at"]), way(side))
        ]:
            key, door, side = jobs[0]
            yield from [*walk(key["at"]), ("take", "rogue", key["id"])]
            yield from [*walk(side), ("unlock", "rogue", door["id"]), ("drop", "rogue", key["id"])]
        yield from [*walk(gem["at"]), ("take", "rogue", "jewel")]
        yield from [*walk(home), ("drop", "rogue", "jewel")]

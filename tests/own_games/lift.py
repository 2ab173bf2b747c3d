"""A lift goes up and down with its doors shut, and carries passengers up to a weight."""

from drillmaster import Attribute, EntityType, Parameter, Schema, Signature

from .boards import Board
from .turns import is_a

LIFT, PERSON = Parameter("lift", "actor", "lift"), Parameter("person", "entity", "person")


class Lift(Board):
    schema = Schema(
        game="lift",
        types=(EntityType("lift"), EntityType("person")),
        attributes=(
            *(Attribute(n, settable=True) for n in ("floor", "top", "weight", "load", "rating")),
            Attribute("ajar", "flag", settable=True),
            Attribute("aboard", "flag", settable=True),
        ),
        commands=(
            *(Signature(name, (LIFT,)) for name in ("up", "down", "open", "shut")),
            Signature("board", (LIFT, PERSON)),
            Signature("leave", (LIFT, PERSON)),
        ),
        example={"units": [{"id": "car", "type": "lift"}, {"id": "al", "type": "person"}]},
    )

    def defaults(self, kind):
        if kind == "lift":
            return {"floor": 0, "top": 3, "load": 0, "rating": 150, "ajar": 0}
        return {"floor": 0, "weight": 70, "aboard": 0}

    def move(self, lift, step):
        if is_a(lift, "lift") and not lift["ajar"] and 0 <= lift["floor"] + step <= lift["top"]:
            for thing in [lift, *(each for each in self.all("person") if each["aboard"])]:
                thing["floor"] += step

    def do_up(self, lift):
        self.move(lift, 1)

    def do_down(self, lift):
        self.move(lift, -1)

    def do_open(self, lift):
        if is_a(lift, "lift"):
            lift["ajar"] = 1

    def do_shut(self, lift):
        if is_a(lift, "lift"):
            lift["ajar"] = 0

    def do_board(self, lift, person):
        if is_a(lift, "lift") and is_a(person, "person") and lift["ajar"]:
            waiting = not person["aboard"] and person["floor"] == lift["floor"]
            if waiting and lift["load"] + person["weight"] <= lift["rating"]:
                person["aboard"] = 1
                lift["load"] += person["weight"]

    def do_leave(self, lift, person):
        if is_a(lift, "lift") and is_a(person, "person") and lift["ajar"] and person["aboard"]:
            person["aboard"] = 0
            lift["load"] -= person["weight"]

    @staticmethod
    def random_map(rng):
        top, rating = rng.randint(2, 5), rng.choice([120, 150, 200])
        units = [
            {
                "id": "cab",
                "type": "lift",
                "floor": rng.randint(0, top),
                "top": top,
                "rating": rating,
            }
        ]
        goal = []
        for name in (f"guest{n}" for n in range(rng.randint(1, 3))):
            start, end = rng.sample(range(top + 1), 2)
            weight = rng.randrange(40, 115, 5)
            units.append({"id": name, "type": "person", "floor": start, "weight": weight})
            goal += [("=", ("floor", name), end), ("not", ("aboard", name))]
        return {"units": units}, ("and", *goal)

    def script(self, goal):
        def call(floor):
            gap = floor - self.things["cab"]["floor"]
            return [("shut", "cab"), *[("up" if gap > 0 else "down", "cab")] * abs(gap)]

        for _, (_, name), end in goal[1::2]:
            yield from [*call(self.things[name]["floor"]), ("open", "cab"), ("board", "cab", name)]
            yield from [*call(end), ("open", "cab"), ("leave", "cab", name)]

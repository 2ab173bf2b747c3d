"""A switch toggles every lamp wired to it, if its fuse is whole. A spare mends a fuse."""

from itertools import combinations

from drillmaster import Attribute, EntityType, Parameter, Predicate, Schema, Signature

from .boards import Board
from .turns import is_a

ACTOR, SWITCH = Parameter("who", "actor", "janitor"), Parameter("switch", "entity", "switch")


class Lamps(Board):
    schema = Schema(
        game="lamps",
        types=tuple(map(EntityType, ("janitor", "switch", "lamp", "fuse"))),
        attributes=(
            Attribute("lit", "flag", settable=True),
            Attribute("blown", "flag", settable=True),
            Attribute("circuit", "entity", settable=True),  # a switch's fuse
            Attribute("spares", role="stock"),
        ),
        predicates=(Predicate("wired", (SWITCH, Parameter("lamp", "entity", "lamp"))),),
        commands=(
            Signature("flip", (ACTOR, SWITCH)),
            Signature("mend", (ACTOR, Parameter("fuse", "entity", "fuse"))),
        ),
        example={
            "units": [
                {"id": "jo", "type": "janitor"},
                {"id": "f", "type": "fuse"},
                {"id": "s", "type": "switch", "circuit": "f"},
                {"id": "l", "type": "lamp"},
            ],
            "facts": ["(wired s l)"],
        },
    )

    def defaults(self, kind):
        return {"lamp": {"lit": 0}, "fuse": {"blown": 0}}.get(kind, {})

    def wired(self, switch):
        return [self.things[lamp] for _, name, lamp in self.facts if name == switch["id"]]

    def do_flip(self, who, switch):
        if is_a(who, "janitor") and is_a(switch, "switch"):
            fuse = self.things.get(switch.get("circuit"))
            for lamp in self.wired(switch) if is_a(fuse, "fuse") and not fuse["blown"] else ():
                lamp["lit"] = int(not lamp["lit"])

    def do_mend(self, who, fuse):
        bag = self.things["self"]
        if is_a(who, "janitor") and is_a(fuse, "fuse") and fuse["blown"] and bag["spares"]:
            bag["spares"] -= 1
            fuse["blown"] = 0

    @staticmethod
    def random_map(rng):
        lamps = [f"lamp{n}" for n in range(rng.randint(3, 6))]
        units = [{"id": "max", "type": "janitor"}]
        units += [{"id": lamp, "type": "lamp", "lit": rng.randint(0, 1)} for lamp in lamps]
        units += [{"id": f"fuse{n}", "type": "fuse", "blown": rng.randint(0, 1)} for n in range(2)]
        facts = []
        for n in range(rng.randint(3, 5)):
            units.append({"id": f"sw{n}", "type": "switch", "circuit": f"fuse{rng.randint(0, 1)}"})
            facts += [f"(wired sw{n} {lamp})" for lamp in rng.sample(lamps, rng.randint(1, 3))]
        goal = [("lit", lamp) if rng.random() < 0.8 else ("not", ("lit", lamp)) for lamp in lamps]
        resources = {"spares": rng.randint(0, 2)}
        return {"units": units, "facts": facts, "resources": resources}, ("and", *goal)

    def script(self, goal):
        """Tries every set of switches."""
        switches = self.all("switch")
        for chosen in (c for n in range(len(switches)) for c in combinations(switches, n + 1)):
            lit = {lamp["id"] for lamp in self.all("lamp") if lamp["lit"]}
            for switch in chosen:
                lit ^= {lamp["id"] for lamp in self.wired(switch)}
            blown = sorted({s["circuit"] for s in chosen if self.things[s["circuit"]]["blown"]})
            right = lit == {part[1] for part in goal[1:] if part[0] == "lit"}
            if right and len(blown) <= self.things["self"]["spares"]:
                yield from (("mend", "max", fuse) for fuse in blown)
                yield from (("flip", "max", switch["id"]) for switch in chosen)
                return

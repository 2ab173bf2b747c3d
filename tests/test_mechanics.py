"""Common mechanics, each learned from random commands and then played on another map."""

from random import Random

from msgspec.structs import replace
from random_games.serving import connected

import drillmaster
from drillmaster import Attribute, EntityType, Parameter, Scenario, Schema, Signature, TurnGame
from drillmaster.curricula.match import Match
from drillmaster.kb.schema import HEADINGS
from drillmaster.learner.learning import learn
from drillmaster.learner.replay import likelihoods

ALIVE = Attribute("alive", "flag", "existence")


class Toy(TurnGame):
    def start(self, scenario, seed):
        self.me, self.rng = {"id": "self", **scenario.resources}, Random(seed)
        self.entities = {"self": self.me} | {unit["id"]: dict(unit) for unit in scenario.units}
        self.terrain = scenario.terrain or ()

    def step(self, command):
        getattr(self, command[0])(*(self.entities.get(each, each) for each in command[1:]))
        self.world()

    def world(self):
        pass

    def all(self, *kinds):
        return [each for each in self.entities.values() if each.get("type") in kinds]

    def make(self, kind):
        name = f"new{len(self.entities)}"
        self.entities[name] = {"id": name, "type": kind}


def practice(kind, maps, seed=0):
    game, rng, traces = kind(), Random(seed), []
    with connected(game) as client:
        for number in range(maps):
            match = Match(client, client.load(Scenario(**game.map(rng)), number))
            traces += [match.perform(game.command(rng)) for _ in range(10)]
    return traces


def learned(kind, maps=20):
    """With the least probability that the events give to a fresh step."""
    knowledge = learn(kind.schema, enumerate(practice(kind, maps), 1))
    return knowledge, likelihoods(knowledge, practice(kind, 10, seed=1)).min()


def played(kind, knowledge, goal, **scenario):
    document = {"game": kind.schema.game, **scenario}
    return drillmaster.play(document, knowledge, goal=goal, connect=kind)[0]


class Ice(Toy):
    schema = Schema(
        "ice",
        (EntityType("puck"),),
        (Attribute("x", role="x"), Attribute("y", role="y")),
        (
            Signature(
                "slide",
                (Parameter("puck", "actor"), Parameter("way", "choice", choices=(*HEADINGS,))),
            ),
        ),
        terrain=("ice", "rock"),
    )

    def slide(self, puck, way):
        free = {
            (x, y) for y, row in enumerate(self.terrain) for x, k in enumerate(row) if k == "ice"
        }
        free -= {(other["x"], other["y"]) for other in self.all("puck")}
        while (cell := (puck["x"] + HEADINGS[way][0], puck["y"] + HEADINGS[way][1])) in free:
            puck["x"], puck["y"] = cell

    def map(self, rng):
        rows = [rng.choices(("ice", "rock"), (6, 1), k=6) for _ in range(5)]
        rows[0][0] = rows[0][5] = "ice"
        units = [{"id": f"p{x}", "type": "puck", "x": x, "y": 0} for x in (0, 5)]
        return {"size": (6, 5), "terrain": rows, "units": units}

    def command(self, rng):
        return ("slide", rng.choice(("p0", "p5")), rng.choice([*HEADINGS]))


def test_sliding_until_something_is_in_the_way(tmp_path):
    knowledge, least = learned(Ice)
    assert least == 1
    units = [{"id": name, "type": "puck", "x": x, "y": 0} for name, x in (("a", 0), ("b", 3))]
    ground = {"legend": {".": "ice"}, "terrain": "\n".join(["." * 9] * 2), "size": [9, 2]}
    won = played(Ice, knowledge, "(and (= (x a) 7) (= (y a) 1))", units=units, **ground)
    assert won.achieved and len(won.revisions) == 1  # only the other puck can stop it there
    assert "slide" in " ".join(drillmaster.export(knowledge, tmp_path / "ice.pddl"))


class Town(Toy):
    schema = Schema(
        "town",
        (EntityType("settler"), EntityType("house")),
        (ALIVE, Attribute("wood", role="stock")),
        tuple(Signature(name, ()) for name in ("build", "settle")),
    )

    def build(self):
        if self.me["wood"] >= 2:
            self.me["wood"] -= 2
            self.make("house")

    def settle(self):
        if len(self.all("settler")) < 3 * len(self.all("house")):
            self.make("settler")

    def map(self, rng):
        houses = [{"id": f"h{n}", "type": "house"} for n in range(rng.randint(0, 2))]
        return {"units": houses, "resources": {"wood": rng.randint(0, 4)}}

    def command(self, rng):
        return tuple(rng.choices(("build", "settle"), (1, 6)))


def test_a_cap_that_goes_with_a_count():
    knowledge, least = learned(Town)
    assert least == 1
    won = played(Town, knowledge, "(>= (count settler self) 7)", resources={"wood": 6})
    assert won.achieved and won.commands.count("(build)") == 3


class Venom(Toy):
    schema = Schema(
        "venom",
        tuple(map(EntityType, ("bat", "rat", "ogre", "wall"))),
        (
            *(Attribute(name, settable=True) for name in ("hp", "poison")),
            *(Attribute(name, role="stock") for name in ("darts", "rests")),
        ),
        (
            *(Signature(name, (Parameter("foe", "entity"),)) for name in ("hit", "dart")),
            Signature("rest", ()),
        ),
    )

    def hit(self, foe):
        if "hp" in foe:
            foe["hp"] = max(0, foe["hp"] - 3)

    def dart(self, foe):
        if "hp" in foe and self.me["darts"]:
            self.me["darts"] -= 1
            foe["poison"] = 3

    def rest(self):
        self.me["rests"] += 1

    def world(self):
        for foe in (foe for foe in self.all("bat", "rat", "ogre") if foe["poison"]):
            foe["poison"] -= 1
            foe["hp"] = max(0, foe["hp"] - 1)

    def map(self, rng):
        foes = [
            {"id": n, "type": rng.choice(("bat", "rat")), "hp": rng.randint(8, 20), "poison": 0}
            for n in (1, 2)
        ]
        return {"units": [*foes, {"id": 3, "type": "wall"}], "resources": {"darts": 2, "rests": 0}}

    def command(self, rng):
        return rng.choice([("rest",), *((name, rng.randint(1, 3)) for name in ("hit", "dart"))])


def test_a_world_event_that_reads_what_a_command_has_just_set():
    knowledge, least = learned(Venom, 30)
    assert least == 1 and len(knowledge.world) == 1  # for bats and rats together
    ogre = {"id": 1, "type": "ogre", "hp": 6, "poison": 0}  # a type that it has never met
    won = played(Venom, knowledge, "(<= (hp 1) 0)", units=[ogre], resources={"darts": 0})
    assert won.commands == ("(hit 1)", "(hit 1)")


class Pig(Toy):
    schema = Schema(
        "pig",
        (),
        tuple(Attribute(name, role="stock") for name in ("pot", "bank", "turns")),
        tuple(Signature(name, ()) for name in ("roll", "hold")),
    )

    def roll(self):
        pips = self.rng.randint(0, 2)
        self.me["pot"] = self.me["pot"] + pips if pips else 0
        self.me["turns"] -= not pips

    def hold(self):
        self.me |= {"bank": self.me["bank"] + self.me["pot"], "pot": 0}
        self.me["turns"] -= 1

    def map(self, rng):
        return {"resources": {"pot": 0, "bank": 0, "turns": rng.randint(10, 20)}}

    def command(self, rng):
        return tuple(rng.choices(("roll", "hold"), (2, 1)))


def test_what_one_command_does_and_the_other_at_times_is_not_the_worlds():
    knowledge, least = learned(Pig)
    assert least > 0.2 and not knowledge.world


class Ledges(Toy):
    schema = Schema(
        "ledges",
        (EntityType("hero"),),
        (Attribute("x", role="x"), Attribute("y", role="y")),
        tuple(
            Signature(name, (Parameter("way", "choice", choices=("back", "on")),))
            for name in ("walk", "jump")
        ),
        terrain=("air", "rock"),
    )

    def is_free(self, x, y):
        return 0 <= y < len(self.terrain) and [*self.terrain[y], "rock"][x] == "air"

    def walk(self, way, rise=0):
        [hero] = self.all("hero")
        x, y = hero["x"] + (1 if way == "on" else -1), hero["y"] - rise
        while self.is_free(x, y):
            hero["x"], hero["y"], y = x, y, y + 1

    def jump(self, way):
        self.walk(way, 1)

    def map(self, rng):
        tops = [rng.randint(2, 5) for _ in range(7)]
        rows = [["rock" if y >= top else "air" for top in tops] for y in range(6)]
        x = rng.randrange(7)
        hero = {"id": 1, "type": "hero", "x": x, "y": tops[x] - 1}
        return {"size": (7, 6), "terrain": rows, "units": [hero]}

    def command(self, rng):
        return (rng.choice(("walk", "jump")), rng.choice(("back", "on")))


def test_a_fall_after_a_step_or_a_jump():
    knowledge, least = learned(Ledges, 30)
    assert least == 1
    rows = ["........", "........", "..#....#", ".##...##", "####.###"]
    ground = {"legend": {".": "air", "#": "rock"}, "terrain": "\n".join(rows), "size": [8, 5]}
    hero = {"id": 1, "type": "hero", "x": 0, "y": 3}
    won = played(Ledges, knowledge, "(= (x 1) 7)", units=[hero], **ground)
    assert won.achieved and len(won.revisions) == 1


class Portals(Toy):
    schema = Schema(
        "portals",
        (EntityType("hero"), EntityType("portal")),
        (
            *(Attribute(axis, role=axis) for axis in "xy"),
            Attribute("twin", "entity", settable=True),
        ),
        (Signature("go", (Parameter("way", "choice", choices=(*HEADINGS,)),)),),
        terrain=("floor", "wall"),
    )

    def go(self, way):
        [hero] = self.all("hero")
        x, y = hero["x"] + HEADINGS[way][0], hero["y"] + HEADINGS[way][1]
        if 0 <= y < len(self.terrain) and [*self.terrain[y], "wall"][x] == "floor":
            exits = {(p["x"], p["y"]): self.entities[p["twin"]] for p in self.all("portal")}
            end = exits.get((x, y), {"x": x, "y": y})
            hero["x"], hero["y"] = end["x"], end["y"]

    def map(self, rng, cells=None):
        cells = cells or rng.sample([(x, y) for x in range(4) for y in range(4)], 3)
        cast = [("h", "hero", {}), ("p", "portal", {"twin": "q"}), ("q", "portal", {"twin": "p"})]
        units = [
            {"id": name, "type": kind, "x": x, "y": y, **more}
            for (name, kind, more), (x, y) in zip(cast, cells, strict=True)
        ]
        return {"size": (5, 4), "terrain": [["floor"] * 4 + ["wall"]] * 4, "units": units}

    def command(self, rng):
        return ("go", rng.choice([*HEADINGS]))


def test_a_step_into_a_portal_ends_at_its_twin():
    knowledge, least = learned(Portals, 30)
    assert least == 1
    units = Portals().map(None, [(0, 0), (2, 1), (6, 0)])["units"]
    ground = {"legend": {".": "floor", "#": "wall"}, "terrain": "....#....\n" * 2, "size": [9, 2]}
    won = played(Portals, knowledge, "(= (x h) 8)", units=units, **ground)
    assert won.achieved and len(won.commands) == 5


class Yard(Toy):
    """One hero and one crate, on a map that wraps around."""

    schema = Schema(
        "yard",
        (EntityType("crate"), EntityType("hero")),
        tuple(Attribute(axis, role=axis) for axis in "xy"),
        Portals.schema.commands,
        terrain=("floor", "wall"),
    )

    def go(self, way):
        def beyond(x, y):
            width, height = len(self.terrain[0]), len(self.terrain)
            return (x + HEADINGS[way][0]) % width, (y + HEADINGS[way][1]) % height

        [hero], [crate] = self.all("hero"), self.all("crate")
        moves = [(hero, cell := beyond(hero["x"], hero["y"]))]
        moves += [(crate, beyond(*cell))] if cell == (crate["x"], crate["y"]) else []
        if all(self.terrain[y][x] == "floor" for _, (x, y) in moves):
            for mover, (x, y) in moves:
                mover.update(x=x, y=y)

    def map(self, rng):
        width, height = rng.randint(4, 5), rng.randint(3, 4)
        cells = rng.sample([(x, y) for x in range(width) for y in range(height)], 4)
        rows = [
            ["wall" if (x, y) in cells[2:] else "floor" for x in range(width)]
            for y in range(height)
        ]
        return {"size": (width, height), "terrain": rows, "units": self.cast(*cells[:2])}

    @staticmethod
    def cast(*cells):
        return [
            {"id": kind[0], "type": kind, "x": x, "y": y}
            for kind, (x, y) in zip(("crate", "hero"), cells, strict=True)
        ]

    command = Portals.command


def test_the_only_crate_is_pushed_across_the_edge_of_a_map_that_wraps():
    knowledge, least = learned(Yard, 80)
    assert least == 1
    ground = {"legend": {".": "floor", "#": "wall"}, "terrain": "...#...\n" * 2, "size": [7, 2]}
    won = played(Yard, knowledge, "(= (x c) 5)", units=Yard.cast((1, 0), (2, 0)), **ground)
    assert won.achieved and len(won.commands) == 3


class Network(Toy):
    schema = Schema(
        "network",
        (EntityType("host"),),
        (
            Attribute("ours", "flag", settable=True),
            *(Attribute(n, settable=True) for n in ("power", "guard")),
        ),
        (Signature("take", (Parameter("host", "entity"),)),),
    )

    def take(self, host):
        host["ours"] |= sum(h["power"] for h in self.all("host") if h["ours"]) >= host["guard"]

    def map(self, rng):
        return {"units": [self.host(n, rng.randint(1, 4), rng.randint(1, 10)) for n in range(6)]}

    @staticmethod
    def host(number, power, guard):
        return {
            "id": f"h{number}",
            "type": "host",
            "ours": not number,
            "power": power,
            "guard": guard,
        }

    def command(self, rng):
        return ("take", f"h{rng.randrange(6)}")


def test_a_sum_that_has_to_reach_a_floor():
    knowledge, least = learned(Network, 30)
    won = played(
        Network, knowledge, "(ours h9)", units=[Network.host(n, 2, 2 * n) for n in range(10)]
    )
    assert least == 1 and won.achieved and len(won.commands) == 9


class Siege(Toy):
    """The strongest foe strikes after each command."""

    schema = Schema(
        "siege",
        (EntityType("foe"),),
        (ALIVE, Attribute("might", settable=True), Attribute("life", role="stock")),
        (Signature("slay", (Parameter("foe", "entity"),)), Signature("pause", ())),
    )

    def slay(self, foe):
        foe["alive"] = False

    def pause(self):
        pass

    def world(self):
        self.me["life"] -= max(
            (f["might"] for f in self.all("foe") if f.get("alive", 1)), default=0
        )

    def map(self, rng, mights=None):
        mights = mights or rng.choices(range(1, 9), k=4)
        foes = [{"id": f"f{n}", "type": "foe", "might": might} for n, might in enumerate(mights)]
        return {"units": foes, "resources": {"life": 100}}

    def command(self, rng):
        return rng.choice([("pause",), ("slay", f"f{rng.randrange(4)}")])


def test_an_amount_that_is_the_greatest_of_a_number():
    knowledge, least = learned(Siege)
    goal = "(and (= (count foe) 0) (>= (life self) 88))"
    won = played(Siege, knowledge, goal, **Siege().map(None, [11, 30, 1]))
    assert least == 1 and won.commands == ("(slay f1)", "(slay f0)", "(slay f2)")


class Voyage(Toy):
    """Fuel goes with distance, and each cargo sells in one climate."""

    WANTED = (("ice", "hot"), ("coal", "cold"), ("silk", "mild"))
    schema = Schema(
        "voyage",
        (EntityType("ship"), EntityType("port")),
        (
            *Yard.schema.attributes,
            Attribute("fuel", settable=True),
            Attribute("gold", role="stock"),
            *(Attribute(name, "name", settable=True) for name in ("cargo", "climate")),
        ),
        (Signature("sail", (Parameter("ship", "actor"), Parameter("port", "entity"))),),
    )

    def sail(self, ship, port):
        if ship["fuel"] >= (way := abs(ship["x"] - port["x"]) + abs(ship["y"] - port["y"])):
            ship.update(x=port["x"], y=port["y"], fuel=ship["fuel"] - way)
            self.me["gold"] += (ship["cargo"], port["climate"]) in self.WANTED

    def map(self, rng):
        ships = [{"type": "ship", "cargo": c, "fuel": rng.randint(5, 20)} for c, _ in self.WANTED]
        ports = [{"type": "port", "climate": climate} for _, climate in self.WANTED]
        units = [
            {"id": f"e{n}", "x": rng.randrange(9), "y": rng.randrange(9), **unit}
            for n, unit in enumerate(ships + ports)
        ]
        return {"size": (9, 9), "units": units, "resources": {"gold": 0}}

    def command(self, rng):
        return ("sail", f"e{rng.randrange(3)}", f"e{rng.randrange(3, 6)}")


def test_a_cost_that_goes_with_distance_and_a_chart_of_two_names():
    assert learned(Voyage)[1] == 1


class Crumble(Portals):
    schema = replace(Portals.schema, game="crumble")

    def go(self, way):
        [hero] = self.all("hero")
        x, y = hero["x"], hero["y"]
        super().go(way)
        if (x, y) != (hero["x"], hero["y"]):
            self.terrain = [[*row] for row in self.terrain]
            self.terrain[y][x] = "wall"

    def map(self, rng):
        found = super().map(rng)
        return found | {"units": found["units"][:1]}


def test_the_cell_that_a_step_leaves_is_the_commands_own_work():
    knowledge, least = learned(Crumble, 30)
    assert least == 1 and {event.command for event in knowledge.events} == {"go"}


class Pawnshop(Toy):
    schema = Schema(
        "pawnshop",
        (EntityType("item"),),
        (ALIVE, Attribute("price", settable=True), Attribute("gold", role="stock")),
        (Signature("sell", (Parameter("item", "entity"),)),),
    )

    def sell(self, item):
        self.me["gold"] += item["price"] // 2 * item.get("alive", True)
        item["alive"] = False

    def map(self, rng, prices=None):
        prices = prices or rng.choices(range(2, 20), k=8)
        items = [{"id": f"i{n}", "type": "item", "price": price} for n, price in enumerate(prices)]
        return {"units": items, "resources": {"gold": 0}}

    def command(self, rng):
        return ("sell", f"i{rng.randrange(8)}")


def test_a_share_that_is_rounded_down(tmp_path):
    knowledge, least = learned(Pawnshop)
    won = played(Pawnshop, knowledge, "(= (gold self) 70)", **Pawnshop().map(None, [41, 60, 101]))
    assert least == 1 and won.achieved and sorted(won.commands) == ["(sell i0)", "(sell i2)"]
    assert "(gold self)" in " ".join(drillmaster.export(knowledge, tmp_path / "shop.pddl"))


class Lottery(Toy):
    schema = Schema(
        "lottery",
        tuple(EntityType(f"prize{n}") for n in range(9)),
        (ALIVE,),
        (Signature("draw", ()),),
    )

    def draw(self):
        self.make(f"prize{self.rng.randrange(9)}")

    def map(self, rng):
        return {"units": []}

    def command(self, rng):
        return ("draw",)


def test_a_new_entity_of_any_of_many_types():
    knowledge, least = learned(Lottery)
    assert least > 0.05 and played(Lottery, knowledge, "(>= (count prize8) 1)", units=[]).achieved


class Hop(Toy):
    """It is only ever sent along its own row."""

    point = (Parameter("frog", "actor"), Parameter("x", "x"), Parameter("y", "y"))
    schema = Schema(
        "hop", (EntityType("frog"),), Yard.schema.attributes, (Signature("hop", point),)
    )

    def hop(self, frog, x, y):
        frog.update(x=x, y=y)

    def map(self, rng):
        return {
            "size": (9, 9),
            "units": [{"id": "f", "type": "frog", "x": 0, "y": rng.randrange(9)}],
        }

    def command(self, rng):
        return ("hop", "f", rng.randrange(9), self.entities["f"]["y"])


def test_a_move_to_a_place_sets_the_axis_that_never_changed():
    assert ("=", ("y", "?frog"), "?y") in learned(Hop, 5)[0].events[0].effects


class Swamp(Toy):
    """Leeches bite by chance, and seldom for long enough to kill."""

    schema = Schema(
        "swamp",
        (EntityType("wader"), EntityType("leech")),
        (ALIVE, Attribute("hp", settable=True), Attribute("reeds", role="stock")),
        tuple(Signature(name, ()) for name in ("cut", "pause")),
    )

    def cut(self):
        self.me["reeds"] += 1

    pause = Siege.pause

    def world(self):
        [wader] = self.all("wader")
        for _ in self.all("leech"):
            wader["hp"] = max(0, wader["hp"] - (self.rng.random() < 0.5))
        wader["alive"] = wader["hp"] > 0

    def map(self, rng):
        leeches = [{"id": f"l{n}", "type": "leech"} for n in range(rng.randint(1, 3))]
        wader = {"id": "w", "type": "wader", "hp": rng.randint(8, 30)}
        return {"units": [wader, *leeches], "resources": {"reeds": 0}}

    def command(self, rng):
        return (rng.choice(("cut", "pause")),)


def test_a_rare_death_belongs_to_the_draw_that_empties_the_number():
    effects = [str(effect) for event in learned(Swamp)[0].events for effect in event.effects]
    deaths = [effect for effect in effects if "alive" in effect]
    assert deaths and all("probabilistic" in death and "decrease" in death for death in deaths)


def test_a_draw_for_each_of_no_entities():
    class Dry(Swamp):
        def map(self, rng):
            return {"units": [{"id": "w", "type": "wader", "hp": 5}], "resources": {"reeds": 0}}

    assert likelihoods(learned(Swamp)[0], practice(Dry, 1)).min() > 0.5


class Ferry(Toy):
    schema = Schema(
        "ferry",
        (EntityType("bank"),),
        (Attribute("boat", "flag", settable=True), Attribute("guard", "entity", settable=True)),
        (Signature("row", ()),),
    )

    def row(self):
        for bank in self.all("bank"):
            bank["boat"] = bank["guard"] is None and not bank["boat"]


def test_a_command_that_nothing_can_bear_on_and_a_reference_given_as_none():
    banks = [{"id": n, "type": "bank", "boat": n == 1, "guard": None} for n in (1, 2)]
    river = {"game": "ferry", "units": banks, "goal": "(boat 2)"}
    knowledge = drillmaster.explore(river, budget=10, connect=Ferry).knowledge
    assert drillmaster.play(river, knowledge, connect=Ferry)[0].commands == ("(row)",)


class Arena(Toy):
    schema = Schema(
        "arena",
        (EntityType("foe"),),
        (
            Attribute("worth", settable=True),
            *(Attribute(name, role="stock") for name in ("xp", "level")),
        ),
        (Signature("beat", (Parameter("foe", "entity"),)),),
    )

    def beat(self, foe):
        self.me["xp"] += foe["worth"]
        if self.me["xp"] >= 5 * self.me["level"]:
            self.me |= {"xp": 0, "level": self.me["level"] + 1}

    def map(self, rng):
        foes = [{"id": n, "type": "foe", "worth": rng.randint(1, 9)} for n in (1, 2, 3)]
        return {"units": foes, "resources": {"xp": 0, "level": rng.randint(1, 2)}}

    def command(self, rng):
        return ("beat", rng.randint(1, 3))


def test_a_threshold_that_rises_with_the_level():
    knowledge, least = learned(Arena)
    assert least == 1
    far = {"units": [{"id": 1, "type": "foe", "worth": 10}], "resources": {"xp": 0, "level": 20}}
    won = played(Arena, knowledge, "(>= (level self) 21)", **far)
    assert won.achieved and len(won.commands) == 10 and len(won.revisions) == 1


class Knight(Toy):
    schema = Schema(
        "knight",
        (EntityType("knight"),),
        tuple(Attribute(axis, role=axis) for axis in "xy"),
        (Signature("leap", (Parameter("piece", "entity"), *(Parameter(a, a) for a in "xy"))),),
    )

    def step(self, command):
        piece, (x, y) = self.entities[1], command[2:]
        if abs((piece["x"] - x) * (piece["y"] - y)) == 2:
            piece["x"], piece["y"] = x, y

    def map(self, rng):
        return {"size": (5, 5), "units": [{"id": 1, "type": "knight", "x": 0, "y": 0}]}

    def command(self, rng):
        return ("leap", 1, rng.randrange(5), rng.randrange(5))


def test_the_planner_meets_a_learned_bound_that_is_rounded():
    knowledge, least = learned(Knight)
    won = played(Knight, knowledge, "(and (= (x 1) 4) (= (y 1) 4))", **Knight().map(None))
    assert least == 1 and won.achieved and len(won.revisions) == 1

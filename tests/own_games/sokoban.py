"""A keeper walks on a grid and pushes crates, one at a time, never into a wall."""

from drillmaster import Attribute, EntityType, Parameter, Schema, Signature

from .boards import Board
from .turns import is_a, route

WAYS = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
STEP = (Parameter("keeper", "actor", "keeper"), Parameter("way", "choice", choices=tuple(WAYS)))


class Sokoban(Board):
    schema = Schema(
        game="sokoban",
        types=(EntityType("keeper"), EntityType("crate")),
        attributes=(Attribute("x", role="x"), Attribute("y", role="y")),
        terrain=("floor", "wall"),
        commands=(Signature("walk", STEP), Signature("push", STEP)),
        example={
            "terrain": [["floor"] * 4, ["floor", "wall", "floor", "floor"]],
            "units": [
                {"id": "kim", "type": "keeper", "x": 0, "y": 0},
                {"id": "box", "type": "crate", "x": 1, "y": 0},
            ],
        },
    )

    def do_walk(self, keeper, way):
        if is_a(keeper, "keeper") and free(self.rows, self.crates(), ahead(cell(keeper), way)):
            keeper["x"], keeper["y"] = ahead(cell(keeper), way)

    def do_push(self, keeper, way):
        for crate in self.all("crate") if is_a(keeper, "keeper") else ():
            beyond = ahead(cell(crate), way)
            if cell(crate) == ahead(cell(keeper), way) and free(self.rows, self.crates(), beyond):
                keeper["x"], keeper["y"] = cell(crate)
                crate["x"], crate["y"] = beyond
                return

    def crates(self):
        return tuple(map(cell, self.all("crate")))

    @staticmethod
    def random_map(rng):
        """The goal is where a random walk leaves the crates."""
        width, height = rng.randint(5, 7), rng.randint(5, 6)
        inner = [(x, y) for x in range(1, width - 1) for y in range(1, height - 1)]
        floor = rng.sample(inner, len(inner) - rng.randint(0, 2))
        rows = [
            ["floor" if (x, y) in floor else "wall" for x in range(width)] for y in range(height)
        ]
        state = (floor[0], tuple(floor[1 : rng.randint(2, 3)]))
        units = [{"id": "sam", "type": "keeper", "x": floor[0][0], "y": floor[0][1]}]
        units += [
            {"id": f"crate{n}", "type": "crate", "x": x, "y": y}
            for n, (x, y) in enumerate(state[1])
        ]
        for _ in range(60):
            state = rng.choice([*moves(rows, state), state])
        goal = [
            ("=", (axis, f"crate{n}"), value)
            for n, crate in enumerate(state[1])
            for axis, value in zip("xy", crate, strict=True)
        ]
        return {"size": [width, height], "terrain": rows, "units": units}, ("and", *goal)

    def script(self, goal):
        values = [part[2] for part in goal[1:]]
        wanted = tuple(zip(values[::2], values[1::2], strict=True))
        state = (cell(self.things["sam"]), self.crates())
        way = route(state, "won", lambda s: self.onward(s, wanted)) or []
        for following in way[:-1]:
            yield moves(self.rows, state)[following]
            state = following

    def onward(self, state, wanted):
        return ["won"] if state == "won" or state[1] == wanted else moves(self.rows, state)


def cell(thing):
    return thing["x"], thing["y"]


def ahead(place, way):
    return place[0] + WAYS[way][0], place[1] + WAYS[way][1]


def free(rows, crates, place):
    x, y = place
    inside = 0 <= y < len(rows) and 0 <= x < len(rows[y])
    return inside and rows[y][x] == "floor" and place not in crates


def moves(rows, state):
    """Each next state, with the command that leads to it."""
    (keeper, crates), found = state, {}
    for way in WAYS:
        there = ahead(keeper, way)
        if free(rows, crates, there):
            found[there, crates] = ("walk", "sam", way)
        elif there in crates and free(rows, crates, ahead(there, way)):
            pushed = tuple(ahead(there, way) if each == there else each for each in crates)
            found[there, pushed] = ("push", "sam", way)
    return found

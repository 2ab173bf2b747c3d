"""Small drawings for everyday words. A type or a terrain of any other name gets a shape and letters."""

from typing import NamedTuple

SIDE = 16  # of the square in which they are drawn
OWN = ""  # stands for the entity's colour
DARK, WOOD, GRASS, ROCK = "#1d2430", "#8a5a2b", "#79b85a", "#8d9199"


class Stroke(NamedTuple):
    shape: str  # a method of Pillow's ImageDraw
    points: tuple[float, ...]
    colour: str


def box(*points: float, colour: str = OWN) -> Stroke:
    return Stroke("rectangle", points, colour)


def oval(*points: float, colour: str = OWN) -> Stroke:
    return Stroke("ellipse", points, colour)


def polygon(*points: float, colour: str = OWN) -> Stroke:
    return Stroke("polygon", points, colour)


def _ground(colour: str, speck: str = "") -> list[Stroke]:
    specks = [box(x, y, x + 3, y + 0.7, colour=speck) for x, y in ((2, 3), (10, 7), (4, 12))]
    return [box(0, 0, SIDE, SIDE, colour=colour), *(specks if speck else [])]


def _ore(colour: str) -> list[Stroke]:
    lumps = [oval(x, y, x + 4.5, y + 4, colour=colour) for x, y in ((2, 2), (9.5, 5), (4, 10))]
    return [*_ground(ROCK), *lumps]


def _figure(head: str, body: str) -> list[Stroke]:
    eyes = [box(x, 3.5, x + 1, 4.7, colour=DARK) for x in (6.2, 8.8)]
    legs = [box(x, 12, x + 2, 15.5, colour=body) for x in (5.3, 8.7)]
    return [
        box(3.5, 7.5, 12.5, 12, colour=body),
        oval(4.5, 0.7, 11.5, 7.7, colour=head),
        *eyes,
        *legs,
    ]


TERRAINS = {
    "floor": _ground("#f1efe8"),
    "wall": _ground("#697180"),
    "goal": _ground("#34b36b"),
    "lava": _ground("#f0641e", "#ffc53d"),
    "water": _ground("#4a90d9", "#9cc7f0"),
    "grass": _ground(GRASS, "#68a54b"),
    "sand": _ground("#ead9a0", "#d8c382"),
    "path": _ground("#cbbfae", "#bbae9b"),
    "stone": _ground(ROCK, "#767a83"),
    "coal": _ore("#23262b"),
    "iron": _ore("#d9986a"),
    "gold": _ore("#f5cc3b"),
    "diamond": [*_ground(ROCK), polygon(8, 14, 2, 6.5, 5, 3, 11, 3, 14, 6.5, colour="#b8f4ff")],
    "tree": [
        *_ground(GRASS),
        box(7, 10, 9, 15, colour=WOOD),
        oval(2.5, 1, 13.5, 11.5, colour="#25692f"),
    ],
    "table": [
        *_ground("#cbbfae"),
        box(1, 4, 15, 7.5, colour=WOOD),
        *(box(x, 7, x + 2, 14, colour="#69421d") for x in (2.5, 11.5)),
    ],
    "furnace": [
        *_ground("#4c5059"),
        box(3.5, 5, 12.5, 14, colour=DARK),
        polygon(5, 14, 8, 6.5, 11, 14, colour="#ff9a2e"),
    ],
}

# A true flag may have a drawing of its own.
THINGS = {
    "key": [
        oval(4, 1, 12, 8),
        oval(6.5, 3.2, 9.5, 5.8, colour="white"),
        box(7, 7, 9, 15),
        box(9, 10, 12, 11.5),
        box(9, 13.3, 12, 15),
    ],
    "ball": [oval(3, 3, 13, 13)],
    "box": [box(2.5, 3, 13.5, 13.5), box(2.5, 6, 13.5, 6.7, colour="white")],
    "door": [box(0.5, 0.5, 15.5, 15.5), oval(11, 7, 13.5, 9.5, colour="white")],
    "door locked": [
        box(0.5, 0.5, 15.5, 15.5),
        oval(6, 4, 10, 8, colour=DARK),
        polygon(8, 6, 6, 12, 10, 12, colour=DARK),
    ],
    "door open": [box(0.5, 0.5, 15.5, 2), box(0.5, 0.5, 2, 15.5), box(14, 0.5, 15.5, 15.5)],
    "cow": [
        box(1, 5, 12, 11.5, colour="white"),
        oval(3, 5.5, 7.5, 9.5, colour=DARK),
        oval(10, 2.5, 15.5, 8.5, colour=WOOD),
        *(box(x, 11.5, x + 1.7, 15, colour=DARK) for x in (2, 9.3)),
    ],
    "zombie": _figure("#b4e08a", "#5b2a86"),
    "skeleton": _figure("white", "#e8e8e8"),
    "plant": [
        box(7.4, 6, 8.6, 15, colour="#25692f"),
        oval(2, 5, 8, 9, colour="#25692f"),
        oval(8, 3, 14, 7, colour="#25692f"),
    ],
}
THINGS["plant ripe"] = [*THINGS["plant"], oval(5, 0.5, 10, 5.5, colour="#e0312d")]

"""Random maps on which units must be placed, spared or kept alive.

Each family gives a map, the direct commands for its goal, and a random script of another kind.
A map counts as solvable if that script happens to solve it.
"""

from campaigns import HEAVY, LIGHT, TOWERS, reach, scenario, squad

SIZE, LONGEST = [1600, 1000], 2500
OPPONENTS = ["none", "none", "none", "closest", "group_closest", "weakest", "guard"]


def point(dice, left=30, right=1570):
    return dice.randint(left, right), dice.randint(30, 970)


def near(dice, x, y, least, most):
    return tuple(v + dice.choice([-1, 1]) * dice.randint(least, most) for v in (x, y))


def enemies(dice, most, left=500, right=1100):
    kinds = TOWERS + LIGHT + HEAVY
    return [(dice.choice(kinds), *point(dice, left, right)) for _ in range(dice.randint(1, most))]


def region(dice):
    """Several units to a region, past enemies."""
    ours = squad(dice, LIGHT + HEAVY, dice.randint(2, 5), 60, dice.randint(200, 800))
    units, top, side = range(1, len(ours) + 1), dice.randint(100, 700), dice.randint(30, 970)
    inside = "(>= (x {0}) 1400) (>= (y {0}) {1}) (<= (y {0}) {2})"
    goal = f"(and {' '.join(inside.format(unit, top, top + 200) for unit in units)})"
    direct = [("move", unit, 1450, top + 40 * unit - 20) for unit in units]
    ways = [[("move", unit, x + 40 * unit, side) for unit in units] for x in (200, 1250)]
    data = scenario(SIZE, ours, enemies(dice, 3), goal, opponent=dice.choice(OPPONENTS))
    return data, direct, [*ways, direct]


def unhurt(dice):
    """Arrive with all of one's life."""
    ours, end = [(dice.choice(LIGHT), *point(dice, 30, 200), {"hp": 35})], point(dice, 1400)
    goal, direct = f"(and {reach(*end)} (>= (hp 1) 35))", [("move", 1, *end)]
    ways = [[("move", 1, *point(dice, x, x + 500))] for x in (200, 900)]
    data = scenario(SIZE, ours, enemies(dice, 4), goal, opponent=dice.choice(OPPONENTS))
    return data, direct, [*ways, direct]


def keep(dice):
    """Kill an enemy, and keep a weak unit alive that stands near it."""
    theirs = [
        (dice.choice(TOWERS + LIGHT + HEAVY), dice.randint(800, 1200), dice.randint(300, 700))
    ]
    theirs += enemies(dice, 1, 900, 1500)[: dice.randint(0, 1)]
    kind = dice.choice(["Terran_SCV", "Terran_Medic", "Terran_Marine", "Terran_Vulture"])
    ours = [(kind, *near(dice, *theirs[0][1:], 60, 220), {"hp": dice.randint(10, 40)})]
    ours += squad(dice, HEAVY, dice.randint(1, 3), 100, 500)
    direct = [("attack", unit, 101) for unit in range(2, len(ours) + 1)]
    goal = "(and (not (alive 101)) (alive 1))"
    data = scenario(SIZE, ours, theirs, goal, opponent=dice.choice(OPPONENTS))
    return data, direct, [[("move", 1, *point(dice)), *direct]]


def gather(dice):
    """Some of the fields are guarded. There may be fighters to clear one."""
    fields = [("Resource_Mineral_Field", *near(dice, 800, 500, 120, 380)) for _ in range(3)]
    theirs = [
        (dice.choice(TOWERS + LIGHT), *near(dice, *field[1:], 45, 85))
        for field in dice.sample(fields, dice.randint(1, 3))
    ]
    ours = [("Terran_SCV", 800, 570), ("Terran_Command_Center", 800, 500)]
    ours += [(dice.choice(HEAVY), 760 + 45 * n, 430) for n in range(dice.choice([0, 0, 3]))]
    nearest = min(range(3), key=lambda n: (fields[n][1] - 800) ** 2 + (fields[n][2] - 570) ** 2)
    guard, goal = dice.randint(101, 100 + len(theirs)), "(and (>= (minerals self) 40) (alive 1))"
    script = [[("attack", unit, guard) for unit in range(3, len(ours) + 1)]]
    script += [[("gather", 1, dice.randint(201, 203))]]
    return scenario(SIZE, ours, theirs, goal, fields), [("gather", 1, 201 + nearest)], script


def survive(dice):
    """Last until a frame, with enemies nearby and perhaps a friend."""
    here = dice.randint(400, 1200), dice.randint(300, 700)
    ours = [(dice.choice([*LIGHT, "Terran_SCV"]), *here, {"hp": dice.randint(15, 35)})]
    ours += [(dice.choice(HEAVY + TOWERS), *point(dice))] * dice.randint(0, 1)
    kinds = TOWERS + LIGHT + HEAVY
    theirs = [(dice.choice(kinds), *near(dice, *here, 70, 260)) for _ in range(dice.randint(1, 3))]
    goal = f"(and (alive 1) (>= (frame) {dice.randint(300, 1200)}))"
    data = scenario(SIZE, ours, theirs, goal, opponent=dice.choice(OPPONENTS))
    return data, [], [[("move", 1, *point(dice))] for _ in range(dice.randint(1, 3))]


FAMILIES = [region, unhurt, keep, gather, survive]

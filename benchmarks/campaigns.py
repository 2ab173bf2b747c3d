"""Random maps that take several commands, each with a script that shows it can be solved."""

import math

TOWERS = ["Terran_Bunker", "Protoss_Photon_Cannon", "Zerg_Sunken_Colony"]
LIGHT = ["Terran_Marine", "Terran_Firebat", "Zerg_Hydralisk", "Zerg_Zergling", "Terran_Vulture"]
HEAVY = ["Terran_Goliath", "Protoss_Dragoon", "Protoss_Zealot", "Terran_Siege_Tank_Tank_Mode"]


def scenario(size, ours, theirs, goal, neutral=(), **more):
    groups = (("self", ours, 1), ("enemy", theirs, 101), ("neutral", neutral, 201))
    units = [
        {
            "id": first + n,
            "type": kind,
            "owner": owner,
            "x": round(x),
            "y": round(y),
            **(rest[0] if rest else {}),
        }
        for owner, group, first in groups
        for n, (kind, x, y, *rest) in enumerate(group)
    ]
    return {"game": "skirmish", "size": size, "units": units, "goal": goal, **more}


def reach(x, y):
    return f"(and (= (x 1) {x}) (= (y 1) {y}))"


def squad(dice, kinds, number, x, y):
    cells = dice.sample([(c, r) for c in range(4) for r in range(-3, 4)], number)
    return [(dice.choice(kinds), x + 45 * c, y + 45 * r) for c, r in cells]


def guards(dice):
    """A weak unit must pass guards in a corridor; others can clear it."""
    height, posts = dice.randint(340, 420), dice.randint(1, 2)
    theirs = [
        (dice.choice(TOWERS + HEAVY), 750 + 550 * n, height / 2 + dice.randint(-30, 30))
        for n in range(posts)
    ]
    ours = [(dice.choice(LIGHT), 40, height / 2, {"hp": dice.randint(3, 12)})]
    ours += squad(dice, HEAVY, dice.randint(3, 6), 100, height / 2)
    script = [[("attack", u + 2, 101 + n) for u in range(len(ours) - 1)] for n in range(posts)]
    goal = (1750, dice.randint(40, 300))
    return scenario([1800, height], ours, theirs, reach(*goal)), [*script, [("move", 1, *goal)]]


def detour(dice, **more):
    """Towers stand in the way, with room on one side."""
    theirs = [
        (dice.choice(TOWERS), dice.randint(550, 950), 500 + 170 * n + dice.randint(-40, 40))
        for n in range(dice.randint(2, 4))
    ]
    start, goal = dice.randint(520, 750), (dice.randint(1350, 1480), dice.randint(520, 750))
    ours = [(dice.choice(LIGHT), 80, start, {"hp": dice.randint(8, 25)})]
    script = [[("move", 1, *point)] for point in ((80, 60), (1400, 60), goal)]
    return scenario([1500, 1100], ours, theirs, reach(*goal), **more), script


def strong_target(dice):
    """It takes several units, which start apart."""
    theirs = [(dice.choice(TOWERS + HEAVY), 1200, dice.randint(300, 700))]
    theirs += [(dice.choice(LIGHT), 1120, theirs[0][2] + 70 * n) for n in range(dice.randint(0, 2))]
    kinds = dice.sample(LIGHT + HEAVY, dice.randint(1, 2))
    ours = [
        (dice.choice(kinds), dice.randint(40, 600), 60 + 95 * n) for n in range(dice.randint(4, 10))
    ]
    units = range(1, len(ours) + 1)
    script = [
        [("move", u, 700, 280 + 45 * u) for u in units],
        [("attack_move", u, *theirs[0][1:]) for u in units],
    ]
    return scenario([1400, 1000], ours, theirs, "(not (alive 101))"), script


def base(dice, x=400, y=500):
    angle = dice.uniform(2.4, 3.9)
    ours = [
        ("Terran_Command_Center", x, y),
        *(("Terran_SCV", x - 45 + 30 * n, y + 70) for n in range(4)),
    ]
    reach = dice.randint(180, 260)
    neutral = [
        (
            "Resource_Mineral_Field",
            x + reach * math.cos(angle),
            y + reach * math.sin(angle) + 40 * n,
        )
        for n in range(-2, 3)
    ]
    return ours, [
        *neutral,
        ("Resource_Vespene_Geyser", x + dice.randint(0, 120), y - dice.randint(190, 260)),
    ]


def army(dice):
    """There is only a base. Minerals are endless and the enemy waits, so it needs no script."""
    ours, neutral = base(dice)
    theirs = [(dice.choice(TOWERS), 1500, dice.randint(300, 700))]
    theirs += [
        (dice.choice(TOWERS + HEAVY + LIGHT), 1420 + 90 * n, theirs[0][2] + 110)
        for n in range(dice.randint(1, 2))
    ]
    goal = dice.choice(["(not (alive 101))", "(won)"])
    return scenario([1800, 1000], ours, theirs, goal, neutral, resources={"minerals": 50}), None


def fog(dice):
    """Either the towers in the way are hidden, or the target is."""
    if dice.random() < 0.5:
        data, script = detour(dice, fog=True)
        data["units"][0] |= {"type": dice.choice(["Terran_Vulture", "Protoss_Dragoon"]), "hp": 45}
        return data, script
    theirs = [(dice.choice(LIGHT), dice.randint(700, 1450), dice.randint(50, 1050))]
    ours = squad(dice, HEAVY, dice.randint(1, 3), 80, 500)
    script = [[("attack_move", 1, *theirs[0][1:])]]
    return scenario([1500, 1100], ours, theirs, "(not (alive 101))", fog=True), script


FAMILIES = [guards, detour, strong_target, army, fog]

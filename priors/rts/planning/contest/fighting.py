"""Which enemy each fighter goes for.

The goal regresses to "this enemy is dead" for every enemy. Those that threaten a link, by coming
near a producer or a worker, are taken first; the rest wait until our side is the stronger.
"""

from collections import Counter
from collections.abc import Iterator

from drillmaster.kb.relations import Id
from drillmaster.kb.state import Point
from drillmaster.priors.rts.battlefield import gap_between, onto_map
from drillmaster.priors.rts.planning.contest.forces import Forces
from drillmaster.priors.rts.route import Leg

ALARM = 40  # an enemy this many frames from an asset is a threat to it
CLOSE = 15  # a fighter answers an enemy this many frames away, wherever it stands
ADVANCE_AT, RETREAT_AT = 1.5, 1.0  # our worth over the number of enemy fighters
POST = 30  # frames' walk from home towards the enemy, at which fighters wait
UNARMED_DELAY = 40  # frames added to an unarmed target's distance


def is_stronger(forces: Forces, troops: list[Id], advancing: bool) -> bool:
    needed = (RETREAT_AT if advancing else ADVANCE_AT) * len(forces.threats)
    return forces.worth(troops, forces.threats) >= needed


def intruders(forces: Forces) -> list[Id]:
    return [
        e for e in forces.threats if any(forces.frames_to(e, a) <= ALARM for a in forces.assets)
    ]


def at_hand(forces: Forces, unit: Id, frames: float) -> list[Id]:
    """The armed enemies that the unit would meet within so many frames."""
    return [
        e
        for e in forces.threats
        if min(forces.frames_to(unit, e), forces.frames_to(e, unit)) <= frames
    ]


def targets(
    forces: Forces, troops: list[Id], wanted: list[Id], current: dict[Id, Id]
) -> Iterator[tuple[Id, Id | None]]:
    """Each unit with its target, or None. An enemy that another is about to fell comes later."""
    doomed = Counter[Id]()
    for unit in troops:
        options = dict.fromkeys([*at_hand(forces, unit, CLOSE), *wanted])

        def delay(enemy: Id, unit: Id = unit) -> tuple[float, float, bool]:
            unarmed = 0 if enemy in forces.threats else UNARMED_DELAY
            spared = 1 if doomed[enemy] else 0
            return (
                forces.frames_to(unit, enemy) + unarmed + spared,
                forces.effort(unit, enemy),
                enemy != current.get(unit),
            )

        target = min(options, key=delay, default=None)
        if target is not None and not forces.frames_to(unit, target):
            doomed[target] += forces.effort(unit, target) <= min(
                forces.effort(unit, e) for e in forces.foes
            )
        yield unit, target


def post(forces: Forces, unit: Id) -> Point | None:
    """Where an idle fighter should wait, if it is not about there already."""
    state = forces.state
    home = min(
        forces.assets,
        key=lambda a: min(gap_between(state, a, e) for e in forces.foes),
        default=None,
    )
    start = state.position(home) if home is not None else None
    if home is None or start is None:
        return None
    speed = state.by_role(unit, "speed")
    if 0.5 * POST * speed <= gap_between(state, unit, home) <= 1.5 * POST * speed:
        return None
    end = state.position(min(forces.foes, key=lambda e: gap_between(state, home, e))) or start
    path = Leg.between(start, end)
    taken = {state.position(e) for e in state.living()}
    (x, y), (dx, dy), width = path.at(POST * speed), path.heading, 2 * state.by_role(unit, "radius")
    line = (
        onto_map(state, (x - dy * n * width, y + dx * n * width)) for n in (0, 1, -1, 2, -2, 3, -3)
    )
    return next((point for point in line if point not in taken), None)

"""The memory of the forward model, as numpy records that numba reads by pointer.

A `World` holds what a match leaves alone: the rules and the walls. A `Board` holds one state of it.
Cells are numbered row by row, with a border of walls, so a step never needs a check of bounds.
"""

from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from drillmaster.kb.cache import Kernels

World: TypeAlias = Any
Board: TypeAlias = Any

MAX_SIDE = 256
MAX_CELLS = (MAX_SIDE + 2) ** 2
MAX_TYPES = 32
MAX_UNITS = 2048  # of one owner; unit n of owner o is number o * MAX_UNITS + n
MAX_DISTANCES = 2**25  # that are kept at a time
DRAWS = 12  # equally likely amounts of damage
NEVER = 2**40
NOBODY = -1

OURS, THEIRS, NEUTRAL = range(3)
IDLE, WAIT, WALK, STRIKE, TAKE, GIVE, MAKE = range(7)  # what a unit is doing
FIGHT, GATHER, BUILD = range(3)  # its job
FOLLOW, STAND, FLEE = range(3)  # its stance: the first is to follow the strategy
# A cell's flags. The owners choose at once, so each sees only the cells that it has MEANT itself.
WALL, FIXED, TAKEN, CLAIMED, MEANT = 1, 2, 4, 8, 16


class Strategy(NamedTuple):
    """The choices that the policy leaves open. Counts are for each walled-off part of the map."""

    gatherers: int = 1
    militia: int = 0  # further units of the gatherers' type, which fight
    works: int = 0  # the most buildings that make troops
    early: int = 1  # the gatherers and militia that come before the first of those
    first: int = NOBODY  # a type of troops
    second: int = NOBODY
    share: int = 0  # of the second type, in quarters
    margin: int = -NEVER  # by which the troops' worth must lead, for an attack
    post: int = 3  # the steps from home at which they wait until then
    lean: int = 0  # how much a building is drawn away from the rival
    expands: int = 0  # whether a distant source gets a depot
    digs: int = 0  # whether a source on the way to the rival comes first
    alarm: int = 1  # the steps within which a gatherer turns on a rival
    raids: int = -4  # the steps by which a rival that cannot strike seems nearer
    foresees: int = 1  # whether a unit reckons with the actions under way


def _numbers(names: str) -> list[Any]:
    return [(name, np.int64) for name in names.split()]


# Each of walk, strike, take, give and make holds the frames that it takes, or 0 if the type cannot.
KIND = np.dtype(
    [
        *_numbers("life price maker walk strike take give amount is_source is_depot"),
        *_numbers("reach span"),  # of a blow: the square of the distance, and the steps
        ("make", np.int64, (MAX_TYPES,)),
        ("damage", np.int64, (MAX_TYPES, DRAWS)),  # by the target's type, from the least up
    ]
)
UNIT = np.dtype(
    _numbers("kind cell life load verb aim product begun due")
    + _numbers("came job goal stuck stance until next_verb next_aim next_product")
)
CENSUS = np.dtype(
    _numbers(
        "frame side zone home front foe intruder menace idlest hands gathering builders sources"
    )
    + _numbers("works free_works firsts seconds depots wants_depot lead")
)
BOARD = np.dtype(
    [
        *_numbers("frame rng work"),
        ("count", np.int64, (3,)),
        ("stock", np.int64, (2,)),
        ("attacking", np.int64, (2,)),
        ("strategy", np.dtype(_numbers(" ".join(Strategy._fields))), (2,)),
        ("census", CENSUS),
        ("units", UNIT, (3 * MAX_UNITS,)),
        ("occupant", np.int16, (MAX_CELLS,)),
        ("flags", np.uint8, (MAX_CELLS + 4,)),
    ]
)
WORLD = np.dtype(
    [
        *_numbers("width cells hand depot span rows visit window"),
        ("steps", np.int64, (4,)),
        ("tries", np.int64, (32, 3)),
        ("kinds", KIND, (MAX_TYPES,)),
        *(
            (name, np.int64, (MAX_CELLS,))
            for name in ("x", "y", "zone", "is_source", "row", "holder", "seen")
        ),
        ("queue", np.int64, (2, 4 * MAX_CELLS)),
        ("distances", np.int16, (MAX_DISTANCES,)),
    ]
)


def blank(dtype: np.dtype[Any]) -> Any:
    """The system lends its pages only as they are used."""
    return np.zeros(1, dtype)[0]


_KERNELS = Kernels(Path(__file__).parent.glob("*.py"), error_model="numpy")
kernel, entry = _KERNELS.inner, _KERNELS.entry

"""The unit table, and the layout of a unit's row in the engine's array.

units.csv holds figures from BWAPI's tables (github.com/bwapi/bwapi at 5f2e40b9) and seek ranges
from OpenBW, in pixels and frames. The Bunker's weapon is that of the Marine inside it.
"""

import csv
from importlib.resources import files
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.float64]

SIZES = ("small", "medium", "large")
MULTIPLIERS = {
    "none": (0.0, 0.0, 0.0),
    "normal": (1.0, 1.0, 1.0),
    "explosive": (0.5, 0.75, 1.0),
    "concussive": (1.0, 0.5, 0.25),
}
OWNERS = ("self", "ally", "enemy", "neutral")
SELF, ALLY, ENEMY, NEUTRAL = range(4)

# MEND and APPROACH take a unit's row as their GOAL_X, and WAIT the frames that are left.
IDLE, MOVE, ATTACK_MOVE, ATTACK, FLEE, MEND, APPROACH, WAIT = range(8)
NOBODY = -1
LOOK_EVERY = 15  # frames between an idle unit's looks for a target

# The columns that a player sees come first.
X, Y, HP, SHIELDS, ALIVE, STOPPED, COMPLETED, LOADED, VISIBLE = range(9)
SHOWN = ("x", "y", "hp", "shields", "alive", "stopped", "completed", "loaded", "visible")
OWNER, ORDER, ORDERED, GOAL_X, GOAL_Y, TARGET, ATTACKER, RELOAD, FIRED = range(9, 18)
SIDE, SIDE_UNTIL, NEAREST, STALLED = range(18, 22)  # for steering around others
MAX_HP, MAX_SHIELDS, ARMOR, SIZE, HALF_WIDTH, HALF_HEIGHT, SPEED, SIGHT, HEALING = range(22, 31)
DAMAGE, HITS, COOLDOWN, MIN_RANGE, RANGE, SEEK, VERSUS = range(31, 38)  # VERSUS: one for each size
SPLASH_INNER, SPLASH_MIDDLE, SPLASH_OUTER, HURTS_FRIENDS, WORKER, SCENERY = range(40, 46)
SUPPLY_USED, SUPPLY_PROVIDED, HEADING = range(46, 49)
PLAYER, MENDING = range(49, 51)  # who commands it, and its hit points a frame when it is mended
COLUMNS = 51
INFANTRY = ("Terran_Marine", "Terran_Firebat", "Terran_Medic", "Terran_SCV")


class UnitType(msgspec.Struct, frozen=True):
    type: str
    hp: int
    shields: int
    armor: int
    size: str
    width: int
    height: int
    speed: float
    sight: int
    damage: int
    hits: int
    damage_type: str
    cooldown: int
    min_range: int
    range: int
    seek: int
    splash_inner: int
    splash_middle: int
    splash_outer: int
    minerals: int
    gas: int
    supply_used: int
    supply_provided: int
    build_frames: int
    built_by: str
    requires: str

    @property
    def heals(self) -> bool:
        return self.type.startswith("Zerg")

    @property
    def mended_by(self) -> tuple[str, str] | None:
        """The command that mends it, and the type that takes that command."""
        if self.type in INFANTRY or self.heals or self.type == "Protoss_Zealot":
            return ("heal", "Terran_Medic") if self.speed else None
        return ("repair", "Terran_SCV") if self.type.startswith("Terran") else None

    def row(self) -> Rows:
        """A fresh, idle unit of this type."""
        row = np.zeros(COLUMNS)
        row[[HP, MAX_HP]], row[[SHIELDS, MAX_SHIELDS]] = self.hp, self.shields
        row[[ALIVE, STOPPED, COMPLETED, LOADED]], row[[TARGET, ATTACKER, PLAYER]] = 1, NOBODY
        row[[ARMOR, SIZE, SPEED, SIGHT]] = (
            self.armor,
            SIZES.index(self.size),
            self.speed,
            self.sight,
        )
        row[[HALF_WIDTH, HALF_HEIGHT]] = self.width / 2, self.height / 2
        row[[DAMAGE, HITS, COOLDOWN]] = self.damage, self.hits, self.cooldown
        row[[MIN_RANGE, RANGE, SEEK]] = self.min_range, self.range, max(self.range, self.seek)
        row[VERSUS : VERSUS + 3] = MULTIPLIERS[self.damage_type]
        row[SPLASH_INNER:HURTS_FRIENDS] = self.splash_inner, self.splash_middle, self.splash_outer
        row[HEALING] = 4 / 256 if self.heals else 0
        row[HURTS_FRIENDS] = self.type == "Terran_Siege_Tank_Siege_Mode"
        row[WORKER] = self.type == "Terran_SCV"
        row[SCENERY] = self.type.startswith("Resource")
        row[[SUPPLY_USED, SUPPLY_PROVIDED]] = self.supply_used, self.supply_provided
        organic = self.mended_by and self.mended_by[0] == "heal"
        row[MENDING] = 200 / 256 if organic else 0.9 * self.hp / (self.build_frames or 1)
        return row


def _read_table() -> dict[str, UnitType]:
    lines = files(__package__).joinpath("units.csv").read_text(encoding="utf-8").splitlines()
    rows: list[Any] = list(csv.DictReader(lines))
    return {kind.type: kind for kind in msgspec.convert(rows, list[UnitType], strict=False)}


TYPES = _read_table()
ROWS = {name: kind.row() for name, kind in TYPES.items()}

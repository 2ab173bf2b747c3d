"""Ways for the enemy to pick its targets: Gruber's three scripts, and a troop that stands guard."""

import numpy as np

from drillmaster.agent_bridge.games.skirmish import units as c

EVERY, AT_EASE = 3, 12  # frames between a script's decisions
NAMES = ("none", "group_closest", "closest", "weakest", "guard")


def direct(name: str, units: c.Rows) -> int:
    """Orders every armed enemy to attack. Returns the frames until the next decision."""
    living = units[:, c.ALIVE] != 0
    theirs = np.flatnonzero(living & (units[:, c.OWNER] == c.ENEMY) & (units[:, c.DAMAGE] > 0))
    ours = np.flatnonzero(living & (units[:, c.OWNER] <= c.ALLY))
    alarmed = name != "guard" or (units[theirs, c.TARGET] != c.NOBODY).any()
    if not (len(theirs) and len(ours) and alarmed):
        return AT_EASE
    places = units[theirs][:, [c.X, c.Y]]
    origins = places if name in ("closest", "guard") else places.mean(axis=0, keepdims=True)
    ranks = np.linalg.norm(origins[:, None] - units[ours][:, [c.X, c.Y]], axis=2)
    if name == "weakest":
        ranks += 1e6 * units[ours, c.HP]
    units[theirs, c.ORDER], units[theirs, c.TARGET] = c.ATTACK, ours[ranks.argmin(axis=1)]
    return EVERY

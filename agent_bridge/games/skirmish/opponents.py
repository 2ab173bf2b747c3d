"""Gruber's three scripts, as ways for the enemy to pick its targets."""

import numpy as np

from agent_bridge.games.skirmish import units as c

EVERY = 3  # frames
NAMES = ("none", "group_closest", "closest", "weakest")


def direct(name: str, units: c.Rows) -> None:
    """Orders every armed enemy to attack."""
    living = units[:, c.ALIVE] != 0
    theirs = np.flatnonzero(living & (units[:, c.OWNER] == c.ENEMY) & (units[:, c.DAMAGE] > 0))
    ours = np.flatnonzero(living & (units[:, c.OWNER] <= c.ALLY))
    if not (len(theirs) and len(ours)):
        return
    places = units[theirs][:, [c.X, c.Y]]
    origins = places if name == "closest" else places.mean(axis=0, keepdims=True)
    ranks = np.linalg.norm(origins[:, None] - units[ours][:, [c.X, c.Y]], axis=2)
    if name == "weakest":
        ranks += 1e6 * units[ours, c.HP]
    units[theirs, c.ORDER], units[theirs, c.TARGET] = c.ATTACK, ours[ranks.argmin(axis=1)]

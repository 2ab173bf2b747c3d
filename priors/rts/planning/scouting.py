"""Where to look for what fog hides."""

import math
from itertools import product

from drillmaster.kb.state import Point, State
from drillmaster.priors.rts.planning.agenda import Meet, Scope
from drillmaster.priors.rts.planning.reductions import standing_at

MAX_CELLS = 40  # along a side
MAX_TRIPS = 12
TO_LOOK = Scope(resolvers=0, why="to see more of the map")


class Scout:
    """Remembers which parts of the map our units have had in sight."""

    def __init__(self) -> None:
        self._unseen: list[Point] | None = None

    def look(self, state: State) -> None:
        eyes = [
            (at, state.by_role(u, "sight"))
            for u in state.ready(state.schema.player)
            if (at := state.position(u))
        ]
        sight = min((sight for _, sight in eyes if sight), default=0)
        if self._unseen is None and sight:
            self._unseen = _grid(state.size, 0.7 * sight)
        for at, sight in eyes if self._unseen else ():
            self._unseen = [
                cell for cell in self._unseen or () if math.dist(at, cell) > 0.55 * sight
            ]

    def give_up(self, point: Point) -> None:
        self._unseen = [cell for cell in self._unseen or () if cell != point]

    def trips(self, state: State) -> list[Meet]:
        """Of units to unseen places, the quickest first."""
        self.look(state)
        walkers = [
            (u, at)
            for u in state.ready(state.schema.player)
            if state.by_role(u, "speed") and (at := state.position(u))
        ]
        trips = sorted(
            product(walkers, self._unseen or ()),
            key=lambda trip: math.dist(trip[0][1], trip[1]) / state.by_role(trip[0][0], "speed"),
        )
        return [Meet(standing_at(u, cell, state), TO_LOOK) for (u, _), cell in trips[:MAX_TRIPS]]


def _grid(size: tuple[float, ...], spacing: float) -> list[Point]:
    cells = [min(MAX_CELLS, math.ceil(side / spacing)) for side in size]
    xs, ys = (
        [int((n + 0.5) * side / k) for n in range(k)] for side, k in zip(size, cells, strict=True)
    )
    return list(product(xs, ys))

"""The numbers of the forward model."""

from dataclasses import dataclass, field
from functools import cached_property
from math import isqrt

import numpy as np
from scipy.ndimage import distance_transform_cdt, label

from drillmaster.kb.schema import TERRAIN
from drillmaster.kb.state import State
from drillmaster.priors.rts.matches.records import (
    GIVE,
    MAKE,
    NOBODY,
    STRIKE,
    TAKE,
    WALK,
    WORLD,
    World,
    blank,
)


@dataclass
class Kind:
    """As a KIND record has it. Types are numbered in the schema's order."""

    life: int = 1
    price: int = 0
    walk: int = 0
    strike: int = 0
    take: int = 0
    give: int = 0
    amount: int = 0
    is_source: bool = False
    is_depot: bool = False
    reach: int = 0
    maker: int = NOBODY
    make: dict[int, int] = field(default_factory=dict)
    damage: dict[int, list[int]] = field(default_factory=dict)

    @property
    def span(self) -> int:
        return isqrt(self.reach)


@dataclass
class Rules:
    numbers: dict[str, int]  # of the types, by name
    kinds: list[Kind]
    verbs: dict[str, int]  # what each primitive command was found to be
    floors: set[str]  # the kinds of cell that can be entered
    held: str  # the attribute with what is left in a source
    carried: str

    def frames(self, kind: int, verb: int, product: int) -> int:
        own = self.kinds[kind]
        times = {WALK: own.walk, STRIKE: own.strike, TAKE: own.take, GIVE: own.give}
        return own.make.get(product, 0) if verb == MAKE else times[verb]

    @cached_property
    def hand(self) -> int:
        """The cheapest type that gathers."""
        able = [n for n, kind in enumerate(self.kinds) if kind.walk and kind.take and kind.give]
        return min(able, key=lambda n: self.kinds[n].price, default=NOBODY)

    @cached_property
    def troops(self) -> tuple[int, ...]:
        """The other types that can be made, and can walk and strike."""
        able = (n for n, k in enumerate(self.kinds) if k.walk and k.strike and k.maker != NOBODY)
        return tuple(n for n in able if n != self.hand)

    def world(self, state: State) -> World:
        world, (width, height) = blank(WORLD), map(int, state.size)
        for record, kind in zip(world["kinds"], self.kinds, strict=False):
            for name in record.dtype.names:
                if isinstance(value := getattr(kind, name), dict):
                    for other, each in value.items():
                        record[name][other] = each
                else:
                    record[name] = value
        for name, n in (
            self.numbers.items() if state.fog else ()
        ):  # a blow needs its target in sight
            sight = state.schema.type_values[name].get(state.schema.role.get("sight", ""), 1)
            world["kinds"]["reach"][n] = min(self.kinds[n].reach, float(sight) ** 2)
        depots = (n for n, kind in enumerate(self.kinds) if kind.is_depot and kind.maker != NOBODY)
        world["hand"], world["depot"] = self.hand, next(depots, NOBODY)
        world["span"] = max((kind.span for kind in self.kinds), default=0)
        floor = [
            [state.facts.get((TERRAIN, x, y)) in self.floors for x in range(width)]
            for y in range(height)
        ]
        cells = np.pad(floor, 1).ravel()
        world["width"], world["cells"] = width + 2, len(cells)
        world["steps"] = (-width - 2, 1, width + 2, -1)
        world["zone"][: len(cells)] = cells
        world["y"][: len(cells)], world["x"][: len(cells)] = np.divmod(range(len(cells)), width + 2)
        return world


def survey(world: World, sources: list[int]) -> None:
    """Numbers the parts that walls and sources divide the map into, and forgets all distances."""
    size = int(world["cells"])
    world["row"][:size] = world["is_source"][:size] = 0
    world["is_source"][sources] = 1
    zone, is_source = (
        world[name][:size].reshape(-1, world["width"]) for name in ("zone", "is_source")
    )
    parts = label((zone > 0) & (is_source == 0))[0]
    nearest = distance_transform_cdt(parts == 0, return_distances=False, return_indices=True)
    zone[:] = np.where((zone > 0) | (is_source > 0), np.maximum(1, parts[*nearest]), 0)

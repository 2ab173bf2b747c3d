"""What to make next, and how many should gather, from the learned recipes and yields."""

import math
from collections.abc import Iterator

from drillmaster.kb.relations import Id
from drillmaster.priors.rts.battlefield import gap_between
from drillmaster.priors.rts.drafts import Draft
from drillmaster.priors.rts.planning.contest.forces import Forces
from drillmaster.priors.rts.planning.production.state import ProductionState
from drillmaster.priors.rts.recipes import Recipe, Recipes

WARNING = 0.55  # of the time until a new producer delivers, that the enemy must need to arrive
ON_THE_WAY = 3  # an enemy is coming once it is less than so many times as far from us as from home


class Budget:
    def __init__(self, book: Recipes, forces: Forces, making: list[Recipe]) -> None:
        self.book, self.forces, self.making, self.state = book, forces, making, forces.state
        self.shop = ProductionState(book, Draft(forces.state))
        self.kinds = [self.state.get(unit, "type") for unit in forces.ours]
        self.ranking = self._ranking()

    def places(self) -> list[tuple[Recipe, Id]]:
        """A source for each gatherer needed to keep the producers busy, the quickest first."""
        found: list[tuple[Recipe, Id]] = []
        for stock, source in self.book.sources.items():
            if not self._has(source.requires) or not self.forces.ours:
                continue
            lacking = self._spending_rate(stock)
            for target in self.shop.places(source):
                if lacking > 0:
                    found.append((source, target))
                    lacking -= source.effect[2] / max(1, self.shop.frames_at(source, target))
        return found

    def wishes(
        self, troops: list[Id], lacks_workers: bool, intruders: list[Id]
    ) -> Iterator[tuple[Recipe, bool]]:
        """What to make, the most urgent first, and whether to save up for it."""
        at_once = [recipe for recipe in self.ranking if self._can_make(recipe)]
        workers = [
            self.book.recipes[kind] for kind in self.book.workers if kind in self.book.recipes
        ]
        if lacks_workers:
            yield from ((recipe, True) for recipe in workers if self._can_make(recipe))
        if intruders or self._pressed(troops):
            yield from ((recipe, False) for recipe in at_once)
        if not intruders and (missing := self._missing()):
            yield missing, True
        yield from ((recipe, True) for recipe in at_once[:1] if recipe is self.ranking[0])
        yield from ((recipe, False) for recipe in at_once)

    def _ranking(self) -> list[Recipe]:
        """The recipes for fighters, the most worth for the price first."""
        state, player = self.state.copy(), self.state.schema.player
        for kind in self.book.recipes:
            state.entities[f"a {kind}"] = state.schema.fresh(f"a {kind}", kind, player)
        forces = Forces(state)
        mix = forces.threats or [f"a {kind}" for kind in self.book.workers]
        able = [r for kind, r in self.book.recipes.items() if f"a {kind}" in forces.fighters]
        return sorted(
            able,
            key=lambda r: -forces.worth([f"a {r.product}"], mix) / (sum(r.costs.values()) or 1),
        )

    def _missing(self) -> Recipe | None:
        """The producer that gathering, or else the best fighter, still lacks."""
        needs = [kind for source in self.book.sources.values() for kind, _ in source.requires]
        needs += [self.ranking[0].actors[0]] if self.ranking and self._worth_a_producer() else []
        lacking = (self.book.recipes.get(kind) for kind in needs if kind not in self.kinds)
        return next((r for r in lacking if r and r not in self.making and self._can_make(r)), None)

    def _worth_a_producer(self) -> bool:
        """Whether the enemy is far enough away for a new producer to be of use in time."""
        forces, best = self.forces, self.ranking[0]
        producer = self.book.recipes.get(best.actors[0])
        homes = [e for e in forces.foes if not forces.mobile(e)]
        speed = max(
            (self.state.by_role(u, "speed") for u in forces.threats or forces.fighters), default=0
        )
        gap = min(
            (gap_between(self.state, a, e) for a in forces.assets for e in homes), default=math.inf
        )
        if producer is None:
            return False
        rich = all(self.shop.stocks[name] >= 1.5 * cost for name, cost in producer.costs.items())
        return rich or gap >= speed * WARNING * (
            self.shop.frames(producer) + self.shop.frames(best)
        )

    def _pressed(self, troops: list[Id]) -> bool:
        """Whether the enemies on their way outmatch what we have and are making."""
        forces = self.forces
        homes = [e for e in forces.foes if not forces.mobile(e)]
        coming = [
            e
            for e in forces.threats
            if min((forces.frames_to(e, a) for a in forces.assets), default=0)
            <= ON_THE_WAY * min((forces.frames_to(e, h) for h in homes), default=math.inf)
        ]
        return bool(coming) and forces.worth(troops, coming) < len(coming)

    def _spending_rate(self, stock: str) -> float:
        rates: dict[tuple[str, ...], float] = {}
        for recipe in reversed(self.ranking):
            makers = sum(kind in recipe.actors for kind in self.kinds) or (
                recipe is self.ranking[0] and self._worth_a_producer()
            )
            rates[recipe.actors] = makers * recipe.costs.get(stock, 0) / self.shop.frames(recipe)
        return sum(rates.values()) or 1e-9

    def _can_make(self, recipe: Recipe) -> bool:
        return any(kind in self.kinds for kind in recipe.actors) and self._has(recipe.requires)

    def _has(self, counts: dict[tuple[str, str], float]) -> bool:
        return all(len(self.state.ready(owner, kind)) >= n for (kind, owner), n in counts.items())

"""Events that make an entity, or that yield a stock, in the form that a scheduler needs."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from drillmaster.kb.events import Event, Knowledge
from drillmaster.kb.relations import Command, Id, Relation
from drillmaster.kb.schema import Schema, Signature
from drillmaster.kb.state import Point
from drillmaster.priors.rts.vocabulary import is_making, is_using_up

Counts = dict[tuple[str, str], float]  # by type and owner


@dataclass(frozen=True, eq=False)
class Recipe:
    """`product` is the type that is made or, for a source, the stock that each round yields."""

    event: Event
    effect: Relation
    signature: Signature
    schema: Schema

    @cached_property
    def product(self) -> str:
        term = self.effect[1]
        return str(term[1] if term[0] == "count" else term[0])

    @cached_property
    def actors(self) -> tuple[str, ...]:
        return self._types("actor")

    @cached_property
    def targets(self) -> tuple[str, ...]:
        return self._types("entity")

    @cached_property
    def costs(self) -> dict[str, float]:
        return self._stocks("decrease")

    @cached_property
    def gives(self) -> dict[str, float]:
        return self._stocks("increase")

    @cached_property
    def requires(self) -> Counts:
        needs = self.event.preconditions
        return {p.quantity[1:]: p.bound for p in needs if p.quantity[0] == "count" and p.op == ">="}

    @cached_property
    def uses_up(self) -> Counts:
        return {e[1][1:]: e[2] for e in self.event.effects if is_using_up(e)}

    def command(self, actor: Id, target: Id | None, point: Point | None) -> Command:
        named = list(self.event.arguments.values())
        return self.schema.order(self.event.command, actor, target, point, *named[:1])

    def _types(self, kind: str) -> tuple[str, ...]:
        """The types that a parameter is known to work with."""
        return dict(self.event.entities).get(self.signature.variable(kind) or "", ())

    def _stocks(self, way: str) -> dict[str, float]:
        return {
            e[1][0]: e[2]
            for e in self.event.effects
            if e[0] == way and e[1][0] in self.schema.stocks
        }


class Recipes:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.by_product: dict[str, Recipe] = {}
        self.sources: dict[str, Recipe] = {}  # by the stock yielded
        schema = knowledge.schema
        for event in sorted(knowledge.events, key=lambda event: -event.probability):
            signature = schema.command[event.command]
            for effect in event.effects if event.success else ():
                recipe = Recipe(event, effect, signature, schema)
                if effect[0] == "yields":
                    self.sources.setdefault(recipe.product, recipe)
                elif is_making(effect) and not recipe.targets:
                    self.by_product.setdefault(recipe.product, recipe)
        self.workers = tuple(dict.fromkeys(t for s in self.sources.values() for t in s.actors))
        everything = (*self.by_product.values(), *self.sources.values())
        self.involved = {  # the types that any job needs
            kind
            for recipe in everything
            for kind in (*recipe.actors, *recipe.targets, *(kind for kind, _ in recipe.requires))
        }

    def provider(self, stock: str) -> Recipe | None:
        """The cheapest thing to make for a stock that no source yields."""
        givers = [recipe for recipe in self.by_product.values() if stock in recipe.gives]
        return min(givers, key=lambda r: sum(r.costs.values()) / r.gives[stock], default=None)

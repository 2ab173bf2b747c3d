"""The grammar of features: what a condition or an amount may speak of.

It is made from the command's parameters and what their references reach, so no feature names an
entity of the maps that it was learned on.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice, product
from typing import NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import AHEAD, FACED, METRICS, NEARBY, OCCUPANT, UNDERFOOT
from drillmaster.kb.errors import InputError
from drillmaster.kb.schema import (
    HEADINGS,
    SIDES,
    TERRAIN,
    Attribute,
    Kind,
    Predicate,
    Schema,
    Signature,
)
from drillmaster.kb.state import THE
from drillmaster.learner.formulas import combination, difference
from drillmaster.learner.headings import aimed, headings
from drillmaster.learner.protagonists import avatar, protagonists
from drillmaster.learner.scope import Scope, variables
from drillmaster.learner.timeline import Mask

MAX_FACTS = 20_000  # that a command's parameters can fill
MAX_ENTITIES = 12
MAX_PAIRED = 24  # numbers, among which all differences are offered
MAX_RANGES = 6  # numbers, which are set against a distance
MANY_STOCKS = 8  # from which on the player's numbers are not compared with each other

# Costs in nats, before that of choosing among the features that have the same one.
TYPE, FACT, RELATION, NAME, NUMBER, PLACE, DIFFERENCE, COORDINATE = (
    0.2,
    0.5,
    0.6,
    1.0,
    1.1,
    1.2,
    2.0,
    4.0,
)
ALIKE = 3.0  # more for two entities being of one type, which small maps often make a stand-in
REFERENCE, ONLY_ONE = 1.0, 0.7  # more for each step through an attribute, and for `(the TYPE)`
COMPASS = 2.5  # for the way that an entity faces, on which few rules hang
FACING = 0.1  # and for what an entity faces, or stands on


class Feature(NamedTuple):
    term: t.Term
    kind: Kind
    cost: float


class Entity(NamedTuple):
    term: t.Term
    type: str = t.ANY
    cost: float = 0.0


class Place(NamedTuple):
    x: t.Term
    y: t.Term
    entity: t.Term | None = None  # that stands there
    cost: float = 0.0


@dataclass(frozen=True, eq=False)
class Grammar:
    """With a `focus`, it offers only the features that speak of that variable."""

    scope: Scope
    roots: tuple[Entity, ...]
    given: tuple[Feature, ...] = ()  # the parameters that are not entities
    points: tuple[Place, ...] = ()
    focus: t.Var | None = None
    has_numbers: bool = True
    absent: frozenset[t.Term] = frozenset()  # references that are not worth following

    @classmethod
    def of(cls, scope: Scope, signature: Signature) -> Grammar:
        timeline, schema = scope.timeline, scope.timeline.schema
        kinds: dict[str, Kind] = {"type": "name", "choice": "name", "number": "number"}
        named = [(t.Var(p.variable), p) for p in signature.parameters]
        roots = [Entity(v, p.type) for v, p in named if p.kind in ("actor", "entity")]
        roots += [Entity(t.Const(name), kind) for name, kind in schema.constants.items()]
        if not timeline.watched:
            roots += [Entity(t.Const(schema.player)), *_only_ones(scope, roots)]
        x, y = ([v for v, p in named if p.kind == axis] for axis in "xy")
        given = (Feature(v, kinds[p.kind], TYPE) for v, p in named if p.kind in kinds)
        grammar = cls(scope, tuple(roots), tuple(given), tuple(map(Place, x, y)))
        if pointed := tuple(grammar._pointed(signature)):
            return replace(grammar, points=(*grammar.points, *pointed))
        return grammar

    def _pointed(self, signature: Signature) -> Iterator[Place]:
        """Where a choice says which way someone steps: the cell that way, and the one beyond."""
        for choice in (parameter for parameter in signature.parameters if parameter.choices):
            ways = headings(self.scope.timeline, signature.name, choice)
            movers = [place for place in self.places if place.entity][:1] if ways else []
            for place, reach in product(movers, (1, 2)):
                x, y = aimed(self.scope.timeline, signature, choice, place[:2], reach)
                yield Place(x, y, None, (reach - 1) / 2)

    def for_rows(self, rows: Mask) -> Grammar:
        """Without the references that lead to no one in these rows."""
        ids, value = self.scope.timeline.ids, self.scope.value
        reached = (e.term for e in self.entities[len(self.roots) :])
        return replace(
            self, absent=frozenset(e for e in reached if not np.isin(value(e)[rows], ids).any())
        )

    def with_variable(
        self, scope: Scope, variable: t.Var, kind: str, alone: bool = False
    ) -> Grammar:
        roots = (*self.roots, Entity(variable, kind))
        return replace(self, scope=scope, roots=roots, focus=variable if alone else None)

    def on(self, scope: Scope) -> Grammar:
        return replace(self, scope=scope)

    def fresh(self, name: str) -> t.Var:
        variable = t.Var(name)
        return self.fresh(f"{name}2") if variable in self.scope.bindings else variable

    @property
    def schema(self) -> Schema:
        return self.scope.timeline.schema

    @cached_property
    def entities(self) -> list[Entity]:
        """The roots, and what one or two references lead to from them."""
        found, latest, timeline = [*self.roots, *self._met], self.roots, self.scope.timeline
        for _ in range(1 if self.focus else 2):
            steps = product(latest, timeline.references)
            reached = (
                Entity(
                    t.Fluent(name, (e.term,)),
                    t.ANY,
                    e.cost + REFERENCE * (1 + 2 * (e.term == self.focus)),
                )
                for e, name in steps
            )
            latest = tuple(
                e
                for e in reached
                if e.term not in self.absent
                and np.isin(self.scope.value(e.term), timeline.ids).any()
            )
            found += latest
        return [*found, *self._through_cells()][: len(self.roots) + MAX_ENTITIES]

    def _through_cells(self) -> Iterator[Entity]:
        """What the occupant of the cell aimed at refers to, as a portal does to its exit."""
        timeline = self.scope.timeline
        if timeline.watched or self.focus or not is_overhead(self.schema):
            return
        player = avatar(timeline)
        x, y = (t.Fluent(axis, (player,)) for axis in self.schema.position)
        for cell, name in product(
            self.points[:1] or _beside(Place(x, y, player)), timeline.references
        ):
            term = t.Fluent(name, (t.Fluent(OCCUPANT, cell[:2]),))
            if term not in self.absent and np.isin(self.scope.value(term), timeline.ids).any():
                yield Entity(term, t.ANY, cell.cost + REFERENCE)

    @cached_property
    def is_facing(self) -> bool:
        """Whether the command names nothing, and its player has faced some entity."""
        named = (*(e.term for e in self.roots), *(point.x for point in self.points))
        return bool(self._faced) and not any(isinstance(term, t.Var) for term in named)

    @cached_property
    def _faced(self) -> list[Entity]:
        timeline = self.scope.timeline
        roots = self.roots if FACED in timeline.definitions else ()
        found = (
            Entity(t.Fluent(FACED, (root.term,)), t.ANY, root.cost + FACING)
            for root in roots
            if root.term != self.focus and self._is_known(t.Fluent(AHEAD[0], (root.term,)))
        )
        return [e for e in found if np.isin(self.scope.value(e.term), timeline.ids).any()]

    @cached_property
    def _met(self) -> list[Entity]:
        """What the roots face or, in a game without a facing, what the player stands on."""
        if (timeline := self.scope.timeline).watched or not is_overhead(self.schema):
            return self._faced
        term = t.Fluent(UNDERFOOT, (avatar(timeline),))
        is_met = np.isin(self.scope.value(term), timeline.ids).any()
        return [Entity(term, t.ANY, FACING)] if is_met else []

    @cached_property
    def places(self) -> list[Place]:
        axes = self.schema.position
        own = (
            Place(t.Fluent(axes[0], (e.term,)), t.Fluent(axes[1], (e.term,)), e.term, e.cost)
            for e in self.entities
            if axes and e not in self._met
        )
        return [*filter(self._is_on_map, own), *self.points]

    @cached_property
    def facts(self) -> list[Feature]:
        return [f for p in self.schema.predicates if not p.numeric for f in self._filled(p)]

    @cached_property
    def attributes(self) -> list[Feature]:
        """Functions too. Those that never have a value here are left out."""
        timeline = self.scope.timeline
        found = [f for p in self.schema.predicates if p.numeric for f in self._filled(p)]
        for entity in self.entities if not timeline.watched else ():
            found.append(Feature(t.Fluent(t.TYPE, (entity.term,)), "name", TYPE + 2 * entity.cost))
            for each in self._telling:
                kind = "entity" if each.name in timeline.references else each.kind
                cost = {"flag": FACT, "number": NUMBER}.get(kind, NAME)
                cost = COORDINATE if each.name in self.schema.position else cost
                cost = COMPASS if each.role == "facing" else cost
                found.append(Feature(t.Fluent(each.name, (entity.term,)), kind, cost + entity.cost))
        found += [Feature(entity.term, "entity", FACT + entity.cost) for entity in self._met]
        known = ~np.isnan(self.scope.values([feature.term for feature in found]))
        return [*(found[at] for at in np.flatnonzero(known.any(axis=1))), *self.given]

    @cached_property
    def _telling(self) -> list[Attribute]:
        """The attributes on which something may depend."""
        idle = {"milestone", "deadline"}
        idle |= {"sight", "visible", "over"} if has_window(self.schema) else set()
        return [each for each in self.schema.attributes if each.role not in idle]

    @cached_property
    def numbers(self) -> list[Feature]:
        """What an amount may be made of, the simplest first."""
        found = [feature for feature in self.attributes if feature.kind == "number"]
        found += [
            Feature(axis, "number", COORDINATE + point.cost)
            for point in self.points
            for axis in point[:2]
        ]
        ahead = product(self.roots, AHEAD if "facing" in self.schema.role else ())
        # They come first, and so win a tie: who has only faced east has not shown which y is meant.
        found[:0] = (
            Feature(t.Fluent(name, (root.term,)), "number", COORDINATE + root.cost)
            for root, name in ahead
        )
        for a, b in product(self.entities, repeat=2):
            figures = (f.name for f in self.schema.figures if f.role != "over_time" and a != b)
            found += [
                Feature(t.Fluent(name, (a.term, b.term)), "number", PLACE + a.cost + b.cost)
                for name in figures
            ]
        return sorted(
            (f for f in found if self._is_known(f.term)), key=lambda feature: feature.cost
        )

    @cached_property
    def spans(self) -> list[Feature]:
        """The distances that a command bridges: between its first place and the others that it names."""
        named = [p for p in self.places if isinstance(p.entity or p.x, t.Var)]
        ends = [*(p for p in self.places if p.entity and p.cost < REFERENCE), *named][:1]
        metrics = [name for name in METRICS if name in self.scope.timeline.definitions]
        return [
            Feature(self._distance(metric, a, b), "number", PLACE + DIFFERENCE + a.cost)
            for a, b, metric in product(ends, named, metrics)
            if a != b and a.entity and not self.focus
        ]

    @cached_property
    def relations(self) -> list[Feature]:
        """That two terms stand for one entity, or have one name for their value."""
        valued = [f for f in self.attributes if f.kind in ("name", "entity")]
        entities = [
            Feature(e.term, "entity", NAME + e.cost - REFERENCE * bool(e.cost))
            for e in self.entities
        ]
        found = list({feature.term: feature for feature in (*entities, *valued)}.values())
        values = self.scope.values([feature.term for feature in found])
        return [
            Feature(
                t.Compare("=", a.term, b.term),
                "flag",
                _pair_cost(RELATION + ALIKE * _is_type(a.term) * _is_type(b.term), a, b, NAME),
            )
            for (i, a), (j, b) in combinations(enumerate(found), 2)
            if a.kind == b.kind and (values[i] == values[j]).any()
        ]

    @cached_property
    def features(self) -> list[Feature]:
        found = [*self.facts, *self.attributes, *self.numbers, *self.relations]
        found += [
            *self._differences(),
            *(self._matches() if self.has_numbers else ()),
            *self._terrain(),
            *self._geometry(),
            *self._neighbours(),
            *self._meetings(),
            *self._families(),
            *self._links(),
        ]
        found = [f for f in found if self.has_numbers or f.kind != "number"]
        if has_window(self.schema):
            found = [f for f in found if not self._is_absolute(f.term)]
        elif self.is_facing:
            found = [f for f in found if not self._is_coordinate(f.term)]
        return [f for f in found if self.focus is None or self.focus in variables(f.term)]

    def _is_absolute(self, term: t.Term) -> bool:
        """Whether it tells where on the map something is."""
        return self._is_coordinate(term) or any(t.Fluent(side) in t.nodes(term) for side in SIDES)

    def _is_coordinate(self, term: t.Term) -> bool:
        return getattr(term, "symbol", None) in (*self.schema.position, *AHEAD)

    def cells(self, place: Place) -> list[Place]:
        return [place, *self._ahead(place), *_beside(place)]

    def _ahead(self, place: Place) -> list[Place]:
        """The cell that its entity faces, if it faces any."""
        if place.entity is None or "facing" not in self.schema.role:
            return []
        x, y = (t.Fluent(name, (place.entity,)) for name in AHEAD)
        return [Place(x, y, None, place.cost)] * self._is_known(x)

    def _compass(self, place: Place) -> list[Place]:
        """A player who acts on what it faces does not go by the compass; creatures around it may."""
        return [] if self.is_facing and not has_window(self.schema) else _beside(place)

    def _filled(self, predicate: Predicate) -> list[Feature]:
        slots = [
            [e for e in self.entities if fits(self.schema, e.type, p.type)]
            for p in predicate.parameters
        ]
        choices = list(islice(product(*slots), MAX_FACTS + 1))
        if len(choices) > MAX_FACTS:
            raise InputError(
                f"a command can fill {predicate.name} in over {MAX_FACTS:,} ways; add types"
            )
        kind: Kind = "number" if predicate.numeric else "flag"
        cost = NUMBER if predicate.numeric else FACT
        return [
            Feature(
                t.Fluent(predicate.name, tuple([e.term for e in chosen])),
                kind,
                cost + sum([e.cost for e in chosen]),
            )
            for chosen in choices
        ]

    def _differences(self) -> Iterator[Feature]:
        plain = [feature for feature in self.numbers if feature.cost < COORDINATE]
        if self.focus:
            plain.sort(key=lambda feature: self.focus not in variables(feature.term))
        own = (t.Const(self.schema.player),) if len(self.schema.stocks) >= MANY_STOCKS else None
        for a, b in combinations(plain[:MAX_PAIRED], 2):
            if own and getattr(a.term, "args", ()) == getattr(b.term, "args", ()) == own:
                continue
            yield Feature(
                difference(a.term, b.term), "number", _pair_cost(DIFFERENCE, a, b, NUMBER)
            )

        for span, number in product(self.spans, plain[:MAX_RANGES]):  # a range, or fuel
            yield Feature(difference(number.term, span.term), "number", number.cost + span.cost)

    def _matches(self) -> Iterator[Feature]:
        """That two entities have the same value of one number, as in being on the same floor."""
        own = [f.term for f in self.numbers if f.cost == NUMBER and isinstance(f.term, t.Fluent)]
        for a, b in combinations(own[:MAX_PAIRED], 2):
            if a.symbol == b.symbol:
                yield Feature(t.Compare("=", a, b), "flag", RELATION)

    def _families(self) -> Iterator[Feature]:
        timeline = self.scope.timeline
        for entity, family in product(self.entities, [] if timeline.watched else timeline.families):
            kind = t.Fluent(t.TYPE, (entity.term,))
            yield Feature(
                t.Or(tuple(t.Compare("=", kind, t.Const(name)) for name in family)),
                "flag",
                (NAME if self.focus else TYPE) + entity.cost,
            )

    def _links(self) -> Iterator[Feature]:
        """An entity with two references of one kind joins what they point to, from either side."""
        timeline, value = self.scope.timeline, self.scope.value
        pairs = [
            (f, g)
            for f, g in combinations(timeline.references, 2)
            if timeline.holders(f) == timeline.holders(g)
        ]
        for (f, g), link in product(
            pairs, [root for root in self.roots if self.focus in (None, root.term)]
        ):
            ends = t.Fluent(f, (link.term,)), t.Fluent(g, (link.term,))
            if np.isin(value(ends[0])[value(ends[0]) == value(ends[1])], timeline.ids).any():
                continue  # a link does not join a thing to itself
            others = [
                e for e in self.entities if link.term not in t.nodes(e.term) and e.cost <= REFERENCE
            ]
            others = [e for e in others if all((value(e.term) == value(end)).any() for end in ends)]
            for a in others:
                yield Feature(
                    t.Or(tuple(t.Compare("=", end, a.term) for end in ends)), "flag", RELATION + 0.1
                )
            for pair in combinations([e.term for e in others], 2):
                ways = (
                    t.And(tuple(t.Compare("=", *sides) for sides in zip(ends, order, strict=True)))
                    for order in (pair, pair[::-1])
                )
                yield Feature(t.Or(tuple(ways)), "flag", RELATION - 0.2)

    def _meetings(self) -> Iterator[Feature]:
        """That two entities stand in one relation to a third, as in being at the same place."""
        third = self.fresh("?shared")
        for predicate in self.schema.predicates:
            if predicate.numeric or len(predicate.parameters) != 2:
                continue
            first, second = (parameter.type for parameter in predicate.parameters)
            for a, b in combinations(
                [e for e in self.roots if fits(self.schema, e.type, first)], 2
            ):
                both = t.And(tuple(t.Fluent(predicate.name, (e.term, third)) for e in (a, b)))
                yield Feature(t.Exists(third, second, both), "flag", DIFFERENCE + a.cost + b.cost)

    def _terrain(self) -> Iterator[Feature]:
        for place in self.places:
            cells = (place, *self._ahead(place), *self._compass(place))
            for cell in cells if self.schema.terrain else ():
                is_faced = getattr(cell.x, "symbol", "") in AHEAD
                cost = FACT + FACING if is_faced else NAME
                yield Feature(t.Fluent(TERRAIN, cell[:2]), "name", cost + cell.cost)
            if place.entity is None and self.schema.terrain:
                yield Feature(t.Fluent(OCCUPANT, place[:2]), "entity", FACT + place.cost)
            if any(place.entity == root.term for root in self.roots) and self.schema.terrain:
                yield from self._surroundings(place)
            for axis, side in zip(place[:2], SIDES, strict=True):
                yield Feature(difference(t.Fluent(side), axis), "number", COORDINATE)

    def _surroundings(self, place: Place) -> Iterator[Feature]:
        assert place.entity
        for kind in self.schema.terrain:
            near = t.Fluent(NEARBY, (place.entity, t.Const(kind)))
            yield Feature(near, "flag", PLACE + REFERENCE + place.cost)
        for cell in self._compass(place):
            yield Feature(t.Fluent(OCCUPANT, cell[:2]), "entity", NAME + cell.cost)

    def _geometry(self) -> Iterator[Feature]:
        definitions = self.scope.timeline.definitions
        for a, b in combinations(self.places, 2):
            cost = PLACE + a.cost + b.cost
            for metric in (name for name in METRICS if name in definitions and a.entity):
                yield Feature(self._distance(metric, a, b), "number", cost)
            for ours, theirs in () if has_window(self.schema) else zip(a[:2], b[:2], strict=True):
                yield Feature(difference(theirs, ours), "number", cost + DIFFERENCE)
            near = [a, *self._ahead(a), *(() if has_window(self.schema) else self._compass(a))]
            for cell, other in [*product(near, [b]), *product(self._ahead(b), [a])]:
                meets = t.And((t.Compare("=", other.x, cell.x), t.Compare("=", other.y, cell.y)))
                yield Feature(meets, "flag", PLACE + cell.cost + other.cost)

    def _neighbours(self) -> Iterator[Feature]:
        """That something of a type stands beside the first argument that has a place."""
        timeline, other = self.scope.timeline, self.fresh("?near")
        centres = [place.entity for place in self.places if isinstance(place.entity, t.Var)]
        if centres and not self.focus and "chebyshev" in timeline.definitions:
            beside = t.Compare("<=", t.Fluent("chebyshev", (centres[0], other)), t.ONE)
            for kind in timeline.holders(self.schema.position[0]):
                yield Feature(t.Exists(other, kind, beside), "flag", PLACE + REFERENCE)

    def _distance(self, metric: str, a: Place, b: Place) -> t.Term:
        """To a point, it has to be spelt out."""
        other = t.Var("?point")
        named = t.Fluent(metric, (a.entity or other, b.entity or other))
        there = {t.Fluent(axis, (other,)): b[at] for at, axis in enumerate(self.schema.position)}
        body = self.scope.timeline.definitions[metric].applied(named)
        return named if b.entity else t.replaced(body, there)  # type: ignore[arg-type]

    def _is_on_map(self, place: Place) -> bool:
        """A game may park what is carried or spent at one point beyond the edge."""
        x = self.scope.value(place.x)
        return self._is_known(place.x) and not np.nanmin(x) == np.nanmax(x) < 0

    def _is_known(self, term: t.Term) -> bool:
        return not np.isnan(self.scope.value(term)).all()


def has_window(schema: Schema) -> bool:
    """Whether the player sees only the cells around it."""
    return bool(schema.terrain) and {"sight", "visible"} <= schema.role.keys()


def has_edges(schema: Schema) -> bool:
    """Whether steps go along the axes, so that the map's edge may stop one."""
    return bool(schema.position) and "facing" not in schema.role


def is_overhead(schema: Schema) -> bool:
    """Whether the game has cells and no facing, so that it is all told from above."""
    return bool(schema.terrain) and has_edges(schema)


def ceiling(fluent: t.Fluent, schema: Schema) -> t.Fluent | None:
    """The one that the schema declares."""
    attribute = schema.attribute.get(fluent.symbol)
    limit = attribute.limit if attribute and attribute.capped else None
    return t.Fluent(limit, fluent.args) if limit else None


def fits(schema: Schema, kind: str, slot: str) -> bool:
    return kind == t.ANY or schema.is_a(kind, slot)


def _beside(place: Place) -> list[Place]:
    x, y, cost = [(1, place.x)], [(1, place.y)], place.cost + REFERENCE
    steps = HEADINGS.values() if place.entity else ()
    return [Place(combination(x, dx), combination(y, dy), None, cost) for dx, dy in steps]


def _only_ones(scope: Scope, named: list[Entity]) -> Iterator[Entity]:
    """The entity of a type that has just one on every map, if several commands have changed it."""
    for kind in protagonists(scope.timeline):
        term = t.Fluent(THE, (t.Const(kind),))
        if not any((scope.value(term) == scope.value(e.term)).all() for e in named):
            yield Entity(term, kind, ONLY_ONE)


def _is_type(term: t.Term) -> bool:
    return isinstance(term, t.Fluent) and term.symbol == t.TYPE


def _pair_cost(cost: float, a: Feature, b: Feature, plain: float) -> float:
    """The references of both count, and so does a pair of different attributes."""
    symbols = {getattr(feature.term, "symbol", None) for feature in (a, b)} - {None}
    return round(
        cost + max(0, a.cost - plain) + max(0, b.cost - plain) + 0.5 * (len(symbols) > 1), 3
    )

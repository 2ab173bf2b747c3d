"""The grammar's terms and conditions, over the entities that a rule can speak of so far.

A production raises DeadEnd if the game has nothing for it to use, and the rule is drawn again.
"""

from .semantics import Param
from .vocabulary import HEADINGS, NOTHING, PLAYER

MAX_ENTITIES = 3  # parameters of a command


class DeadEnd(Exception):
    pass


class Draft:
    """A rule being written."""

    def __init__(self, words, rng, command=True):
        self.words, self.rng = words, rng
        self.params, self.needs, self.written = [], [], []
        self.scope = {PLAYER: PLAYER}  # terms, with their sorts
        self.agent = PLAYER
        if words.agent != PLAYER and command:
            self.agent = self.param("actor", words.agent)
            self.scope[self.agent] = words.agent

    def pick(self, options):
        if not (options := list(options)):
            raise DeadEnd
        return self.rng.choice(options)

    def maybe(self, chance):
        return self.rng.random() < chance

    def one_of(self, weights, *arguments):
        """The result of one of the productions, trying others after a dead end."""
        weights = dict(weights)
        while weights:
            [production] = self.rng.choices(list(weights), list(weights.values()))
            saved = list(self.params), list(self.needs), list(self.written), dict(self.scope)
            try:
                return production(self, *arguments)
            except DeadEnd:
                self.params, self.needs, self.written, self.scope = saved
                del weights[production]
        raise DeadEnd

    def param(self, kind, over=None):
        if kind != "entity" and any(p.kind == kind for p in self.params):
            raise DeadEnd
        self.params.append(Param(f"?{'abcdfghij'[len(self.params)]}", kind, over))
        return self.params[-1].variable

    def fields(self, kind, sort=None):
        """The fields of one argument, but for those of space."""
        return [
            f
            for f in self.words.fields
            if f.kind == kind and len(f.sorts) == 1 and sort in (None, *f.sorts)
            if f.role in (None, "stock", "life")
        ]

    def relations(self):
        return [
            f
            for f in self.words.fields
            if f.kind == "flag" and len(f.sorts) != 1 and f.role is None
        ]

    def known(self, sort, but=()):
        return [term for term, its in self.scope.items() if its == sort and term not in but]

    def entity(self, sort, but=()):
        """A term of the sort: one in scope, what a field of one points to, or a new parameter."""
        known = self.known(sort, but)
        if sort == PLAYER or (known and self.maybe(0.9)):
            return self.pick(known)
        pointers = [
            (f, (f.name, holder))
            for f in self.words.fields
            if f.target == sort
            for holder in self.known(*f.sorts)
            if isinstance(holder, str) and (f.name, holder) not in self.scope
        ]
        if pointers and not known and self.maybe(0.4):
            field, term = self.pick(pointers)
            self.needs += [("!=", term, NOTHING)] if field.optional else []
        elif sum(p.kind in ("actor", "entity") for p in self.params) < MAX_ENTITIES:
            term = self.param("entity", sort)
            self.needs += [("!=", term, other) for other in self.known(sort)]
        else:
            raise DeadEnd
        self.scope[term] = sort
        return term

    def fluent(self, field):
        arguments = []
        for sort in field.sorts:
            arguments.append(self.entity(sort, arguments))
        return (field.name, *arguments)

    def numbers(self):
        """The numeric fluents in scope, with their fields."""
        found = [(f, (f.name, t)) for t, s in self.scope.items() for f in self.fields("number", s)]
        return found + [
            (f, (f.name, a, b))
            for f in self.words.fields
            if f.kind == "number" and f.predicate
            for a in self.known(f.sorts[0])
            for b in self.known(f.sorts[1], [a])
        ]

    def signed(self, condition, chance=0.35):
        return negated(condition) if self.maybe(chance) else condition

    def simple(self, term, sort):
        """A condition on one entity."""
        return self.one_of(
            {is_flagged: 4, has_name: 2, has_enough: 3, is_empty: 1, is_a: 1}, term, sort
        )

    def link(self, term, sort):
        """A relation between the entity and another in scope."""
        others = [(t, s) for t, s in self.scope.items() if t != term]
        links = {points: 5, in_relation: 5, same_name: 4, outweighs: 1, is_near: 4}
        return self.one_of(links, term, sort, others)

    def literal(self):
        term, sort = self.pick(self.scope.items())
        return self.one_of({Draft.simple: 3, Draft.link: 2, is_so: 1}, term, sort)

    def condition(self):
        return self.one_of({Draft.literal: 6, either: 1.5, quantified: 2.5, on_terrain: 0.5})


def negated(condition):
    opposite = {"=": "!=", "!=": "=", ">=": "<", "<": ">=", "<=": ">", ">": "<="}
    if condition[0] in opposite:
        return (opposite[condition[0]], *condition[1:])
    return condition[1] if condition[0] == "not" else ("not", condition)


def is_flagged(d, term, sort):
    return d.signed((d.pick(d.fields("flag", sort)).name, term), 0.5)


def has_name(d, term, sort):
    field = d.pick(d.fields("name", sort))
    return d.signed(("=", (field.name, term), d.pick(field.values)))


def has_enough(d, term, sort):
    field = d.pick(d.fields("number", sort))
    return d.signed((">=", (field.name, term), d.pick(field.values[1:5])), 0.25)


def is_empty(d, term, sort):
    field = d.pick(f for f in d.fields("entity", sort) if f.optional)
    return d.signed(("=", (field.name, term), NOTHING))


def is_a(d, term, sort):
    types = d.words.sorts[sort]
    return d.signed(("=", ("type", term), d.pick(types if len(types) > 1 else ())))


def is_so(d, term, sort):
    return d.signed((d.pick(f for f in d.relations() if not f.sorts).name,))


def points(d, term, sort, others):
    pairs = [((term, sort), other) for other in others]
    return d.pick(
        ("=", (f.name, holder), target)
        for (holder, its), (target, wanted) in pairs + [pair[::-1] for pair in pairs]
        for f in d.fields("entity", its)
        if f.target == wanted and target != (f.name, holder)
    )


def in_relation(d, term, sort, others):
    field = d.pick(f for f in d.relations() if sort in f.sorts)
    own = d.pick(at for at, its in enumerate(field.sorts) if its == sort)
    arguments = []
    for at, wanted in enumerate(field.sorts):
        fitting = [t for t, s in others if s == wanted and t not in arguments]
        arguments.append(term if at == own else d.pick(fitting))
    return d.signed((field.name, *arguments), 0.15)


def _compared(d, op, kind, term, sort, others):
    own = d.pick(d.fields(kind, sort))
    other = d.pick((f.name, t) for t, s in others for f in d.fields(kind, s))
    return (op, (own.name, term), other)


def same_name(d, term, sort, others):
    return d.signed(_compared(d, "=", "name", term, sort, others), 0.15)


def outweighs(d, term, sort, others):
    return _compared(d, d.pick([">=", ">", "<=", "<"]), "number", term, sort, others)


def is_near(d, term, sort, others):
    words = d.words
    if sort not in (*words.located, words.place):
        raise DeadEnd
    located = [t for t, s in others if s in words.located]
    other = d.agent if d.agent in located else d.pick(located)
    if sort == words.place:
        return d.pick(each for each in [is_at(words, other, term)] if term != (words.at, other))
    if words.space == "links":
        if words.at in words.facts:
            return ("exists", "?p", words.place, (words.at, other, "?p"), (words.at, term, "?p"))
        return ("=", (words.at, term), (words.at, other))
    if words.facing and d.scope[other] == words.agent and d.maybe(0.5):
        return on_cell(words, term, ahead(words, other))
    gaps = [("abs", ("-", (axis, term), (axis, other))) for axis in (words.x, words.y)]
    return ("<=", (d.pick(["+", "max"]), *gaps), d.pick([1, 1, 2]))


def is_at(words, term, place):
    return (words.at, term, place) if words.at in words.facts else ("=", (words.at, term), place)


def cell_of(words, term):
    return (words.x, term), (words.y, term)


def on_cell(words, term, cell):
    return ("and", *(("=", own, at) for own, at in zip(cell_of(words, term), cell, strict=True)))


def ahead(words, term, way=None, names=tuple(HEADINGS)):
    """The cell beside the entity: the one it faces, or the one that `way` names."""
    way = way or (words.facing, term)
    return tuple(
        ("+", own, ("table", way, *zip(names, steps, strict=True)))
        for own, steps in zip(
            cell_of(words, term), zip(*HEADINGS.values(), strict=True), strict=True
        )
    )


def either(d):
    return ("or", d.literal(), d.literal())


def quantified(d):
    sort = d.pick(d.words.things)
    claim = d.simple("?q", sort)
    given = d.link("?q", sort) if d.maybe(0.75) else None
    parts = [part for part in (given, claim if not given or d.maybe(0.6) else None) if part]
    return d.pick(
        [
            ("exists", "?q", sort, *parts),
            ("exists", "?q", sort, *parts),
            ("not", ("exists", "?q", sort, *parts)),
            ("forall", "?q", sort, given or ("and",), claim),
            (d.pick([">=", "<"]), ("count", "?q", sort, parts[0]), 2),
        ]
    )


def on_terrain(d):
    words = d.words
    term = d.pick(d.known(words.agent) if words.terrain else ())
    cell = ahead(words, term) if words.facing else cell_of(words, term)
    return ("=", ("terrain", *cell), d.pick(words.terrain if words.facing else words.passable))

"""The grammar's effects. Each returns a list, and may add the needs that a designer would add."""

from .conditions import DeadEnd, ahead, cell_of, is_near, negated
from .vocabulary import NOTHING


def claim(d, fields):
    """One of the fields, which nothing else in the rule may then change."""
    field = d.pick(f for f in fields if not f.fixed and f.name not in d.written)
    d.written.append(field.name)
    return field


def cap_of(field, fluent):
    if field.cap is None:
        return ()
    return ((field.cap, *fluent[1:]) if isinstance(field.cap, str) else field.cap,)


def amount(d, fluent):
    def constant(d):
        return d.pick([1, 1, 2, 2, 3, 4])

    def figure(d):
        return d.pick(term for f, term in d.numbers() if f.fixed and term[0] != fluent[0])

    def other(d):
        return d.pick(term for _, term in d.numbers() if term[0] != fluent[0])

    def formula(d):
        first = figure(d)
        if d.maybe(0.5):
            return (d.pick("+*"), first, 2)
        second = d.pick(term for _, term in d.numbers() if term[0] not in (fluent[0], first[0]))
        return d.pick([("+", first, second), ("max", 0, ("-", second, first))])

    return d.one_of({constant: 6, figure: 3, other: 0.5, formula: 1})


def varied(d, how, fluent, *limit):
    """A change by an amount, which may hang on a condition."""
    usual = (how, fluent, amount(d, fluent), *limit)
    if d.maybe(0.8):
        return [usual]
    condition, special = d.literal(), (how, fluent, d.pick([2, 3, 5]), *limit)
    return [("when", condition, special), ("when", negated(condition), usual)]


def change(d, term, sort):
    """A plain change to one entity, which needs nothing."""

    def flag(d):
        return [("set", (claim(d, d.fields("flag", sort)).name, term), d.pick([0, 1]))]

    def name(d):
        field = claim(d, d.fields("name", sort))
        others = [(f.name, t) for t, s in d.scope.items() for f in d.fields("name", s) if t != term]
        return [("set", (field.name, term), d.pick(others if d.maybe(0.5) else field.values))]

    def number(d):
        field = claim(d, d.fields("number", sort))
        fluent = (field.name, term)
        if d.maybe(0.5):
            return [("add", fluent, amount(d, fluent), *cap_of(field, fluent))]
        return [("take", fluent, amount(d, fluent), 0)]

    def release(d):
        field = claim(d, [f for f in d.fields("entity", sort) if f.optional])
        return [("set", (field.name, term), NOTHING)]

    return d.one_of({flag: 4, name: 1, number: 3, release: 1, lambda d: vanish(d, term, sort): 1})


def vanish(d, term, sort):
    if sort not in d.words.mortal or d.words.existence in d.written:
        raise DeadEnd
    d.written.append(d.words.existence)
    return [("set", (d.words.existence, term), 0)]


def plain(d):
    return change(d, *d.pick(d.scope.items()))


def switch(d):
    """Sets, ends or toggles a flag or a fact."""
    fluent = d.fluent(claim(d, d.fields("flag") + 2 * d.relations()))
    if d.maybe(0.15):
        return [("when", fluent, ("set", fluent, 0)), ("when", ("not", fluent), ("set", fluent, 1))]
    value = d.pick([0, 1, 1])
    d.needs += [("not", fluent) if value else fluent] if d.maybe(0.6) else []
    return [("set", fluent, value)]


def hand_over(d):
    """Moves a fact from one entity to another."""
    field = claim(d, [f for f in d.relations() if len(f.sorts) == 2])
    old = d.fluent(field)
    new = (*old[:2], d.entity(field.sorts[1], old[1:]))
    d.needs += [old, ("not", new)]
    return [("set", old, 0), ("set", new, 1)]


def attach(d):
    field = claim(d, d.fields("entity"))
    fluent = d.fluent(field)
    target = d.entity(field.target, [fluent])
    if target == fluent:
        raise DeadEnd
    d.needs += [("=", fluent, NOTHING)] if field.optional and d.maybe(0.8) else []
    return [("set", fluent, target)]


def detach(d):
    field = claim(d, [f for f in d.fields("entity") if f.optional])
    fluent = d.fluent(field)
    target = d.entity(field.target)
    d.needs += [("=", fluent, target)] if target != fluent else []
    return [("set", fluent, NOTHING)]


def choose(d):
    field = claim(d, d.fields("name"))
    return [("set", d.fluent(field), d.param("choice", field.values))]


def gain(d):
    field = claim(d, d.fields("number"))
    fluent = d.fluent(field)
    cap = cap_of(field, fluent)
    if cap and d.maybe(0.25):
        return [("set", fluent, *cap)]
    return varied(d, "add", fluent, *cap)


def pay(d):
    fluent = d.fluent(claim(d, d.fields("number")))
    price = amount(d, fluent)
    d.needs.append((">=", fluent, price))
    return [("take", fluent, price)]


def transfer(d):
    source = d.fluent(claim(d, d.fields("number")))
    field = claim(d, d.fields("number"))
    sink = d.fluent(field)
    moved = d.param("number", (1, 2, 3, 4, 5)) if d.maybe(0.7) else source
    d.needs.append((">=", source, 1 if moved == source else moved))
    gained = ("*", moved, 2) if d.maybe(0.25) else moved
    return [("take", source, moved), ("add", sink, gained, *cap_of(field, sink))]


def damage(d):
    field = d.pick(f for f in d.fields("number") if f.role == "life" and f.name not in d.written)
    d.written.append(field.name)
    life = d.fluent(field)
    death = vanish(d, life[1], *field.sorts)
    blows = varied(d, "take", life, 0)
    if len(blows) == 1:
        return [*blows, ("when", ("<=", life, blows[0][2]), *death)]
    return [(*when, ("when", ("<=", life, when[2][2]), *death)) for when in blows]


def consume(d):
    sort = d.pick(d.words.mortal)
    return vanish(d, d.entity(sort), sort)


def create(d, kind=None, sort=None):
    words = d.words
    sort = sort or d.pick(words.mortal)
    if "create" in d.written or words.at in words.facts:
        raise DeadEnd
    d.written.append("create")
    values = {}
    for f in [f for f in words.fields if f.sorts == (sort,) and not (f.predicate or f.by_type)]:
        if f.role in ("x", "y", "at"):
            values[f.name] = (f.name, d.pick(d.known(words.agent)))
        elif f.target:
            values[f.name] = d.pick(d.known(f.target) + [NOTHING] * f.optional)
        else:
            values[f.name] = d.pick(f.values[:3])
    return [("create", kind or d.pick(words.sorts[sort]), *values.items())]


def craft(d):
    """Makes an entity of the type that the command names, at that type's price."""
    sort = d.pick(sort for sort in d.words.things if len(d.words.sorts[sort]) > 1)
    types = d.words.sorts[sort]
    kind, effects = d.param("type", types), []
    for _ in range(d.pick([1, 1, 2])):
        stock = d.fluent(claim(d, [f for f in d.fields("number") if f.role == "stock"]))
        price = ("table", kind, *zip(types, d.rng.sample(range(4), len(types)), strict=True))
        d.needs.append((">=", stock, price))
        effects.append(("take", stock, price))
    return effects + create(d, kind, sort)


def menu(d):
    """Each of a choice's names does a thing of its own."""
    names = d.words.names(d.pick([2, 3]))
    choice = d.param("choice", names)
    return [("when", ("=", choice, name), *plain(d)) for name in names]


def spread(d):
    """Changes entities that the command does not name."""
    sort = d.pick(d.words.things)
    which = d.link("?e", sort) if d.maybe(0.7) else d.simple("?e", sort) if d.maybe(0.5) else None
    effects = change(d, "?e", sort)
    return [("each", "?e", sort, *([("when", which, *effects)] if which else effects))]


def dig(d):
    """Changes the terrain ahead."""
    words = d.words
    if not words.facing or "terrain" in d.written:
        raise DeadEnd
    d.written.append("terrain")
    cell, (old, new) = ("terrain", *ahead(words, d.agent)), d.rng.sample(words.terrain, 2)
    d.needs.append(("=", cell, old))
    return [("set", cell, new)]


def fetch(d):
    """Brings a thing to where the agent is."""
    words = d.words
    if words.space == "none" or words.at in words.facts or "place" in d.written:
        raise DeadEnd
    d.written.append("place")
    thing = d.entity(d.pick(words.things))
    if words.space == "links":
        return [("set", (words.at, thing), (words.at, d.agent))]
    return [
        ("set", *pair) for pair in zip(cell_of(words, thing), cell_of(words, d.agent), strict=True)
    ]


def sometimes(d):
    return [("when", d.literal(), *plain(d))]


def odds(d):
    """A chance: a constant, or one that goes with a number or with a difference."""

    def constant(d):
        return d.pick([0.25, 0.3, 0.5, 0.6, 0.7, 0.75, 0.8])

    def rising(d):
        field, term = d.pick(d.numbers())
        return ("min", 1, ("+", 0.1, ("*", round(0.8 / max(field.values), 2), term)))

    def contest(d):
        field, term = d.pick(d.numbers())
        rival, other = d.pick((f, t) for f, t in d.numbers() if t[1:] != term[1:])
        slope = round(0.5 / max(*field.values, *rival.values), 2)
        return ("max", 0, ("min", 1, ("+", 0.5, ("*", slope, ("-", term, other)))))

    return d.one_of({constant: 4, rising: 1, contest: 1})


def gamble(d, effects):
    """The effects become one outcome of chance, perhaps among others."""
    if d.maybe(0.6):
        return [("chance", (odds(d), *effects))]
    chances = d.pick([(0.5, 0.5), (0.7, 0.3), (0.6, 0.2), (0.4, 0.3), (0.5, 0.25, 0.25)])
    return [("chance", (chances[0], *effects), *((p, *plain(d)) for p in chances[1:]))]


def drift(d):
    """A world event such as hunger, or healing with time."""
    return plain(d) if d.maybe(0.1) else _tick(d)


def _tick(d):
    field = claim(d, d.fields("number", "self"))
    fluent = (field.name, "self")
    return [d.pick([("take", fluent, 1, 0), ("add", fluent, 1, *cap_of(field, fluent))])]


def trigger(d):
    """A world event that waits for a condition."""
    condition, effects = d.condition(), plain(d)
    return [("when", condition, *([("chance", (odds(d), *effects))] if d.maybe(0.25) else effects))]


def stir(d):
    """A world event in which each entity of a sort changes by itself."""
    sort = d.pick(d.words.things)
    which, effects = d.simple("?e", sort), change(d, "?e", sort)
    return [("each", "?e", sort, ("when", which, *effects))]


def answer(d):
    """A world event in which each entity that is near, or roused, wears the agent down."""
    words, agent = d.words, "self" if d.words.agent == "self" else "?u"
    sort = d.pick(words.things)
    d.scope[agent] = words.agent
    fluent = (claim(d, d.fields("number", words.agent)).name, agent)
    near = words.located and d.maybe(0.7)
    which = is_near(d, "?e", sort, [(agent, words.agent)]) if near else d.simple("?e", sort)
    d.scope["?e"] = sort
    blow = ("take", fluent, amount(d, fluent), 0)
    blow = ("chance", (d.pick([0.3, 0.5, 0.7]), blow)) if d.maybe(0.25) else blow
    event = ("each", "?e", sort, ("when", which, blow))
    return [event if agent == "self" else ("each", agent, words.agent, event)]


MAIN = {
    switch: 5,
    hand_over: 1.5,
    attach: 3,
    detach: 2,
    choose: 1,
    gain: 3,
    transfer: 1.5,
    damage: 4,
    consume: 1.5,
    create: 1.5,
    craft: 2.5,
    menu: 0.7,
    spread: 2,
    dig: 3,
    fetch: 0.5,
}
SIDE = {pay: 4, gain: 2, plain: 2, sometimes: 2.5, spread: 1.5, switch: 1}
WORLD = {drift: 3, trigger: 2, stir: 2, answer: 3}

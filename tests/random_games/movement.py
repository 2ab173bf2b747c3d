"""The grammar's ways of getting about."""

from .conditions import ahead, cell_of, is_at, on_cell
from .vocabulary import HEADINGS


def free(words, cell):
    """The condition that a cell can be entered."""
    empty = [("not", ("exists", "?k", s, on_cell(words, "?k", cell))) for s in words.blockers]
    return [("in", ("terrain", *cell), *words.passable), *empty]


def carrying(d, move):
    """Moves the agent, and perhaps what belongs to it. `move` gives the effects for one entity."""
    words = d.words
    d.written.append("place")
    loads = [
        (sort, condition)
        for sort in words.things
        for condition in [
            *(
                ("=", (f.name, "?e"), d.agent)
                for f in d.fields("entity", sort)
                if f.target == words.agent
            ),
            *(
                ("=", (f.name, d.agent), "?e")
                for f in d.fields("entity", words.agent)
                if f.target == sort
            ),
            *((f.name, "?e", d.agent) for f in d.relations() if f.sorts == (sort, words.agent)),
        ]
    ]
    if not loads or d.maybe(0.4):
        return move(d.agent)
    sort, carried = d.pick(loads)
    return [*move(d.agent), ("each", "?e", sort, ("when", carried, *move("?e")))]


def to_cell(d, cell):
    return carrying(
        d, lambda who: [("set", *pair) for pair in zip(cell_of(d.words, who), cell, strict=True)]
    )


def step(d):
    words = d.words
    names = tuple(HEADINGS) if words.facing else words.names(4)
    way = d.param("choice", names)
    cell = ahead(words, d.agent, way, names)
    if words.facing:  # it turns even if it cannot go
        turned = ("set", (words.facing, d.agent), way)
        return [turned, ("when", ("and", *free(words, cell)), *to_cell(d, cell))]
    d.needs += free(words, cell)
    return to_cell(d, cell)


def forward(d):
    cell = ahead(d.words, d.agent)
    d.needs += free(d.words, cell)
    return to_cell(d, cell)


def turn(d):
    facing, names = (d.words.facing, d.agent), list(HEADINGS)
    if d.maybe(0.5):
        return [("set", facing, d.param("choice", tuple(names)))]
    by = d.pick([1, 3])
    return [("set", facing, ("table", facing, *zip(names, names[by:] + names[:by], strict=True)))]


def _walk(d, cell):
    between = ("and", *free(d.words, ("?cx", "?cy")))
    d.needs.append(("walkable", *cell_of(d.words, d.agent), *cell, between))
    return to_cell(d, cell)


def go_to(d):
    sort = d.pick(sort for sort in d.words.things if sort not in d.words.blockers)
    target = d.param("entity", sort)
    d.scope[target] = sort
    return _walk(d, cell_of(d.words, target))


def go_to_cell(d):
    cell = d.param("x"), d.param("y")
    d.needs += free(d.words, cell)
    return _walk(d, cell)


def travel(d):
    """Along one link, or along any number."""
    words = d.words

    def place():
        variable = d.param("entity", words.place)
        d.scope[variable] = words.place
        return variable

    def linked(here, there):
        links = [(link, here, there) for link in words.passable]
        return links[0] if len(links) == 1 else ("or", *links)

    by_facts = words.at in words.facts
    here = place() if by_facts else (words.at, d.agent)
    there = place()
    d.needs += [is_at(words, d.agent, here)] if by_facts else []
    if d.maybe(0.6):
        d.needs.append(linked(here, there))
    else:
        link = linked("?from", "?to")
        link = ("and", link, d.simple("?to", words.place)) if d.maybe(0.25) else link
        d.needs += [("!=", here, there), ("reachable", here, there, words.place, link)]
    if not by_facts:
        return carrying(d, lambda who: [("set", (words.at, who), there)])

    def move(who):
        leave = ("set", (words.at, who, here), 0), ("set", (words.at, who, there), 1)
        return list(leave) if who == d.agent else [("when", (words.at, who, here), *leave)]

    return carrying(d, move)


def ways(words, rng):
    """The productions of the commands by which this game's agent gets about."""
    if words.space != "grid":
        return [travel] if words.space == "links" else []
    options = [[step], [go_to_cell]] + [[go_to], [step, go_to]] * (
        len(words.blockers) < len(words.things)
    )
    return rng.choice(options + [[forward, turn]] * 3 * bool(words.facing))

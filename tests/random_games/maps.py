"""Random maps for a random game, of differing sizes and ids."""

from itertools import combinations, product
from random import Random

from .semantics import IDS, SIZE
from .vocabulary import HEADINGS, NOTHING, PLAYER, nonsense


def random_map(words, number):
    """The state that the map of this number starts in."""
    rng = Random(f"map {words.existence} {number}")
    members = _members(words, rng)
    everyone = [(sort, each) for sort, ids in members.items() for each in ids if sort != PLAYER]
    rng.shuffle(everyone)
    state = {IDS: (PLAYER, *(each for _, each in everyone)), SIZE: ()}
    for sort, each in everyone:
        born = words.born(rng.choice(words.sorts[sort]))
        state |= {(name, each): value for name, value in born.items()}
    for field in words.fields:
        for arguments in product(*(members[sort] for sort in field.sorts)):
            state.setdefault(
                (field.name, *arguments), _value(field, arguments, members, state, rng)
            )
    if words.space != "none":
        (_lay_grid if words.space == "grid" else _lay_links)(words, members, state, rng)
    return {key: value for key, value in state.items() if value or key[0] not in words.facts}


def _members(words, rng):
    if words.numbered:
        ids = rng.sample(range(100, 1000), 40)
    else:
        ids = list(dict.fromkeys(nonsense(rng, 3) for _ in range(60)))
    counts = {PLAYER: (0, 0), words.agent: (1, 2), words.place: (3, 6)}
    members = {
        sort: [ids.pop() for _ in range(rng.randint(*counts.get(sort, (2, 5))))]
        for sort in words.sorts
    }
    return members | {PLAYER: [PLAYER]}


def _value(field, arguments, members, state, rng):
    if field.target:
        empty = field.optional and rng.random() < 0.5
        return NOTHING if empty else rng.choice(members[field.target])
    if not field.values or (field.kind == "flag" and len(set(arguments)) < len(arguments)):
        return 0
    value = rng.choice(field.values)
    return min(value, state[field.cap, *arguments]) if isinstance(field.cap, str) else value


def _lay_links(words, members, state, rng):
    places = members[words.place]
    for here, there in combinations(places, 2):
        if rng.random() < 2.2 / len(places):
            link = rng.choice(words.links)
            state[link, here, there] = state[link, there, here] = 1
    if words.at in words.facts:
        for each in [each for sort in words.located for each in members[sort]]:
            state[words.at, each, rng.choice(places)] = 1


def _lay_grid(words, members, state, rng):
    state[SIZE] = rng.randint(4, 7), rng.randint(4, 7)
    cells = list(product(*map(range, state[SIZE])))
    walls = [kind for kind in words.terrain if kind not in words.passable]
    density = rng.uniform(0.2, 0.5)
    for cell in cells:
        state["terrain", *cell] = rng.choice(walls if rng.random() < density else words.passable)

    def put(entity, cell):
        state[words.x, entity], state[words.y, entity] = cell
        state["terrain", *cell] = rng.choice(words.passable)

    things = [each for sort in words.things for each in members[sort]]
    spots = rng.sample(cells, len(things))
    for each, cell in zip(things, spots, strict=True):
        put(each, cell)
    free = [cell for cell in cells if cell not in spots]
    for each in members[words.agent]:
        dx, dy = HEADINGS[state.get((words.facing, each), "north")]
        # A tutorial often starts the player in front of something.
        facing = [(x, y) for x, y in free if (x + dx, y + dy) in spots]
        put(each, rng.choice(facing if facing and rng.random() < 0.5 else free))

"""What a random game has: sorts of entities, their fields, and a kind of space."""

from dataclasses import dataclass, replace

PLAYER, NOTHING = "self", "none"
HEADINGS = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}


@dataclass(frozen=True)
class Field:
    """An attribute of one sort, or a predicate of any number."""

    name: str
    kind: str  # flag, number, name or entity
    sorts: tuple
    values: tuple = ()  # that a map starts it with
    target: str = ""  # the sort that an entity field points to
    optional: bool = False  # it may point to NOTHING
    cap: object = None  # a number, or the name of the field that holds it
    predicate: bool = False
    by_type: tuple = ()  # pairs of a type and the value that all its entities share
    fixed: bool = False  # no general effect changes it
    role: str | None = None


class Vocabulary:
    def __init__(self, rng):
        self.rng, self._taken = rng, set()
        self.declared = rng.random() < 0.5  # the schema gives parameters' types, and parents
        self.numbered = rng.random() < 0.5  # ids are numbers, not words
        self.space = rng.choice(["none", "links", "grid"])
        self.existence = self.word()
        self.sorts, self.fields = {PLAYER: (PLAYER,)}, []
        self.agent = self._sort(1) if rng.random() < 0.5 else PLAYER
        self.things = [self._sort(rng.choice([1, 1, 1, 2, 3])) for _ in range(rng.randint(2, 3))]
        self.mortal = [sort for sort in self.things[1:] if rng.random() < 0.6]
        self.located = [self.agent, *self.things] if self.space != "none" else []
        self.place = self.at = self.x = self.y = self.facing = None
        self.terrain = self.passable = self.links = self.blockers = ()
        self.palette = self.names(rng.randint(2, 4))
        {"none": lambda: None, "links": self._links, "grid": self._grid}[self.space]()
        self._attributes()
        self._relations()
        self.facts = {f.name for f in self.fields if f.predicate and f.kind == "flag"}

    def word(self):
        while (word := nonsense(self.rng, 2)) in self._taken:
            pass
        self._taken.add(word)
        return word

    def names(self, count):
        return tuple(self.word() for _ in range(count))

    def new_id(self, count):
        return 1000 + count if self.numbered else f"new{count}"

    def born(self, kind):
        shared = {f.name: dict(f.by_type)[kind] for f in self.fields if kind in dict(f.by_type)}
        return {"type": kind, self.existence: 1, **shared}

    def _sort(self, size):
        """A sort is one type, or a family of types that the rules treat alike."""
        types = self.names(size)
        name = types[0] if size == 1 else self.word()
        self.sorts[name] = types
        return name

    def _add(self, kind, *sorts, **details):
        self.fields.append(Field(self.word(), kind, sorts, **details))
        return self.fields[-1]

    def _everywhere(self, kind, *more, **details):
        name = self.word()
        self.fields += [Field(name, kind, (s, *more), fixed=True, **details) for s in self.located]
        return name

    def _links(self):
        self.place = place = self._sort(1)
        if self.rng.random() < 0.65:
            self.at = self._everywhere("entity", target=place, role="at")
        else:
            self.at = self._everywhere("flag", place, predicate=True, role="at")
        self.links = tuple(
            self._add("flag", place, place, predicate=True, fixed=True, role="link").name
            for _ in range(self.rng.randint(1, 3))
        )
        self.passable = self.links[: max(1, len(self.links) - 1)]
        self._add("flag", place, values=(0, 1))

    def _grid(self):
        rng = self.rng
        self.x, self.y = (self._everywhere("number", role=role) for role in "xy")
        self.terrain = self.names(rng.randint(2, 4))
        self.passable = self.terrain[: rng.randint(1, len(self.terrain) - 1)]
        self.blockers = tuple(sort for sort in self.things if rng.random() < 0.25)
        if rng.random() < 0.5:
            details = {"values": tuple(HEADINGS), "fixed": True, "role": "facing"}
            self.facing = self._add("name", self.agent, **details).name

    def _attributes(self):
        rng = self.rng
        for _ in range(rng.randint(1, 3)):
            self._number(PLAYER, role="stock")
        for sort in [self.agent, *self.things]:
            for kind in rng.choices(["flag", "number", "figure"], [3, 2, 1], k=rng.randint(1, 2)):
                if kind == "flag":
                    self._flag(sort)
                else:
                    (self._number if kind == "number" else self._figure)(sort)
        if rng.random() < 0.7:
            first, *others = rng.sample([self.agent, *self.things], 2)
            field = self._add("name", first, values=self.palette)
            name = field.name if rng.random() < 0.7 else self.word()
            self.fields += [replace(field, name=name, sorts=(sort,)) for sort in others]
        life = self.word()
        for sort in [sort for sort in self.mortal if rng.random() < 0.6]:
            values = tuple(range(1, 10))
            self.fields.append(Field(life, "number", (sort,), values, fixed=True, role="life"))

    def _flag(self, sort):
        predicate = sort != PLAYER and self.rng.random() < 0.25
        self._add("flag", sort, values=(0, 1), predicate=predicate)

    def _number(self, sort, role=None):
        top = self.rng.choice([4, 5, 6, 8, 10])
        cap = self.rng.choice([None, None, top, "field"])
        if cap == "field":
            cap = self._add("number", sort, values=(top - 1, top, top + 2), fixed=True).name
        self._add("number", sort, values=tuple(range(top + 1)), cap=cap, role=role)

    def _figure(self, sort):
        """A number that never changes, such as strength."""
        types, values = self.sorts[sort], (1, 2, 3, 4)
        shared = zip(types, self.rng.sample(values, len(types)), strict=True)
        by_type = tuple(shared) if len(types) > 1 else ()
        self._add("number", sort, values=values, by_type=by_type, fixed=True)

    def _relations(self):
        rng, everyone = self.rng, [self.agent, *self.things]
        named = [sort for sort in everyone if sort != PLAYER]
        lasting = [sort for sort in everyone if sort not in self.mortal]
        for _ in range(rng.randint(1, 2)):
            target = rng.choice(lasting)
            holder = rng.choice([sort for sort in everyone if sort != target])
            optional = target == self.agent or rng.random() < 0.6
            self._add("entity", holder, target=target, optional=optional)
        for arity in rng.choices([0, 2, 3], [1, 6, 1], k=rng.randint(0, 2)):
            values = (0, 1) if arity == 0 else (0, 0, 1)
            self._add("flag", *rng.choices(named, k=arity), values=values, predicate=True)
        if rng.random() < 0.15:
            pair = rng.choices([s for s in named if s not in self.mortal], k=2)
            self._add("number", *pair, values=(1, 2, 3, 4), predicate=True, fixed=True)

    def __str__(self):
        lines = [f"space {self.space}; agent {self.agent}; existence {self.existence}"]
        lines += [f"sort {s}: {' '.join(types)}" for s, types in self.sorts.items() if s != PLAYER]
        lines += [f"terrain: {' '.join(self.terrain)}"] if self.terrain else []
        for f in self.fields:
            notes = [f.target or f.kind, f.role, f.predicate and "predicate"]
            notes += [f.cap and f"up to {f.cap}", f.by_type and dict(f.by_type)]
            lines.append(
                f"field ({' '.join((f.name, *f.sorts))}): {', '.join(str(n) for n in notes if n)}"
            )
        return "\n".join(lines)


def nonsense(rng, syllables):
    return "".join(rng.choice("bdfgjkpvz") + rng.choice("aeiou") for _ in range(syllables))

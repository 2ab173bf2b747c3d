"""Serves a random game through the protocol. A scenario is `{"map": NUMBER}`."""

from contextlib import closing, contextmanager
from random import Random

from drillmaster import (
    Attribute,
    EntityType,
    Frames,
    Game,
    Parameter,
    Predicate,
    Schema,
    Signature,
    View,
    serve,
)
from drillmaster.agent_bridge.client import Client

from .maps import random_map
from .semantics import IDS, SIZE
from .vocabulary import PLAYER


def schema_of(rules):
    words = rules.words

    def parameter(name, kind, over):
        typed = words.declared and kind in ("actor", "entity")
        return Parameter(name, kind, over if typed else "object", over if kind == "choice" else ())

    def predicate(f):
        uses = zip(*(other.sorts for other in words.fields if other.name == f.name), strict=True)
        sorts = (used[0] if len(set(used)) == 1 else "object" for used in uses)
        places = (parameter(f"p{at}", "entity", sort) for at, sort in enumerate(sorts))
        return Predicate(f.name, tuple(places), f.kind == "number")

    def signature(rule):
        return Signature(
            rule.name, tuple(parameter(p.variable[1:], p.kind, p.over) for p in rule.params)
        )

    fields = sorted({f.name: f for f in words.fields}.values(), key=lambda f: f.name)
    return Schema(
        f"random{rules.seed}",
        tuple(sorted(_types(words), key=lambda kind: kind.name)),
        (
            Attribute(words.existence, "flag", "existence"),
            *(_attribute(f) for f in fields if not f.predicate),
        ),
        tuple(map(signature, rules.commands.values())),
        predicates=tuple(predicate(f) for f in fields if f.predicate),
        terrain=tuple(sorted(words.terrain)),
        settings=("map",),
        example={"map": 0},
    )


def _types(words):
    for sort, types in words.sorts.items():
        parent = sort if words.declared and len(types) > 1 else "object"
        yield from [EntityType(sort)] if parent == sort else []
        for kind in types if sort != PLAYER else ():
            shared = {
                k: v for k, v in words.born(kind).items() if k not in ("type", words.existence)
            }
            yield EntityType(kind, shared, parent=parent)


def _attribute(f):
    limit = f.cap if isinstance(f.cap, str) else None
    return Attribute(f.name, f.kind, None if f.role == "at" else f.role, limit=limit)


class RandomGame(Game):
    capabilities = ("snapshot",)

    def __init__(self, rules):
        self.rules, self.schema = rules, schema_of(rules)
        self.predicates = {f.name for f in rules.words.fields if f.predicate}
        self.unsent = {IDS[0], SIZE[0], *(f.name for f in rules.words.fields if f.by_type)}

    def load(self, scenario, seed):
        self.state = random_map(self.rules.words, scenario.settings.get("map", 0))
        self.frame, self.orders, self.rng = 0, [], Random(f"play {seed}")

    def observe(self):
        values, facts, _ = self._sorted(self.state)
        entities = {each: {"id": each} for each in self.state[IDS]}
        for entity, name, value in values:
            entities[entity][name] = value
        width, height = self.state[SIZE] or (0, 0)
        rows = [[self.state["terrain", x, y] for x in range(width)] for y in range(height)]
        return View(
            self.frame, list(entities.values()), self.state[SIZE], facts=facts, terrain=rows
        )

    def order(self, command):
        self.orders.append(command)

    def run(self, frames):
        """The game is turn-based: the world moves only in answer to a command."""
        before, orders, self.orders = self.state, self.orders, []
        for command in orders:
            self.state = self.rules.sample(self.state, command, self.rng)
        self.frame += 1
        changed = {key: 0 for key in before if key not in self.state}
        changed |= {key: value for key, value in self.state.items() if before.get(key) != value}
        values, facts, cells = self._sorted(changed)
        ended = [actor for actor in map(self.schema.actor, orders) if actor is not None]
        changes = [(self.frame, *value) for value in values]
        return Frames(self.frame, changes, ended, facts=facts, terrain=cells)

    def snapshot(self):
        return self.state, self.frame, list(self.orders), self.rng.getstate()

    def restore(self, snapshot):
        self.state, self.frame, orders, rng = snapshot
        self.orders = list(orders)
        self.rng.setstate(rng)

    def _sorted(self, fluents):
        """Attributes, facts and cells, as the protocol has them."""
        values, facts, cells = [], [], []
        for (name, *arguments), value in fluents.items():
            if name in self.predicates:
                facts.append((name, *arguments, value))
            elif name == "terrain":
                cells.append((*arguments, value))
            elif name not in self.unsent:
                values.append((*arguments, name, value))
        return values, facts, cells


@contextmanager
def connected(game):
    with serve(game) as address, closing(Client(address)) as client:
        yield client

"""What a game declares: types, attributes, figures and commands, but never what a command does.

Code outside a game finds attributes by role and parameters by kind, never by name.
"""

import re
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct, field

from drillmaster.kb.relations import Command, Id, Value

Role = Literal[
    "x",
    "y",
    "facing",  # one of the HEADINGS
    "owner",
    "existence",  # false once the entity is gone
    "ready",  # false while the entity is being made
    "visible",  # false while fog hides an entity seen before
    "resting",  # true while the entity does nothing
    "life",  # wears down, up to `limit`
    "stock",  # a player's resource
    "milestone",  # a player's flag that only records a deed, so that nothing depends on it
    "victory",  # a player's flag: the rivals have nothing left, seen or unseen
    "contested",  # a player's flag: a rival is playing too
    "opponent",  # a player's name for the script or the bot that it plays against
    "forfeit",  # a player's flag: the rival's program failed, and so it lost
    "over",  # a player's flag: the game has ended
    "expired",  # a player's flag: its time has run out, which is no effect of a command
    "deadline",  # a player's number: the frame at which it will
    "sight",
    "speed",  # distance a frame
    "radius",
    "width",  # with `height`, of an entity whose gaps are measured from a box
    "height",
    "reach",  # the gap across which the entity can act
    "dead_zone",  # the gap inside which it cannot
    "notice",  # the gap at which it takes an interest in others
    "damage",  # of one hit, before any armor
    "hits",  # in one blow; 1 by default
    "period",  # the frames between its blows
    "loaded",  # a flag: its next blow is due, or all but
    "splash",  # the distance from its target within which others are hit too
    "glance",  # left alone, it looks around only on frames that are multiples of this
    "load",  # what it carries
    "rival_stock",  # on the player: the rival's first stock, while that can be seen
    "action",  # the name of the primitive command that it is carrying out
    "aim_x",  # with `aim_y`, the cell at which that aims
    "aim_y",
    "product",  # the type that it makes
    "begun",  # the frame at which it began
    "paused",  # the frame before which the entity takes no command
]

# Roles that tell of a match in progress. They are neither causes nor effects of an execution.
UNDER_WAY = ("forfeit", "rival_stock", "action", "aim_x", "aim_y", "product", "begun", "paused")

Kind = Literal["number", "flag", "name", "entity"]

HEADINGS = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
TERRAIN = "terrain"  # the symbol of the fluent that gives the kind of a cell, by its x and y
SIDES = ("map_width", "map_height")  # fluents without arguments


class Attribute(Struct, frozen=True, omit_defaults=True):
    name: str
    kind: Kind = "number"
    role: Role | None = None
    aliases: tuple[str, ...] = ()
    limit: str | None = None  # the attribute that holds this one's full value
    capped: bool = True  # a scenario may not set it above its limit
    settable: bool = False  # by a scenario or an edit


class EntityType(Struct, frozen=True, omit_defaults=True):
    name: str
    values: dict[str, Value] = {}  # attributes that all entities of the type share
    counted: bool = True  # its number on the map may be a precondition
    parent: str = "object"


class Figure(Struct, frozen=True, omit_defaults=True):
    """A closed-form figure of two entities, ?a and ?b, as a formula in the relation language.

    An `effort` is the frames that ?a needs to be done with ?b. A figure `over_time` also takes a
    number of frames, ?t.
    """

    name: str
    formula: str
    role: Literal["effort", "over_time"] | None = None
    meaning: str = ""


class Parameter(Struct, frozen=True, omit_defaults=True):
    name: str
    kind: Literal["actor", "entity", "x", "y", "type", "number", "choice"]
    type: str = "object"  # of the entities that it takes, where types are declared
    choices: tuple[str, ...] = ()  # the names that a `choice` takes one of

    @property
    def variable(self) -> str:
        return f"?{self.name}"


class Signature(Struct, frozen=True, omit_defaults=True):
    name: str
    # With a factory it is sent and stored even when it is empty, as release 0.2.0 needs it.
    parameters: tuple[Parameter, ...] = field(default_factory=lambda: ())
    tactic: bool = False  # Drillmaster's own, carried out through the game's commands
    primitive: bool = False  # one action on a cell, of those that the game's other commands use

    def variable(self, kind: str) -> str | None:
        """The variable of the first parameter of that kind."""
        return next((p.variable for p in self.parameters if p.kind == kind), None)


class Predicate(Struct, frozen=True):
    """A fact or a number that belongs to any number of entities, as in PDDL."""

    name: str
    parameters: tuple[Parameter, ...] = ()
    numeric: bool = False
    derived: bool = False  # it follows from other facts, so no command sets it


class Schema(Struct, frozen=True, omit_defaults=True, dict=True):
    game: str
    types: tuple[EntityType, ...]
    attributes: tuple[Attribute, ...]
    commands: tuple[Signature, ...]
    figures: tuple[Figure, ...] = ()
    predicates: tuple[Predicate, ...] = ()
    constants: dict[str, str] = {}  # entities that every map has, with their types
    negations: bool = False  # a command may need a predicate to be false
    requirements: tuple[str, ...] = ()  # of a PDDL signature, such as ":equality"
    axioms: tuple[str, ...] = ()  # its (:derived ...) rules, as text
    terrain: tuple[str, ...] = ()  # the kinds of cell, in a game that has a layer of them
    goals: dict[str, str] = {}  # named goals, such as `won`, as relations
    settings: tuple[str, ...] = ()  # further keys that the game's scenarios may have
    files: tuple[str, ...] = ()  # settings that may name a file, whose text is then sent instead
    owners: tuple[str, ...] = ("self", "ally", "enemy", "neutral")
    player: str = "self"  # our owner, and the id of the entity that holds our stocks
    rivals: tuple[str, ...] = ("enemy",)
    ally: str = "ally"  # the owner of a teammate's entities
    settle: int = 0  # frames without change after which a resting unit counts as stable
    patience: int = 3000  # frames after which an order is taken never to end
    example: dict[str, Any] = {}  # a small scenario, for checking the agent on
    # The settings that change the game's rules, each with its default. In a knowledge base or a
    # trace file, each has the value that it was played with.
    rules: dict[str, Value] = {}

    @cached_property
    def role(self) -> dict[str, str]:
        """The name of the first attribute or figure with each role."""
        named = [(a.role, a.name) for a in self.attributes]
        figures = [(f.role, f.name) for f in self.figures]
        return {role: name for role, name in reversed([*named, *figures]) if role}

    @cached_property
    def attribute(self) -> dict[str, Attribute]:
        return {attribute.name: attribute for attribute in self.attributes}

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """What the values of each attribute and predicate are."""
        kinds: dict[str, Kind] = {attribute.name: attribute.kind for attribute in self.attributes}
        kinds |= {p.name: "number" if p.numeric else "flag" for p in self.predicates}
        return kinds | ({TERRAIN: "name"} if self.terrain else {})

    @cached_property
    def figure(self) -> dict[str, Figure]:
        return {figure.name: figure for figure in self.figures}

    @cached_property
    def figure_inputs(self) -> list[str]:
        """The attributes that figures read."""
        words = {word for figure in self.figures for word in re.split(r"[\s()]+", figure.formula)}
        words |= set(self.position if "distance" in words else ())
        return ["type", *(name for name in self.attribute if name in words)]

    @cached_property
    def figures_known(self) -> dict[tuple[Any, ...], Any]:
        """Room for Situation to remember figures in."""
        return {}

    @cached_property
    def command(self) -> dict[str, Signature]:
        return {command.name: command for command in self.commands}

    @cached_property
    def usual_commands(self) -> list[Signature]:
        """Those that are tried without being asked for."""
        return [command for command in self.commands if not (command.tactic or command.primitive)]

    @cached_property
    def type_values(self) -> dict[str, dict[str, Value]]:
        return {kind.name: kind.values for kind in self.types}

    @cached_property
    def position(self) -> tuple[str, ...]:
        """The names of the two coordinates; empty in a game without positions."""
        return (self.role["x"], self.role["y"]) if "x" in self.role else ()

    @cached_property
    def lives(self) -> list[str]:
        return [attribute.name for attribute in self.attributes if attribute.role == "life"]

    @cached_property
    def stocks(self) -> list[str]:
        return [attribute.name for attribute in self.attributes if attribute.role == "stock"]

    def is_a(self, kind: str, ancestor: str) -> bool:
        parents = {each.name: each.parent for each in self.types}
        for _ in self.types:  # bounded, in case the parents form a ring
            kind = kind if kind == ancestor else parents.get(kind, "object")
        return ancestor in (kind, "object")

    def actor(self, command: Command) -> Any:
        """The entity that carries the command out; None if the command names none."""
        arguments = zip(self.command[command[0]].parameters, command[1:], strict=True)
        return next((value for parameter, value in arguments if parameter.kind == "actor"), None)

    def order(
        self,
        name: str,
        actor: Id,
        target: Id | None = None,
        point: tuple[float, ...] | None = None,
        kind: str = "",
    ) -> Command:
        """The command, with an argument for each parameter by its kind."""
        values = {"actor": actor, "entity": target, "type": kind} | dict(
            zip("xy", point or (), strict=False)
        )
        return (name, *(values.get(p.kind) for p in self.command[name].parameters))

    def with_actor(self, command: Command, actor: Id) -> Command:
        arguments = zip(self.command[command[0]].parameters, command[1:], strict=True)
        return (command[0], *(actor if p.kind == "actor" else value for p, value in arguments))

    def fresh(self, entity: Id, kind: str, owner: str) -> dict[str, Value]:
        """A new, unharmed entity of a type, as yet without a position."""
        full = self.type_values[kind]
        values = {a.name: full[a.limit] for a in self.attributes if a.limit and a.limit in full}
        roles: dict[str, Value] = {"owner": owner, "existence": 1, "ready": 1}
        values |= {self.role[role]: value for role, value in roles.items() if role in self.role}
        return {"id": entity, "type": kind, **values}

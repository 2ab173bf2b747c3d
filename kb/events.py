"""Events: what a command was seen to do, and when. They are all that the planner knows."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import force_setattr

from drillmaster.kb.relations import Expr, Relation, frozen, is_variable, text
from drillmaster.kb.schema import Schema

WORLD = ""  # the command of an event that happens whatever the command is


def chance_above(value: Any, bound: Any, spread: Any) -> Any:
    """The chance that a value is above an uncertain bound. Works on arrays too.

    The curve has long tails, so it still ranks two commands that are both far from their bounds.
    """
    lead = 2 * (value - bound) / (abs(value) + abs(bound) + 1e-9)
    return 0.5 + 0.5 * lead / (lead**2 + spread**2 + 1e-24) ** 0.5


class Precondition(Struct, frozen=True, omit_defaults=True):
    """A bound on a quantity, or the set of names that it may take.

    With a `spread`, a share of the bound, the bound is uncertain: the chance that it is met rises
    from 15% at one spread short of it to 85% at one spread past it.
    """

    quantity: Expr
    op: Literal[">=", "<=", "in", "not in"]
    bound: Any
    spread: float = 0.0
    seen: tuple[float, ...] = ()  # the least and greatest value in the evidence
    flag: bool = False  # the quantity is true or false
    confirmed: bool = True  # a failure has shown that it matters

    def __post_init__(self) -> None:
        force_setattr(self, "quantity", frozen(self.quantity))
        force_setattr(self, "bound", frozen(self.bound))

    @property
    def relation(self) -> Expr:
        if self.flag:
            return self.quantity if self.op == ">=" else ("not", self.quantity)
        if self.op in (">=", "<="):
            return (self.op, self.quantity, self.bound)
        single = len(self.bound) == 1
        member = ("=", self.quantity, *self.bound) if single else ("in", self.quantity, self.bound)
        return member if self.op == "in" else ("not", member)

    def holds(self, value: Any) -> bool:
        if value is None:
            return False
        if self.op in ("in", "not in"):
            return (value in self.bound) == (self.op == "in")
        return bool(value >= self.bound if self.op == ">=" else value <= self.bound)

    def chance(self, value: Any) -> float:
        if not self.spread or value is None or math.isnan(value):
            return float(self.holds(value))
        above: float = chance_above(value, self.bound, self.spread)
        return above if self.op == ">=" else 1 - above

    def implies(self, other: Precondition) -> bool:
        if (self.quantity, self.op) != (other.quantity, other.op):
            return False
        if self.op == "in":
            return set(self.bound) <= set(other.bound)
        if self.op == "not in":
            return set(self.bound) >= set(other.bound)
        return other.holds(self.bound)

    def __str__(self) -> str:
        return text(self.relation)


OTHERWISE = Precondition(("otherwise",), ">=", 1, flag=True)  # no success event applies


class Law(Struct, frozen=True, array_like=True):
    """A number or a choice that a prior learned for a model of its own, and that no command owns."""

    name: str
    about: tuple[str, ...]  # such as a pair of types
    value: float | str
    seen: int = 0  # the readings or executions behind it


class Event(Struct, frozen=True, omit_defaults=True):
    """With `probability`, the command has these effects where the preconditions hold.

    A fail event stands in the way of the effects that it `prevents`.
    """

    command: str
    success: bool
    probability: float
    preconditions: tuple[Precondition, ...] = ()
    effects: tuple[Relation, ...] = ()
    side_effects: tuple[Relation, ...] = ()  # come with the effects, in estimated amounts
    holds: tuple[Relation, ...] = ()
    prevents: tuple[Relation, ...] = ()
    entities: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each variable, and its types so far
    duration: Expr = 0  # expected frames
    usual_frames: float = 0  # their median in the evidence
    evidence: tuple[int, ...] = ()  # executions in the event bank
    steps: int = 0  # if the evidence is recordings, the executions in them
    tried: int = 0  # the executions that met its preconditions
    matched: int = 0  # those of them in which it occurred
    chance: Expr = None  # a formula for the probability, where that goes with a number

    def __post_init__(self) -> None:
        for name in ("effects", "side_effects", "holds", "prevents", "duration", "chance"):
            force_setattr(self, name, frozen(getattr(self, name)))

    @property
    def arguments(self) -> dict[str, str]:
        """The parameters that it holds for one value of, such as the type to make."""
        fixed = (p for p in self.preconditions if is_variable(p.quantity) and p.op == "in")
        return {p.quantity: p.bound[0] for p in fixed}

    @property
    def formula(self) -> Expr:
        """`chance`, unless it is a plain number: a prior's probability far from uncertain bounds."""
        return None if isinstance(self.chance, int | float) else self.chance

    @property
    def support(self) -> int:
        return self.steps or len(self.evidence)


class Knowledge(Struct, frozen=True, dict=True):
    schema: Schema
    events: tuple[Event, ...] = ()
    executions: dict[str, int] = {}  # by command
    predicted: dict[str, int] = {}  # of those, how many the events predict
    laws: tuple[Law, ...] = ()

    @cached_property
    def by_command(self) -> dict[str, list[Event]]:
        return {
            name: [event for event in self.events if event.command == name]
            for name in self.schema.command
        }

    @cached_property
    def world(self) -> list[Event]:
        return [event for event in self.events if event.command == WORLD]

    @cached_property
    def shares(self) -> dict[tuple[str, ...], float]:
        """For pairs of types, the laws of that name."""
        return {law.about: float(law.value) for law in self.laws if law.name == "share"}

    @cached_property
    def memo(self) -> dict[str, Any]:
        """Room for a prior to keep what it makes of the laws."""
        return {}

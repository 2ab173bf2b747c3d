"""The thesis's retry, which needs no edits: it tells a parameter from a literal."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

from drillmaster.kb.relations import Command, Value
from drillmaster.kb.schema import Parameter, Schema
from drillmaster.kb.state import Trace

RETRIED = ("x", "y", "number", "choice")  # an entity's id is never a literal


class Change(NamedTuple):
    symbol: Value
    old: Any
    new: Any

    def goes_with(self, argument: Value) -> bool:
        numeric = isinstance(self.old, int | float) and isinstance(self.new, int | float)
        return argument in (self.new, abs(self.new - self.old) if numeric else None)


def retry(schema: Schema, traces: Sequence[Trace], rng: Random) -> list[Command]:
    """Commands to give in a row from the last trace's start, if it can be read in two ways.

    That is so when a fluent changed to an argument, or by it, and has changed for no other.
    Where the fluent was 0, the first command follows again, to tell setting from adding.
    """
    *earlier, latest = traces
    name, *arguments = latest.command
    changes, from_zero = list(_changes(schema, latest)), False
    for at, parameter in enumerate(schema.command[name].parameters):
        value = arguments[at]
        alike = [c for c in changes if parameter.kind in RETRIED and c.goes_with(value)]
        others = (trace for trace in earlier if alike and trace.command[at + 1] != value)
        settled = {change.symbol for trace in others for change in _changes(schema, trace)}
        if ambiguous := [change for change in alike if change.symbol not in settled]:
            arguments[at] = _other_argument(parameter, value, latest.size, rng)
            from_zero |= any(change.old == 0 for change in ambiguous)
    other = (name, *arguments)
    return [] if other == latest.command else [other, *[latest.command] * from_zero]


def other_value(value: float, limit: float | None, rng: Random) -> float:
    if limit is None:
        return value + rng.randint(1, 3)
    step = rng.randint(1, max(1, int(limit) // 10))
    return value + step if value + step <= limit else value - step


def _other_argument(parameter: Parameter, value: Any, size: Sequence[float], rng: Random) -> Value:
    if parameter.kind == "choice":
        return rng.choice([each for each in parameter.choices if each != value] or [value])
    last_cell = {axis: side - 1 for axis, side in zip("xy", size, strict=False)}.get(parameter.kind)
    other = other_value(value, last_cell, rng)
    return other if last_cell is None else max(0, other)


def _changes(schema: Schema, trace: Trace) -> Iterator[Change]:
    before = trace.start(schema).fluents()
    for fluent, new in trace.end(schema).fluents().items():
        if new != before.get(fluent) and schema.kinds.get(str(fluent[0])) != "flag":
            yield Change(fluent[0], before.get(fluent), new)

"""Turns traces and recordings into one timeline."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from drillmaster.kb.garbage import uncollected
from drillmaster.kb.relations import Command, Value
from drillmaster.kb.schema import Predicate, Schema
from drillmaster.kb.state import THE, Ground, Recording, State, Trace
from drillmaster.kb.terms import ANY, TYPE
from drillmaster.learner.timeline import Changes, Codes, Grounds, Steps, Timeline, keys

Entry = tuple[int, Trace | Recording]  # with its number in the event bank


class Prospect(NamedTuple):
    """States that have not been seen, each as its changes from one that has."""

    start: State
    changes: Sequence[Mapping[Ground, Value | None]]


class Numbering(dict[Any, int]):
    def __missing__(self, key: Any) -> int:
        self[key] = len(self)
        return self[key]


class GroundNumbers(dict[Any, int]):
    """A recording names a ground fluent by its text, and a trace by a tuple. Both get one number."""

    def __init__(self) -> None:
        self.tuples = Numbering()

    def __missing__(self, key: Any) -> int:
        self[key] = self.tuples[tuple(key.split()) if isinstance(key, str) else key]
        return self[key]


@uncollected()
def timeline_of(
    schema: Schema,
    entries: Iterable[Entry],
    prospect: Prospect | None = None,
    codes: Codes | None = None,
) -> Timeline:
    """With the `codes` of another timeline, the values of the two can be compared."""
    intake = _Intake(schema, Codes() if codes is None else codes)
    for number, entry in entries:
        if isinstance(entry, Trace):
            intake.add_trace(number, entry)
        else:
            intake.add_recording(number, entry)
    if prospect:
        intake.add_prospect(prospect)
    timeline = intake.timeline()
    if not timeline.watched and codes is None:
        used = tuple(_as_used(predicate, timeline) for predicate in schema.predicates)
        timeline.schema = replace(schema, predicates=used)
    return timeline


def _as_used(predicate: Predicate, timeline: Timeline) -> Predicate:
    """A place in which the game has put other types than it declared takes any."""
    places = (
        p
        if timeline.subtypes(p.type) >= {*timeline.holders(predicate.name, at)}
        else replace(p, type=ANY)
        for at, p in enumerate(predicate.parameters)
    )
    return replace(predicate, parameters=tuple(places))


class _Intake:
    def __init__(self, schema: Schema, codes: Codes) -> None:
        self.schema, self.codes, self.watched = schema, codes, False
        self.grounds, self.casts = GroundNumbers(), Numbering()
        self.state: dict[Any, Any] = {}
        self.changed, self.values = array("q"), array("d")
        self.sizes, self.cast_of = array("q"), array("q")  # for each state
        self.partial = array("b")
        self.steps: dict[str, array[float]] = defaultdict(lambda: array("d"))
        self._slots = {p.name: [each.type for each in p.parameters] for p in schema.predicates}
        self._claims: dict[str, list[tuple[str, str]]] = {}

    def add_trace(self, number: int, trace: Trace) -> None:
        start, end = trace.start(self.schema), trace.end(self.schema)
        self._add_states(self._changes_to(start.fluents()))
        took = trace.frames if trace.ended is None else trace.ended
        step = [len(self.sizes) - 1, number, took, False, *self._coded(trace.command)]
        self.steps[trace.command[0]].fromlist(step)
        touched = {e: own for e, own in end.entities.items() if own is not start.entities.get(e)}
        after = State(
            self.schema, touched, facts={f[:-1]: f[-1] for f in trace.fact_changes}
        ).fluents()
        self._add_states({k: v for k, v in after.items() if self.state.get(k) != v and k[0] != THE})
        types = {
            (e, own[TYPE]) for e, own in (*start.entities.items(), *touched.items()) if TYPE in own
        }
        self._end_map(types, False)

    def add_recording(self, number: int, recording: Recording) -> None:
        self.watched, failed = True, set(recording.failed)
        self._add_states(self._changes_to(recording.start))
        first, coded = len(self.sizes) - 1, cache(self._coded)
        for at, (command, _) in enumerate(recording.steps):
            self.steps[command[0]].fromlist([first + at, number, 1, at in failed, *coded(command)])
        self._add_states(*(changes for _, changes in recording.steps))
        self._end_map(self._typed_objects(recording), recording.partial)

    def add_prospect(self, prospect: Prospect) -> None:
        start = prospect.start.fluents()
        back, types = self._changes_to(start), set()
        for changes in prospect.changes:
            self._add_states(back | dict(changes))
            back = {fluent: start.get(fluent) for fluent in changes}
            types |= {(f[1], value) for f, value in changes.items() if f[0] == TYPE}
        self._end_map(types | {(f[1], value) for f, value in start.items() if f[0] == TYPE}, False)

    def timeline(self) -> Timeline:
        times = np.repeat(np.arange(len(self.sizes)), self.sizes)
        changes = Changes(times, np.array(self.changed, np.int64), np.array(self.values))
        grounds = self._ground_table()
        facts = {p.name for p in self.schema.predicates if not p.numeric}
        is_fact = np.array([symbol in facts for symbol in grounds.symbols], bool)
        partial = np.array(self.partial, bool)
        ended = is_fact[grounds.symbol[changes.grounds]] & np.isnan(changes.values)
        changes.values[ended & ~partial[times]] = 0
        casts: list[dict[float, set[str]]] = [defaultdict(set) for _ in self.casts]
        for cast, pairs in zip(casts, self.casts, strict=True):
            for entity, kind in sorted(pairs, key=str):
                cast[self.codes[entity]].add(kind)
        steps = {name: self._steps(name) for name in self.schema.command if name in self.steps}
        cast_of = np.array(self.cast_of, np.int64)
        return Timeline(
            self.schema, self.codes, grounds, changes, steps, cast_of, casts, self.watched, partial
        )

    def _changes_to(self, state: Mapping[Any, Any]) -> dict[Any, Any]:
        old, self.state = self.state, dict(state)
        gone = {key: None for key, value in old.items() if key not in state and value is not None}
        return gone | {key: value for key, value in state.items() if old.get(key) != value}

    def _add_states(self, *changes: Mapping[Any, Any]) -> None:
        for each in changes:
            self.state.update(each)
        values = chain.from_iterable(each.values() for each in changes)
        self.sizes.extend(map(len, changes))
        self.changed.fromlist([*map(self.grounds.__getitem__, chain.from_iterable(changes))])
        self.values.fromlist([*map(self.codes.__getitem__, values)])

    def _coded(self, command: Command) -> list[float]:
        return [self.codes[argument] for argument in command[1:]]

    def _end_map(self, types: Iterable[tuple[Any, Any]], partial: bool) -> None:
        states = len(self.sizes) - len(self.cast_of)
        self.cast_of.extend([self.casts[frozenset(types)]] * states)
        self.partial.extend([partial] * states)

    def _typed_objects(self, recording: Recording) -> set[tuple[str, str]]:
        """An object is of each type that the places in which it has stood ask for."""
        facts = set(chain(recording.start, *(changes for _, changes in recording.steps)))
        for fact in facts.difference(self._claims):
            symbol, *names = fact.split()
            self._claims[fact] = list(zip(names, self._slots[symbol], strict=True))
        claims = set(chain.from_iterable(map(self._claims.__getitem__, facts)))
        for name, *names in {command for command, _ in recording.steps}:
            parameters = self.schema.command[name].parameters
            claims.update(zip(names, (p.type for p in parameters), strict=True))
        return claims | {*self.schema.constants.items(), *recording.objects.items()}

    def _steps(self, name: str) -> Steps:
        table = np.array(self.steps[name]).reshape(
            -1, 4 + len(self.schema.command[name].parameters)
        )
        times, sources = table[:, :2].T.astype(np.int64)
        return Steps(times, table[:, 4:], sources, table[:, 2], table[:, 3] > 0)

    def _ground_table(self) -> Grounds:
        words: list[Sequence[Any]] = list(self.grounds.tuples)
        by_symbol: dict[str, list[int]] = defaultdict(list)
        for at, ground in enumerate(words):
            by_symbol[ground[0]].append(at)
        symbol, hashes = np.zeros((2, len(words)), np.int64)
        arguments = np.full((len(words), max([2, *map(len, words)]) - 1), np.nan)
        for number, (name, rows) in enumerate(by_symbol.items()):
            names = chain.from_iterable(words[at][1:] for at in rows)
            table = np.fromiter(map(self.codes.__getitem__, names), float).reshape(len(rows), -1)
            symbol[rows], hashes[rows] = number, keys(name, table.T, len(rows))
            arguments[rows, : table.shape[1]] = table
        return Grounds(list(by_symbol), symbol, arguments, hashes)

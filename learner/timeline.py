"""All that was seen, as one run of states in which only the changes are stored.

Every value is a float: a number is itself, a name has a code, and NaN is unknown. Any fluent can be
looked up for many states and arguments at once, so a million steps need no million states.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from drillmaster.kb.definitions import Definition, definitions
from drillmaster.kb.relations import Value
from drillmaster.kb.schema import Schema
from drillmaster.kb.terms import ANY, TYPE

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

FIRST_NAME = 2**50  # above any number that a game or a file may give
MANY_REPEATS = 50
MIXER = np.int64(-0x61C8864680B583EB)


class Codes(dict[Any, float]):
    """Gives each name a code when it is first asked for."""

    def __init__(self) -> None:
        self._names: list[str] = []

    def __missing__(self, value: Value | None) -> float:
        if not isinstance(value, str):
            return np.nan if value is None else value
        self[value] = FIRST_NAME + len(self._names)
        self._names.append(value)
        return self[value]

    def decoded(self, code: float) -> Value:
        if code >= FIRST_NAME:
            return self._names[int(code) - FIRST_NAME]
        return int(code) if code == int(code) else round(float(code), 9)


@cache
def _seed(symbol: str) -> int:
    return zlib.crc32(symbol.encode(errors="replace")) * 2**31 + zlib.adler32(
        ascii(symbol).encode()
    )


def keys(symbol: str, arguments: Iterable[Floats], shape: int | tuple[int, ...]) -> Ints:
    """A 64-bit hash of each ground fluent."""
    key = np.full(shape, _seed(symbol))
    for argument in arguments:
        key *= MIXER
        key += np.fmax(argument, -(2.0**60)).astype(np.int64)  # unknown is no one
    return key


def cell_keys(times: Ints, fluents: Ints) -> Ints:
    """A hash of each ground fluent at a time."""
    return fluents * MIXER + times


def positions(ordered: Ints, wanted: Ints) -> tuple[Ints, Mask]:
    """Where each wanted value stands in a sorted array, and whether it does."""
    if not len(ordered):
        return np.zeros(wanted.shape, np.int64), np.zeros(wanted.shape, bool)
    at = np.minimum(ordered.searchsorted(wanted), len(ordered) - 1)
    return at, ordered[at] == wanted


def ranks(ordered: Ints) -> Ints:
    """The place of each value of a sorted array among those equal to it."""
    return np.arange(len(ordered)) - ordered.searchsorted(ordered)


def spans(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Every index of each range, with the range that it is from."""
    sizes = ends - starts
    owner = np.repeat(np.arange(len(starts)), sizes)
    return np.arange(len(owner)) + (starts - sizes.cumsum() + sizes)[owner], owner


def packed(masks: Mask) -> Any:
    """As bits, along the last axis."""
    padded = np.zeros((*masks.shape[:-1], -(-masks.shape[-1] // 64) * 64), bool)
    padded[..., : masks.shape[-1]] = masks
    return np.packbits(padded, axis=-1).view(np.uint64)


class Steps(NamedTuple):
    """Executions, each of which leads from the state at its time to the next."""

    times: Ints
    arguments: Floats  # a row an execution
    sources: Ints  # the entries of the event bank that they are from
    frames: Floats
    failed: Mask  # marked so by the recording

    def take(self, rows: Any) -> Steps:
        return Steps(*(column[rows] for column in self))


class Grounds(NamedTuple):
    """The ground fluents that ever had a value."""

    symbols: Sequence[str]
    symbol: Ints  # of each, as a place in `symbols`
    arguments: Floats  # padded with NaN, to one column at least
    keys: Ints


class Changes(NamedTuple):
    times: Ints  # of the first state with the new value
    grounds: Ints
    values: Floats

    def take(self, rows: Any) -> Changes:
        return Changes(*(column[rows] for column in self))


@dataclass(eq=False)
class Timeline:
    schema: Schema
    codes: Codes
    grounds: Grounds
    changes: Changes  # in order of time
    steps: dict[str, Steps]  # by command
    cast_of: Ints  # for each state, its place in `casts`
    casts: list[dict[float, set[str]]]  # the entities of a map, each with the types that it has had
    watched: bool  # recordings, whose steps were meant to work; else the practice of a live game
    partial: Mask  # for each state, whether a fact without a value is unknown there, and not false
    peers: Mapping[float, float] = field(default_factory=dict)  # types, each with its stand-in

    def __post_init__(self) -> None:
        self.definitions: dict[str, Definition] = definitions(self.schema)
        self.closed = {p.name for p in self.schema.predicates if not p.numeric}
        self._holders: dict[tuple[str, int], tuple[str, ...]] = {}
        self._members: dict[str, Floats] = {}
        self._by_key = np.argsort(self.grounds.keys)
        self._keys = self.grounds.keys[self._by_key]
        moments = self.changes.grounds * len(self.cast_of) + self.changes.times
        order = np.argsort(moments, kind="stable")
        self._moments = np.concatenate([[-1], moments[order]])
        self._values = np.concatenate([[np.nan], self.changes.values[order]])

    def ground(self, fluents: Ints) -> tuple[Ints, Mask]:
        """The place of each among the grounds, and whether it has one."""
        place, found = positions(self._keys, fluents)
        return self._by_key[place] if len(self._keys) else place, found

    def lookup(self, fluents: Ints, times: Ints) -> Floats:
        """NaN where a fluent has had no value yet."""
        ground, found = self.ground(fluents)
        if not found.any():
            return np.full(found.shape, np.nan)
        first = ground * len(self.cast_of)
        at = self._moments.searchsorted(first + times, "right") - 1
        return np.where(found & (self._moments[at] >= first), self._values[at], np.nan)

    def postponed(self, times: Ints, grounds: Ints) -> Timeline:
        """With these changes after their executions, each of which has its own first state."""
        changes = self.changes
        is_late = np.isin(cell_keys(changes.times, changes.grounds), cell_keys(times, grounds))
        changes = changes._replace(times=changes.times + is_late)
        changes = changes.take(np.argsort(changes.times, kind="stable"))
        return replace(self, changes=changes.take(changes.times < len(self.cast_of)))

    def members(self, kind: str) -> Floats:
        """For each cast, the entities that may be of the type, padded with NaN."""
        if kind not in self._members:
            kinds = self.subtypes(kind)
            lists = [[e for e, types in cast.items() if types & kinds] for cast in self.casts]
            width = max(map(len, lists), default=0)
            padded = [each + [np.nan] * (width - len(each)) for each in lists]
            self._members[kind] = np.array(padded, float).reshape(len(lists), width)
        return self._members[kind]

    def subtypes(self, kind: str) -> set[str]:
        return {each for each in self.types if self.schema.is_a(each, kind)}

    def covering(self, kinds: Iterable[str], widest: str = ANY) -> str:
        """The narrowest type that all of these are of."""
        found = (k for k in (*self.schema.type_values, widest) if self.subtypes(k) >= {*kinds})
        return min(found, key=lambda kind: len(self.subtypes(kind)), default=widest)

    @cached_property
    def types(self) -> list[str]:
        """Those that entities have had."""
        return sorted({kind for cast in self.casts for kinds in cast.values() for kind in kinds})

    @cached_property
    def references(self) -> list[str]:
        """The attributes whose values are entities."""
        return [
            each.name
            for each in self.schema.attributes
            if each.kind == "entity"
            or (
                each.kind == "name"
                and np.isin(self.changes.values[self.history(each.name)], self.ids).any()
            )
        ]

    @cached_property
    def crowd(self) -> float:
        """How many entities a map has, on average."""
        return max(1.0, float(np.mean([len(cast) for cast in self.casts])))

    @cached_property
    def ids(self) -> Floats:
        return np.array(sorted({entity for cast in self.casts for entity in cast}), float)

    @cached_property
    def times(self) -> Ints:
        """Of all executions."""
        return np.sort(np.concatenate([np.zeros(0, int), *(s.times for s in self.steps.values())]))

    @cached_property
    def in_step(self) -> Mask:
        """For each change, whether an execution brought it, and not the start of another map."""
        return positions(self.times, self.changes.times - 1)[1]

    @cached_property
    def changing(self) -> set[str]:
        """The symbols that some execution changed."""
        used = np.unique(self.grounds.symbol[self.changes.grounds[self.in_step]])
        return {self.grounds.symbols[at] for at in used}

    def holders(self, symbol: str, place: int = 0) -> tuple[str, ...]:
        """The types of the entities that have had an attribute, or a place in a predicate."""
        if (symbol, place) not in self._holders:
            # An id may stand for another type on the next map, so each change of either counts.
            had = self.changes.take(self.history(symbol) & ~np.isnan(self.changes.values))
            had = had.take((had.values != 0) | (symbol not in self.closed))
            entities = self.grounds.arguments[had.grounds, place : place + 1].ravel()
            codes = self.lookup(keys(TYPE, [entities], len(entities)), had.times[: len(entities)])
            if symbol in self.schema.attribute:
                typed = self.changes.take(self.history(TYPE))
                entities = self.grounds.arguments[typed.grounds, 0]
                values = self.lookup(keys(symbol, [entities], len(entities)), typed.times)
                codes = np.concatenate([codes, typed.values[~np.isnan(values)]])
            names = (str(self.codes.decoded(code)) for code in np.unique(codes[~np.isnan(codes)]))
            self._holders[symbol, place] = tuple(sorted(names))
        return self._holders[symbol, place]

    @cached_property
    def families(self) -> list[tuple[str, ...]]:
        """Sets of types that a rule may well treat alike: they share a parent, or an attribute."""
        parents = (self.subtypes(kind.parent) for kind in self.schema.types)
        found = dict.fromkeys(
            tuple(sorted(kinds)) for kinds in (*parents, *map(self.holders, self.schema.attribute))
        )
        return [family for family in found if 1 < len(family) < len(self.types)]

    @cached_property
    def shows_chance(self) -> bool:
        """Whether one command has led from one state to two different ones."""
        return self._repeats[1] > 0

    @cached_property
    def is_repeatable(self) -> bool:
        """Whether commands have often been given again in one state, and always to the same end."""
        return self._repeats[0] >= MANY_REPEATS and not self.shows_chance

    @cached_property
    def _repeats(self) -> tuple[int, int]:
        """Of a command that changes a state, and of any with another end than before."""
        changes, order = self.changes, np.argsort(self.changes.grounds, kind="stable")
        marks = keys(
            "", [np.where(changes.values < FIRST_NAME, 1000, 1) * changes.values], len(order)
        ) * (2 * self.grounds.keys[changes.grounds] + 1)
        marks = np.where(np.isnan(changes.values) | (changes.values == 0), 0, marks ^ (marks >> 29))
        earlier = np.where(
            np.diff(changes.grounds[order], prepend=-1) == 0, np.roll(marks[order], 1), 0
        )
        states = np.zeros(len(self.cast_of), np.int64)
        np.add.at(states, changes.times[order], marks[order] - earlier)
        states = states.cumsum()
        alike = unlike = 0
        for steps in self.steps.values():
            before, after = states[steps.times], states[steps.times + 1]
            starts = keys("", steps.arguments.T, len(steps.times)) * MIXER + before
            moving = starts[before != after]
            alike += len(moving) - len(np.unique(moving))
            unlike += len(np.unique(starts * MIXER + after)) - len(np.unique(starts))
        return alike, unlike

    def is_signed(self, symbol: str) -> bool:
        return bool((self.changes.values[self.history(symbol)] < 0).any())

    def history(self, symbol: str) -> Mask:
        """Which changes are to the symbol."""
        symbols = self.grounds.symbols
        at = symbols.index(symbol) if symbol in symbols else -1
        return np.equal(self.grounds.symbol, at)[self.changes.grounds]

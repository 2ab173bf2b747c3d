"""Executions as rows to learn from: the state before each, the state after, and what changed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.events import WORLD
from drillmaster.kb.schema import TERRAIN, UNDER_WAY
from drillmaster.kb.state import THE
from drillmaster.learner.features import has_window
from drillmaster.learner.scope import SLACK, Overlay, Scope
from drillmaster.learner.timeline import (
    Floats,
    Ints,
    Mask,
    Steps,
    Timeline,
    keys,
    positions,
    ranks,
    spans,
)

NEW = (t.Var("?new"), t.Var("?new2"), t.Var("?new3"))  # the entities that an execution made
NO_ONE = -(2.0**40)  # stands for each of them where there is none
# Roles of attributes that tell what the player sees, or sum other values up.
PASSING = ("visible", "resting", "loaded", "victory", "contested", "expired", *UNDER_WAY)


class Cells(NamedTuple):
    """Ground fluents of some rows, with their values before and after."""

    rows: Ints
    grounds: Ints
    keys: Ints
    old: Floats
    new: Floats

    def take(self, chosen: Any) -> Cells:
        return Cells(*(column[chosen] for column in self))


def same(a: Floats, b: Floats, tolerance: Any = 0) -> Mask:
    """Within the rounding of a file's numbers. Codes of names are far larger, and must be equal."""
    close: Mask = np.abs(a - b) <= tolerance + SLACK * np.clip(100 * np.abs(b), 1, 1e3)
    return close


@dataclass(eq=False)
class Transitions:
    """With an overlay, `before` or `after` is the state between a command and the world's events."""

    command: str
    steps: Steps
    before: Scope
    after: Scope
    # Whether some fluents of some rows may have had these values, where `after` is only a guess.
    hindsight: Callable[[Ints, Ints, Floats], Mask] | None = None
    extra: tuple[Ints, Ints] | None = None  # rows and grounds that an overlay may have changed

    @classmethod
    def of(cls, timeline: Timeline, command: str, steps: Steps) -> Transitions:
        parameters = timeline.schema.command[command].parameters if command != WORLD else ()
        bindings = {t.Var(p.variable): steps.arguments[:, at] for at, p in enumerate(parameters)}
        before = Scope(timeline, steps.times, bindings)
        start = cls(command, steps, before, before.later())
        return start._with_new()

    @property
    def size(self) -> int:
        return self.before.size

    @property
    def timeline(self) -> Timeline:
        return self.before.timeline

    def take(self, rows: Any) -> Transitions:
        scopes = self.before.take(rows), self.after.take(rows)
        return Transitions(self.command, self.steps.take(rows), *scopes)

    def between(self, before: Overlay | None, after: Overlay | None) -> Transitions:
        start = Scope(
            self.timeline, self.steps.times, self.before.bindings, before or self.before.overlay
        )
        return Transitions(self.command, self.steps, start, start.later(after))._with_new()

    def overlaid(self, overlay: Overlay) -> Scope:
        """The state between the command and the world's events."""
        return self.between(overlay if len(overlay.cells) else None, self.after.overlay).before

    def with_cells(self, rows: Ints, grounds: Ints) -> Transitions:
        return replace(self, extra=(rows, grounds))

    def cells(self, times: Ints, fluents: Ints) -> Ints:
        """The rows and grounds of those fluents at those times that are here."""
        rows, here = positions(self.steps.times, times)
        grounds, known = self.timeline.ground(fluents)
        return np.array([rows, grounds])[:, here & known]

    @cached_property
    def changes(self) -> Cells:
        """Those that an effect should explain."""
        timeline, times = self.timeline, self.after.times
        at, rows = spans(*(timeline.changes.times.searchsorted(times, s) for s in SIDES))
        grounds = timeline.changes.grounds[at]
        if self.extra:
            rows, grounds = np.unique(np.hstack([[rows, grounds], self.extra]), axis=1)
        fluents, symbol = timeline.grounds.keys[grounds], timeline.grounds.symbol[grounds]
        old, new = (scope.lookup(None, fluents, rows) for scope in (self.before, self.after))
        closed, ignored, shared = _classes(timeline)[:, symbol]
        old = np.where(closed, np.fmax(old, 0), old)
        plain = ignored | np.isnan(new) | same(old, new) | (shared & np.isnan(old))
        cells = Cells(rows, grounds, fluents, old, new).take(~plain)
        if has_window(timeline.schema):
            cells = cells.take(~self._are_out_of_sight(cells))
        return cells.take(~self._are_sightings(cells)) if timeline.schema.terrain else cells

    def are_hidden(self, rows: Ints, fluents: Ints) -> Mask:
        """Whether each is an attribute of an entity that could no longer be seen afterwards."""
        schema, grounds = self.timeline.schema, self.timeline.grounds
        if not has_window(schema):
            return np.zeros(len(rows), bool)
        at, known = self.timeline.ground(fluents)
        own = schema.attribute.keys() - {schema.role.get("existence")}
        is_own = np.array([symbol in own for symbol in grounds.symbols])[grounds.symbol[at]]
        visible = keys(schema.role["visible"], [grounds.arguments[at, 0]], len(rows))
        return np.asarray(known & is_own & (self.after.lookup(None, visible, rows) == 0))

    def _are_out_of_sight(self, cells: Cells) -> Mask:
        """Those of an entity that was hidden, or that came or went at the edge of sight."""
        timeline, schema, size = self.timeline, self.timeline.schema, len(cells.rows)
        subjects = timeline.grounds.arguments[cells.grounds, 0]
        player = np.full(size, timeline.codes[schema.player])

        def values(name: str, entities: Floats) -> Floats:
            fluents = keys(name, [entities], size)
            return np.array(
                [s.lookup(name, fluents, cells.rows) for s in (self.before, self.after)]
            )

        was_seen, is_seen = values(schema.role["visible"], subjects)
        gaps = [np.abs(values(a, subjects)[1] - values(a, player)) for a in schema.position]
        is_far = np.max(gaps, axis=(0, 1)) >= values(schema.role["sight"], player)[0]
        return np.asarray((was_seen == 0) | (is_far & (was_seen != is_seen)))

    def _are_sightings(self, cells: Cells) -> Mask:
        """What is first seen in a cell that was not known has been there before."""
        schema, grounds = self.timeline.schema, self.timeline.grounds
        if not (found := np.isnan(cells.old)).any():
            return found
        size, subjects = len(cells.rows), grounds.arguments[cells.grounds, :1].T
        place = [self.after.lookup(a, keys(a, subjects, size), cells.rows) for a in schema.position]
        unseen = np.isnan(self.before.lookup(TERRAIN, keys(TERRAIN, place, size), cells.rows))
        is_cell = np.array(grounds.symbols)[grounds.symbol[cells.grounds]] == TERRAIN
        return np.asarray(found & (is_cell | (unseen & (np.min(place, axis=0) >= 0))))

    @cached_property
    def changed(self) -> Mask:
        return np.bincount(self.changes.rows, minlength=self.size) > 0

    def of_symbol(self, symbol: str) -> Mask:
        """Which of the changes are to it."""
        grounds = self.timeline.grounds
        at = grounds.symbols.index(symbol) if symbol in grounds.symbols else -1
        return np.equal(grounds.symbol[self.changes.grounds], at)

    def _with_new(self) -> Transitions:
        made = np.full((len(NEW), self.size), NO_ONE)
        if not self.timeline.watched and t.TYPE in self.timeline.changing:
            cells = self.changes.take(self.of_symbol(t.TYPE) & np.isnan(self.changes.old))
            cells = cells.take(np.lexsort((cells.new, cells.rows)))
            rank = ranks(cells.rows)
            cells, rank = cells.take(rank < len(NEW)), rank[rank < len(NEW)]
            made[rank, cells.rows] = self.timeline.grounds.arguments[cells.grounds, 0]
        bindings = {**self.before.bindings, **dict(zip(NEW, made, strict=True))}
        self.before.bindings = self.after.bindings = bindings
        return self


SIDES: Any = ("left", "right")


def each_command(timeline: Timeline) -> dict[str, Transitions]:
    return {name: Transitions.of(timeline, name, steps) for name, steps in timeline.steps.items()}


def _classes(timeline: Timeline) -> Mask:
    """For each symbol: whether it is a predicate, is never an effect, and comes with a type."""
    schema = timeline.schema
    ignored = {THE, *(a.name for a in schema.attributes if a.role in PASSING)}
    ignored |= {p.name for p in schema.predicates if p.derived}
    shared = {name for kind in schema.types for name in kind.values}
    sets = (timeline.closed, ignored - (ignored & {THE} & schema.kinds.keys()), shared)
    return np.array([[symbol in s for symbol in timeline.grounds.symbols] for s in sets], bool)

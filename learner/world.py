"""World events: what happens whatever the command is.

Changes of a kind that is seen under most commands are set apart first. The world's operators are
learned from them, and the commands' from what is left once the world's part is taken back.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.events import WORLD
from drillmaster.kb.operators import Operator
from drillmaster.kb.schema import Signature
from drillmaster.learner.effects import Effects, explained, readings
from drillmaster.learner.features import Grammar
from drillmaster.learner.replay import draws
from drillmaster.learner.scope import Overlay
from drillmaster.learner.sites import Site
from drillmaster.learner.timeline import (
    Floats,
    Ints,
    Mask,
    Steps,
    Timeline,
    cell_keys,
    keys,
    positions,
)
from drillmaster.learner.transitions import Cells, Transitions, same
from drillmaster.learner.writes import settled, writes

MAX_ROWS = 1500
MOST = 0.7  # of the commands
ODD = 0.1  # the share of a command's changes that may be unlike the world's
MAX_AMOUNTS = 6  # that are tried in taking the world's part back


class Kinds(NamedTuple):
    """For each change of a command: its symbol and its entity's type, and its amount or value."""

    kinds: Ints
    amounts: Floats

    @classmethod
    def of(cls, seen: Transitions, cells: Cells) -> Kinds:
        grounds, schema = seen.timeline.grounds, seen.timeline.schema
        subjects = grounds.arguments[cells.grounds, 0]
        types = seen.after.lookup(t.TYPE, keys(t.TYPE, [subjects], len(subjects)), cells.rows)
        symbols = grounds.symbol[cells.grounds]
        is_number = np.array([schema.kinds.get(symbol) == "number" for symbol in grounds.symbols])[
            symbols
        ]
        is_new = np.isnan(
            seen.before.lookup(t.TYPE, keys(t.TYPE, [subjects], len(subjects)), cells.rows)
        ) & ~np.isnan(types)
        values = np.where(np.isin(cells.new, seen.timeline.ids) & (cells.new > 1), -1, cells.new)
        amounts = np.where(
            is_new, 0, np.where(is_number, np.nan_to_num(cells.new - cells.old), values)
        )
        return cls(
            keys("", [np.where(is_new, -1.0, symbols), types], len(symbols)), amounts.round(6)
        )


class World:
    def __init__(self, timeline: Timeline, seen: dict[str, Transitions]) -> None:
        self.timeline, self.seen = timeline, seen
        self.operators: list[Operator] = []
        self.score = 0.0
        self._changes = (
            {} if timeline.watched else {n: Kinds.of(s, s.changes) for n, s in seen.items()}
        )
        self._meddlers: dict[int, set[str]] = {}  # by kind of change, the commands that make it too
        self._amounts: dict[int, list[float]] = {}
        for kind in sorted({int(kind) for each in self._changes.values() for kind in each.kinds}):
            self._consider(kind)
        if self._meddlers:
            self.rows = self._rows()
            site = Site(Grammar.of(self.rows.before, Signature(WORLD, ())))
            effects = explained(readings(site, self.rows, np.ones(self.rows.size, bool)))
            self.operators, self.score = list(_operators(effects)), effects.score

    def without(self, seen: Transitions) -> Transitions:
        """The executions as they would have ended without the world's events."""
        if not self.operators:
            return seen
        kinds = Kinds.of(seen, seen.changes).kinds
        cells = seen.changes.take(np.isin(kinds, list(self._meddlers)))
        shared = [kind for kind, names in self._meddlers.items() if seen.command in names]
        values = cells.old
        if shared:
            cells, values = self._taken_back(seen, cells, shared)
        return seen.between(None, Overlay.of(seen.after.times[cells.rows], cells.keys, values))

    def _consider(self, kind: int) -> None:
        amounts = {name: each.amounts[each.kinds == kind] for name, each in self._changes.items()}
        sizes = np.array([self.seen[name].size for name in amounts])
        for coarse in (np.asarray, np.sign):  # amounts may differ too much to be compared
            counts = Counter(
                value for each in amounts.values() for value in set(coarse(each).tolist())
            )
            totals = Counter(value for each in amounts.values() for value in coarse(each).tolist())
            common = [
                value
                for value, commands in counts.items()
                if commands
                >= max(
                    min(3, len(sizes)),
                    2,
                    MOST * (1 - np.exp(-totals[value] * sizes / sizes.sum())).sum(),
                )
            ]
            meddlers = {
                name
                for name, each in amounts.items()
                if len(each) and np.isin(coarse(each), common, invert=True).mean() > ODD
            }
            if common and len(meddlers) <= len(sizes) / 2 and self._comes_alone(kind, amounts):
                self._meddlers[kind] = meddlers
                quiet = Counter(
                    v
                    for name, each in amounts.items()
                    if name not in meddlers
                    for v in each.tolist()
                )
                self._amounts[kind] = [value for value, _ in quiet.most_common(MAX_AMOUNTS)]
                return

    def _comes_alone(self, kind: int, amounts: dict[str, Floats]) -> bool:
        """A price that all commands share is paid only when they work; the world does not wait."""
        idle = shown = 0
        for name, each in self._changes.items():
            seen = self.seen[name]
            rare = np.isin(each.kinds, self._rare_kinds())
            quiet = np.bincount(seen.changes.rows[rare], minlength=seen.size) == 0
            idle, shown = (
                idle + quiet.sum(),
                shown + quiet[seen.changes.rows[each.kinds == kind]].sum(),
            )
        rate = sum(map(len, amounts.values())) / sum(seen.size for seen in self.seen.values())
        return shown >= 0.2 * min(1, rate) * idle

    def _rare_kinds(self) -> list[int]:
        counts = Counter(
            kind for each in self._changes.values() for kind in set(each.kinds.tolist())
        )
        return [kind for kind, commands in counts.items() if commands < MOST * len(self._changes)]

    def _rows(self) -> Transitions:
        """From the state that each command led to. Commands that meddle are left out if they can be."""
        meddlers = set().union(*self._meddlers.values())
        parts, overlays = list[Steps](), []
        for name, seen in self.seen.items():
            each, cells = self._changes[name], seen.changes
            theirs = np.isin(each.kinds, list(self._meddlers))
            odd = [
                (each.kinds == k) & ~np.isin(each.amounts, self._amounts[k])
                for k, names in self._meddlers.items()
                if name in names
            ]
            acted = (
                np.bincount(cells.rows[np.any([~theirs, *odd], axis=0)], minlength=seen.size) > 0
            )
            kept = np.full(seen.size, name not in meddlers) | (
                ~acted & (2 * len(meddlers) > len(self.seen))
            )
            parts.append(seen.steps.take(kept)._replace(arguments=np.zeros((kept.sum(), 0))))
            overlays.append(
                (seen.before.times[cells.rows[~theirs]], cells.keys[~theirs], cells.new[~theirs])
            )
        steps = Steps(*map(np.concatenate, zip(*parts, strict=True)))
        steps = steps.take(np.argsort(steps.times)[:: len(steps.times) // MAX_ROWS + 1])
        overlay = Overlay.of(*map(np.concatenate, zip(*overlays, strict=True)))
        return Transitions.of(self.timeline, WORLD, steps).between(overlay, None)

    def _taken_back(
        self, seen: Transitions, cells: Cells, shared: list[int]
    ) -> tuple[Cells, Floats]:
        """Of the values from which the world may have led to a new one, the command's most usual."""
        others = seen.changes.take(
            ~np.isin(
                cell_keys(seen.changes.rows, seen.changes.keys), cell_keys(cells.rows, cells.keys)
            )
        )
        cells = self._with_unchanged(seen, cells, others)
        kinds = Kinds.of(seen, cells).kinds
        padded = {
            kind: (self._amounts[kind] + [0.0] * MAX_AMOUNTS)[:MAX_AMOUNTS] for kind in shared
        }
        amounts = np.array(
            [padded.get(kind, [0.0] * MAX_AMOUNTS) for kind in kinds.tolist()]
        ).reshape(-1, MAX_AMOUNTS)
        options = np.vstack([cells.old, cells.new, cells.new - amounts.T])
        options = np.where(np.isin(kinds, shared), options, cells.old)
        possible = np.array([self._leads_to(seen, cells, others, values) for values in options])
        votes = np.zeros(options.shape)
        for readings_ in (options - cells.old, options):
            marks = keys(
                "",
                [np.broadcast_to(kinds % 2**40, options.shape).astype(float), 1000 * readings_],
                options.shape,
            )
            distinct = np.unique(
                np.stack(
                    [np.broadcast_to(np.arange(len(kinds)), marks.shape)[possible], marks[possible]]
                ),
                axis=1,
            )
            values, counts = np.unique(distinct[1], return_counts=True)
            at, found = positions(values, marks)
            votes = np.maximum(votes, np.where(found, counts[at] if len(counts) else 0, 0))
        votes[0] = np.where(possible[0], np.maximum(votes[0], 1), 0)
        best = np.where(
            possible.any(axis=0), (votes * possible).argmax(axis=0), np.isin(kinds, shared)
        )
        return cells, options[best, np.arange(len(best))]

    def _with_unchanged(self, seen: Transitions, cells: Cells, others: Cells) -> Cells:
        """A command may also have undone just what the world then did."""
        middle = seen.between(
            Overlay.of(seen.before.times[others.rows], others.keys, others.new), None
        ).before
        effects = [t.When(operator.condition, operator.effects) for operator in self.operators]
        found = writes(effects, middle, np.ones(seen.size, bool))
        _, first = np.unique(cell_keys(found.rows, found.keys), return_index=True)
        found = found.take(first)
        grounds, known = self.timeline.ground(found.keys)
        extra = (
            known
            & ~np.isin(
                cell_keys(found.rows, found.keys), cell_keys(seen.changes.rows, seen.changes.keys)
            )
            & ~np.isnan(found.old)
        )
        still = Cells(found.rows, grounds, found.keys, found.old, found.old).take(extra)
        return Cells._make(map(np.concatenate, zip(cells, still, strict=True)))

    def _leads_to(self, seen: Transitions, cells: Cells, others: Cells, values: Floats) -> Mask:
        rows, fluents = (
            np.concatenate(pair) for pair in ((cells.rows, others.rows), (cells.keys, others.keys))
        )
        middle = seen.between(
            Overlay.of(seen.before.times[rows], fluents, np.concatenate([values, others.new])), None
        ).before
        possible = np.zeros(len(values), bool)
        for chance, effects in draws(self.operators, middle):
            result = settled(writes(effects, middle, chance > 0), seen.after)
            order = np.argsort(written := cell_keys(result.rows, result.keys))
            at, there = positions(written[order], cell_keys(cells.rows, cells.keys))
            ends = np.where(there, result.values[order][at] if len(order) else 0, values)
            possible |= (chance[cells.rows] > 0) & same(ends, cells.new)
        return possible


def _operators(effects: Effects) -> Iterator[Operator]:
    def operator(
        condition: t.Term, parts: tuple[t.Effect, ...], chance: t.Term = t.ONE
    ) -> Operator:
        return Operator(WORLD, t.conjuncts(condition), (), parts, chance, t.ZERO)

    if plain := tuple(e for e in effects.certain if not isinstance(e, t.When | t.Each)):
        yield operator(t.TRUE, plain)
    for effect in (e for e in effects.certain if e not in plain):
        yield (
            operator(effect.condition, effect.effects)
            if isinstance(effect, t.When)
            else operator(t.TRUE, (effect,))
        )
    for draw in effects.draws:
        first, *others = draw.branches
        yield (
            operator(draw.condition, (t.Chance(draw.branches),))
            if others
            else operator(draw.condition, first.effects, first.probability)
        )

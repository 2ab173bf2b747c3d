"""Takes the world's events back, to see what a command did by itself.

Several values may lead to the one that was seen, as when both stop at a cap. So besides its best
guess, it tells of any value whether the fluent may have had it.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.replay import world_effects
from drillmaster.learner.scope import Overlay
from drillmaster.learner.timeline import Floats, Ints, Mask, cell_keys, keys, positions
from drillmaster.learner.transitions import Cells, Transitions, same
from drillmaster.learner.variants import changed_symbols
from drillmaster.learner.world import Kinds, Law
from drillmaster.learner.writes import draws, settled, writes


def without_world(seen: Transitions, laws: Sequence[Law]) -> Transitions:
    if not laws:
        return seen
    hindsight = Hindsight(seen, laws)
    return hindsight.transitions(hindsight.guess)


class Hindsight:
    def __init__(self, seen: Transitions, laws: Sequence[Law]) -> None:
        self.seen, self.laws = seen, laws
        self.kinds = [kind for law in laws for kind in law.kinds]
        self.effects = world_effects([operator for law in laws for operator in law.operators])
        theirs = self._are_theirs(seen.changes)
        self.others = seen.changes.take(~theirs)
        self.cells = self._with_unchanged(seen.changes.take(theirs))
        self.guess = self.cells.old
        for _ in laws[:2]:  # one law may hang on what another changes
            self.guess = self._guessed()

    def transitions(self, values: Floats) -> Transitions:
        """The executions, if the command left these values in the cells."""
        seen, cells = self.seen, self.cells
        result = seen.between(None, Overlay.of(seen.after.times[cells.rows], cells.keys, values))
        result = result.with_cells(cells.rows, cells.grounds)
        result.hindsight = self.allows
        return result

    def allows(self, rows: Ints, fluents: Ints, values: Floats) -> Mask:
        grounds, known = self.seen.timeline.ground(fluents)
        new = self.seen.after.lookup(None, fluents, rows)
        cells = Cells(rows, grounds, fluents, values, new)
        theirs = known & ~np.isnan(values + new) & self._are_theirs(cells)
        allowed = np.zeros(len(rows), bool)
        if theirs.any():
            allowed[theirs] = self._leads_to(cells.take(theirs), values[theirs])
        return allowed

    def _are_theirs(self, cells: Cells) -> Mask:
        """The world may make an entity, and may also change one that the command has just made."""
        kinds = (Kinds.of(self.seen, cells, births).kinds for births in (True, False))
        return np.logical_or(*(np.isin(each, self.kinds) for each in kinds))

    def _with_unchanged(self, cells: Cells) -> Cells:
        """A command may also have undone just what the world then did."""
        seen, others = self.seen, self.others
        middle = seen.overlaid(Overlay.of(seen.before.times[others.rows], others.keys, others.new))
        found = writes(self.effects, middle, np.ones(seen.size, bool))
        cell, first = np.unique(cell_keys(found.rows, found.keys), return_index=True)
        found, changed = found.take(first), cell_keys(seen.changes.rows, seen.changes.keys)
        grounds, known = seen.timeline.ground(found.keys)
        still = Cells(found.rows, grounds, found.keys, found.old, found.old)
        still = still.take(known & ~np.isin(cell, changed) & ~np.isnan(found.old))
        return Cells._make(map(np.concatenate, zip(cells, still, strict=True)))

    def _guessed(self) -> Floats:
        """The old value if it is possible; else, of those that are, what the command most often gives."""
        cells, kinds = self.cells, Kinds.of(self.seen, self.cells, False).kinds
        is_made = np.isnan(cells.old) & ~np.isin(Kinds.of(self.seen, cells).kinds, self.kinds)
        schema, grounds = self.seen.timeline.schema, self.seen.timeline.grounds
        sorts = np.array([schema.kinds.get(symbol) for symbol in grounds.symbols])[
            grounds.symbol[cells.grounds]
        ]
        options = [cells.old, cells.new, np.where(sorts == "flag", 1 - cells.new, cells.old)]
        for law in self.laws:
            own = np.isin(kinds, law.kinds) & (sorts == "number")
            options += [
                np.where(own, cells.new - amount, cells.old) for amount in law.amounts if own.any()
            ]
        table = np.array(options)
        possible = np.zeros(table.shape, bool)
        for own in self._groups(kinds):
            possible[:, own] = [self._leads_to(cells.take(own), values) for values in table[:, own]]
        possible[0] &= ~is_made
        possible[1:] &= ~possible[0] & ~same(table[1:], cells.old)
        possible[0] |= np.isnan(cells.old) & ~is_made
        votes = np.zeros(table.shape)
        for reading in (table - cells.old, table):
            marks = keys("", [1000 * reading], table.shape) + kinds
            voters = np.unique(np.stack([np.nonzero(possible)[1], marks[possible]]), axis=1)
            values, counts = np.unique(voters[1], return_counts=True)
            votes = np.maximum(votes, counts[positions(values, marks)[0]] if len(counts) else 0)
        # Where the world would have stopped at the new value anyway, the command may have, too.
        votes[1] = np.inf
        best = np.where(possible.any(axis=0), np.where(possible, votes + 1, 0).argmax(axis=0), 1)
        return np.asarray(table[best, np.arange(len(best))])

    def _groups(self, kinds: Ints) -> list[Mask]:
        """Cells that can be varied together: all, unless one law reads what another changes."""
        is_tied = any(
            changed_symbols(ours.operators) & _symbols(theirs) - changed_symbols(theirs.operators)
            for ours, theirs in permutations(self.laws, 2)
        )
        places = np.zeros(len(kinds), int)
        for at, law in enumerate(self.laws if is_tied else ()):
            places[np.isin(kinds, law.kinds)] = at
        return [places == at for at in np.unique(places)]

    def _leads_to(self, cells: Cells, values: Floats) -> Mask:
        """Whether the world can make the new values of these, with all others as guessed."""
        seen, asked = self.seen, cell_keys(cells.rows, cells.keys)
        parts: tuple[tuple[Any, ...], ...] = (
            (cells.rows, cells.keys, values),
            (self.cells.rows, self.cells.keys, self.guess),
            (self.others.rows, self.others.keys, self.others.new),
        )
        rows, fluents, middles = map(np.concatenate, zip(*parts, strict=True))
        middle = seen.overlaid(Overlay.of(seen.before.times[rows], fluents, middles))
        possible = np.zeros(len(values), bool)
        for chance, effects in draws(self.effects, middle):
            result = settled(writes(effects, middle, chance > 0), seen.after)
            order = np.argsort(written := cell_keys(result.rows, result.keys))
            at, there = positions(written[order], asked)
            ends = np.where(there, result.values[order][at] if len(order) else 0, values)
            possible |= (chance[cells.rows] > 0) & same(ends, cells.new)
        return possible


def _symbols(law: Law) -> set[str]:
    nodes = t.nodes(tuple((o.condition, o.chance, o.effects) for o in law.operators))
    return {node.symbol for node in nodes if isinstance(node, t.Fluent)}

"""A busy world: so much happens by itself that its events cannot be weighed together.

With many commands, most have no part in any one kind of change. Their steps show the world's
rates as they are, and those changes are then set aside from them. A command is weighed only
against the laws of the kinds that it changes too.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import AHEAD, FACED
from drillmaster.kb.events import WORLD
from drillmaster.kb.schema import TERRAIN
from drillmaster.learner.hindsight import Hindsight
from drillmaster.learner.rates import Rates
from drillmaster.learner.replay import chances_of
from drillmaster.learner.scope import Overlay
from drillmaster.learner.timeline import Floats, Ints, Mask, Steps, Timeline, keys
from drillmaster.learner.transitions import Cells, Transitions
from drillmaster.learner.world import MAX_ROWS, MOST, Kinds, Law

MANY_COMMANDS = 8
MANY_KINDS = 6  # of change that the world makes
WITNESSES = 3  # commands under which a rare change came alone
SELDOM = 0.03  # of a command's executions
FEW = 0.015  # of them
RESTLESS = 0.1  # the chance of the world's changing a number, which hides what a command did to it
STRIKING = 4.0  # standard errors


class Bustle(NamedTuple):
    laws: list[Law]
    timeline: Timeline  # in which what was set aside happens between the steps

    def cleared(self, seen: Transitions) -> Transitions:
        """With the command's own changes alone. Only a number can have been changed by both."""
        laws = [law for law in self.laws if law.amounts and seen.command not in law.spared]
        return _without(seen, laws) if laws else seen

    def freshest(self, seen: Transitions, most: int) -> Ints:
        """The executions least like the one before, so that a long game does not crowd the rest out."""
        news = np.bincount(self.timeline.changes.times, minlength=len(self.timeline.cast_of))
        return np.sort(np.argsort(-news[seen.steps.times], kind="stable")[:most])


def bustle_of(seen: Mapping[str, Transitions]) -> Bustle | None:
    if len(seen) < MANY_COMMANDS or sum(each.size for each in seen.values()) <= MAX_ROWS:
        return None
    census = _Census(seen)
    kinds = np.unique(census.kinds[census.is_worldly]).tolist()
    meddlers = {kind: census.meddlers(kind) for kind in kinds}
    if len(meddlers) < MANY_KINDS:
        return None
    laws = census.rates(meddlers).laws(meddlers)
    for law in laws:
        meddlers |= dict.fromkeys(law.kinds, frozenset(seen) - law.spared)
    aside = census.cells.take(census.are_aside(meddlers))
    times = census.steps.after.times[aside.rows]
    return Bustle(laws, census.steps.timeline.postponed(times, aside.grounds))


def _without(seen: Transitions, laws: Sequence[Law]) -> Transitions:
    """Rates are rough, so a value that they leave in doubt counts as unknown."""
    hindsight = Hindsight(seen, laws)
    cells = hindsight.cells._replace(new=_with_prices(hindsight))
    kinds, amounts = Kinds.of(seen, cells)
    is_doubtful = np.isin(kinds, [kind for law in laws for kind in law.kinds[1:]])
    for law in laws:
        own = kinds == law.kinds[0]
        plain = (o for o in law.operators if isinstance(o.effects[0], t.Increase))
        unrest = sum((chances_of(o, seen.after) for o in plain), np.zeros(seen.size))
        is_doubtful |= own & (unrest[cells.rows] > RESTLESS)
        for size in np.unique(np.abs(law.amounts)):  # as the world does it, where no law says so
            alike = own & (np.abs(amounts) == size)
            is_doubtful |= alike & (alike.sum() <= FEW * seen.size)
    return hindsight.transitions(np.where(is_doubtful, np.nan, cells.new))


def _with_prices(hindsight: Hindsight) -> Floats:
    """A change that the world could have made is the command's, if it mostly comes with its work."""
    cells, worked = hindsight.cells, np.unique(hindsight.others.rows)
    kinds, amounts = Kinds.of(hindsight.seen, cells)
    marks = np.where(
        np.isin(cells.rows, worked) & (amounts != 0), keys("", [amounts], len(kinds)) + kinds, 0
    )
    values, counts = np.unique(marks[marks != 0], return_counts=True)
    usual = values[counts > max(WITNESSES, MOST * len(worked))]
    return np.where(np.isin(marks, usual), cells.new, hindsight.guess)


def pooled(seen: Mapping[str, Transitions]) -> tuple[Transitions, Ints]:
    """The executions of all commands in order of time, and the place of each one's command."""
    parts = [each.steps._replace(arguments=np.zeros((each.size, 0))) for each in seen.values()]
    steps = Steps._make(map(np.concatenate, zip(*parts, strict=True)))
    order = np.argsort(steps.times)
    commands = np.repeat(np.arange(len(seen)), [each.size for each in seen.values()])
    timeline = next(iter(seen.values())).timeline
    return Transitions.of(timeline, WORLD, steps.take(order)), commands[order]


class _Census:
    """Every change, with its command. A trend is a symbol's change in one direction."""

    def __init__(self, seen: Mapping[str, Transitions]) -> None:
        self.steps, self.commands = pooled(seen)
        self.names, self.sizes = np.array(list(seen)), np.bincount(self.commands)
        self.cells: Cells = self.steps.changes
        self.kinds, self.amounts = Kinds.of(self.steps, self.cells)
        timeline, grounds = self.steps.timeline, self.steps.timeline.grounds
        schema, symbols = timeline.schema, grounds.symbol[self.cells.grounds]
        names = np.array(grounds.symbols)[symbols]
        self.is_number = is_number = np.isin(
            names, [n for n, kind in schema.kinds.items() if kind == "number"]
        )
        self.is_own = is_own = (
            grounds.arguments[self.cells.grounds, 0] == timeline.codes[schema.player]
        )
        self.is_other = np.isin(names, [t.TYPE, *schema.attribute]) & ~is_own
        self.is_cell = names == TERRAIN
        directions = np.where(is_number, np.sign(self.amounts), self.amounts)
        trends = keys(
            "", np.array([symbols, is_own, directions, self.is_cell & self._are_afar]), len(symbols)
        )
        self.trends = np.where(np.isnan(self.cells.old) & ~is_own, self.kinds, trends)

    @cached_property
    def is_worldly(self) -> Mask:
        """Whether a change is of a trend that most commands show, or several seldom and alone.

        So is one that a command shows seldom, and never in the cell that the player faces.
        """
        counts = {trend: self._counts(self.trends == trend) for trend in np.unique(self.trends)}
        wide = [trend for trend, each in counts.items() if (each > 0).mean() >= MOST]
        narrow, worldly = ~np.isin(self.trends, wide), list(wide)
        for trend in counts.keys() - wide:
            others = self.cells.rows[narrow & (self.trends != trend)]
            alone = self._counts((self.trends == trend) & ~np.isin(self.cells.rows, others))
            is_witness = (2 * alone > counts[trend]) & (alone <= SELDOM * self.sizes)
            is_seldom = (counts[trend] > 0) & (counts[trend] <= FEW * self.sizes)
            is_afar = self._are_afar[self.trends == trend].all()
            worldly += [trend] * int(is_witness.sum() >= WITNESSES or (is_afar and is_seldom.any()))
        return np.isin(self.trends, worldly)

    def meddlers(self, kind: int) -> frozenset[str]:
        """The commands whose changes of the kind cannot be told from the world's at a glance."""
        alike = (self.kinds == kind) & self.is_worldly
        counts = self._counts(alike)
        found = counts > counts.sum() / WITNESSES + 1
        found &= (counts > SELDOM * self.sizes) | (
            2 * self._counts(alike & self._are_afar) < counts
        )
        found |= self._counts((self.kinds == kind) & ~alike & self.is_number) > 1
        # What happens to others goes with the company in which a command is given, so only the
        # player's own changes are compared closely.
        for reading in (self.amounts, self.cells.new) if self.is_own[alike].all() else ():
            for value in np.unique(reading[alike]):
                found |= self._stand_out(self._counts(alike & (reading == value)))
        return frozenset(self.names[found].tolist())

    def are_aside(self, meddlers: Mapping[int, frozenset[str]]) -> Mask:
        """Which changes are the world's. One who meddles with what it faces leaves the rest alone."""
        found, names = np.zeros(len(self.kinds), bool), self.names[self.commands[self.cells.rows]]
        for kind, commands in meddlers.items():
            alike = (self.kinds == kind) & self.is_worldly
            theirs = alike & np.isin(names, sorted(commands))
            is_aimed = (theirs & ~self._are_afar).sum() > MOST * theirs.sum()
            found |= alike & (~theirs | (self._are_afar & is_aimed))
        return found

    @cached_property
    def _are_afar(self) -> Mask:
        """Whether each is to another cell than the one that the player faces, or to what is there."""
        timeline, cells = self.steps.timeline, self.cells
        if FACED not in timeline.definitions:
            return np.zeros(len(cells.rows), bool)
        player, arguments = (
            (t.Const(timeline.schema.player),),
            timeline.grounds.arguments[cells.grounds],
        )
        before, after = self.steps.before, self.steps.after
        faced, made = (
            scope.value(t.Fluent(FACED, player))[cells.rows] for scope in (before, after)
        )
        is_aside = np.where(np.isnan(cells.old), made, faced) != arguments[:, 0]
        ahead = before.values([t.Fluent(axis, player) for axis in AHEAD])[:, cells.rows]
        is_beside = (arguments[:, :2] != ahead.T).any(axis=1)
        return np.asarray((self.is_other & is_aside) | (self.is_cell & is_beside))

    def rates(self, meddlers: Mapping[int, frozenset[str]]) -> Rates:
        """A command that changes what the world does may set a timer back, so that step is left out."""
        is_made = ~self.are_aside(meddlers)
        made = self.cells.take(is_made)
        middle = Overlay.of(self.steps.before.times[made.rows], made.keys, made.new)
        upset = self.cells.rows[is_made & ~self.is_worldly & np.isin(self.kinds, list(meddlers))]
        kept = ~np.isin(np.arange(self.steps.size), upset)
        return Rates(self.steps.between(middle, None).take(kept), self.names[self.commands[kept]])

    def _counts(self, changes: Mask) -> Ints:
        """For each command, the executions with one of these."""
        rows = np.unique(self.cells.rows[changes])
        return np.bincount(self.commands[rows], minlength=len(self.sizes))

    def _stand_out(self, counts: Ints) -> Mask:
        expected: Floats = np.median(counts / self.sizes) * self.sizes
        return counts > expected + STRIKING * np.sqrt(expected + 1)

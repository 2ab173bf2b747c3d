"""Replays operators over executions, to see how often each occurs and what they leave unexplained."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.kb.errors import InputError
from drillmaster.kb.events import WORLD, Knowledge
from drillmaster.kb.operators import Operator, operators
from drillmaster.kb.state import Trace
from drillmaster.learner.evidence import mixture
from drillmaster.learner.intake import timeline_of
from drillmaster.learner.scope import Scope
from drillmaster.learner.timeline import Floats, Ints, Mask, Timeline, cell_keys, positions
from drillmaster.learner.transitions import NEW, Transitions, same
from drillmaster.learner.writes import Result, draws, settled, writes

CHUNK = 20_000  # executions


class Replay(NamedTuple):
    """A row an operator of the command, and a last one for nothing; a column an execution."""

    applies: Mask
    chances: Floats
    fits: Floats  # the probability of what was seen, if this was the outcome

    @property
    def likelihoods(self) -> Floats:
        found: Floats = (self.chances * self.fits).sum(axis=0)
        return found

    @property
    def posteriors(self) -> Floats:
        """For each execution, the probability of each outcome given what was seen."""
        shares: Floats = self.chances * self.fits + 1e-12 * (self.fits > 0)
        return np.asarray(shares / np.maximum(shares.sum(axis=0), 1e-30))

    @property
    def outcomes(self) -> Ints:
        """The likeliest explanation of each execution, or -1 if there is none."""
        return np.where(self.fits.any(axis=0), self.posteriors.argmax(axis=0), -1)

    @property
    def predicted(self) -> Floats:
        """Whether what was seen is what the operators make likeliest; a share, if several tie."""
        top = self.chances >= self.chances.max(axis=0) - 1e-9
        return np.asarray((top & (self.fits > 0)).sum(axis=0) / top.sum(axis=0))

    def shares(self, alternatives: list[int]) -> Floats:
        """The probabilities that best explain the executions, for outcomes of one condition."""
        return mixture(self.fits[[*alternatives, -1]][:, self.applies[alternatives[0]]])[:-1]


def replay(own: Sequence[Operator], world: Sequence[Operator], seen: Transitions) -> Replay:
    starts = range(0, seen.size, CHUNK)
    chunks = (seen.take(slice(at, at + CHUNK)) for at in starts) if len(starts) > 1 else [seen]
    parts = [_replay(own, world, chunk) for chunk in chunks]
    return Replay(*(np.concatenate(columns, axis=1) for columns in zip(*parts, strict=True)))


def likelihoods(knowledge: Knowledge, traces: Sequence[Trace]) -> Floats:
    """The probability that the events give to what came of each trace."""
    timeline, found = timeline_of(knowledge.schema, enumerate(traces)), np.zeros(len(traces))
    known = [_with_usual_names(operator, timeline) for _, operator in operators(knowledge)]
    for name, steps in timeline.steps.items():
        own, world = ([o for o in known if o.command == command] for command in (name, WORLD))
        found[steps.sources] = replay(own, world, Transitions.of(timeline, name, steps)).likelihoods
    return found


def _with_usual_names(operator: Operator, timeline: Timeline) -> Operator:
    """An execution's new entities are bound to NEW, in the order of their types' codes."""
    made = [node for node in t.nodes(operator.effects) if isinstance(node, t.Create)]
    if all(each.variable in NEW for each in made):
        return operator
    made.sort(key=lambda e: timeline.codes[e.type.value] if isinstance(e.type, t.Const) else 0)
    variables = list(dict.fromkeys(each.variable for each in made))
    if len(variables) > len(NEW):
        raise InputError(f"an event that creates over {len(NEW)} entities cannot be replayed")
    names = dict(zip(variables, NEW, strict=False))
    return replace(operator, effects=tuple(t.replaced(e, names) for e in operator.effects))


def chances_of(operator: Operator, scope: Scope) -> Floats:
    return np.nan_to_num(scope.value(operator.chance)) * scope.holds(operator.condition)


def _replay(own: Sequence[Operator], world: Sequence[Operator], seen: Transitions) -> Replay:
    everywhere = np.ones(seen.size, bool)
    applies = np.array([*(seen.before.holds(o.condition) for o in own), everywhere])
    chances = np.array([chances_of(o, seen.before) for o in own]).reshape(len(own), seen.size)
    chances /= np.maximum(1, chances.sum(axis=0))
    chances = np.vstack([chances, np.maximum(0, 1 - chances.sum(axis=0)).round(9)])
    outcomes = zip([*(o.effects for o in own), ()], applies, strict=True)
    fits = [_fit(effects, world, seen, active) * active for effects, active in outcomes]
    return Replay(applies, chances, np.array(fits))


def world_effects(world: Sequence[Operator]) -> list[t.Effect]:
    return [
        t.When(
            o.condition,
            o.effects if o.chance == t.ONE else (t.Chance((t.Branch(o.chance, o.effects),)),),
        )
        for o in world
    ]


def _fit(
    effects: Sequence[t.Effect], world: Sequence[Operator], seen: Transitions, active: Mask
) -> Floats:
    if not effects and not world:
        return np.logical_not(seen.changed).astype(float)
    total = np.zeros(seen.size)
    for chance, chosen in draws(effects, seen.before):
        first = settled(writes(chosen, seen.before, active & (chance > 0)), seen.after)
        if not world:
            total += chance * _agreement([first], seen)
            continue
        middle = seen.overlaid(first.overlay(seen.before))
        for luck, happening in draws(world_effects(world), middle):
            second = settled(writes(happening, middle, active & (chance * luck > 0)), seen.after)
            total += chance * luck * _agreement([second, first], seen)
    return total


def _agreement(results: list[Result], seen: Transitions) -> Floats:
    """For each row, the probability of what was seen. The latest result comes first."""
    written = Result(*map(np.concatenate, zip(*results, strict=True)))
    cells, last = np.unique(cell_keys(written.rows, written.keys), return_index=True)
    rows, values = written.rows[last], written.values[last]
    after = seen.after.lookup(None, written.keys[last], rows)
    is_excused = seen.are_hidden(rows, written.keys[last])
    if seen.hindsight:  # the world's turn has been taken back, which may leave a value in doubt
        is_excused |= np.isnan(after) | seen.hindsight(rows, written.keys[last], values)
    after = np.where(
        np.isnan(after), np.where(np.isnan(written.old[last]), np.inf, written.old[last]), after
    )
    missed = ~positions(cells, cell_keys(seen.changes.rows, seen.changes.keys))[1]
    found = np.ones(seen.size)
    np.multiply.at(found, written.rows, written.likelihoods)
    found[rows[~same(values, after) & ~is_excused]] = found[seen.changes.rows[missed]] = 0
    return found

"""Mends recordings in which facts are flipped or hidden, so that the learner sees whole states.

Each ground fact is a hidden Markov chain. It keeps its value unless a step's parameters can name
it; what a command needs and does of each fact that they can name is chosen in turn with the
chains, as in expectation maximisation. The rates of false reports are estimated along with them.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from drillmaster.learner.features import Grammar
from drillmaster.learner.timeline import Changes, Floats, Grounds, Ints, Mask, Timeline, positions
from drillmaster.learner.transitions import Transitions

ROUNDS = 8
MAX_CELLS = 30_000_000  # facts times states, in one recording
MAX_CHANGES = 200_000  # that are searched for flicker
LEAK = 1e-7  # the chance that a fact goes against the rules

# What a step may do to a fact: the chance that it holds afterwards if it did not, and if it did.
KEEP, MAY_END, MAY_ADD, ANYTHING, END, ADD = range(6)  # of two for one fact, the later counts
EFFECTS = np.array([[0, 1], [0, 0.5], [0.5, 1], [0.3, 0.7], [0, 0], [1, 1]]).clip(LEAK, 1 - LEAK)
EFFECT_COSTS = np.array([0, 7, 7, np.inf, 2, 2])  # nats
# How often the fact holds before the step: never, sometimes, or always.
RATES = np.array([LEAK, 0.1, 0.3, 0.5, 0.7, 0.9, 1 - LEAK])
RATE_COSTS = np.array([0, 2.5, 2.5, 2.5, 2.5, 2.5, 0])
UNBIASED = 3


class Mended(NamedTuple):
    timeline: Timeline
    cost: float  # in nats, of telling which reports were false


@dataclass
class _Rules:
    """For each fact that some command's parameters can name."""

    effects: Ints
    rates: Ints


@dataclass
class _Run:
    """One recording: a row a state, a column a ground fact."""

    start: int
    grounds: Ints
    reports: Floats  # 1, 0 or NaN
    steps: Ints  # with `columns` and `rules`: at this step, this fact is named by this rule
    columns: Ints
    rules: Ints

    def beliefs(
        self, rules: _Rules, errors: Floats, prior: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """That each fact holds: from the reports up to a state, from those from it on, and from all."""
        effect, bias = np.zeros(self.reports.shape, np.int8), np.full(self.reports.shape, 0.5)
        np.maximum.at(effect, (self.steps, self.columns), rules.effects[self.rules].astype(np.int8))
        sure = np.isin(rules.rates[self.rules], (0, len(RATES) - 1))
        bias[self.steps[sure], self.columns[sure]] = RATES[rules.rates[self.rules[sure]]]
        if_true, if_false = (
            np.where(self.reports == 1, 1 - errors[0], errors[0]),
            np.where(self.reports == 1, errors[1], 1 - errors[1]),
        )
        told = np.where(np.isnan(self.reports), 0.5, if_true / (if_true + if_false))
        past, future = np.empty_like(told), np.empty_like(told)
        belief = prior
        for at in range(len(told)):
            past[at] = _both(belief, told[at])
            off, on = EFFECTS[effect[at]].T
            belief = off + (on - off) * _both(past[at], bias[at])
        later, whole = np.full(len(prior), 0.5), np.empty_like(told)
        for at in reversed(range(len(told))):
            off, on = (p * later + (1 - p) * (1 - later) for p in EFFECTS[effect[at]].T)
            ahead = _both(on / (on + off), bias[at])
            whole[at] = _both(past[at], ahead)
            later = future[at] = _both(ahead, told[at])
        return past, future, whole


def is_noisy(timeline: Timeline) -> bool:
    """Whether nearly every predicate flickers: it changes, and changes back at the next step."""
    changes = timeline.changes.take(np.flatnonzero(timeline.in_step)[:MAX_CHANGES])
    symbols = timeline.grounds.symbol
    moments = changes.grounds * len(timeline.cast_of) + changes.times
    flickers = changes.take(positions(np.sort(moments), moments + 1)[1])
    unnamed = np.zeros(len(flickers.times), bool)
    for steps in timeline.steps.values():
        at = np.minimum(steps.times.searchsorted(flickers.times - 1), len(steps.times) - 1)
        arguments = timeline.grounds.arguments[flickers.grounds][:, :, None]
        named = np.isnan(arguments[..., 0]) | (arguments == steps.arguments[at][:, None]).any(
            axis=2
        )
        unnamed |= (steps.times[at] == flickers.times - 1) & ~named.all(axis=1)
    kinds = len(np.unique(symbols[flickers.grounds[unnamed]]))
    with_arguments = sum(bool(p.parameters) and not p.numeric for p in timeline.schema.predicates)
    return kinds >= max(2, 0.8 * with_arguments) and unnamed.sum() > 0.2 * len(changes.times)


def mended(timeline: Timeline) -> Mended | None:
    """None if the recordings are too large."""
    timeline, namings = _namings(timeline)
    starts = np.setdiff1d(np.arange(len(timeline.cast_of)), timeline.times + 1)
    ends = np.append(starts[1:], len(timeline.cast_of))
    if (ends - starts).max() * len(timeline.grounds.keys) > MAX_CELLS:
        return None
    runs = [_run(timeline, namings, start, end) for start, end in zip(starts, ends, strict=True)]
    count = int(namings[:, 2].max(initial=0)) + 1
    rules, errors = (
        _Rules(np.full(count, ANYTHING), np.full(count, UNBIASED)),
        np.array([0.05, 0.05]),
    )
    priors = [_prior(run, timeline.grounds.symbol[run.grounds]) for run in runs]
    for _ in range(ROUNDS):
        beliefs = [
            run.beliefs(rules, errors, prior) for run, prior in zip(runs, priors, strict=True)
        ]
        rules, errors = (
            _best_rules(runs, beliefs, rules),
            _errors(runs, [whole for _, _, whole in beliefs]),
        )
    states = [
        run.beliefs(rules, errors, prior)[2] > 0.5 for run, prior in zip(runs, priors, strict=True)
    ]
    wrong = sum(int((run.reports == ~state).sum()) for run, state in zip(runs, states, strict=True))
    cells = sum(run.reports.size for run in runs)
    return Mended(
        _with_states(timeline, runs, states), wrong * np.log(np.e * max(1, cells) / max(1, wrong))
    )


def _both(a: Floats, b: Floats) -> Floats:
    """The belief from two independent ones."""
    joint = a * b
    return np.clip(joint / (joint + (1 - a) * (1 - b)), 1e-12, 1 - 1e-12)


def _namings(timeline: Timeline) -> tuple[Timeline, Ints]:
    """Rows of a time, a ground fact and a rule. The timeline gains the facts that were never reported."""
    symbols, parts, count = (
        list(dict.fromkeys([*timeline.grounds.symbols, *sorted(timeline.closed)])),
        [],
        0,
    )
    width = max(
        [
            timeline.grounds.arguments.shape[1],
            *(len(p.parameters) for p in timeline.schema.predicates),
        ]
    )
    for name, steps in timeline.steps.items():
        scope = Transitions.of(timeline, name, steps.take(~steps.failed)).before
        for fact in Grammar.of(scope, timeline.schema.command[name]).facts:
            term: object = fact.term
            arguments = np.full((scope.size, width), np.nan)
            arguments[:, : len(term.args)] = scope.values(term.args).T  # type: ignore[attr-defined]
            rule, symbol = np.full((2, scope.size), [[count], [symbols.index(term.symbol)]])  # type: ignore[attr-defined]
            parts.append((scope.times, rule, symbol, arguments, scope.key(term)))  # type: ignore[arg-type]
            count += 1
    if not parts:
        return timeline, np.zeros((0, 3), int)
    times, rules, symbol, arguments, keys = map(np.concatenate, zip(*parts, strict=True))
    new = np.setdiff1d(
        np.unique(keys, return_index=True)[1], np.flatnonzero(timeline.ground(keys)[1])
    )
    old = timeline.grounds
    padded = np.pad(
        old.arguments, [(0, 0), (0, width - old.arguments.shape[1])], constant_values=np.nan
    )
    grounds = Grounds(
        symbols,
        np.append(old.symbol, symbol[new]),
        np.vstack([padded, arguments[new]]),
        np.append(old.keys, keys[new]),
    )
    timeline = replace(timeline, grounds=grounds)
    return timeline, np.column_stack([times, timeline.ground(keys)[0], rules])


def _is_fact(timeline: Timeline) -> Mask:
    return np.array([symbol in timeline.closed for symbol in timeline.grounds.symbols], bool)[
        timeline.grounds.symbol
    ]


def _run(timeline: Timeline, namings: Ints, start: int, end: int) -> _Run:
    times, named, rules = namings[(namings[:, 0] >= start) & (namings[:, 0] < end)].T
    [facts] = np.nonzero(_is_fact(timeline))
    shape = (end - start, len(facts))
    reports = timeline.lookup(
        np.broadcast_to(timeline.grounds.keys[facts], shape), np.arange(start, end)[:, None]
    )
    used = (reports == 1).any(axis=0) | np.isin(facts, named)
    reports = reports[:, used] if timeline.partial[start] else np.nan_to_num(reports[:, used])
    return _Run(start, facts[used], reports, times - start, facts[used].searchsorted(named), rules)


def _prior(run: _Run, symbols: Ints) -> Floats:
    """That a fact holds at the start, by how often those of its predicate mostly do."""
    mostly = (run.reports == 1).sum(axis=0) > (run.reports == 0).sum(axis=0)
    shares: Floats = (np.bincount(symbols, mostly) + 0.5) / (np.bincount(symbols) + 1)
    return shares[symbols]


def _best_rules(
    runs: list[_Run], beliefs: list[tuple[Floats, Floats, Floats]], old: _Rules
) -> _Rules:
    scores = np.zeros((len(old.effects), len(EFFECTS), len(RATES)))
    heard = np.zeros(len(old.effects))
    for run, (past, future, _) in zip(runs, beliefs, strict=True):
        # A step says nothing of a rule if another rule sets the same fact there.
        sets = old.effects[run.rules] >= END
        setters = np.zeros(run.reports.shape)
        np.add.at(setters, (run.steps, run.columns), sets)
        own = setters[run.steps, run.columns] == sets
        before, after = (
            past[run.steps, run.columns][:, None, None],
            future[run.steps + 1, run.columns][:, None],
        )
        off, on = ((p * after + (1 - p) * (1 - after))[..., None] for p in EFFECTS.T)
        fits = np.where(
            own[:, None, None],
            RATES * before * on + (1 - RATES) * (1 - before) * off,
            RATES * before + (1 - RATES) * (1 - before),
        )
        np.add.at(scores, run.rules, np.log(fits))
        heard += np.bincount(run.rules, own, len(heard))
    scores -= EFFECT_COSTS[:, None] + RATE_COSTS
    effects, rates = np.divmod(scores.reshape(len(scores), -1).argmax(axis=1), len(RATES))
    return _Rules(np.where((heard == 0) & (old.effects >= END), old.effects, effects), rates)


def _errors(runs: list[_Run], beliefs: list[Floats]) -> Floats:
    """The chances that a true fact is reported as false, and a false one as true."""
    wrong, seen = np.full(2, 0.01), np.ones(2)
    for run, belief in zip(runs, beliefs, strict=True):
        for at, (weight, report) in enumerate(((belief, 0), (1 - belief, 1))):
            wrong[at] += weight[run.reports == report].sum()
            seen[at] += weight[~np.isnan(run.reports)].sum()
    return np.asarray(wrong / seen).clip(1e-4, 0.4)


def _with_states(timeline: Timeline, runs: list[_Run], states: list[Mask]) -> Timeline:
    parts = [timeline.changes.take(~_is_fact(timeline)[timeline.changes.grounds])]
    last = np.zeros(len(timeline.grounds.keys), bool)
    for run, state in zip(runs, states, strict=True):
        first = np.zeros_like(last)
        first[run.grounds] = state[0]
        [grounds] = np.nonzero(first != last)
        parts.append(
            Changes(np.full(len(grounds), run.start), grounds, first[grounds].astype(float))
        )
        times, columns = np.nonzero(state[1:] != state[:-1])
        parts.append(
            Changes(
                run.start + times + 1, run.grounds[columns], state[times + 1, columns].astype(float)
            )
        )
        last = np.zeros_like(last)
        last[run.grounds] = state[-1]
    changes = Changes(*map(np.concatenate, zip(*parts, strict=True)))
    return replace(
        timeline,
        changes=changes.take(np.argsort(changes.times, kind="stable")),
        partial=np.zeros_like(timeline.partial),
    )

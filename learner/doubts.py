"""Says which command, in which of some states, the learner has most to gain from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec import structs

from drillmaster.kb import terms as t
from drillmaster.kb.events import WORLD, Event, Knowledge
from drillmaster.kb.operators import operators
from drillmaster.kb.relations import Command
from drillmaster.kb.schema import Signature
from drillmaster.kb.state import THE, State, Trace
from drillmaster.learner.actors import Actors
from drillmaster.learner.aspects import Aspects
from drillmaster.learner.candidates import MAX_ROWS, candidates
from drillmaster.learner.features import Grammar
from drillmaster.learner.gains import SETTLED
from drillmaster.learner.intake import Entry, Prospect, timeline_of
from drillmaster.learner.questions import Options, Question, Shown
from drillmaster.learner.replay import replay
from drillmaster.learner.scope import Scope
from drillmaster.learner.sorts import Sorts
from drillmaster.learner.timeline import Floats, Timeline
from drillmaster.learner.transitions import Transitions
from drillmaster.learner.variants import changed_symbols

NEAR_COST, FAR_COST = 0.5, 0.3  # powers of the executions that a trial takes
HOPE = 1.3  # by which a gain may have grown since the survey before
CONTENT = 0.5  # the share of that hope, with which another command is not looked at
LOST = 0.7  # what is left of a gain, for each further way to it that has led elsewhere
FLUKES, LUCK = 2, 0.2  # successes, and a probability
REFRESH = 8  # executions of a command, after which its arguments are sought again
NARROW = 400  # rows, for a command among facts whose successes show which arguments fit
SAMPLED_STATES, SAMPLED_ROWS = 40, 300  # in which a command's features are looked for


class Trial(NamedTuple):
    state: int  # its place among those that were offered
    command: Command
    gain: float


NOTHING = Trial(0, (), 0)


class News(NamedTuple):
    surprising: set[str]  # the commands of executions that the events cannot explain
    idle: int  # executions that did nothing


@dataclass
class Survey:
    """What could be tried in some states. It follows the questions as they take executions in.

    A command is looked at only if its gain in earlier surveys gives hope that it is the best.
    """

    states: Scope
    costs: Floats  # by state; less than the steps there, which teach a little too
    hopes: dict[Question, float]
    game: Shown
    lost: Counter[str]  # by command, the ways to its trials that have lately led elsewhere
    rng: np.random.Generator
    _options: dict[Question, tuple[int, Options | None]] = field(default_factory=dict)  # since when
    _best: dict[tuple[Question, int, int], Trial] = field(default_factory=dict)

    def best(self, bar: float = 0) -> Trial:
        """The most gain for each execution. Below `bar` it is exact."""
        best = NOTHING
        for question in sorted(self.hopes, key=self.hopes.__getitem__, reverse=True):
            if best.gain >= max(bar, CONTENT * self.hopes[question]):
                break
            best = max(best, trial := self._best_of(question), key=lambda each: each.gain)
            self.hopes[question] = trial.gain
        return best

    def _best_of(self, question: Question) -> Trial:
        tries = question.executions + self.game.actors.tries.total()
        key = (question, tries, self.lost[question.signature.name])
        if key not in self._best:
            self._best[key] = self._trial(question, self._options_of(question))
        return self._best[key]

    def _options_of(self, question: Question) -> Options | None:
        since, options = self._options.get(question, (-REFRESH, None))
        if question.executions >= since + REFRESH:
            promise = partial(question.promise, self.game)
            is_narrow = question.has_worked and not self.states.timeline.schema.attributes
            most = NARROW if is_narrow else MAX_ROWS
            rows = candidates(self.states, question.signature, promise, self.rng, most)
            options = question.options(rows, self.rng) if rows.size else None
            self._options[question] = question.executions, options
        return options

    def _trial(self, question: Question, options: Options | None) -> Trial:
        if not options:
            return NOTHING
        rows, signature = options.scope, question.signature
        gains = question.gains(options, self.game) / self.costs[rows.times]
        gains[rows.times > 0] *= LOST ** max(0, self.lost[signature.name] - 1)
        at = int(np.argmax(gains * self.rng.uniform(0.999, 1, rows.size)))
        codes = (rows.bindings[t.Var(p.variable)][at] for p in signature.parameters)
        command = (signature.name, *map(rows.timeline.codes.decoded, codes))
        return Trial(int(rows.times[at]), command, float(gains[at]))


class Doubts:
    def __init__(
        self,
        knowledge: Knowledge,
        entries: Iterable[Entry],
        here: State,
        rng: np.random.Generator,
        lost: Counter[str],
    ) -> None:
        """The caller keeps the count of ways that were `lost`."""
        self.knowledge = knowledge = _without_flukes(knowledge)
        self._rng, self._lost = rng, lost
        self._operators = [operator for _, operator in operators(knowledge)]
        has_chance = any(operator.chance != t.ONE for operator in self._operators)
        self._sorts = Sorts(knowledge.schema)
        self._game = Shown(has_chance, Actors(knowledge, self._sorts))
        timeline = timeline_of(knowledge.schema, entries, Prospect(here, [{}]))
        self._codes = timeline.codes
        self._sorts.note(_sample(timeline))
        signatures = (signature for signature in knowledge.schema.commands if not signature.tactic)
        self._questions = {s.name: self._question(timeline, s) for s in signatures}
        self._hopes = dict.fromkeys(self._questions.values(), np.inf)
        self.is_explained = not self._take(timeline).surprising

    def add(self, traces: Sequence[Trace]) -> News:
        return self._take(timeline_of(self.knowledge.schema, enumerate(traces), codes=self._codes))

    @property
    def unknown(self) -> list[str]:
        """The commands that have never worked, or never with one of the names that they take."""
        return [name for name, question in self._questions.items() if question.is_open]

    @property
    def is_stuck(self) -> bool:
        return any(question.is_stuck for question in self._questions.values())

    def survey(
        self, prospect: Prospect, distances: Sequence[int], far: Sequence[str] = ()
    ) -> Survey:
        """The states are so many steps away, the nearest first. It may be for the `far` commands alone."""
        timeline = timeline_of(self.knowledge.schema, (), prospect, self._codes)
        if far:
            hopes = {self._questions[name]: np.inf for name in far}
        else:
            hopes = self._hopes
            hopes |= {question: HOPE * hope + HOPE / 100 for question, hope in hopes.items()}
        states = Scope(timeline, np.arange(len(distances)), {})
        self._sorts.note(_sample(timeline))
        costs = np.add(distances, 1) ** (FAR_COST if far else NEAR_COST)
        return Survey(states, costs, hopes, self._game, self._lost, self._rng)

    def _question(self, timeline: Timeline, signature: Signature) -> Question:
        rows = candidates(_sample(timeline), signature, None, self._rng)
        rows = rows.take(np.sort(self._rng.permutation(rows.size)[:SAMPLED_ROWS]))
        if signature.name in timeline.steps:
            seen = Transitions.of(timeline, signature.name, timeline.steps[signature.name]).before
            bindings = {v: np.append(own, seen.bindings[v]) for v, own in rows.bindings.items()}
            rows = Scope(timeline, np.append(rows.times, seen.times), bindings)
        if (odds := self._game.actors.odds(signature, rows)).any() and self._game.actors.known:
            rows = rows.take(odds == odds.max())  # features of others would only dilute
        own = [operator for operator in self._operators if operator.command == signature.name]
        needs = (need for operator in self._operators for need in t.conjuncts(operator.condition))
        subjects = (need.left if isinstance(need, t.Compare) else need for need in needs)
        shared = {subject for subject in subjects if isinstance(subject, t.Fluent)}
        matches = (e.matched for e in self.knowledge.by_command[signature.name] if e.success)
        is_settled = min(matches, default=0) >= SETTLED
        aspects = Aspects(signature, _grammar(rows, signature), own, shared, is_settled)
        others = changed_symbols([each for each in self._operators if each not in own])
        is_unique = len(timeline.steps) > 1 and bool(changed_symbols(own) - others)
        return Question(signature, aspects, own, self._sorts, is_unique)

    def _take(self, timeline: Timeline) -> News:
        world, unexplained, idle = [o for o in self._operators if o.command == WORLD], set(), 0
        for name in (name for name in timeline.steps if name in self._questions):
            question = self._questions[name]
            seen = Transitions.of(timeline, name, timeline.steps[name])
            played = replay(question.operators, world, seen)
            question.add(seen.before, played)
            self._game.actors.add(question.signature, seen.before, played.fits[-1] > 0)
            if not played.likelihoods.all():
                unexplained.add(name)
                self._hopes[question] = np.inf
            idle += int((played.fits[-1] > 0).sum())
        return News(unexplained, idle)


def _without_flukes(knowledge: Knowledge) -> Knowledge:
    """A success or two that the events put down to great luck more likely had a cause."""
    rules = Counter((event.command, event.preconditions) for event in knowledge.events)

    def is_fluke(event: Event) -> bool:
        is_alone = event.command and rules[event.command, event.preconditions] == 1
        return bool(is_alone and event.matched <= FLUKES and event.probability < LUCK)

    kept = (event for event in knowledge.events if not (event.success and is_fluke(event)))
    return structs.replace(knowledge, events=tuple(kept))


def _sample(timeline: Timeline) -> Scope:
    times = np.linspace(0, len(timeline.cast_of) - 1, SAMPLED_STATES).astype(np.int64)
    return Scope(timeline, np.unique(times), {})


def _grammar(rows: Scope, signature: Signature) -> Grammar:
    """Without the player, if the game says nothing of it, nor a second name for the actor."""
    grammar, timeline = Grammar.of(rows, signature), rows.timeline
    player = t.Const(timeline.schema.player)
    is_told = (timeline.grounds.arguments == timeline.codes[player.value]).any()
    roots = [root for root in grammar.roots if is_told or root.term != player]
    if signature.variable("actor"):
        roots = [root for root in roots if getattr(root.term, "symbol", "") != THE]
    return replace(grammar, roots=tuple(roots))

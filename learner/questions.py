"""What there is still to learn about one command, as the gain of trying it in each of some rows.

| The command | It gains by |
|---|---|
| has never worked | the chance that it now does, as against its failures so far; a little by any try |
| has worked | the doubt whether it works in that way here too, or in another; a name it has not met |
| works here | a flag that it has not worked with; one more draw, until its chances are known |
| had an unlikely outcome here | a repeat, unless it has had a likely one too |
| any | a value that is new beside the truth of its rules' literals |

The last is needed because a false rule hides its own counterexamples.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import log2
from typing import NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.operators import Operator
from drillmaster.kb.schema import Signature
from drillmaster.learner.actors import Actors, is_own
from drillmaster.learner.aspects import Aspects, hashed
from drillmaster.learner.hulls import Hull, among, counts, pairs
from drillmaster.learner.replay import Replay
from drillmaster.learner.scope import Scope
from drillmaster.learner.sorts import Arguments, Sorts
from drillmaster.learner.timeline import MIXER, Floats, Ints, Mask

# The most that each kind of trial gains.
FIRST_SUCCESS = 3.0
NEW_NAME = 2.0
NEW_COUPLE = 1.0
RECHECK = 1.0
NEW_FLAG = 0.7
NEW_WAY = 0.7
DOUBT = 0.6
REPEAT = 0.5
BLIND_TRY = 0.4  # for a cause that no feature shows
NEW_VALUE = 0.25
RETRY = 0.06  # for a failure that was bad luck

# The gain of a repeat, times their number.
DRAW_WITH_CHANCE = 6.0
DRAW_AMONG_NUMBERS = 2.0
DRAW_AMONG_FACTS = 0.5

# Factors that lessen a gain.
UNMET_LITERAL = 0.3  # each further one that a rule lacks
GUESS = 0.7  # each argument of any type, and each doubling of the names to choose among
ODD_ARGUMENT = 0.1  # each that is given twice, or of which no fact holds
RUT = 0.4  # each further time in a row that the same arguments did nothing

RECHECKS = 4  # executions in one situation
FAIR_SHARE = 8  # executions of a command, beyond which its gains fall
PATIENCE = 16  # failures, after which one argument twice is no longer odd
SIMPLE = 0.8  # the cost of a feature, beyond which its new names and flags gain less


class Shown(NamedTuple):
    """What the game's other commands have shown."""

    has_chance: bool
    actors: Actors


class Rows(NamedTuple):
    """States with arguments, and hashes by which to tell what is new in them."""

    values: Floats  # a column a feature
    marks: Ints  # of each row
    pairs: Ints  # of each value with its feature
    couples: Ints  # of each two basic values
    triples: Ints  # of each value with the truth of the rules' literals


class Options(NamedTuple):
    scope: Scope
    rows: Rows
    unmet: Ints  # literals, of the nearest rule
    applies: Mask  # some event does
    shows: Mask  # its effects would change something


class Question:
    def __init__(
        self, signature: Signature, aspects: Aspects, operators: Sequence[Operator], sorts: Sorts
    ) -> None:
        self.signature, self._aspects, self.operators = signature, aspects, operators
        self._only_facts, self._types = not aspects.schema.attributes, aspects.schema.type_values
        self._arguments = Arguments(signature, aspects.schema, sorts)
        self._has_own_effect = any(is_own(operator, signature) for operator in operators)
        costs = np.array([feature.cost for feature in aspects.features])
        self._simplicity = np.exp(2 * (SIMPLE - costs)).clip(max=1)
        self._ways = np.zeros(0, np.int64)
        self._rut = self._ways  # the arguments of the executions since the last that did something
        self._worked, self._failed, self._unlikely = np.zeros((3, 0), bool)
        self._seen = self._rows(np.zeros((0, len(aspects.features))), self._ways)

    def add(self, scope: Scope, played: Replay) -> None:
        """Takes executions in. One that could have shown nothing counts neither way."""
        aspects, idle = self._aspects, played.fits[-1] > 0
        missed = (played.applies & (played.chances < 1) & (played.fits == 0))[:-1].any(axis=0)
        worked, rows = ~idle | missed, self._rows(aspects.table(scope), aspects.contexts(scope))
        self._seen = Rows._make(map(np.concatenate, zip(self._seen, rows, strict=True)))
        self._arguments.add(scope)
        for given, is_idle in zip(self._given(scope), idle, strict=True):
            self._rut = np.append(self._rut, given) if is_idle else self._rut[:0]
        self._ways = np.append(self._ways, aspects.ways(scope))
        self._worked = np.append(self._worked, worked)
        self._failed = np.append(self._failed, ~worked & aspects.would_show(scope))
        self._unlikely = np.append(self._unlikely, played.likelihoods < 0.5)
        for name in ("_hulls", "_untried", "_unsettled"):
            vars(self).pop(name, None)

    @property
    def executions(self) -> int:
        return len(self._worked)

    @property
    def has_worked(self) -> bool:
        return bool(self._worked.any())

    def promise(self, game: Shown, scope: Scope) -> Floats:
        """The chance that it works, by the parameters that are bound so far."""
        return self._chances(scope) * (1 if self._only_facts else self._fitness(scope, game))

    def _fitness(self, scope: Scope, game: Shown) -> Floats:
        """The odds that the arguments are of types that it takes."""
        actors = game.actors.odds(self.signature, scope)
        if not self.has_worked:
            return actors * self._arguments.odds(scope, actors)
        return actors * (
            self._arguments.likeness(scope, self._worked) if self._has_own_effect else 1
        )

    def _chances(self, scope: Scope) -> Floats:
        aspects = self._aspects
        values, known = aspects.table(scope), aspects.known(scope)
        if self.has_worked:
            return np.asarray(np.max([h.chance(values, known) for h in self._hulls], axis=0))
        chances = self._untried.chance(aspects.sided(values), known[aspects.sides])
        return np.asarray(chances * self._plausibility(aspects.twins(values)))

    def options(self, scope: Scope, rng: np.random.Generator) -> Options:
        """Of rows that no feature tells apart, one from the first state."""
        aspects = self._aspects
        values = aspects.table(scope)
        order = np.lexsort((rng.random(scope.size), scope.times))
        first = np.sort(order[np.unique(hashed(pairs(values))[order], return_index=True)[1]])
        scope = scope if len(first) == scope.size else scope.take(first)
        rows = self._rows(values[first], aspects.contexts(scope))
        applies = np.zeros(scope.size, bool)
        for condition in dict.fromkeys(operator.condition for operator in self.operators):
            applies |= scope.holds(condition)
        return Options(scope, rows, aspects.unmet(scope), applies, aspects.would_show(scope))

    def gains(self, options: Options, game: Shown) -> Floats:
        """Less with each execution, or a command with many features would get them all."""
        is_new = ~among(options.rows.marks, self._seen.marks)
        gains = self._discoveries(options, game) * is_new
        if not (self.has_worked and self._only_facts):
            gains += self._persistence(options.rows, game) * ~options.applies
        fitness = self._fitness(options.scope, game)
        gains *= fitness
        if self.has_worked:
            weights = np.where(options.applies | self._only_facts, 1, fitness) * options.shows
            gains += self._confirmations(options, game, is_new) * weights
        if self.has_worked and self.signature.parameters and not self._only_facts:
            gains *= RUT ** (counts(self._given(options.scope), self._rut) - 1).clip(0)
        search = self._worked.argmax() if self.has_worked else 0  # a first success starts afresh
        gains /= np.sqrt(1 + (self.executions - search) / FAIR_SHARE)
        return np.asarray(gains + RECHECK * among(options.rows.marks, self._unsettled))

    def _discoveries(self, options: Options, game: Shown) -> Floats:
        """The gain from what the rules do not speak of."""
        rows, weights = options.rows, self._aspects.weights
        unseen = ~among(rows.triples, self._seen.triples)
        gains = NEW_VALUE * -np.expm1(unseen @ -np.maximum(weights.upper, weights.lower))
        gains *= UNMET_LITERAL ** (options.unmet - 1).clip(0)
        gains += NEW_COUPLE * (~among(rows.couples, self._seen.couples)).any(axis=1)
        if not self.has_worked:
            gains += FIRST_SUCCESS * self._openings(rows.values) * self._ease(game)
        elif not self._only_facts:
            gains += NEW_WAY * self._openings(rows.values) * ~options.applies
            gains += NEW_NAME * self._strangeness(rows, weights.is_name, slice(None))
            works = options.applies & options.shows
            gains += NEW_FLAG * self._strangeness(rows, weights.is_flag, ~self._failed) * works
            gains += NEW_COUPLE * unseen[:, self._aspects.basic].any(axis=1) * (1 + works) / 2
        return np.asarray(gains)

    def _persistence(self, rows: Rows, game: Shown) -> Floats:
        """The gain from trying what has failed, or what looks just like it."""
        aspects = self._aspects
        if self._only_facts:
            tries = counts(rows.marks, self._seen.marks)
            richness = self._untried.richness(aspects.sided(rows.values))
            return np.asarray(RETRY * richness * (tries > 0) / tries.clip(1))
        tries = aspects.tries(rows.values, self._seen.values)
        odds = self._ease(game) * ODD_ARGUMENT ** aspects.twins(rows.values)
        return np.asarray(BLIND_TRY * odds / (1 + tries) ** (1 + self.has_worked))

    def _strangeness(self, rows: Rows, columns: Mask, executions: Mask | slice) -> Floats:
        """How simple the simplest feature is whose value none of these executions had."""
        unseen = ~among(rows.pairs[:, columns], self._seen.pairs[executions][:, columns])
        return np.asarray((unseen * self._simplicity[columns]).max(axis=1, initial=0))

    def _confirmations(self, options: Options, game: Shown, is_new: Mask) -> Floats:
        """The gain from testing a rule, and from one more draw of it."""
        chances = np.array([hull.chance(options.rows.values) for hull in self._hulls])
        sizes = np.array([hull.size for hull in self._hulls])[chances.argmax(axis=0)]
        chance = chances.max(axis=0).clip(1e-9, 1 - 1e-9)
        doubt = -chance * np.log2(chance) - (1 - chance) * np.log2(1 - chance)
        doubt = np.where(options.applies, np.maximum(doubt, 1 - chance), doubt)
        doubt *= DOUBT * np.where(options.unmet > 0, UNMET_LITERAL, 1)
        repeats = np.minimum(REPEAT, self._draws(game) / (sizes + 2))
        return np.asarray(doubt * is_new + repeats * options.applies)

    def _openings(self, values: Floats) -> Floats:
        """The chance that it works in a way in which it has not yet."""
        aspects = self._aspects
        factors = self._plausibility(aspects.twins(values))
        factors *= ODD_ARGUMENT ** aspects.loners(values) if self._only_facts else 1
        odds = self._untried.first_chance(aspects.sided(values), factors)
        return np.asarray(odds / (odds + 1))

    def _plausibility(self, twins: Floats) -> Floats:
        """The longer a command fails, the likelier it is to need one argument twice."""
        failures = 0 if self.has_worked else self.executions
        return np.asarray(ODD_ARGUMENT ** (twins - min(1, failures / PATIENCE)).clip(0))

    def _draws(self, game: Shown) -> float:
        if self._has_chance:
            return DRAW_WITH_CHANCE
        return (DRAW_AMONG_FACTS if self._only_facts else DRAW_AMONG_NUMBERS) * (
            1 + game.has_chance
        )

    def _ease(self, game: Shown) -> float:
        """A first success is the harder to come by, the more there is to guess."""
        parameters = self.signature.parameters
        kinds = [p.kind for p in parameters if p.type == t.ANY and not p.choices]
        count = kinds.count("entity") + kinds.count("actor") * (not game.actors.known)
        names = [len(self._types if p.kind == "type" else p.choices) for p in parameters]
        halvings = sum(log2(number / 2) for number in names if number > 2)
        return 1.0 if self._only_facts else float(GUESS ** (count + halvings))

    def _given(self, scope: Scope) -> Ints:
        """Stands for each row's arguments."""
        return hashed(pairs(scope.values([t.Var(p.variable) for p in self.signature.parameters]).T))

    def _rows(self, values: Floats, contexts: Ints) -> Rows:
        exact, triples = pairs(values), pairs(self._aspects.coarse(values))
        triples += contexts[:, None] * MIXER
        return Rows(values, hashed(exact), exact, self._aspects.couples(exact), triples)

    @cached_property
    def _has_chance(self) -> bool:
        return any(
            o.chance != t.ONE or any(isinstance(node, t.Chance) for node in t.nodes(o.effects))
            for o in self.operators
        )

    @cached_property
    def _unsettled(self) -> Ints:
        """The situations whose outcome may be either luck or a rule that is still to be found.
        With parameters there are too many to go back to.
        """
        marks = self._seen.marks
        if self.signature.parameters or not self.has_worked:
            return marks[:0]
        odd, counts = np.unique(marks[self._unlikely], return_counts=True)
        return np.asarray(odd[(counts < RECHECKS) & ~among(odd, marks[~self._unlikely])])

    @cached_property
    def _hulls(self) -> list[Hull]:
        """One for each way in which the command has worked."""
        values, weights = self._seen.values, self._aspects.weights
        return [
            Hull(values[self._worked & (self._ways == way)], values[self._failed], weights)
            for way in dict.fromkeys(self._ways[self._worked].tolist())
        ]

    @cached_property
    def _untried(self) -> Hull:
        """For a way in which it has not worked yet."""
        aspects = self._aspects
        failed = aspects.sided(self._seen.values[self._failed])
        return Hull(failed[:0], failed, aspects.weights.take(aspects.sides))

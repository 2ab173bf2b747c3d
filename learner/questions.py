"""What there is still to learn about one command, as the gain of trying it in each of some rows.

| The command | It gains by |
|---|---|
| has never worked | the chance that it now does, as against its failures so far; a little by any try |
| has worked | the doubt whether it works in that way here too, or in another; a name it has not met |
| has seldom worked | what is most like its successes, within its rule and beyond |
| works here | a flag that it has not worked with; one more draw, until its chances are known |
| had an unlikely outcome here | a repeat, unless it has had a likely one too |
| any | a value that is new beside the truth of its rules' literals; at last, any new situation |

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
from drillmaster.learner import gains as g
from drillmaster.learner.actors import Actors, is_own
from drillmaster.learner.aspects import Aspects, hashed
from drillmaster.learner.hulls import Hull, among, counts, pairs
from drillmaster.learner.replay import Replay
from drillmaster.learner.scope import Scope
from drillmaster.learner.sorts import Arguments, Sorts
from drillmaster.learner.timeline import MIXER, Floats, Ints, Mask

UNEXPLAINED = -1  # stands for the way of a success where no rule applied
REMEMBERED = 30  # rows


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
    rules: Ints  # stands for those that apply
    applies: Mask  # some event does
    shows: Mask  # its effects would change something


class Question:
    def __init__(
        self,
        signature: Signature,
        aspects: Aspects,
        operators: Sequence[Operator],
        sorts: Sorts,
        is_unique: bool,
    ) -> None:
        """The command `is_unique` if it changes something that no other does."""
        self.signature, self._aspects, self.operators = signature, aspects, operators
        self._only_facts, self._types = not aspects.schema.attributes, aspects.schema.type_values
        self._arguments = Arguments(signature, aspects.schema, sorts)
        self._has_own_effect = is_unique or any(
            is_own(operator, signature) for operator in operators
        )
        costs = np.array([feature.cost for feature in aspects.features])
        self._simplicity = np.exp(2 * (g.SIMPLE - costs)).clip(max=1)
        self._ways = self._rules = np.zeros(0, np.int64)
        self._rut = self._ways  # the arguments of the executions since the last that did something
        self._worked, self._failed, self._unlikely = np.zeros((3, 0), bool)
        self._seen = self._rows(np.zeros((0, len(aspects.features))), self._ways)
        self._likeliest = self._seen.values, np.zeros(0)  # for a first success, with their fitness

    def add(self, scope: Scope, played: Replay) -> None:
        """Takes executions in. One that could have shown nothing counts neither way."""
        aspects, idle = self._aspects, played.fits[-1] > 0
        missed = (played.applies & (played.chances < 1) & (played.fits == 0))[:-1].any(axis=0)
        worked, rows = ~idle | missed, self._rows(aspects.table(scope), aspects.contexts(scope))
        self._seen = Rows._make(map(np.concatenate, zip(self._seen, rows, strict=True)))
        self._arguments.add(scope)
        for given, is_idle in zip(self._given(scope), idle, strict=True):
            self._rut = np.append(self._rut, given) if is_idle else self._rut[:0]
        is_odd = ~idle & ~played.applies[:-1].any(axis=0) & bool(self.operators)
        self._ways = np.append(self._ways, np.where(is_odd, UNEXPLAINED, aspects.ways(scope)))
        self._rules = np.append(self._rules, aspects.rules(scope))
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

    @property
    def is_stuck(self) -> bool:
        """Whether it has had its share of tries, and has never worked."""
        return self.executions >= g.FAIR_SHARE and not (self.has_worked or self._only_facts)

    @property
    def is_open(self) -> bool:
        """Whether it has seldom worked, or never with one of its names."""
        names = self._seen.pairs[:, self._aspects.names]
        return bool(self._young) or not (
            self.has_worked and among(names, names[self._worked]).all()
        )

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
            return np.asarray(
                np.max([h.chance(values, known) for h in self._hulls.values()], axis=0)
            )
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
        unmet, rules = aspects.unmet(scope), aspects.rules(scope)
        return Options(scope, rows, unmet, rules, applies, aspects.would_show(scope))

    def gains(self, options: Options, game: Shown) -> Floats:
        """Less with each execution, or a command with many features would get them all."""
        is_new = ~among(options.rows.marks, self._seen.marks)
        fitness = self._fitness(options.scope, game)
        gains = self._discoveries(options, game, fitness * is_new) * is_new
        if not (self.has_worked and self._only_facts):
            gains += self._persistence(options.rows, game) * ~options.applies
        gains *= fitness * np.where(options.applies & ~options.shows, g.UNSHOWN, 1)
        if self.has_worked:
            gains *= 1 if self._only_facts else np.sqrt(self._share(1) / self._share(g.FORESEEN))
            weights = np.where(options.applies | self._only_facts, 1, fitness) * options.shows
            gains += self._confirmations(options, game, is_new) * weights
        if self.signature.parameters and not self._only_facts:
            gains *= self._freshness(options.scope)
        gains = gains / np.sqrt(self._share(1)) + g.ECHO * self._echoes(options, fitness)
        if not self._only_facts:
            untested = self._last_resort(options) * fitness * options.shows
            gains += (g.SECOND_LOOK * self._scarcity(options) + untested) * is_new
        return np.asarray(gains + g.RECHECK * among(options.rows.marks, self._unsettled))

    def _freshness(self, scope: Scope) -> Floats:
        """Arguments that keep doing nothing may differ from the rest in what no feature shows."""
        tries = counts(self._given(scope), self._rut)
        if self.has_worked:
            return np.asarray(g.RUT ** (tries - 1).clip(0))
        ahead = tries - tries.min(initial=len(self._rut))
        return np.asarray(1 / np.sqrt((ahead - g.INSISTENCE).clip(1)))

    def _last_resort(self, options: Options) -> Floats:
        """A rule may be too simple in ways that no odds foresee, and so hide its counterexamples."""
        peers = counts(options.rules, self._rules)  # where the same rules applied, or none did
        haystack = 1 if self.has_worked else (1 + len(self.signature.parameters)) ** 2
        return np.asarray(g.LAST_RESORT / (peers / (g.PATIENCE * haystack)).clip(1))

    def _scarcity(self, options: Options) -> Floats:
        """For a rule that has seldom been used, however often the command has been given."""
        sizes = counts(options.rules, self._rules[self._worked])
        is_scarce = options.applies & options.shows & (sizes > 0) & (sizes < g.SETTLED)
        return np.asarray(is_scarce / (sizes + 2))

    def _share(self, success: float) -> float:
        """Its executions in fair shares, with this weight for a success. The first starts afresh."""
        since = self._worked[self._worked.argmax() if self.has_worked else 0 :]
        return 1 + float(np.where(since, success, 1).sum()) / g.FAIR_SHARE

    def _echoes(self, options: Options, fitness: Floats) -> Floats:
        """The rule for a few successes is a guess, so what is most like them is tried beyond it.

        The more of those tries have failed, the more alike the next must be.
        """
        gains, rows = np.zeros(options.scope.size), options.rows
        unlike = g.UNLIKE * max(1, len(self._rut)) ** 2
        for hull in self._young:
            chances = hull.chance(rows.values) * ~options.applies * options.shows
            gains = np.maximum(gains, _against_best(chances, fitness, unlike) / hull.size)
        return np.asarray(gains * fitness / (1 + counts(rows.marks, self._seen.marks)) ** 2)

    def _discoveries(self, options: Options, game: Shown, fitness: Floats) -> Floats:
        """The gain from what the rules do not speak of."""
        rows, weights = options.rows, self._aspects.weights
        unseen = ~among(rows.triples, self._seen.triples)
        gains = g.NEW_VALUE * -np.expm1(unseen @ -np.maximum(weights.upper, weights.lower))
        gains *= g.UNMET_LITERAL ** (options.unmet - 1).clip(0)
        couple = g.NEW_NAMES * fitness if self.signature.parameters else g.NEW_COUPLE
        gains += couple * self._has_new_couple(options)
        if not self.has_worked:
            gains += g.FIRST_SUCCESS * self._first_chances(rows.values, fitness) * self._ease(game)
        elif not self._only_facts:
            gains += g.NEW_WAY * self._other_ways(rows, fitness * ~options.applies, options.shows)
            gains += g.NEW_NAME * self._strangeness(rows, weights.is_name, slice(None))
            works = options.applies & options.shows
            gains += g.NEW_FLAG * self._strangeness(rows, weights.is_flag, ~self._failed) * works
            gains += g.NEW_COUPLE * unseen[:, self._aspects.basic].any(axis=1) * (1 + works) / 2
        return np.asarray(gains)

    def _first_chances(self, values: Floats, fitness: Floats) -> Floats:
        """Against the likeliest rows of earlier surveys too, or a poor one at hand would do."""
        if self._only_facts:
            return np.asarray((odds := self._openings(values, fitness)) / (odds + 1))
        size, (earlier, fits) = len(values), self._likeliest
        values, fitness = np.vstack([values, earlier]), np.append(fitness, fits)
        odds = self._openings(values, fitness)
        best = np.unique(hashed(pairs(values)), return_index=True)[1]
        best = best[np.argsort(-(odds * fitness)[best], kind="stable")[:REMEMBERED]]
        self._likeliest = values[best], fitness[best]
        return _against_best(odds, fitness)[:size]

    def _has_new_couple(self, options: Options) -> Mask:
        """Where a rule applies, one met only in failures is new: it may have been their cause."""
        ours, seen = options.rows.couples, self._seen.couples
        is_due = (options.applies & options.shows)[:, None]
        is_met = np.where(is_due, among(ours, seen[~self._failed]), among(ours, seen))
        return np.asarray(~is_met.all(axis=1))

    def _persistence(self, rows: Rows, game: Shown) -> Floats:
        """The gain from trying what has failed, or what looks just like it."""
        aspects = self._aspects
        if self._only_facts:
            tries = counts(rows.marks, self._seen.marks)
            richness = self._untried.richness(aspects.sided(rows.values))
            return np.asarray(g.RETRY * richness * (tries > 0) / tries.clip(1))
        tries = aspects.tries(rows.values, self._seen.values)
        odds = self._ease(game) * g.ODD_ARGUMENT ** aspects.twins(rows.values)
        return np.asarray(g.BLIND_TRY * odds / (1 + tries) ** (1 + self.has_worked))

    def _strangeness(self, rows: Rows, columns: Mask, executions: Mask | slice) -> Floats:
        """How simple the simplest feature is whose value none of these executions had."""
        unseen = ~among(rows.pairs[:, columns], self._seen.pairs[executions][:, columns])
        return np.asarray((unseen * self._simplicity[columns]).max(axis=1, initial=0))

    def _confirmations(self, options: Options, game: Shown, is_new: Mask) -> Floats:
        """The gain from testing a rule, and from one more draw of it."""
        chances = np.array([hull.chance(options.rows.values) for hull in self._hulls.values()])
        sizes = np.array([hull.size for hull in self._hulls.values()])[chances.argmax(axis=0)]
        chance = chances.max(axis=0).clip(1e-9, 1 - 1e-9)
        doubt = -chance * np.log2(chance) - (1 - chance) * np.log2(1 - chance)
        doubt = np.where(options.applies, np.maximum(doubt, 1 - chance), doubt)
        doubt *= g.DOUBT * np.where(options.unmet > 0, g.UNMET_LITERAL, 1)
        repeats = np.minimum(g.REPEAT, self._draws(game) / (sizes + 2))
        return np.asarray(doubt * is_new + repeats * options.applies)

    def _other_ways(self, rows: Rows, fitness: Floats, shows: Mask) -> Floats:
        """A name that has never worked is likely to, and most so just where the others do."""
        names = self._aspects.names
        is_open = ~among(rows.pairs[:, names], self._seen.pairs[self._worked][:, names]).all(axis=1)
        is_open &= shows
        odds = self._openings(rows.values, fitness * np.where(is_open, 1, g.ELSEWHERE))
        if not is_open.any():
            return np.asarray(odds / (odds + 1) * (fitness > 0))
        seen, weights = self._seen.values, self._aspects.weights
        others = Hull(seen[self._worked], seen[:0], weights)
        alike, failed = (others.chance(each, ~names) for each in (rows.values, seen))
        tried = hashed(self._seen.pairs[self._failed & (failed > g.ALIKE)][:, names])
        analogy = alike / (1 + counts(hashed(rows.pairs[:, names]), tried)) ** 2
        opening = np.maximum(analogy, _against_best(odds, fitness * is_open))
        return np.asarray(np.where(is_open, opening, odds / (odds + 1)) * (fitness > 0))

    def _openings(self, values: Floats, fitness: Floats) -> Floats:
        """The odds that it works in a way in which it has not yet."""
        aspects = self._aspects
        factors = self._plausibility(aspects.twins(values))
        factors *= g.ODD_ARGUMENT ** aspects.loners(values) if self._only_facts else 1
        return self._untried.first_chance(aspects.sided(values), factors, fitness)

    def _plausibility(self, twins: Floats) -> Floats:
        """The longer a command fails, the likelier it is to need one argument twice."""
        failures = 0 if self.has_worked else self.executions
        return np.asarray(g.ODD_ARGUMENT ** (twins - min(1, failures / g.PATIENCE)).clip(0))

    def _draws(self, game: Shown) -> float:
        if self._has_chance:
            return g.DRAW_WITH_CHANCE
        if self._only_facts:
            return g.DRAW_AMONG_FACTS * (1 + game.has_chance)
        return g.DRAW_BESIDE_CHANCE if game.has_chance else g.DRAW_AMONG_NUMBERS

    def _ease(self, game: Shown) -> float:
        """A first success is the harder to come by, the more there is to guess."""
        parameters = self.signature.parameters
        kinds = [p.kind for p in parameters if p.type == t.ANY and not p.choices]
        count = kinds.count("entity") + kinds.count("actor") * (not game.actors.known)
        names = [len(self._types if p.kind == "type" else p.choices) for p in parameters]
        halvings = sum(log2(number / 2) for number in names if number > 2)
        return 1.0 if self._only_facts else float(g.GUESS ** (count + halvings))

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
        return np.asarray(odd[(counts < g.RECHECKS) & ~among(odd, marks[~self._unlikely])])

    @cached_property
    def _hulls(self) -> dict[int, Hull]:
        """One for each way in which the command has worked."""
        values, weights = self._seen.values, self._aspects.weights
        return {
            way: Hull(values[self._worked & (self._ways == way)], values[self._failed], weights)
            for way in dict.fromkeys(self._ways[self._worked].tolist())
        }

    @property
    def _young(self) -> list[Hull]:
        ways = (way for way in self._hulls if way == UNEXPLAINED or not self._only_facts)
        return [self._hulls[way] for way in ways if self._hulls[way].size <= g.YOUNG]

    @cached_property
    def _untried(self) -> Hull:
        """For a way in which it has not worked yet."""
        aspects = self._aspects
        failed = aspects.sided(self._seen.values[self._failed])
        return Hull(failed[:0], failed, aspects.weights.take(aspects.sides))


def _against_best(odds: Floats, fitness: Floats, elsewhere: float = g.ELSEWHERE) -> Floats:
    """A command works somewhere, so the likeliest row is promising, however unlikely at first."""
    return np.asarray((odds / ((odds * fitness).max(initial=0) + elsewhere)).clip(max=1))

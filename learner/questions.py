"""What there is still to learn about one command, as the gain of trying it in each of some rows.

| The command | It gains by |
|---|---|
| has never worked | the chance that it now does, as against its failures so far |
| has worked | the doubt whether it works in that way here too |
| works here | one more draw, until a rare outcome would have shown and its chances are known |
| any | a value that is new beside the truth of its rules' literals |

The last is needed because a false rule hides its own counterexamples.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.operators import Operator
from drillmaster.kb.schema import Signature
from drillmaster.learner.features import COORDINATE, FACT, Feature, Grammar
from drillmaster.learner.hulls import Hull, pairs
from drillmaster.learner.likely import is_identity, weights_of
from drillmaster.learner.replay import Replay
from drillmaster.learner.scope import Scope, variables
from drillmaster.learner.timeline import MIXER, Floats, Ints, Mask
from drillmaster.learner.usual import is_one_of
from drillmaster.learner.writes import moves

MAX_FEATURES = 200
UNKNOWN, SOMEONE = -1e9, -1.0  # stand for a value that is not known, and for any entity's id
FIRST, EVEN = 3.0, 1.0  # the gain of a first success, and the odds at which half of it counts
NEARNESS = 0.3  # for each further literal that a rule lacks
MOST_FOR_REPEAT = 0.5
OPEN_TYPE = 0.7
STRANGE = 2.0
FAIR = 8  # executions
UNRELATED = 0.1
DOUBT, NOVELTY = 0.6, 0.25
# The gain of a repeat, times their number: with chance; among mere facts; and among numbers.
CHANCY, FACTUAL, OTHER = 6.0, 0.5, 2.0
LARGE = 10  # numbers beyond this are all alike
ANOTHER = 0.7  # the gain of a further way to work


class Shown(NamedTuple):
    """What the game's other commands have shown."""

    has_chance: bool
    actors: set[str]  # the types that have carried one out


class Options(NamedTuple):
    """States with arguments, a row each."""

    scope: Scope
    values: Floats  # a column a feature
    contexts: Ints  # stands for the truth of the rules' literals
    unmet: Ints  # literals, of the nearest rule
    applies: Mask  # some event does
    shows: Mask  # its effects would change something


class Question:
    def __init__(
        self, signature: Signature, grammar: Grammar, operators: Sequence[Operator]
    ) -> None:
        """The grammar's rows are a sample of those that the command could be given in."""
        self.signature, self.operators = signature, operators
        bound = {t.Var(parameter.variable) for parameter in signature.parameters}
        self._rules = list(dict.fromkeys(t.conjunction(o.preconditions) for o in operators))
        self._guards = [
            *(self._rules if len(self._rules) > 1 else ()),
            *dict.fromkeys(g for o in operators for g in _guards(o.effects) if _free(g) <= bound),
        ]
        parts = (part for each in (*self._rules, *self._guards) for part in t.conjuncts(each))
        self._literals = list(dict.fromkeys(parts))
        plain = [
            f for f in grammar.features if f.cost < COORDINATE and not isinstance(f.term, t.Exists)
        ]
        plain.sort(key=lambda feature: feature.cost)
        known = {f.term: f for f in plain[:MAX_FEATURES]}
        news = (e for e in self._literals if e not in known and t.negation(e) not in known)
        self._features = [*known.values(), *(Feature(each, "flag", FACT) for each in news)]
        self._weights = weights_of(self._features, grammar.scope, operators)
        self._only_facts = not grammar.schema.attributes
        numbers = np.flatnonzero(np.logical_not(self._weights.is_name | self._weights.is_flag))
        self._sides = np.append(np.arange(len(self._features)), numbers)
        self._simplicity = np.array([min(1, np.exp(2 * (0.8 - f.cost))) for f in self._features])
        self._free = [_free(feature.term) for feature in self._features]
        self._values = np.zeros((0, len(self._features)))
        self._contexts, self._ways = np.zeros((2, 0), np.int64)
        self._worked, self._failed = np.zeros((2, 0), bool)

    def add(self, scope: Scope, played: Replay) -> None:
        """Takes executions in. One that could have shown nothing counts neither way."""
        idle = played.fits[-1] > 0
        missed = (played.applies & (played.chances < 1) & (played.fits == 0))[:-1].any(axis=0)
        worked = ~idle | missed
        self._values = np.vstack([self._values, self._table(scope)])
        self._contexts = np.append(self._contexts, _truths(scope, self._literals))
        self._ways = np.append(self._ways, _truths(scope, self._guards))
        self._worked = np.append(self._worked, worked)
        self._failed = np.append(self._failed, ~worked & self._would_show(scope))
        for name in ("_hulls", "_untried"):
            vars(self).pop(name, None)

    @property
    def executions(self) -> int:
        return len(self._values)

    @property
    def has_worked(self) -> bool:
        return bool(self._worked.any())

    def promise(self, scope: Scope) -> Floats:
        """The chance that it works, by the parameters that are bound so far."""
        known = np.array([free <= scope.bindings.keys() for free in self._free], bool)
        values = self._table(scope, known)
        chances = [hull.chance(values, known) for hull in self._hulls.values()]
        chances = chances or [self._untried.chance(self._sided(values), known[self._sides])]
        return np.asarray(np.max(chances, axis=0))

    def options(self, scope: Scope) -> Options:
        """Of rows that no feature tells apart, the first."""
        values = self._table(scope)
        first = np.sort(np.unique(_hashed(pairs(values)), return_index=True)[1])
        scope = scope if len(first) == scope.size else scope.take(first)
        applies = [scope.holds(operator.condition) for operator in self.operators]
        return Options(
            scope,
            values[first],
            _truths(scope, self._literals),
            self._unmet(scope),
            np.any([np.zeros(scope.size, bool), *applies], axis=0),
            self._would_show(scope),
        )

    def gains(self, options: Options, game: Shown) -> Floats:
        """Less with each execution, or a command with many features would get them all."""
        return np.asarray(self._gains(options, game) / np.sqrt(1 + self.executions / FAIR))

    def _gains(self, options: Options, game: Shown) -> Floats:
        values = options.values
        gains = self._novelties(values, options.contexts) * NEARNESS ** (options.unmet - 1).clip(0)
        gains += STRANGE * self._strangeness(values) * (not self._only_facts)
        if not self.has_worked:
            gains += FIRST * self._openings(values) * self._ease(game)
        elif not self._only_facts:
            gains += ANOTHER * self._openings(values) * ~options.applies
        gains *= np.where(self._can_act(options.scope, game.actors), 1, UNRELATED)
        is_new = ~np.isin(_hashed(pairs(values)), _hashed(pairs(self._values)))
        if not self.has_worked:
            return np.asarray(gains * is_new)
        chances = np.array([hull.chance(values) for hull in self._hulls.values()])
        sizes = np.array([hull.size for hull in self._hulls.values()])[chances.argmax(axis=0)]
        chance = chances.max(axis=0).clip(1e-9, 1 - 1e-9)
        doubt = -chance * np.log2(chance) - (1 - chance) * np.log2(1 - chance)
        doubt = np.where(options.applies, np.maximum(doubt, 1 - chance), doubt)
        doubt *= DOUBT * np.where(options.unmet > 0, NEARNESS, 1)
        repeats = options.applies * np.minimum(MOST_FOR_REPEAT, self._draws(game) / (sizes + 2))
        return np.asarray(gains * is_new + options.shows * (doubt * is_new + repeats))

    def _draws(self, game: Shown) -> float:
        if self._has_chance:
            return CHANCY
        return (FACTUAL if self._only_facts else OTHER) * (1 + game.has_chance)

    def _ease(self, game: Shown) -> float:
        """Each argument whose type is open makes a first success harder to come by."""
        kinds = [p.kind for p in self.signature.parameters if p.type == t.ANY and not p.choices]
        count = kinds.count("entity") + kinds.count("actor") * (not game.actors)
        return 1.0 if self._only_facts else OPEN_TYPE**count

    @cached_property
    def _has_chance(self) -> bool:
        return any(
            o.chance != t.ONE or any(isinstance(node, t.Chance) for node in t.nodes(o.effects))
            for o in self.operators
        )

    @cached_property
    def _hulls(self) -> dict[int, Hull]:
        """One for each way in which the command has worked."""
        failed = self._values[self._failed]
        return {
            way: Hull(self._values[self._worked & (self._ways == way)], failed, self._weights)
            for way in dict.fromkeys(self._ways[self._worked].tolist())
        }

    @cached_property
    def _untried(self) -> Hull:
        """For a way in which it has not worked yet."""
        failed = self._sided(self._values[self._failed])
        return Hull(failed[:0], failed, self._weights.take(self._sides))

    def _openings(self, values: Floats) -> Floats:
        odds = self._untried.first_chance(self._sided(values)) * self._relatedness(values)
        return np.asarray(odds / (odds + EVEN))

    def _sided(self, values: Floats) -> Floats:
        """Each number twice: as too small, and as too large."""
        own, numbers = self._coarse(values), self._sides[values.shape[1] :]
        large = own[:, numbers] + LARGE
        own[:, numbers] -= LARGE
        return np.hstack([own, large])

    def _coarse(self, values: Floats) -> Floats:
        """Numbers by their magnitude, or an endless stock would be endlessly new."""
        sizes = np.sign(values) * np.abs(values).clip(max=LARGE)
        levels = np.sign(sizes) * np.ceil(np.log2(1 + np.abs(sizes)) * 1.5)
        return np.where(self._weights.is_name | self._weights.is_flag, values, levels)

    def _novelties(self, values: Floats, contexts: Ints) -> Floats:
        def triples(values: Floats, contexts: Ints) -> Ints:
            return pairs(self._coarse(values)) + contexts[:, None] * MIXER

        unseen = ~np.isin(triples(values, contexts), triples(self._values, self._contexts))
        weights = np.maximum(self._weights.upper, self._weights.lower)
        return np.asarray(NOVELTY * -np.expm1(unseen @ -weights))

    def _strangeness(self, values: Floats) -> Floats:
        """A name that the command has never met is news, whatever its rules say."""
        unmet = ~np.isin(pairs(values), pairs(self._values)) & self._weights.is_name
        return np.asarray((unmet * self._simplicity).max(axis=1, initial=0) * self.has_worked)

    def _relatedness(self, values: Floats) -> Floats:
        """A command seldom works on an argument of which no fact holds, or on one twice."""
        variables = [t.Var(parameter.variable) for parameter in self.signature.parameters]
        is_fact = self._weights.is_flag & (self._weights.lower > self._weights.upper)
        about = np.array([[v in free for free in self._free] for v in variables], bool)
        about = about.reshape(len(variables), len(is_fact)) & is_fact
        unrelated = (values @ about.T.astype(float) == 0) & about.any(axis=1) & self._only_facts
        same = values[:, [is_identity(feature.term) for feature in self._features]]
        return np.asarray(UNRELATED ** (unrelated.sum(axis=1) + same.sum(axis=1)))

    def _can_act(self, scope: Scope, actors: set[str]) -> Mask:
        if not (actors and (actor := self.signature.variable("actor"))):
            return np.ones(scope.size, bool)
        return scope.holds(is_one_of(t.Var(actor), tuple(sorted(actors))))

    def _unmet(self, scope: Scope) -> Ints:
        """How many literals the nearest rule lacks."""
        counts = [(scope.values(t.conjuncts(rule)) != 1).sum(axis=0) for rule in self._rules]
        return np.asarray(np.min(counts, axis=0) if counts else scope.times * 0)

    def _would_show(self, scope: Scope) -> Mask:
        effects = tuple(effect for operator in self.operators for effect in operator.effects)
        if not effects or any(isinstance(n, t.Create | t.When) for n in t.nodes(effects)):
            return np.ones(scope.size, bool)
        return moves(effects, scope)

    def _table(self, scope: Scope, known: Mask | None = None) -> Floats:
        chosen = np.arange(len(self._features)) if known is None else np.flatnonzero(known)
        table = np.zeros((scope.size, len(self._features)))
        table[:, chosen] = scope.values([self._features[at].term for at in chosen]).T
        names = table[:, self._weights.is_name]
        table[:, self._weights.is_name] = np.where(
            np.isin(names, scope.timeline.ids), SOMEONE, names
        )
        return np.where(np.isnan(table), np.where(self._weights.is_flag, 0, UNKNOWN), table)


def _guards(effects: tuple[t.Effect, ...]) -> list[t.Term]:
    """The conditions of the effects. One under a quantifier counts as met if any entity meets it."""
    found: list[t.Term] = []
    for effect in effects:
        match effect:
            case t.When(condition, inner):
                found += (condition, *_guards(inner))
            case t.Each(variable, kind, inner):
                found += (t.Exists(variable, kind, guard) for guard in _guards(inner))
            case t.Chance(branches):
                found += (guard for branch in branches for guard in _guards(branch.effects))
    return found


def _free(term: t.Term) -> frozenset[t.Var]:
    names = ("variable", "source", "target")
    return variables(term) - {getattr(node, n, None) for node in t.nodes(term) for n in names}


def _truths(scope: Scope, conditions: Sequence[t.Term]) -> Ints:
    return _hashed((scope.values(conditions) == 1).T.astype(np.int64))


def _hashed(rows: Ints) -> Ints:
    mixed = (rows ^ rows >> 29) * np.cumprod(np.full(rows.shape[1], MIXER))
    return np.asarray(mixed.sum(axis=1))

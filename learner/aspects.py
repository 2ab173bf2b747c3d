"""What tells the situations of one command apart: a table with a column for each plain feature."""

from __future__ import annotations

from collections.abc import Sequence, Set
from itertools import combinations

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import NEARBY
from drillmaster.kb.operators import Operator
from drillmaster.kb.schema import TERRAIN, Signature
from drillmaster.learner.features import COORDINATE, FACT, Feature, Grammar, has_window
from drillmaster.learner.hulls import among, counts, pairs
from drillmaster.learner.likely import is_identity, weights_of
from drillmaster.learner.scope import Scope, variables
from drillmaster.learner.timeline import MIXER, Floats, Ints, Mask
from drillmaster.learner.witnesses import census, met, witnesses
from drillmaster.learner.writes import moves

MAX_FEATURES, MAX_BASIC, MAX_NAMED = 200, 24, 6
UNKNOWN, SOMEONE = -1e9, -1.0  # stand for a value that is not known, and for any entity's id
LARGE = 10  # numbers beyond this are all alike
DEAR = 250  # and beyond this, as what a first success may need


class Aspects:
    def __init__(
        self,
        signature: Signature,
        grammar: Grammar,
        operators: Sequence[Operator],
        shared: Set[t.Term],
        is_settled: bool,
    ) -> None:
        """The grammar's rows are a sample of those that the command could be given in.

        It `is_settled` if each of its rules rests on enough successes to have found what it needs.
        """
        bound = [t.Var(parameter.variable) for parameter in signature.parameters]
        self.schema = grammar.schema
        effects = tuple(effect for operator in operators for effect in operator.effects)
        self._by_rule: dict[t.Term, tuple[t.Effect, ...]] = {}
        for operator in operators:
            rule = t.conjunction(operator.preconditions)
            self._by_rule[rule] = (*self._by_rule.get(rule, ()), *operator.effects)
        self._rules = list(self._by_rule)
        self._guards = [
            *(self._rules if len(self._rules) > 1 else ()),
            *dict.fromkeys(guard for guard in _guards(effects) if _free(guard) <= {*bound}),
        ]
        parts = (part for each in (*self._rules, *self._guards) for part in t.conjuncts(each))
        self._literals = list(dict.fromkeys(leaf for part in parts for leaf in _leaves(part)))
        self.features = features = _features(grammar, self._literals)
        features += [*met(self._literals), *(() if is_settled else witnesses(grammar))]
        features += (
            census(grammar) if self.schema.attributes and not has_window(self.schema) else []
        )
        self.weights = weights = weights_of(features, grammar.scope, operators, shared)
        self._free = [_free(feature.term) for feature in features]
        self._numbers = np.flatnonzero(np.logical_not(weights.is_name | weights.is_flag))
        self.sides = np.append(np.arange(len(features)), self._numbers)  # the columns of `sided`
        basic = [at for at, feature in enumerate(features) if not bound and _is_basic(feature)]
        self.basic = basic[:MAX_BASIC]
        named = [at for at, f in enumerate(features) if bound and _is_named(f, signature)]
        coupled = combinations(self.basic or named[:MAX_NAMED], 2)
        self._couples = np.array(list(coupled), int).reshape(-1, 2).T
        self._identities = np.array([is_identity(feature.term) for feature in features], bool)
        self._kinds = np.array([f.kind == "name" and f.cost < FACT for f in features], bool)
        self.names = self._kinds & np.array([_is_named(f, signature) for f in features], bool)
        symbols = [getattr(feature.term, "symbol", "") for feature in features]
        self._stocks = np.array([symbol in self.schema.stocks for symbol in symbols], bool)
        about = np.array([[v in free for free in self._free] for v in bound], bool)
        is_fact = weights.is_flag & (weights.lower > weights.upper)
        self._facts_about = about.reshape(len(bound), len(features)) & is_fact

    def known(self, scope: Scope) -> Mask:
        """The features whose variables are all bound."""
        return np.array([free <= scope.bindings.keys() for free in self._free], bool)

    def table(self, scope: Scope) -> Floats:
        """A feature that is not `known` has 0."""
        chosen, is_name = np.flatnonzero(self.known(scope)), self.weights.is_name
        table = np.zeros((scope.size, len(self.features)))
        table[:, chosen] = scope.values([self.features[at].term for at in chosen]).T
        names = table[:, is_name]
        table[:, is_name] = np.where(among(names, scope.timeline.ids), SOMEONE, names)
        return np.where(np.isnan(table), np.where(self.weights.is_flag, 0, UNKNOWN), table)

    def coarse(self, values: Floats, most: float = LARGE) -> Floats:
        """Numbers by their magnitude, or an endless stock would be endlessly new."""
        found, numbers = values.copy(), values[:, self._numbers]
        levels = np.ceil(1.5 * np.log2(1 + np.abs(numbers).clip(max=most)))
        found[:, self._numbers] = np.sign(numbers) * levels
        return found

    def sided(self, values: Floats) -> Floats:
        """Each number twice: as too small, and as too large."""
        own = self.coarse(values, DEAR)
        large = own[:, self._numbers] + DEAR
        own[:, self._numbers] -= DEAR
        return np.hstack([own, large])

    def couples(self, marks: Ints) -> Ints:
        """From a hash of each value, one of each two basic ones. A command with parameters has too
        many situations for that, so only its names are coupled.
        """
        first, second = (marks[:, side] for side in self._couples)
        return np.asarray((first ^ first >> 29) * MIXER * MIXER + second)

    def tries(self, values: Floats, seen: Floats) -> Ints:
        """For each row, those seen with the same types and names for arguments: of all of them, or
        of those with one of the row's stocks, whichever are fewest.
        """

        def marked(rows: Floats) -> tuple[Ints, Mask]:
            has = np.hstack([rows[:, self._stocks] > 0, np.ones((len(rows), 1), bool)])
            return hashed(pairs(rows[:, self._kinds]))[:, None] + np.arange(has.shape[1]), has

        (ours, has), (theirs, had) = marked(values), marked(seen)
        return np.asarray(counts(ours, theirs[had]).min(axis=1, where=has, initial=len(seen)))

    def twins(self, values: Floats) -> Floats:
        """How many pairs of arguments are the same."""
        return np.asarray(values[:, self._identities].sum(axis=1))

    def loners(self, values: Floats) -> Ints:
        """How many arguments there are of which no fact holds, though one could."""
        none = values @ self._facts_about.T.astype(float) == 0
        return np.asarray((none & self._facts_about.any(axis=1)).sum(axis=1))

    def contexts(self, scope: Scope) -> Ints:
        """Stands for the truth of the rules' literals."""
        return hashed((scope.values(self._literals) == 1).T.astype(np.int64))

    def rules(self, scope: Scope) -> Ints:
        """Stands for the rules that apply."""
        return hashed((scope.values(self._rules) == 1).T.astype(np.int64))

    def ways(self, scope: Scope) -> Ints:
        """Stands for the rules and the conditional effects that apply."""
        return hashed((scope.values(self._guards) == 1).T.astype(np.int64))

    def unmet(self, scope: Scope) -> Ints:
        """How many literals the nearest rule lacks."""
        counts = [(scope.values(t.conjuncts(rule)) != 1).sum(axis=0) for rule in self._rules]
        return np.asarray(np.min(counts, axis=0) if counts else scope.times * 0)

    def would_show(self, scope: Scope) -> Mask:
        """Whether the effects would change something: those of the rules that apply, if any do."""
        if not self._rules:
            return np.ones(scope.size, bool)
        shows = np.array([_may_show(effects, scope) for effects in self._by_rule.values()])
        applies = scope.values(self._rules) == 1
        return np.asarray((shows & (applies | ~applies.any(axis=0))).any(axis=0))


def hashed(rows: Ints) -> Ints:
    mixed = (rows ^ rows >> 29) * np.cumprod(np.full(rows.shape[1], MIXER))
    return np.asarray(mixed.sum(axis=1))


def _may_show(effects: tuple[t.Effect, ...], scope: Scope) -> Mask:
    """A condition of an effect may be wrong, so it is not trusted to hide anything."""
    is_plain = not any(isinstance(node, t.Create | t.When) for node in t.nodes(effects))
    return moves(effects, scope) if is_plain else np.ones(scope.size, bool)


def _features(grammar: Grammar, literals: list[t.Term]) -> list[Feature]:
    """The simplest, and all that the rules speak of."""
    plain = (f for f in grammar.features if f.cost < COORDINATE)
    plain = (f for f in plain if not isinstance(f.term, t.Exists))
    known = {f.term: f for f in sorted(plain, key=lambda feature: feature.cost)[:MAX_FEATURES]}
    more = (each for each in literals if each not in known and t.negation(each) not in known)
    return [*known.values(), *(Feature(each, "flag", FACT) for each in more)]


def _is_basic(feature: Feature) -> bool:
    """A flag, a type or a reference of an entity, or a match of two; or the kind of cell ahead."""
    inner = [node for node in t.nodes(feature.term) if isinstance(node, t.Fluent | t.Arithmetic)]
    if any(isinstance(node, t.Arithmetic) or node.symbol == NEARBY for node in inner):
        return False
    is_kind = getattr(feature.term, "symbol", "") in (t.TYPE, TERRAIN)
    return not isinstance(feature.term, t.And | t.Or) and (
        feature.kind in ("flag", "entity") or is_kind
    )


def _is_named(feature: Feature, signature: Signature) -> bool:
    """A name, but not one of the actor's own."""
    actor = t.Var(signature.variable("actor") or "")
    return feature.kind == "name" and getattr(feature.term, "args", ()) != (actor,)


def _leaves(condition: t.Term) -> list[t.Term]:
    if isinstance(condition, t.And | t.Or):
        return [leaf for part in condition.parts for leaf in _leaves(part)]
    return [condition]


def _guards(effects: tuple[t.Effect, ...]) -> list[t.Term]:
    """The conditions of the effects, and that a limit cuts a varying amount short.

    One under a quantifier counts as met if any entity meets it.
    """
    found: list[t.Term] = []
    for effect in effects:
        match effect:
            case t.When(condition, inner):
                found += (condition, *_guards(inner))
            case t.Each(variable, kind, inner):
                found += (t.Exists(variable, kind, guard) for guard in _guards(inner))
            case t.Increase(fluent, amount, sign, limit) if limit and variables(amount):
                end = t.Arithmetic("+" if sign > 0 else "-", (fluent, amount))
                found.append(t.Compare(">" if sign > 0 else "<", end, limit))
            case t.Chance(branches):
                found += (guard for branch in branches for guard in _guards(branch.effects))
    return found


def _free(term: t.Term) -> frozenset[t.Var]:
    names = ("variable", "source", "target")
    return variables(term) - {getattr(node, n, None) for node in t.nodes(term) for n in names}

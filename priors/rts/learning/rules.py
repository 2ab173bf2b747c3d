"""Finds the fewest, simplest rules that say when an effect fails to come about.

The model: P(effect) = prior * base * product over rules of (1 - strength * all conditions hold).
Conditions are added greedily by likelihood, and each must pay a price to stay: one that the
successes share, or that other rules make needless, is a garbage precondition and is dropped.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from drillmaster.priors.rts.learning.table import Condition, Floats, Mask, Table

MAX_CONDITIONS = 3  # in a rule
EXACT_SIZE = 6  # conditions up to which a model without errors needs to pay no price
LEAST_CORRECTIONS = 3  # outcomes that a condition must put right, in a model with errors
SHARES = 1 / (1 + np.exp(-np.linspace(-3, 7, 41)))  # the strengths and bases to choose from
SLACK = 1e-4  # keeps one freak outcome from outweighing everything


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...] = ()
    strength: float = 0.9


@dataclass(frozen=True)
class Model:
    rules: tuple[Rule, ...] = ()
    base: float = 0.9

    @property
    def conditions(self) -> list[Condition]:
        return [condition for rule in self.rules for condition in rule.conditions]

    def with_rule(self, at: int, rule: Rule) -> Model:
        """Replaces a rule, adds one at the end or, if it has no conditions, removes it."""
        rules = (*self.rules[:at], *([rule] if rule.conditions else []), *self.rules[at + 1 :])
        return replace(self, rules=rules)


class Fit:
    """`happened` is the outcome of each row, and `counted` marks the rows to explain."""

    def __init__(self, table: Table, happened: Mask, counted: Mask, prior: Any = 1.0) -> None:
        self.table, self.happened, self.prior = table, happened, prior
        self.weight = counted.astype(np.float64)
        self.evidence = int(counted.sum())
        self._chances: dict[Condition, Floats] = {}

    def best(self, max_rules: int, max_conditions: int = MAX_CONDITIONS) -> Model:
        model = self.tuned(Model())
        if not self.weight[~self.happened].any():
            return model
        price = 2 + math.log(len(self.table.quantities) + 1)
        models = [model]
        while self._errors(model):
            least = 0.2 if len(model.conditions) < EXACT_SIZE else price
            grown = max(
                self._extensions(model, max_rules, max_conditions), key=self._score, default=model
            )
            grown = self._polished(grown)
            if (
                grown.conditions == model.conditions
                or self._likelihood(grown) < self._likelihood(model) + least
            ):
                break
            models.append(model := grown)
        if not self._errors(model) and len(model.conditions) <= EXACT_SIZE:
            return self._pruned(model, None)
        paid = max(models, key=lambda m: self._score(m) - price * len(m.conditions))
        return self._pruned(paid, price)

    def exact(self) -> Model | None:
        """Sharp one-condition rules that catch every failure and no success, if a few can.

        This is the case of prices and requirements, which need no weighing of evidence.
        """
        model, open_rows = Model(), self.weight * ~self.happened
        while open_rows.any():
            gains = 10 * open_rows - 1e6 * self.weight * self.happened
            options = self.table.best_conditions(gains, len(self.table.quantities))
            sharp = [(g, c) for g, c in options if g > 0 and self.table.is_sharp(c)]
            if not sharp or len(model.rules) == EXACT_SIZE:
                return None
            rule = Rule((max(sharp, key=lambda option: option[0])[1],), 1.0)
            model, open_rows = Model((*model.rules, rule)), open_rows * (self.activity(rule) < 0.5)
        return model

    def activity(self, rule: Rule) -> Floats:
        """For each row, the chance that all of the rule's conditions hold."""
        chance = np.ones(self.table.size)
        for condition in rule.conditions:
            if condition not in self._chances:
                self._chances[condition] = self.table.chance(condition)
            chance = chance * self._chances[condition]
        return chance

    def predicted(self, model: Model, without: int = -1) -> Floats:
        chance: Floats = np.full(self.table.size, model.base) * self.prior
        for at, rule in enumerate(model.rules):
            if at != without:
                chance = chance * (1 - rule.strength * self.activity(rule))
        return chance

    def tuned(self, model: Model) -> Model:
        """The model with the base and strengths that fit best."""
        for at, rule in enumerate(model.rules):
            model = self._with_base(model) if not at else model
            chances = self.predicted(model, at) * (1 - SHARES[:, None] * self.activity(rule))
            model = model.with_rule(at, replace(rule, strength=self._best_share(chances)))
        return self._with_base(model)

    def _with_base(self, model: Model) -> Model:
        chances = SHARES[:, None] * self.predicted(replace(model, base=1.0))
        return replace(model, base=self._best_share(chances))

    def _best_share(self, chances: Floats) -> float:
        # Up to half a success and half a failure are added, so that little evidence claims little.
        scores = self._logs(chances) @ self.weight + min(0.5, 10 / self.evidence) * np.log(
            SHARES * (1 - SHARES)
        )
        return round(float(SHARES[scores.argmax()]), 3)

    def _logs(self, chances: Floats) -> Floats:
        return np.log(np.where(self.happened, chances, 1 - chances) + SLACK)

    def _likelihood(self, model: Model) -> float:
        return float(self._logs(self.predicted(model)) @ self.weight)

    def _cost(self, model: Model) -> float:
        return sum(map(self.table.cost, model.conditions))

    def _score(self, model: Model) -> float:
        return round(self._likelihood(model) - self._cost(model), 6)

    def _errors(self, model: Model) -> float:
        """The rows that the rules get wrong if they are taken as certain."""
        blocked = np.zeros(self.table.size, bool)
        for rule in model.rules:
            blocked |= self.activity(rule) > 0.5
        return float((blocked == self.happened) @ (self.weight * (self.prior > 0.5)))

    def _extensions(self, model: Model, max_rules: int, max_conditions: int) -> Iterator[Model]:
        """Promising models with one more condition, in a rule of its own or in another."""
        rules = [*model.rules, Rule()][:max_rules]
        limit = max(3, 600 // self.evidence)  # with few rows many conditions tie, so try them all
        for at, rule in enumerate(rules):
            if len(rule.conditions) == max_conditions:
                continue
            found: dict[tuple[int, bool], tuple[float, Model]] = {}
            for base, strength in product({model.base: 0, 0.98: 0}, (0.97, 0.6)):
                rest = self.predicted(replace(model, base=base), at)
                off, on = self._logs(rest), self._logs(rest * (1 - strength * self.activity(rule)))
                for gain, new in self.table.best_conditions((on - off) * self.weight, limit):
                    score = round(gain + float(off @ self.weight), 6)
                    if score > found.get((new.column, new.above), (-math.inf,))[0]:
                        grown = model.with_rule(at, Rule((*rule.conditions, new), strength))
                        found[new.column, new.above] = score, replace(grown, base=base)
            for _, grown in sorted(found.values(), key=lambda pair: -pair[0])[: min(limit, 12)]:
                yield self.tuned(self._with_bound(grown, at, len(rule.conditions)))

    def _with_bound(self, model: Model, at: int, index: int) -> Model:
        """The model with the bound and spread of one condition fitted."""
        rule = model.rules[at]
        before, (condition, *after) = rule.conditions[:index], rule.conditions[index:]
        if condition.members:
            return model
        bounds, spreads = self.table.variations(condition, self.evidence)
        rest, others = self.predicted(model, at), self.activity(Rule((*before, *after)))

        def best(bound: Any, spread: Any) -> int:
            active = self.table.chances(condition, bound, spread) * others
            return int((self._logs(rest * (1 - rule.strength * active)) @ self.weight).argmax())

        # If some bound lets the rule spare every success and catch every failure, it stays so.
        caught = self.table.chances(condition, bounds[:, None], 0) * others > 0.5
        flawless = ((caught | (rest < 0.5 * model.base)) == self.happened) @ self.weight == 0
        bounds = bounds[flawless] if flawless.any() else bounds
        spread = spreads[best(condition.bound, spreads[:, None])]
        bound = bounds[best(bounds[:, None], spread)]
        condition = replace(condition, bound=float(bound), spread=float(spread))
        return model.with_rule(at, replace(rule, conditions=(*before, condition, *after)))

    def _polished(self, model: Model) -> Model:
        for _ in range(2):
            for at, rule in enumerate(model.rules):
                for index in range(len(rule.conditions)):
                    model = self._with_bound(model, at, index)
            model = self.tuned(model)
        return model

    def _pruned(self, model: Model, price: float | None) -> Model:
        """Drops conditions and rules that do not pay the price or, without one, avoid no error."""
        for at, rule in enumerate(model.rules):
            kept = [
                rule.conditions[:i] + rule.conditions[i + 1 :] for i in range(len(rule.conditions))
            ]
            for conditions in dict.fromkeys([(), *kept]):
                smaller = self._polished(model.with_rule(at, replace(rule, conditions=conditions)))
                if self._as_good(smaller, model, price):
                    return self._pruned(smaller, price)
        return model

    def _as_good(self, smaller: Model, model: Model, price: float | None) -> bool:
        more_errors = self._errors(smaller) - self._errors(model)
        if price is None:
            return not more_errors
        dropped = len(model.conditions) - len(smaller.conditions)
        # A condition that only makes the others surer, and corrects little, is garbage too.
        idle = more_errors < LEAST_CORRECTIONS * dropped and bool(smaller.rules)
        return idle or self._score(smaller) + price * dropped >= self._score(model)

"""Explains one group of effects: when they come about, when they do not, and what comes with them.

Where they stayed away though the actor lived, the conditions become preconditions of the success
event. Where the actor was lost first, they become fail events.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from drillmaster.kb.events import Event, Precondition
from drillmaster.kb.relations import Relation, subject
from drillmaster.kb.schema import Schema, Signature
from drillmaster.priors.rts.learning.estimates import estimate, wear_fit
from drillmaster.priors.rts.learning.features import quantities
from drillmaster.priors.rts.learning.generate import Observation
from drillmaster.priors.rts.learning.rules import Fit, Model, Rule
from drillmaster.priors.rts.learning.table import Mask, Table
from drillmaster.priors.rts.situation import CLEARS

MAX_SUCCESS_RULES = 5
MAX_FAIL_RULES = 3


@dataclass
class Case:
    """One group of effects, with the observations in which they could have come about."""

    schema: Schema
    signature: Signature
    effects: tuple[Relation, ...]
    bank: dict[int, Observation]
    table: Table
    happened: Mask
    lost: Mask

    @classmethod
    def of(
        cls,
        schema: Schema,
        signature: Signature,
        effects: tuple[Relation, ...],
        bank: dict[int, Observation],
    ) -> "Case":
        table = Table(quantities(schema, signature), [o.values for o in bank.values()])
        times = [(dict(o.effects).get(effects[0]), o) for o in bank.values()]
        happened = np.array([time is not None for time, _ in times])
        # A loss after the order ended is not to blame if the effect never comes that late.
        late = any(time is not None and time > o.ended for time, o in times)
        lost = ~happened & [o.lost is not None and (late or o.lost <= o.ended) for _, o in times]
        return cls(schema, signature, effects, bank, table, happened, lost)

    def events(self) -> Iterator[Event]:
        poor = (
            np.any([np.zeros_like(self.lost), *self._shortages().values()], axis=0) & ~self.happened
        )
        quiet = Fit(self.table, self.happened, ~self.lost & ~poor)
        moves = any(subject(effect)[0] in self.schema.position for effect in self.effects)
        exact = None if moves or self.lost.any() else quiet.exact()
        # On a map, some pair of the many sums always fits a few stray failures by chance.
        rules = (exact or quiet.best(MAX_SUCCESS_RULES, 1 if self.schema.position else 3)).rules
        needs = [rule for rule in rules if len(rule.conditions) == 1 and rule.strength > 0.7]
        hitches = [rule for rule in rules if rule not in needs][:1]
        prior = ~poor * quiet.predicted(
            Model(tuple(Rule(rule.conditions, 1.0) for rule in needs), 1.0)
        )
        unhindered = prior * quiet.predicted(Model(tuple(hitches), 1.0))
        wear = np.array([observation.wear for observation in self.bank.values()])
        table = self.table.favouring(wear_fit(self.table, wear, self.happened, self.lost))
        losses = Fit(table, self.happened, self.happened | self.lost, unhindered).best(
            MAX_FAIL_RULES
        )
        whole = Fit(self.table, self.happened, np.ones_like(self.lost), prior)
        model = whole.tuned(Model((*hitches, *losses.rules), losses.base))
        yield self._success(needs, model.base)
        for at, rule in enumerate(model.rules):
            fatal = at >= len(hitches)
            rows = (whole.activity(rule) > 0.5) & ~self.happened & (self.lost == fatal)
            preconditions = tuple(map(self.table.precondition, rule.conditions))
            event = failure_event(self.schema, self.signature, self._among(rows), fatal)
            yield replace(
                event, probability=rule.strength, preconditions=preconditions, prevents=self.effects
            )

    def contradicts(self, failure: Event) -> bool:
        """Whether the effects came about where this fail event applies."""
        exprs = [quantity.expr for quantity in quantities(self.schema, self.signature)]
        return any(
            all(p.holds(observation.values[exprs.index(p.quantity)]) for p in failure.preconditions)
            for observation in self._among(self.happened).values()
        )

    def _among(self, rows: Mask) -> dict[int, Observation]:
        return {n: o for (n, o), chosen in zip(self.bank.items(), rows, strict=True) if chosen}

    def _success(self, needs: list[Rule], probability: float) -> Event:
        evidence = self._among(self.happened)
        conditions = [self.table.opposite(rule.conditions[0]) for rule in needs]
        frames = np.array([dict(o.effects)[self.effects[0]] for o in evidence.values()], float)
        first, *others = evidence.values()
        holds = set(first.holds).intersection(*(other.holds for other in others))
        return Event(
            self.signature.name,
            True,
            probability,
            self._priced(list(map(self.table.precondition, conditions))) + self._range(holds),
            self.effects,
            tuple(self._side_effects(list(evidence.values()))),
            tuple(hold for hold in first.holds if hold in holds),
            entities=_entities(evidence),
            duration=estimate(self.table, self.happened, frames),
            usual_frames=float(np.median(frames)),
            evidence=tuple(evidence),
        )

    def _range(self, holds: set[Relation]) -> tuple[Precondition, ...]:
        """An actor that never moved to do it is not known to do it from farther away, nor one that
        always removed its target to remove a greater one.
        """
        actor, target = map(self.signature.variable, ("actor", "entity"))
        still = all(("unchanged", (axis, actor)) in holds for axis in self.schema.position)
        exprs = [quantity.expr for quantity in quantities(self.schema, self.signature)]
        if (
            "speed" in self.schema.role
            or not still
            or (term := ("distance", actor, target)) not in exprs
        ):
            return ()
        terms: list[Relation] = [term]
        if (
            self.happened.all()
            and ("not", (self.schema.role.get("existence"), target)) in self.effects
        ):
            terms += [
                (a.name, target)
                for a in self.schema.attributes
                if a.kind == "number" and not a.role
            ]
        seen: dict[Relation, Any] = {
            t: [o.values[exprs.index(t)] for o in self.bank.values()] for t in terms
        }
        bounds = {t: round(max(values), 3) for t, values in seen.items() if all(values)}
        return tuple(Precondition(t, "<=", bound, confirmed=False) for t, bound in bounds.items())

    def _shortages(self) -> dict[Relation, Mask]:
        """For each stock that the effects take from, the rows in which there was too little."""
        exprs = [quantity.expr for quantity in quantities(self.schema, self.signature)]
        return {
            effect: np.array(
                [(o.values[exprs.index(effect[1])] or 0) < effect[2] for o in self.bank.values()]
            )
            for effect in self.effects
            if effect[0] == "decrease" and effect[1][0] in self.schema.stocks and effect[1] in exprs
        }

    def _priced(self, found: list[Precondition]) -> tuple[Precondition, ...]:
        """What an event takes must be there. A failure that lacked nothing else confirms that."""
        shortages = self._shortages()
        alone = sum(shortages.values(), np.zeros(self.table.size)) == 1
        dearer = {precondition.quantity for precondition in found if precondition.op == ">="}
        prices = [
            Precondition(term, ">=", price, confirmed=bool((rows & alone).any()))
            for (_, term, price), rows in shortages.items()
            if term not in dearer and not (rows & self.happened).any()
        ]
        return (*found, *prices)

    def _side_effects(self, evidence: list[Observation]) -> Iterator[Relation]:
        """Where the actor usually ends up, and estimates of the numbers that change on the way."""
        moves = any(subject(effect)[0] in self.schema.position for effect in self.effects)
        nearby = Counter(relation for observation in evidence for relation in observation.nearby)
        yield from (r for r, times in nearby.items() if times > 0.7 * len(evidence) and not moves)
        cleared = [o.cleared for o in evidence if o.cleared is not None]
        yield from [CLEARS] if sum(cleared) > 0.7 * len(cleared) else []
        # An actor that fell along with its target has no numbers left.
        alive = (self.schema.role.get("existence"), self.signature.variable("actor"))
        rows = self.happened & [o.lost is None or alive in o.holds for o in self.bank.values()]
        amounts = [dict(observation.amounts) for observation in self._among(rows).values()]
        for term in amounts[0] if amounts else ():
            if (
                term[0] in self.schema.stocks
                or term in map(subject, self.effects)
                or not all(term in each for each in amounts)
            ):
                continue
            changes = np.array([each[term] for each in amounts], float)
            if sign := np.sign(changes.sum()):
                amount = estimate(self.table, rows, sign * changes, term)
                yield ("increase" if sign > 0 else "decrease", term, amount)


def failure_event(
    schema: Schema, signature: Signature, evidence: dict[int, Observation], fatal: bool
) -> Event:
    effects = (("not", (schema.role["existence"], signature.variable("actor"))),) if fatal else ()
    entities = _entities(evidence)
    return Event(
        signature.name, False, 0, effects=effects, entities=entities, evidence=tuple(evidence)
    )


def _entities(evidence: dict[int, Observation]) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """The variables that all of the evidence binds, each with the types that it stood for."""
    types: dict[str, list[str]] = defaultdict(list)
    for observation in evidence.values():
        for variable, kind in observation.entities.items():
            types[variable].append(kind)
    shared = {v: kinds for v, kinds in types.items() if len(kinds) == len(evidence)}
    return tuple((variable, tuple(dict.fromkeys(kinds))) for variable, kinds in shared.items())

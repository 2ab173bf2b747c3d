"""Explains one group of effects: when they come about, when they do not, and what comes with them.

Where they stayed away though the actor lived, the conditions become preconditions of the success
event. Where the actor was lost first, they become fail events.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from drillmaster.kb.events import Event, Precondition
from drillmaster.kb.relations import Relation, subject
from drillmaster.kb.schema import Schema, Signature
from drillmaster.learner.timeline import Mask
from drillmaster.priors.rts.fights.forecast import ENDS, end_of
from drillmaster.priors.rts.learning.causes import causes, opposite, sharp_causes, written
from drillmaster.priors.rts.learning.estimates import estimate
from drillmaster.priors.rts.learning.features import quantities
from drillmaster.priors.rts.learning.generate import Observation
from drillmaster.priors.rts.learning.margins import Cause, Causes, Margins
from drillmaster.priors.rts.learning.measures import Measures
from drillmaster.priors.rts.vocabulary import death_of

SHARP = 5.0  # nats
NEEDED = 0.7  # the strength from which a cause of failure is read as a precondition unmet


@dataclass
class Case:
    """One group of effects, with the observations in which they could have come about."""

    schema: Schema
    signature: Signature
    effects: tuple[Relation, ...]
    bank: dict[int, Observation]
    measures: Measures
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
        # What is foreseen of a kill has no bearing on an arrival, nor the other way round.
        offered, other = quantities(schema, signature), set(ENDS) - {end_of(effects[0], schema)}
        kept = [at for at, measure in enumerate(offered) if measure.expr[-1] not in other]
        rows = [[o.values[at] for at in kept] for o in bank.values()]
        measures = Measures(schema, [offered[at] for at in kept], rows)
        times = [(dict(o.effects).get(effects[0]), o) for o in bank.values()]
        happened = np.array([time is not None for time, _ in times])
        # A loss after the order ended is not to blame if the effect never comes that late.
        late = any(time is not None and time > o.ended for time, o in times)
        lost = ~happened & [o.lost is not None and (late or o.lost <= o.ended) for _, o in times]
        return cls(schema, signature, effects, bank, measures, happened, lost)

    def events(self) -> Iterator[Event]:
        poor = (
            np.any([np.zeros_like(self.lost), *self._shortages().values()], axis=0) & ~self.happened
        )
        idle = ~self.happened & ~self.lost & ~poor
        sharp = sharp_causes(self.measures, idle, self.happened) if self._is_calm else ()
        quiet = sharp or self._quiet_causes(idle)
        needs = [cause for cause in quiet if cause.strength > NEEDED]
        hitches = [cause for cause in quiet if cause not in needs][:1]
        met = ~poor * math.prod(1 - cause.activity(self.measures) for cause in needs)
        losses = causes(self.measures, self.lost & (met > 0.5), self.happened)
        whole = Margins(self.measures, ~self.happened, self.happened, met)
        failures, base = whole.tuned((*hitches, *losses))
        yield self._success(needs, base, bool(sharp))
        yield from (self._failure(cause, at >= len(hitches)) for at, cause in enumerate(failures))

    def _quiet_causes(self, rows: Mask) -> Causes:
        sharp = {e: SHARP for e in self.measures.columns if not self.measures.is_real(e)}
        bonus = sharp if self._is_calm else {}
        bonus |= {e: -SHARP for e in self.measures.columns if e[0] == "harm"}  # the actor lived
        # A second test would mostly say that the actor was not lost instead.
        return causes(self.measures.favouring(bonus), rows, self.happened, longest=1)

    @property
    def _is_calm(self) -> bool:
        """Where no one walks or dies, a count or a type is a likelier cause than a real number."""
        return not (self._moves or self.lost.any())

    @property
    def _moves(self) -> bool:
        return any(subject(effect)[0] in self.schema.position for effect in self.effects)

    def _failure(self, cause: Cause, fatal: bool) -> Event:
        rows = (cause.activity(self.measures) > 0.5) & ~self.happened & (self.lost == fatal)
        return replace(
            failure_event(self.schema, self.signature, self._among(rows), fatal),
            probability=cause.strength,
            preconditions=written(cause.tests, self.measures),
            prevents=self.effects,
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

    def _success(self, needs: list[Cause], probability: float, is_sharp: bool) -> Event:
        evidence = self._among(self.happened)
        conditions = written((opposite(cause.tests[0]) for cause in needs), self.measures, is_sharp)
        frames = np.array([dict(o.effects)[self.effects[0]] for o in evidence.values()], float)
        first, *others = evidence.values()
        holds = set(first.holds).intersection(*(other.holds for other in others))
        return Event(
            self.signature.name,
            True,
            probability,
            self._priced(conditions),
            self.effects,
            tuple(self._side_effects(list(evidence.values()))),
            tuple(hold for hold in first.holds if hold in holds),
            entities=_entities(evidence),
            duration=estimate(self.measures, self.happened, frames),
            usual_frames=float(np.median(frames)),
            evidence=tuple(evidence),
        )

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

    def _priced(self, found: tuple[Precondition, ...]) -> tuple[Precondition, ...]:
        """What an event takes must be there. A failure that lacked nothing else confirms that."""
        shortages = self._shortages()
        alone = sum(shortages.values(), np.zeros(self.measures.size)) == 1
        dearer = {precondition.quantity for precondition in found if precondition.op == ">="}
        prices = [
            Precondition(term, ">=", price, confirmed=bool((rows & alone).any()))
            for (_, term, price), rows in shortages.items()
            if term not in dearer and not (rows & self.happened).any()
        ]
        return (*found, *prices)

    def _side_effects(self, evidence: list[Observation]) -> Iterator[Relation]:
        """Where the actor usually ends up, and estimates of the numbers that change on the way."""
        nearby = Counter(relation for observation in evidence for relation in observation.nearby)
        yield from (
            r for r, times in nearby.items() if times > 0.7 * len(evidence) and not self._moves
        )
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
                amount = estimate(self.measures, rows, sign * changes, term)
                yield ("increase" if sign > 0 else "decrease", term, amount)


def failure_event(
    schema: Schema, signature: Signature, evidence: dict[int, Observation], fatal: bool
) -> Event:
    effects = (death_of(signature.variable("actor"), schema),) if fatal else ()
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

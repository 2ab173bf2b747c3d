"""Replays a command's events over its observations, which gives their counts and probabilities.

A success event is tried where its preconditions hold and no fail event stands in its way. Here a
bound is taken as it is written, without its spread. Executions near an uncertain bound go either
way, so an event with one also keeps the `chance` that was fitted for it far from its bounds.
"""

from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from drillmaster.kb.events import OTHERWISE, Event
from drillmaster.kb.relations import Relation, atoms, is_variable, subject
from drillmaster.kb.schema import Schema, Signature
from drillmaster.learner.evidence import probability
from drillmaster.learner.timeline import Mask
from drillmaster.priors.rts.chance import obstacles
from drillmaster.priors.rts.learning.features import quantities
from drillmaster.priors.rts.learning.generate import Observation


class Tally:
    def __init__(self, schema: Schema, signature: Signature, bank: dict[int, Observation]) -> None:
        self._seen = list(bank.values())
        names = [quantity.expr for quantity in quantities(schema, signature)]
        names += [parameter.variable for parameter in signature.parameters]
        rows = ([*o.values, *o.command[1:]] for o in self._seen)
        self._columns = dict(zip(names, zip(*rows, strict=True), strict=False))
        self._effects = [dict(o.effects) for o in self._seen]
        self._lost = _mask(o.lost is not None for o in self._seen)
        self._idle = ~self._lost & _mask(not o.effects for o in self._seen)

    def counted(self, event: Event, events: list[Event]) -> Event:
        tried = self.tried(event, events)
        matched = tried & self.occurred(event)
        around = [event, *obstacles(events, event.effects[0])] if event.success else [event]
        vague = any(precondition.spread for e in around for precondition in e.preconditions)
        return replace(
            event,
            probability=share_of(int(matched.sum()), int(tried.sum())),
            chance=event.probability if vague else None,
            tried=int(tried.sum()),
            matched=int(matched.sum()),
            holds=self._kept(event.holds, tried & ~self._lost),
        )

    def predicted(self, events: list[Event]) -> int:
        """The executions in which just those effects came about that the events make likely."""
        likely = [event for event in events if event.probability > 0.5]
        right = np.ones_like(self._lost)
        for effect in {event.effects[0] for event in events if event.success}:
            makers = (self.tried(e, likely) for e in likely if e.success and effect in e.effects)
            right &= self._any(makers) == self._happened(effect)
        fatal = self._any(self.meets(e) for e in likely if e.effects and not e.success)
        in_vain = _mask(not effects for effects in self._effects)
        return int((right & (~in_vain | (fatal == self._lost))).sum())

    def tried(self, event: Event, events: list[Event]) -> Mask:
        if OTHERWISE in event.preconditions:
            return ~self._any(self.meets(e) for e in events if e.effects)
        hindrances = obstacles(events, event.effects[0]) if event.success else []
        return self.meets(event) & ~self._any(map(self.meets, hindrances))

    def meets(self, event: Event) -> Mask:
        """Where its preconditions hold, and the entities that it speaks of are there."""
        claims = event.effects if event.success else event.prevents[:1]
        needed = {v for claim in claims for v in atoms(subject(claim)) if is_variable(v)}
        rows = _mask(needed <= o.entities.keys() for o in self._seen)
        for precondition in event.preconditions:
            rows &= _mask(map(precondition.holds, self._columns[precondition.quantity]))
        return rows

    def occurred(self, event: Event) -> Mask:
        if event.success:
            return ~self._any(~self._happened(effect) for effect in event.effects)
        if not event.prevents:
            return self._lost if event.effects else self._idle
        return ~self._happened(event.prevents[0]) & (self._lost | (not event.effects))

    def _kept(self, holds: tuple[Relation, ...], rows: Mask) -> tuple[Relation, ...]:
        """What changed in any execution that met the preconditions is uncertain, not unchanged."""
        kept = set(holds).intersection(*(self._seen[at].holds for at in np.flatnonzero(rows)))
        return tuple(hold for hold in holds if hold in kept)

    def _happened(self, effect: Relation) -> Mask:
        return _mask(effect in effects for effects in self._effects)

    def _any(self, masks: Iterable[Mask]) -> Mask:
        return np.asarray(np.any([np.zeros_like(self._lost), *masks], axis=0))


def share_of(matched: int, tried: int) -> float:
    """No count makes an event certain."""
    return min(0.999, round(probability(matched, tried), 3))


def _mask(truths: Iterable[bool]) -> Mask:
    return np.fromiter(truths, bool)

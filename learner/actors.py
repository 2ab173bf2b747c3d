"""Which types of entity are likely to carry commands out. What one command shows counts for all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.events import Knowledge
from drillmaster.kb.operators import Operator, operators
from drillmaster.kb.schema import Signature
from drillmaster.learner.scope import Scope, variables
from drillmaster.learner.sorts import Sorts, types_of
from drillmaster.learner.timeline import Floats, Mask

UNLIKELY = 0.1
OTHER_SORT = 0.04  # than any that has acted
TRIED = 0.6  # for each try in vain, until some type has acted
DEED = 8  # tries that are made up for by one change that other types do not bring about


class Actors:
    def __init__(self, knowledge: Knowledge, sorts: Sorts) -> None:
        self.known, self._sorts = sorted(set(_shown(knowledge))), sorts
        self.tries: Counter[float] = Counter()  # by the code of a type
        self._deeds: Counter[float] = Counter()  # the tries after which something changed

    def add(self, signature: Signature, executions: Scope, idle: Mask) -> None:
        if not self.known and (actor := signature.variable("actor")):
            types = types_of(t.Var(actor), executions)
            self.tries.update(types.tolist())
            self._deeds.update(types[~idle].tolist())

    def odds(self, signature: Signature, rows: Scope) -> Floats:
        """Of each row's actor, as against the likeliest."""
        if not (actor := signature.variable("actor")) or t.Var(actor) not in rows.bindings:
            return np.ones(rows.size)
        kinds, places = np.unique(types_of(t.Var(actor), rows), return_inverse=True)
        if self.known:
            known = np.array([rows.timeline.codes[kind] for kind in self.known], float)
            others = np.where(self._sorts.likeness(kinds, known) == 1, UNLIKELY, OTHER_SORT)
            return np.where(np.isin(kinds, known), 1, others)[places]
        tries = np.array([self._in_vain(kind) for kind in kinds.tolist()])
        return np.asarray(np.maximum(UNLIKELY, TRIED ** (tries - tries.min()))[places])

    def _in_vain(self, kind: float) -> float:
        """Changes that follow the other types' tries as often are the world's."""
        tries, deeds = self.tries[kind], self._deeds[kind]
        usual = (self._deeds.total() - deeds + 1) / (self.tries.total() - tries + 1)
        return tries - DEED * max(0, deeds - usual * tries)


def is_own(operator: Operator, signature: Signature) -> bool:
    """An effect that does not speak of the command's parameters may yet turn out to be the world's."""
    own = {t.Var(parameter.variable) for parameter in signature.parameters}
    return any(own & variables(effect) for effect in operator.effects)


def _shown(knowledge: Knowledge) -> Iterator[str]:
    for event, operator in operators(knowledge):
        signature = knowledge.schema.command.get(event.command)
        if signature and (actor := signature.variable("actor")) and is_own(operator, signature):
            yield from dict(event.entities).get(actor, ())

"""Which types of entity are likely to carry commands out. What one command shows counts for all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.events import Knowledge
from drillmaster.kb.operators import operators
from drillmaster.kb.schema import Signature
from drillmaster.learner.scope import Scope, variables
from drillmaster.learner.timeline import Floats

UNLIKELY = 0.1
TRIED = 0.6  # for each try in vain, until some type has acted


class Actors:
    def __init__(self, knowledge: Knowledge) -> None:
        self.known = sorted(set(_shown(knowledge)))
        self.tries: Counter[float] = Counter()  # by the code of a type

    def add(self, signature: Signature, executions: Scope) -> None:
        if not self.known and (actor := signature.variable("actor")):
            self.tries.update(_types(actor, executions).tolist())

    def odds(self, signature: Signature, rows: Scope) -> Floats:
        """Of each row's actor, as against the likeliest."""
        if not (actor := signature.variable("actor")):
            return np.ones(rows.size)
        kinds, places = np.unique(_types(actor, rows), return_inverse=True)
        if self.known:
            known = [rows.timeline.codes[kind] for kind in self.known]
            return np.where(np.isin(kinds, known), 1, UNLIKELY)[places]
        tries = np.array([self.tries[kind] for kind in kinds.tolist()])
        return np.asarray(np.maximum(UNLIKELY, TRIED ** (tries - tries.min()))[places])


def _types(actor: str, rows: Scope) -> Floats:
    return np.nan_to_num(rows.value(t.Fluent(t.TYPE, (t.Var(actor),))))


def _shown(knowledge: Knowledge) -> Iterator[str]:
    """An effect that does not speak of the command's parameters may yet turn out to be the world's."""
    for event, operator in operators(knowledge):
        signature = knowledge.schema.command.get(event.command)
        if signature and (actor := signature.variable("actor")):
            own = {t.Var(parameter.variable) for parameter in signature.parameters}
            if any(own & variables(effect) for effect in operator.effects):
                yield from dict(event.entities).get(actor, ())

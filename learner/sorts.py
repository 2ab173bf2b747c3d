"""Types whose entities have the same attributes are of one sort, and commands tend to treat them
alike. It tells which arguments are worth a try, where the schema allows any.
"""

from __future__ import annotations

from itertools import combinations

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.schema import Parameter, Schema, Signature
from drillmaster.learner.aspects import hashed
from drillmaster.learner.candidates import ANYONE
from drillmaster.learner.hulls import among, counts
from drillmaster.learner.scope import Scope
from drillmaster.learner.timeline import Floats, Ints, Mask

UNSEEN = 0  # the sort of the types that no entity has had

# Factors in the odds of an argument.
UNLIKE, UNLIKEST = 0.35, 0.04  # each attribute by which it differs from one that worked; all
SAME_SORT = 0.4  # as another argument
MISNAMED = 0.2  # the parameter has the name of another type
TO_BE_MADE = 6.0  # it is the name of a type that no entity has had
NAMING = 0.4  # the power of its failures, for a name: what it makes may be hard to pay for
FAMILY = 0.1  # it is the name of a type that has subtypes


class Sorts:
    def __init__(self, schema: Schema) -> None:
        self._terms = [t.Fluent(each.name, (ANYONE,)) for each in schema.attributes]
        self._attributes: list[set[int]] = [set()]  # by sort
        self._sorts: dict[float, int] = {}  # by the code of a type

    def note(self, states: Scope) -> None:
        """The first entity of a type stands for it."""
        if not self._terms:
            return
        entities = states.each(ANYONE, t.ANY)
        for kind, row in zip(*np.unique(types_of(ANYONE, entities), True), strict=True):
            if kind not in self._sorts:
                values = entities.take(np.array([row])).values(self._terms)
                own = set(np.flatnonzero(~np.isnan(values)).tolist())
                if own not in self._attributes[1:]:
                    self._attributes.append(own)
                self._sorts[kind] = self._attributes.index(own, 1)

    def of(self, types: Floats) -> Ints:
        kinds, places = np.unique(types, return_inverse=True)
        sorts = np.array([self._sorts.get(kind, UNSEEN) for kind in kinds.tolist()], np.int64)
        return np.asarray(sorts[places].reshape(types.shape))

    def likeness(self, types: Floats, others: Floats) -> Floats:
        """Of each type, to the nearest of the others."""
        theirs = [self._attributes[sort] for sort in np.unique(self.of(others))]
        gaps = np.array([min(len(own ^ each) for each in theirs) for own in self._attributes])
        return np.asarray(np.maximum(UNLIKEST, UNLIKE**gaps)[self.of(types)])


class Arguments:
    """The types that one command has been given, for the parameters that allow any."""

    def __init__(self, signature: Signature, schema: Schema, sorts: Sorts) -> None:
        self._open = [p for p in signature.parameters if schema.attributes and _is_open(p)]
        self._schema, self._sorts = schema, sorts
        self._given = np.zeros((0, len(self._open)))

    def add(self, executions: Scope) -> None:
        self._given = np.vstack([self._given, self._types(executions)[1]])

    def likeness(self, rows: Scope, worked: Mask) -> Floats:
        """To the arguments of the executions that worked."""
        bound, types = self._types(rows)
        columns = zip(types.T, self._given[worked][:, bound].T, strict=True)
        return np.asarray(np.prod([self._sorts.likeness(*pair) for pair in columns], axis=0))

    def odds(self, rows: Scope, actors: Floats) -> Floats:
        """Before a success, as against the best row with one of the likeliest `actors`.
        A failure counts against all arguments of the same sorts.
        """
        bound, types = self._types(rows)
        if not (bound and rows.size):
            return np.ones(rows.size)
        sorts, failed = self._sorts.of(types), self._sorts.of(self._given[:, bound])
        is_name = any(self._open[at].kind == "type" for at in bound)
        odds = (1.0 + counts(hashed(sorts), hashed(failed))) ** -(NAMING if is_name else 1)
        for first, second in combinations(sorts.T, 2):
            odds *= np.where(first == second, SAME_SORT, 1)
        for at, own in zip(bound, types.T, strict=True):
            odds *= self._prior(self._open[at], own, rows)
        return np.asarray((odds / odds[actors == actors.max()].max()).clip(max=1))

    def _prior(self, parameter: Parameter, types: Floats, rows: Scope) -> Floats:
        schema, codes = self._schema, rows.timeline.codes
        named = [codes[k.name] for k in schema.types if parameter.name in (k.name, k.parent)]
        odds = np.where(np.isin(types, named), 1, MISNAMED)
        if parameter.kind == "type":
            is_family = among(types, np.array([codes[kind.parent] for kind in schema.types]))
            is_unseen = self._sorts.of(types) == UNSEEN
            odds *= np.where(is_unseen, np.where(is_family, FAMILY, TO_BE_MADE), 1)
        return odds

    def _types(self, rows: Scope) -> tuple[list[int], Floats]:
        """Which of the parameters are bound, and a column for each of those."""
        bound = [at for at, p in enumerate(self._open) if t.Var(p.variable) in rows.bindings]
        types = np.zeros((rows.size, len(bound)))
        for column, parameter in enumerate(self._open[at] for at in bound):
            variable, is_name = t.Var(parameter.variable), parameter.kind == "type"
            types[:, column] = rows.value(variable) if is_name else types_of(variable, rows)
        return bound, types


def types_of(entity: t.Var, rows: Scope) -> Floats:
    return np.nan_to_num(rows.value(t.Fluent(t.TYPE, (entity,))))


def _is_open(parameter: Parameter) -> bool:
    is_entity = parameter.kind in ("actor", "entity")
    return parameter.kind == "type" or (is_entity and parameter.type == t.ANY)

"""Events in the typed language, as the learner makes them and the planner reads them.

The operators of a command that apply in one state are its alternative outcomes; with the chance
that is left over, nothing happens. After the command, in the state that it led to, each operator
of the world occurs by a draw of its own.
"""

from __future__ import annotations

from msgspec import Struct

from drillmaster.kb import terms as t
from drillmaster.kb.events import OTHERWISE, Event, Knowledge, Precondition
from drillmaster.kb.notation import effect_expression, effects_of, expression, term_of
from drillmaster.kb.schema import Schema


class Operator(Struct, frozen=True):
    command: str  # WORLD for what happens whatever the command is
    preconditions: tuple[t.Term, ...]  # that failures have shown to matter
    presumptions: tuple[t.Term, ...]  # that held in every success, though none has
    effects: tuple[t.Effect, ...]
    chance: t.Term  # where all of those hold; 1 if it has always happened there
    duration: t.Term = t.ONE

    @property
    def condition(self) -> t.Term:
        return t.conjunction((*self.preconditions, *self.presumptions))

    @classmethod
    def of(cls, event: Event, schema: Schema) -> Operator:
        def conditions(confirmed: bool) -> tuple[t.Term, ...]:
            chosen = (p for p in event.preconditions if p.confirmed == confirmed)
            return tuple(condition_of(precondition, schema) for precondition in chosen)

        share = 1 if event.tried == event.matched > 0 else event.probability
        return cls(
            event.command,
            conditions(True),
            conditions(False),
            effects_of(event.effects, schema),
            term_of(share if event.chance is None else event.chance, schema),
            term_of(event.duration, schema),
        )

    def event(self, schema: Schema) -> Event:
        """The event, as yet without its probability and evidence."""
        needs = [precondition_of(term, True) for term in self.preconditions]
        needs += [precondition_of(term, False) for term in self.presumptions]
        return Event(
            self.command,
            True,
            1.0,
            tuple(needs),
            tuple(effect_expression(effect, schema) for effect in self.effects),
            duration=expression(self.duration),
            chance=None if isinstance(self.chance, t.Const) else expression(self.chance),
        )


def operators(knowledge: Knowledge) -> list[tuple[Event, Operator]]:
    """Each event that does something, with its meaning."""
    return [
        (event, Operator.of(event, knowledge.schema))
        for event in knowledge.events
        if event.effects and OTHERWISE not in event.preconditions
    ]


def condition_of(precondition: Precondition, schema: Schema) -> t.Term:
    subject, op = term_of(precondition.quantity, schema), precondition.op
    if precondition.flag:
        return subject if op == ">=" else t.Not(subject)
    if op in (">=", "<="):
        return t.Compare(op, subject, term_of(precondition.bound, schema))
    values = (term_of(value, schema) for value in precondition.bound)
    member = t.disjunction(t.Compare("=", subject, value) for value in values)
    return member if op == "in" else t.Not(member)


def precondition_of(term: t.Term, confirmed: bool) -> Precondition:
    match term:
        case t.Compare(">=" | "<=" as op, subject, bound):
            return Precondition(expression(subject), op, expression(bound), confirmed=confirmed)
        case t.Compare("=", subject, t.Const(value)):
            return Precondition(expression(subject), "in", (value,), confirmed=confirmed)
        case t.Not(part):
            return Precondition(expression(part), "<=", 0, flag=True, confirmed=confirmed)
    return Precondition(expression(term), ">=", 1, flag=True, confirmed=confirmed)

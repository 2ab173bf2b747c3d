"""Generalize: all observations of a command become a few events. A pure function of the bank.

Each effect is explained on its own (`cases`). Then the events are compared in pairs, and
merged (`compare`).
"""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from drillmaster.kb.events import OTHERWISE, Event, Precondition
from drillmaster.kb.relations import Relation, atoms, is_variable, subject
from drillmaster.kb.schema import Schema, Signature
from drillmaster.priors.rts.learning.cases import Case, failure_event
from drillmaster.priors.rts.learning.compare import reconciled
from drillmaster.priors.rts.learning.effects import chosen_effects
from drillmaster.priors.rts.learning.generate import Observation
from drillmaster.priors.rts.learning.tally import Tally, share_of


def generalize(schema: Schema, signature: Signature, bank: dict[int, Observation]) -> list[Event]:
    events: list[Event] = []
    for selection, observations in _variants(schema, signature, bank).items():
        explained = _explain_all(schema, signature, observations)
        events += [replace(e, preconditions=selection + e.preconditions) for e in explained]
    events = reconciled(events)
    explained_failures = {
        number for event in events if not event.success for number in event.evidence
    }
    idle = {
        n: o
        for n, o in bank.items()
        if not o.effects and o.lost is None and n not in explained_failures
    }
    if idle:
        failure = failure_event(schema, signature, idle, fatal=False)
        events.append(replace(failure, preconditions=(OTHERWISE,)))
    tally = Tally(schema, signature, bank)
    events = _trusted(
        [e for event in events if (e := tally.counted(event, events)).tried or e.effects]
    )
    return sorted(events, key=lambda event: not event.success)


def predicted(
    schema: Schema, signature: Signature, bank: dict[int, Observation], events: list[Event]
) -> int:
    """How many of the command's executions its events predict."""
    return Tally(schema, signature, bank).predicted(events)


def _trusted(events: list[Event]) -> list[Event]:
    """A command that has followed its rules for every type is trusted by all its executions."""
    if any(event.matched < event.tried or event.prevents for event in events):
        return events
    executions = sum(event.tried for event in events)
    share = share_of(executions, executions)
    return [replace(e, probability=share) if e.success and e.arguments else e for e in events]


def _variants(
    schema: Schema, signature: Signature, bank: dict[int, Observation]
) -> dict[tuple[Precondition, ...], dict[int, Observation]]:
    """A command that names a type is a different matter for each type.

    So it is for each type of actor, in a game that tells nothing else of its types.
    """
    bare = len(schema.types) > 1 and not any(kind.values for kind in schema.types)
    actor = signature.variable("actor") if bare else None
    groups: dict[tuple[Precondition, ...], dict[int, Observation]] = defaultdict(dict)
    for number, observation in bank.items():
        arguments = zip(signature.parameters, observation.command[1:], strict=True)
        key = tuple(Precondition(p.variable, "in", (v,)) for p, v in arguments if p.kind == "type")
        if actor in observation.entities:
            key += (
                Precondition(
                    ("type", actor), "in", (observation.entities[actor],), confirmed=False
                ),
            )
        groups[key][number] = observation
    return groups


def _explain_all(schema: Schema, signature: Signature, bank: dict[int, Observation]) -> list[Event]:
    # Effects that always come together need one explanation.
    together: dict[tuple[tuple[int, ...], tuple[int, ...]], list[Relation]] = defaultdict(list)
    effects = chosen_effects(schema, bank.values())
    readings = {number: dict(observation.effects) for number, observation in bank.items()}
    for effect in effects:
        needed = {v for v in atoms(subject(effect)) if is_variable(v)}
        possible = tuple(n for n, o in bank.items() if needed <= o.entities.keys())
        together[possible, tuple(n for n in possible if effect in readings[n])].append(effect)
    cases = [
        Case.of(schema, signature, tuple(group), {n: bank[n] for n in possible})
        for (possible, _), group in together.items()
    ]
    events = [event for case in cases for event in case.events()]
    return [_extended(event, cases) for event in events] or list(
        _only_failures(schema, signature, bank)
    )


def _extended(event: Event, cases: list[Case]) -> Event:
    """Losing the actor is taken to prevent the command's other effects too, until they say more."""
    if event.success or not event.effects:
        return event
    silent = [case for case in cases if not case.lost.any() and not case.contradicts(event)]
    return replace(event, prevents=event.prevents + tuple(e for c in silent for e in c.effects))


def _only_failures(
    schema: Schema, signature: Signature, bank: dict[int, Observation]
) -> Iterator[Event]:
    """With no success to compare them with, failures have no preconditions."""
    for fatal in (True, False):
        if evidence := {n: o for n, o in bank.items() if (o.lost is not None) == fatal}:
            yield failure_event(schema, signature, evidence, fatal)

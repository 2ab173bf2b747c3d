"""Where knowledge is thin, and what a further stage should contain."""

from collections.abc import Iterator

from drillmaster import words
from drillmaster.kb.events import Event, Knowledge

FEW = 3
WIDE = 0.18
LISTED = 5


def gaps(knowledge: Knowledge) -> list[str]:
    return list(
        dict.fromkeys(
            f"{name}: {gap}" for name in knowledge.by_command for gap in _gaps(knowledge, name)
        )
    )


def _gaps(knowledge: Knowledge, command: str) -> Iterator[str]:
    events = knowledge.by_command[command]
    successes = [event for event in events if event.success]
    if not events and knowledge.schema.command[command].tactic:
        return
    if not events:
        yield "it has never been tried. Add a stage that uses it."
    elif not successes:
        yield "it has never worked. Add an easier stage, with all that it might need."
    elif len(successes) == len(events):
        yield "it has never failed, so its limits are unknown. Add a stage in which it should fail."
    for event in events:
        yield from _thin_spots(event, knowledge)


def _thin_spots(event: Event, knowledge: Knowledge) -> Iterator[str]:
    schema = knowledge.schema
    kinds = list(event.arguments.values())
    if kinds and not event.success and not event.effects:
        yield f"it has never worked for {kinds[0]}. Add a stage with other makers and buildings."
    elif event.support < FEW and event.effects:
        result = words.effect(event.effects[-1], schema)
        yield f'"{result}" rests on {event.support} execution(s). Give its stage `experiments`.'
    for precondition in (p for p in event.preconditions if p.spread >= WIDE):
        quantity = words.phrase(precondition.quantity, schema).rstrip(",")
        yield f"a bound is vague. Add a stage in which {quantity} is near {precondition.bound:g}."
    narrowed = {p.quantity for p in event.preconditions if p.op == "in"}
    for variable, seen in event.entities if event.success and not schema.predicates else ():
        unmet = [kind for kind in schema.type_values if kind not in seen]
        if len(seen) < FEW and unmet and ("type", variable) not in narrowed:
            others = ", ".join(unmet[:LISTED]) + " ..." * (len(unmet) > LISTED)
            yield f"{variable} has only been {' or '.join(seen)}. Add a stage with {others}"

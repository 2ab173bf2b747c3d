"""Events in plain words."""

from collections.abc import Iterable
from itertools import chain

from drillmaster.kb import terms as t
from drillmaster.kb.events import OTHERWISE, WORLD, Event, Precondition
from drillmaster.kb.notation import effects_of
from drillmaster.kb.operators import condition_of
from drillmaster.kb.relations import Relation, subject, text
from drillmaster.kb.schema import Schema
from drillmaster.priors.rts import is_order
from drillmaster.render.english import rts
from drillmaster.render.english.terms import Wording

ANY_COMMAND = "(world)"  # stands where a world event has no command; no command can be called so


def command_of(event: Event) -> str:
    return ANY_COMMAND if event.command == WORLD else event.command


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def evidence(event: Event) -> str:
    """The executions in which it occurred, of those that met its preconditions if that is known."""
    if not event.tried:
        return counted(event.support, "execution")
    return f"{event.matched:,} of {counted(event.tried, 'execution')}"


def share(part: int, whole: int) -> str:
    """Only all is 100%, and only none is 0%."""
    percent = round(100 * part / whole)
    return f"{min(99, max(1, percent)) if 0 < part < whole else percent}%"


def odds(probability: float) -> str:
    """What happens at all is never 0.00."""
    return f"{probability:.1g}" if 0 < probability < 0.005 else f"{probability:.2f}"


def initials(names: Iterable[str]) -> dict[str, str]:
    """Two letters for each, no two alike. Of three words, or two, the first is taken for a family."""
    found: dict[str, str] = {}
    for name in names:
        words = [word for word in name.replace("-", "_").split("_") if word] or ["?"]
        first, *rest = words[1:] or words
        seconds = chain((word[0] for word in rest), first[1:], map(str, range(len(found) + 1)))
        pairs = (first[0].upper() + second for second in seconds)
        found[name] = next(pair for pair in pairs if pair not in found.values())
    return found


def need(precondition: Precondition, event: Event, schema: Schema, alone: bool = True) -> str:
    if precondition == OTHERWISE:
        return "no success event applies"
    if is_order(event.command, schema):
        return rts.condition(precondition, schema)
    wording, term = Wording(schema, event), condition_of(precondition, schema)
    return wording.condition(term) if alone else wording.part(term)


def result(effect: Relation, event: Event, schema: Schema) -> str:
    if is_order(event.command, schema):
        return rts.effect(effect, schema)
    parts = effects_of([effect], schema)
    said = Wording(schema, event).effects(parts)
    return said[1:-1] if said[0] == "[" and not parts[1:] else said


def changed(event: Event, schema: Schema) -> list[str]:
    """What its effects bear on, however deep they lie."""
    if is_order(event.command, schema):
        return [text(subject(effect)) for effect in event.effects]
    effects, wording = effects_of(event.effects, schema), Wording(schema, event)
    nodes = list(t.nodes(effects))
    fluents = [n.fluent for n in nodes if isinstance(n, t.Assign | t.Increase | t.Vary)]
    wording.names |= {n.variable.name: f"each {n.type}" for n in nodes if isinstance(n, t.Each)}
    return list(dict.fromkeys(map(wording.noun, fluents))) or ["the number of entities"]

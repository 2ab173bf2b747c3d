"""Reads the predicates and the terrain of a message into the facts of a state."""

from collections.abc import Iterable, Iterator

from drillmaster.agent_bridge.protocol import Frames, View
from drillmaster.kb.relations import text
from drillmaster.kb.schema import TERRAIN, Schema
from drillmaster.kb.state import Fact


def facts_of(schema: Schema, message: View | Frames) -> list[Fact]:
    """Each with its value. The message must be free of `fact_problems`."""
    arity = {predicate.name: len(predicate.parameters) for predicate in schema.predicates}
    facts = [(*fact, 1)[: arity[str(fact[0])] + 2] for fact in message.facts]
    return facts + [(TERRAIN, *cell) for cell in _cells(message)]


def fact_problems(schema: Schema, message: View | Frames) -> Iterator[str]:
    predicates = {predicate.name: predicate for predicate in schema.predicates}
    for fact in message.facts:
        if not (fact and (predicate := predicates.get(str(fact[0])))):
            yield f"the fact {text(fact)[:60]} is of no predicate in the schema; declare one"
            continue
        names = [parameter.name.upper() for parameter in predicate.parameters]
        match fact[len(names) + 1 :]:
            case (int() | float(),) if predicate.numeric:
                pass
            case () | (0 | 1,) if not predicate.numeric and len(fact) > len(names):
                pass
            case _:
                shape = [predicate.name, *names, "NUMBER" if predicate.numeric else "0 or 1"]
                yield f"the fact {text(fact)[:60]} is malformed; send [{', '.join(shape)}]"
    for kind in dict.fromkeys(kind for _, _, kind in _cells(message)):
        if kind not in schema.terrain:
            yield f"the terrain {kind[:40]!r} is not in the schema; declare it"


def _cells(message: View | Frames) -> Iterable[tuple[int, int, str]]:
    if isinstance(message, Frames):
        return message.terrain
    rows = enumerate(message.terrain)
    return ((x, y, kind) for y, row in rows for x, kind in enumerate(row) if kind is not None)

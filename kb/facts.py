"""Facts and cells as a game or a trace file sends them. Each problem says what to fix."""

from collections.abc import Iterable, Iterator

from drillmaster.kb.relations import text
from drillmaster.kb.schema import TERRAIN, Predicate, Schema
from drillmaster.kb.state import Fact


def completed(schema: Schema, facts: Iterable[Fact]) -> list[Fact]:
    """Each with its value, which is 1 where it was left out."""
    arity = {predicate.name: len(predicate.parameters) for predicate in schema.predicates}
    return [(*f, 1) if f and len(f) - 1 == arity.get(str(f[0])) else f for f in facts]


def fact_problems(schema: Schema, facts: Iterable[Fact]) -> Iterator[str]:
    predicates = {predicate.name: predicate for predicate in schema.predicates}
    for fact in facts:
        match fact:
            case (str(name), *_) if name in predicates:
                yield from _shape_problems(predicates[name], fact)
            case (name, int(), int(), kind) if name == TERRAIN:
                if kind not in schema.terrain:
                    yield f"the terrain {str(kind)[:40]!r} is not in the schema; declare it"
            case _:
                yield f"the fact {text(fact)[:60]} is of no predicate in the schema; declare one"


def _shape_problems(predicate: Predicate, fact: Fact) -> Iterator[str]:
    match fact[len(predicate.parameters) + 1 :]:
        case (int() | float(),) if predicate.numeric:
            return
        case () | (0 | 1,) if not predicate.numeric and len(fact) > len(predicate.parameters):
            return
    names = [parameter.name.upper() for parameter in predicate.parameters]
    shape = [predicate.name, *names, "NUMBER" if predicate.numeric else "0 or 1"]
    yield f"the fact {text(fact)[:60]} is malformed; send [{', '.join(shape)}]"

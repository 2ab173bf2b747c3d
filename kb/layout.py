"""A scenario's facts and terrain, as a person types them or as the protocol carries them."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from drillmaster.kb.errors import InputError, Place, pick
from drillmaster.kb.language import Reader
from drillmaster.kb.relations import Id, Value, frozen, text
from drillmaster.kb.schema import Predicate, Schema, Signature
from drillmaster.kb.state import Fact
from drillmaster.kb.syntax import parse

MAX_CELLS = 250_000


def layout_keys(schema: Schema) -> tuple[str, ...]:
    """Only a game that has them reserves the keys, since any other may have settings so named."""
    return ("facts",) * bool(schema.predicates) + ("terrain", "legend") * bool(schema.terrain)


def checked_facts(
    data: Any, schema: Schema, units: Mapping[Id, Value], size: tuple[float, ...]
) -> list[Fact]:
    if not isinstance(data, list):
        raise InputError("expected a list of facts, such as [(road a b)]", ("facts",))
    # A predicate takes its arguments just as a command does.
    signatures = tuple(Signature(p.name, p.parameters) for p in schema.predicates)
    known: dict[Id, Value] = dict([*schema.constants.items(), *units.items()])
    reader = Reader(replace(schema, commands=signatures), known if units else None, size)
    found: dict[Fact, Value] = {}
    for at, item in enumerate(data):
        try:
            fluent, value = _fact(item, reader)
            if found.setdefault(fluent, value) != value:
                raise InputError(f"{text(fluent)} has two values; keep one")
        except InputError as fault:
            raise InputError(f"in a fact, {fault}", ("facts", at)) from None
    return [
        (*fluent, value) for fluent, value in found.items() if value or _numeric(fluent, schema)
    ]


def _numeric(fluent: Fact, schema: Schema) -> bool:
    return schema.kinds[str(fluent[0])] == "number"


def _fact(item: Any, reader: Reader) -> tuple[Fact, Value]:
    """From `(road a b)` or `(= (toll a b) 3)`, or from the list ["toll", "a", "b", 3]."""
    words = frozen(item) if isinstance(item, list) else parse(str(item)).expression()
    match words:
        case ("=", tuple(fluent), value):
            words = (*fluent, value)
    predicates = {predicate.name: predicate for predicate in reader.schema.predicates}
    predicate = predicates[pick(words[0] if words else "", predicates, "predicate")]
    if predicate.derived:
        raise InputError(f"{predicate.name} follows from other facts; remove it")
    end = len(predicate.parameters) + 1
    value = _value(predicate, words[end:] if len(words) >= end else None)
    fluent = reader.checked(words[:end])
    _check_types(predicate, fluent[1:], reader)
    return fluent, value


def _value(predicate: Predicate, rest: tuple[Any, ...] | None) -> Value:
    match rest:
        case (int() | float() as amount,) if predicate.numeric:
            return +amount
        case () | (0 | 1,) if not predicate.numeric:
            return int(rest != (0,))
    shape = text((predicate.name, *(parameter.name.upper() for parameter in predicate.parameters)))
    raise InputError(f"expected (= {shape} NUMBER)" if predicate.numeric else f"expected {shape}")


def _check_types(predicate: Predicate, arguments: tuple[Any, ...], reader: Reader) -> None:
    for parameter, argument in zip(predicate.parameters, arguments, strict=True):
        kind = (reader.units or {}).get(argument) if parameter.kind == "entity" else None
        if kind and not reader.schema.is_a(kind, parameter.type):
            raise InputError(
                f"{argument} is a {kind}; give {predicate.name} a {parameter.type} as its {parameter.name}"
            )


def checked_terrain(data: Any, legend: Any, schema: Schema) -> list[list[str]]:
    """Rows of kinds. A row is given as a list of them, or as characters that `legend` explains."""
    kinds = _legend(legend, schema)
    rows = data.split() if isinstance(data, str) else data
    if not (isinstance(rows, list) and all(isinstance(row, str | list) for row in rows)):
        raise InputError(
            "write `terrain: |`, and under it a line of characters a row", ("terrain",)
        )
    if sum(map(len, rows)) > MAX_CELLS:
        raise InputError(
            f"a terrain has at most {MAX_CELLS:,} cells; make it smaller", ("terrain",)
        )
    for y, row in enumerate(rows):
        if len(row) != len(rows[0]) or not row:
            problem = (
                f"row {y + 1} of the terrain has {len(row)} cells, and row 1 has {len(rows[0])}"
            )
            raise InputError(f"{problem}; fill every row alike, with no blanks", ("terrain", y))
    return [_row(row, kinds, schema, ("terrain", y)) for y, row in enumerate(rows)]


def _legend(data: Any, schema: Schema) -> dict[str, str]:
    if not isinstance(data, dict) or any(len(key) != 1 for key in data):
        example = f'{{".": {schema.terrain[0]}}}'
        raise InputError(
            f"a legend gives single characters their kinds, as in {example}", ("legend",)
        )
    return {
        key: pick(kind, schema.terrain, "terrain", ("legend", key)) for key, kind in data.items()
    }


def _row(row: str | list[Any], kinds: dict[str, str], schema: Schema, place: Place) -> list[str]:
    if isinstance(row, list):
        return [pick(kind, schema.terrain, "terrain", place) for kind in row]
    for character in (character for character in row if character not in kinds):
        remedy = f'add it, as in `legend: {{"{character}": {schema.terrain[0]}}}`'
        raise InputError(f"the legend lacks {character!r}, of the row {row[:60]}; {remedy}", place)
    return [kinds[character] for character in row]

"""A stage's `vary`: scenario keys with lists of values, of which each load draws one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import msgspec

from drillmaster.curricula.documents import Document
from drillmaster.curricula.maps import Map
from drillmaster.kb.errors import InputError
from drillmaster.kb.scenario import checked_scenario, keyed, listed, scenario_keys
from drillmaster.kb.schema import Schema

ABSENT = "none"  # as a unit's type
OTHERS = "any"

Choose = Callable[[list[Any]], Any]


@dataclass(frozen=True)
class Variation:
    document: Document
    fields: dict[str, Any]

    @classmethod
    def checked(cls, document: Document, base: Map) -> Variation:
        """Every value is tried once, so that a wrong one is found before the stage runs."""
        schema = base.reader.schema
        with document.blamed():
            known = [key for key in scenario_keys(schema) if key not in ("size", "facts")]
            found = cls(document, keyed(document.data, known))
            for at in range(max([1, *_lengths(found.fields)])):
                found._chosen(base, lambda values, at=at: values[at % len(values)])  # type: ignore[misc]
        return found

    def drawn(self, base: Map, seed: int) -> Map:
        with self.document.blamed():
            return self._chosen(base, Random(seed).choice)

    def _chosen(self, base: Map, choose: Choose) -> Map:
        def one(value: Any) -> Any:
            if value == []:
                raise InputError("a list is empty; give it a value, or remove its key")
            return choose(value) if isinstance(value, list) else value

        schema, own = base.reader.schema, msgspec.to_builtins(base.scenario)
        data = own.pop("settings", {}) | own
        for key, value in self.fields.items():
            if key == "resources":
                data[key] = data.get(key, {}) | _each(_by_stock(value, schema), one, key)
            elif key == "units":
                units = (_each(unit, one, key) for unit in listed(value, key, (key,)))
                data[key] = [*filter(_is_there, units), *data.get(key, [])]
            elif key == "terrain":
                data[key] = _terrain(value, self.fields.get("legend", {}), one)
            elif key != "legend":
                data[key] = one(value)
        return replace(base, scenario=checked_scenario(data, schema))


def _each(data: Any, one: Callable[[Any], Any], key: str) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise InputError("expected keys, each with a value or a list of values", (key,))
    return {name: one(value) for name, value in data.items()}


def _by_stock(data: Any, schema: Schema) -> Any:
    """`any` stands for each stock that is not named."""
    named = keyed(data, (*schema.stocks, OTHERS), ("resources",))
    return (dict.fromkeys(schema.stocks, named.pop(OTHERS)) if OTHERS in named else {}) | named


def _is_there(unit: dict[str, Any]) -> bool:
    return not any(k.lower() == "type" and str(v).lower() == ABSENT for k, v in unit.items())


def _terrain(rows: Any, legend: Any, one: Callable[[Any], Any]) -> list[list[Any]]:
    """Each cell has a draw of its own."""
    if not isinstance(rows, str):
        raise InputError(
            "write `terrain: |`, and under it a line of characters a row", ("terrain",)
        )
    if lacking := sorted({*"".join(rows.split())} - {*_each(legend, str, "legend")}):
        raise InputError(f"the legend under `vary` lacks {lacking[0]!r}; add it", ("terrain",))
    return [[one(legend[character]) for character in row] for row in rows.split()]


def _lengths(data: Any) -> Iterator[int]:
    if isinstance(data, list):
        yield len(data)
    for part in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from _lengths(part)

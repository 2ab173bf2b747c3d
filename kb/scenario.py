"""A map as data, checked against a game's schema. Files and the protocol both carry this."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from drillmaster.kb.errors import InputError, Place, pick
from drillmaster.kb.relations import Id, Value
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import Entity

MAX_UNITS = 2000
MAX_NUMBER = 1_000_000


class Scenario(Struct, omit_defaults=True):
    size: tuple[float, ...] = ()
    fog: bool = False
    resources: dict[str, float] = {}
    units: list[Entity] = []
    settings: dict[str, Value | bool] = {}  # the keys that the schema adds

    def types(self) -> dict[Id, Value]:
        by_id: dict[Any, Value] = {unit["id"]: unit["type"] for unit in self.units}
        return by_id


def keyed(data: Any, known: Iterable[str], place: Place = ()) -> dict[str, Any]:
    """The mapping with each key spelt as in `known`."""
    names = list(known)
    if not isinstance(data, dict):
        raise InputError(f"expected keys with values ({', '.join(names)})", place)
    return {pick(key, names, "key", (*place, key)): value for key, value in data.items()}


def listed(data: Any, what: str, place: Place) -> list[Any]:
    if not isinstance(data, list):
        raise InputError(f"expected a list of {what}", place)
    return data


def number(value: Any, what: str, place: Place, low: float = 0, high: float = MAX_NUMBER) -> Any:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise InputError(f"{what} is {value!r}; use a number from {low:.10g} to {high:.10g}", place)
    return value


def truth(value: Any, what: str, place: Place) -> bool:
    value = {"true": True, "false": False}.get(str(value).lower(), value)
    if value not in (True, False):
        raise InputError(f"{what} is {value!r}; use true or false", place)
    return bool(value)


def checked_scenario(data: Any, schema: Schema) -> Scenario:
    """The scenario that a mapping describes, with names in the schema's spelling."""
    fields = keyed(data, ("size", "fog", "resources", "units", *schema.settings))
    resources = checked_resources(fields.pop("resources", {}), schema)
    units = listed(fields.pop("units", []), "units", ("units",))
    size = _size(fields.pop("size", None), needed=bool(units and schema.position))
    scenario = Scenario(
        size,
        truth(fields.pop("fog", False), "fog", ("fog",)),
        resources,
        checked_units(units, schema, size, "units"),
        fields,
    )
    for name, value in fields.items():
        if not isinstance(value, Value):
            raise InputError(f"{name} takes a single value", (name,))
    return scenario


def checked_units(
    data: list[Any], schema: Schema, size: tuple[float, ...], key: str
) -> list[Entity]:
    if len(data) > MAX_UNITS:
        raise InputError(f"a map holds at most {MAX_UNITS} units; remove some", (key,))
    units = [_unit(unit, schema, size, (key, at)) for at, unit in enumerate(data)]
    taken: set[Value] = {schema.player}
    for at, unit in enumerate(units):
        if unit["id"] in taken:
            raise InputError(f"id {unit['id']} is taken; give each unit its own", (key, at, "id"))
        taken.add(unit["id"])
    return units


def checked_resources(data: Any, schema: Schema) -> dict[str, float]:
    stocks = {
        word: name for name in schema.stocks for word in (name, *schema.attribute[name].aliases)
    }
    amounts = keyed(data, stocks, ("resources",))
    return {
        stocks[name]: number(amount, name, ("resources", name)) for name, amount in amounts.items()
    }


def _unit(data: Any, schema: Schema, size: tuple[float, ...], place: Place) -> Entity:
    owner = schema.role.get("owner")
    needed = ["id", "type", *([owner] if owner else []), *schema.position]
    unit = keyed(
        data, dict.fromkeys(needed + [a.name for a in schema.attributes if a.settable]), place
    )
    if missing := [key for key in needed if key not in unit]:
        raise InputError(f"this unit has no {missing[0]}; give it {', '.join(needed)}", place)
    if isinstance(unit["id"], bool) or not isinstance(unit["id"], int | str):
        raise InputError("an id is a whole number or a word", (*place, "id"))
    unit["type"] = pick(unit["type"], schema.type_values, "unit type", (*place, "type"))
    if owner:
        unit[owner] = pick(unit[owner], schema.owners, "owner", (*place, owner))
    for name in [key for key in unit if key not in ("id", "type", owner)]:
        unit[name] = _attribute(unit, name, schema, (*place, name))
    for name, limit in zip(schema.position, size, strict=False):
        if not 0 <= unit[name] <= limit:
            problem = f"unit {unit['id']} is off the map: {name} is {unit[name]}"
            raise InputError(f"{problem}; use 0 to {limit:g}", (*place, name))
    return unit


def _attribute(unit: dict[str, Any], name: str, schema: Schema, place: Place) -> Any:
    attribute, value = schema.attribute[name], unit[name]
    if attribute.kind == "flag":
        return int(truth(value, name, place))
    if attribute.kind != "number":
        if not isinstance(value, Value):
            raise InputError(f"{name} takes a single value", place)
        return value
    if name in schema.position:
        return number(value, name, place, -MAX_NUMBER)
    full: Any = schema.type_values[unit["type"]].get(
        (attribute.capped and attribute.limit) or "", MAX_NUMBER
    )
    return number(value, name, place, int(name == schema.role.get("life")), full)


def _size(data: Any, needed: bool) -> tuple[float, ...]:
    if data is None and not needed:
        return ()
    if not isinstance(data, list | tuple) or len(data) != 2:
        raise InputError("give the map's size as `size: [width, height]`", ("size",))
    return tuple(number(side, "a side of the map", ("size",), 1) for side in data)

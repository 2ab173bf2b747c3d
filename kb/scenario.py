"""A map as data, checked against a game's schema. Files and the protocol both carry this."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from drillmaster.kb.errors import InputError, Place, pick
from drillmaster.kb.layout import checked_facts, checked_terrain, layout_keys
from drillmaster.kb.relations import Id, Value
from drillmaster.kb.schema import HEADINGS, Schema
from drillmaster.kb.state import Entity, Fact
from drillmaster.kb.syntax import as_name, number_or_name

MAX_UNITS = 2000
MAX_NUMBER = 1_000_000
TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Written(str):
    """A file's value as it was typed. Its key decides whether it is a number, a flag or a name."""


class Quoted(Written):
    """One in quotation marks."""


class Scenario(Struct, omit_defaults=True):
    size: tuple[float, ...] = ()
    fog: bool = False
    resources: dict[str, float] = {}
    units: list[Entity] = []
    settings: dict[str, Value | bool] = {}  # the keys that the schema adds
    facts: list[Fact] = []  # each a predicate, its arguments and its value
    terrain: list[list[str]] = []  # rows of kinds, from y = 0

    def types(self) -> dict[Id, Value]:
        by_id: dict[Any, Value] = {unit["id"]: unit["type"] for unit in self.units}
        return by_id


def keyed(data: Any, known: Iterable[str], place: Place = ()) -> dict[str, Any]:
    """The mapping with each key spelt as in `known`, less the known keys that have no value."""
    names = list(known)
    if not isinstance(data, dict):
        raise InputError(f"expected keys with values ({', '.join(names)})", place)
    fields: dict[str, Any] = {}
    for key, value in data.items():
        if (name := pick(key, names, "key", (*place, key))) in fields:
            raise given_twice(name, (*place, key))
        fields[name] = value
    return {name: value for name, value in fields.items() if value is not None}


def given_twice(key: str, place: Place = ()) -> InputError:
    return InputError(f"{key[:60]!r} is given twice; keep one", place)


def listed(data: Any, what: str, place: Place) -> list[Any]:
    if not isinstance(data, list):
        raise InputError(f"expected a list of {what}", place)
    return data


def single(value: Any, what: str, place: Place) -> str:
    """The value's text."""
    if not isinstance(value, Value):
        raise InputError(f"{what} takes a single value; quote any [ or {{ in it", place)
    return str(value)


def number(value: Any, what: str, place: Place, low: float = 0, high: float = MAX_NUMBER) -> Any:
    value = number_or_name(value.strip()) if isinstance(value, str) else value
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise InputError(f"{what} is {value!r}; use a number from {low:.10g} to {high:.10g}", place)
    return value


def whole(value: Any, what: str, place: Place, low: int = 0, high: int = MAX_NUMBER) -> int:
    value = number(value, what, place, low, high)
    if value != int(value):
        raise InputError(f"{what} is {value!r}; use a whole number", place)
    return int(value)


def truth(value: Any, what: str, place: Place) -> bool:
    value = _guessed(value) if isinstance(value, str) else value
    if value not in (True, False):
        raise InputError(f"{what} is {value!r}; use true or false", place)
    return bool(value)


def checked_scenario(data: Any, schema: Schema) -> Scenario:
    """The scenario that a mapping describes, with names in the schema's spelling."""
    fields = keyed(data, scenario_keys(schema))
    layout = {key: fields.pop(key) for key in layout_keys(schema) if key in fields}
    resources = checked_resources(fields.pop("resources", {}), schema)
    units = listed(fields.pop("units", []), "units", ("units",))
    terrain = checked_terrain(layout.get("terrain", []), layout.get("legend", {}), schema)
    sides = (len(terrain[0]), len(terrain)) if terrain else None
    size = _size(fields.pop("size", sides), needed=bool(units and schema.position))
    scenario = Scenario(
        size,
        truth(fields.pop("fog", False), "fog", ("fog",)),
        resources,
        checked_units(units, schema, size, "units"),
        {name: _setting(value, name, schema) for name, value in fields.items()},
        terrain=terrain,
    )
    if sides:
        _check_on_terrain(scenario, sides, schema)
    if "facts" in layout:
        scenario.facts = checked_facts(layout["facts"], schema, scenario.types(), size)
    return scenario


def scenario_keys(schema: Schema) -> tuple[str, ...]:
    return ("size", "fog", "resources", "units", *layout_keys(schema), *schema.settings)


def _check_on_terrain(scenario: Scenario, sides: tuple[int, int], schema: Schema) -> None:
    if scenario.size != sides:
        problem = f"the terrain is {sides[0]} cells wide and {sides[1]} high"
        raise InputError(f"{problem}; correct it, or remove `size`", ("size",))
    for at, unit in enumerate(scenario.units):
        for name, side in zip(schema.position, sides, strict=True):
            if unit[name] == side:  # the far edge, which only a map without cells includes
                problem = f"unit {unit['id']} is off the terrain: {name} is {side}"
                raise InputError(f"{problem}; use 0 to {side - 1}", ("units", at, name))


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
    amounts: dict[str, float] = {}
    for word, amount in keyed(data, stocks, ("resources",)).items():
        if stocks[word] in amounts:
            raise given_twice(stocks[word], ("resources", word))
        amounts[stocks[word]] = number(amount, word, ("resources", word))
    return amounts


def _guessed(word: str) -> Value:
    """YAML 1.1's own guesses are not used: they read 010 as 8 and 1:30 as 90."""
    return TRUTHS.get(word.lower(), number_or_name(word))


def _setting(value: Any, name: str, schema: Schema) -> Any:
    """A schema gives no kind for a setting, so its form decides."""
    word = single(value, name, (name,))
    if not isinstance(value, Written):
        return value
    return word if isinstance(value, Quoted) or name in schema.files else _guessed(word)


def _id(value: Any, place: Place) -> Id:
    """Quoted or not, 1 is the unit that a goal calls 1."""
    value = number_or_name(value.strip()) if isinstance(value, Written) else value
    if isinstance(value, bool) or not isinstance(value, int | str) or value == "":
        raise InputError("an id is a whole number or a word", place)
    return value


def _unit(data: Any, schema: Schema, size: tuple[float, ...], place: Place) -> Entity:
    owner = schema.role.get("owner")
    needed = ["id", "type", *([owner] if owner else []), *schema.position]
    known = dict.fromkeys(needed + [a.name for a in schema.attributes if a.settable])
    for key in data if isinstance(data, dict) else ():
        if key in schema.attribute and key not in known:
            remedy = "remove it, or make it `settable` in the game's schema"
            raise InputError(f"a map cannot set a unit's {key}; {remedy}", (*place, key))
    unit = keyed(data, known, place)
    if missing := [key for key in needed if key not in unit]:
        raise InputError(f"this unit has no {missing[0]}; give it {', '.join(needed)}", place)
    unit["id"] = _id(unit["id"], (*place, "id"))
    unit["type"] = pick(unit["type"], schema.type_values, "unit type", (*place, "type"))
    if owner:
        unit[owner] = pick(unit[owner], schema.owners, "owner", (*place, owner))
    for name in [key for key in unit if key not in ("id", "type", owner)]:
        unit[name] = _attribute(unit, name, schema, (*place, name))
    for name, limit in zip(schema.position, size, strict=False):
        if not 0 <= unit[name] <= limit:
            problem = f"unit {unit['id']} is off the map: {name} is {unit[name]}"
            raise InputError(f"{problem}; use 0 to {limit:g}", (*place, name))
    references = (a.name for a in schema.attributes if a.kind == "entity")  # may lead to no one
    return unit | {name: data[name] for name in references if data.get(name, "") is None}


def _attribute(unit: dict[str, Any], name: str, schema: Schema, place: Place) -> Any:
    attribute, value = schema.attribute[name], unit[name]
    if attribute.kind == "flag":
        return int(truth(value, name, place))
    if attribute.role == "facing":
        return pick(value, HEADINGS, name, place)
    if attribute.kind != "number":
        word = single(value, name, place)
        if not isinstance(value, Written):
            return value
        return _id(value, place) if attribute.kind == "entity" else as_name(word)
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

"""A unit type table of the engine, with the changes that a scenario asks for."""

import re
from typing import Any

from jpype import JClass

from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.scenario import Scenario, whole

UNCHANGED = "none"
FIELDS = (
    *("cost", "hp", "minDamage", "maxDamage", "attackRange", "harvestAmount"),
    *("produceTime", "moveTime", "attackTime", "harvestTime"),
)
MAX_VALUE = 1000


def table_of(scenario: Scenario) -> Any:
    version = whole(scenario.settings.get("table", 1), "table", ("table",), 1, 3)
    table, place = JClass("rts.units.UnitTypeTable")(version), ("changes",)
    names = [kind.name for kind in table.getUnitTypes()]
    changes = re.sub(r"\s*=\s*", "=", str(scenario.settings.get("changes", UNCHANGED)))
    for change in changes.replace(",", " ").split() if changes.lower() != UNCHANGED else ():
        if not (found := re.fullmatch(r"(\w+)\.(\w+)=(\S+)", change)):
            raise InputError(f"{change} is no change; write one as Light.cost=1", place)
        kind = table.getUnitType(pick(found[1], names, "unit type", place))
        field = pick(found[2], FIELDS, "field of a unit type", place)
        setattr(kind, field, whole(found[3], change, place, int("Damage" not in field), MAX_VALUE))
    for kind in table.getUnitTypes():
        if kind.minDamage > kind.maxDamage:
            raise InputError(
                f"the minDamage of {kind.name} is above its maxDamage; set both", place
            )
    return table

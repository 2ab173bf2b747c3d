"""A microRTS map as plain data, from the engine's files, a user's XML, or a scenario's units."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.scenario import MAX_UNITS, Scenario, number

STEPS = ((0, -1), (1, 0), (0, 1), (-1, 0))  # in the order of the engine's directions
MAX_SIDE = 256
PATCH = 20  # the resources in a patch that names none


@dataclass
class Layout:
    width: int
    height: int
    walls: str  # a 0 or 1 for each cell, row by row
    resources: dict[int, int]  # by player
    units: list[dict[str, Any]]  # as in a scenario


def layout_of(scenario: Scenario, side: int, engine: Path) -> Layout:
    source = scenario.settings.get("map")
    if source is None:
        if not scenario.units:
            raise InputError("give a `map`, or `size` and `units`")
        width, height = (
            int(number(n, "a side of the map", ("size",), 1, MAX_SIDE)) for n in scenario.size
        )
        layout = Layout(width, height, "0" * width * height, {0: 0, 1: 0}, list(scenario.units))
    elif scenario.units or scenario.size:
        raise InputError("give either a `map`, or `size` and `units`; remove one", ("map",))
    else:
        layout = _parsed(str(source) if "<" in str(source) else _own_map(str(source), engine), side)
    layout.resources[side] = int(scenario.resources.get("resources", layout.resources[side]))
    return layout


def _own_map(name: str, engine: Path) -> str:
    paths = {
        path.relative_to(engine / "maps").as_posix(): path
        for path in sorted(engine.glob("maps/**/*.xml"))
    }
    name = name.replace("\\", "/").removeprefix("maps/")
    return paths[pick(name, paths, "map (and no such file)", ("map",))].read_text(encoding="utf-8")


def _parsed(xml: str, side: int) -> Layout:
    owners = {-1: "neutral", side: "self", 1 - side: "enemy"}
    try:
        root = ElementTree.fromstring(xml.strip())
        width, height = int(root.attrib["width"]), int(root.attrib["height"])
        walls = "".join(root.findtext("terrain", "").split())
        players = {
            int(p.attrib["ID"]): int(p.attrib["resources"]) for p in root.iterfind("players/*")
        }
        units = [
            {"id": int(u["ID"]), "type": u["type"], "owner": owners[int(u["player"])]}
            | {
                "x": int(u["x"]),
                "y": int(u["y"]),
                "hp": int(u["hitpoints"]),
                "resources": int(u["resources"]),
            }
            for u in (element.attrib for element in root.iterfind("units/*"))
        ]
    except (ElementTree.ParseError, KeyError, ValueError) as fault:
        problem = f"it lacks or misuses {fault}" if isinstance(fault, KeyError) else str(fault)
        raise _unloadable(problem) from None
    if not (0 < min(width, height) <= max(width, height) <= MAX_SIDE) or len(units) > MAX_UNITS:
        raise _unloadable(
            f"a side is at most {MAX_SIDE} cells, and there are at most {MAX_UNITS} units"
        )
    if len(walls) != width * height or set(walls) - set("01") or set(players) != {0, 1}:
        raise _unloadable("it needs players 0 and 1, and a 0 or 1 of terrain for each cell")
    if len({unit["id"] for unit in units}) < len(units):
        raise _unloadable("two units have the same ID")
    return Layout(width, height, walls, players, units)


def _unloadable(problem: str) -> InputError:
    return InputError(
        f"the map does not load: {problem}; compare it with one of microRTS's own", ("map",)
    )

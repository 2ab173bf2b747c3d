"""A microRTS map as plain data, from the engine's files, a user's XML, or a scenario's units."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.scenario import MAX_UNITS, Scenario, whole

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


def is_map(xml: str) -> bool:
    """Whether the text starts as a map does. The rest may still be wrong."""
    parser: Any = ElementTree.XMLPullParser(["start"])
    with suppress(ElementTree.ParseError):
        parser.feed(xml.strip())
        for _, root in parser.read_events():
            return bool(root.tag == "rts.PhysicalGameState")
    return False


def layout_of(scenario: Scenario, side: int, engine: Path) -> Layout:
    source = scenario.settings.get("map")
    if source is None:
        if not scenario.units:
            raise InputError("give a `map`, or `size` and `units`")
        width, height = (
            whole(n, "a side of the map", ("size",), 1, MAX_SIDE) for n in scenario.size
        )
        for at, unit in enumerate(scenario.units):
            for name in ("hp", "resources", "load"):
                whole(unit.get(name, 0), name, ("units", at, name))
        walls = "".join("01"[kind == "wall"] for row in scenario.terrain for kind in row)
        walls = walls or "0" * width * height
        layout = Layout(width, height, walls, {0: 0, 1: 0}, list(scenario.units))
    elif scenario.units or scenario.size:
        raise InputError("give either a `map`, or `size` and `units`; remove one", ("map",))
    else:
        layout = _parsed(str(source) if "<" in str(source) else _own_map(str(source), engine), side)
    stock = scenario.resources.get("resources", layout.resources[side])
    layout.resources[side] = whole(stock, "resources", ("resources",))
    return layout


def _own_map(name: str, engine: Path) -> str:
    paths = {
        path.relative_to(engine / "maps").as_posix(): path
        for path in sorted(engine.glob("maps/**/*.xml"))
    }
    name = name.replace("\\", "/").removeprefix("maps/")
    return paths[pick(name, paths, "map (and no such file)", ("map",))].read_text(encoding="utf-8")


def _parsed(xml: str, side: int) -> Layout:
    try:
        root = ElementTree.fromstring(xml.strip())
        width, height = (_whole(root, name, 1, MAX_SIDE) for name in ("width", "height"))
        walls = walls_of("".join(only_child(root, "terrain").itertext()), width * height)
        players = [(_whole(p, "ID"), _whole(p, "resources")) for p in only_child(root, "players")]
        units = [_unit(element, side) for element in only_child(root, "units")]
    except (ElementTree.ParseError, InputError, ValueError) as fault:
        raise _unloadable(str(fault)) from None
    if sorted(player for player, _ in players) != [0, 1]:
        raise _unloadable("it needs players 0 and 1, once each")
    if len(units) > MAX_UNITS:
        raise _unloadable(f"it has more than {MAX_UNITS} units")
    if len({unit["id"] for unit in units}) < len(units):
        raise _unloadable("two units have the same ID")
    return Layout(width, height, walls, dict(players), units)


def walls_of(terrain: str, cells: int) -> str:
    """The engine writes a digit a cell, or runs: A3BA2 is 000100."""
    terrain = "".join(terrain.split())
    if not re.fullmatch(r"[01]*|([AB]([1-9][0-9]{0,8})?)+", terrain):
        raise InputError("its terrain is neither a 0 or 1 for each cell, nor runs such as A6B2")
    if terrain.isdigit():
        terrain = terrain.replace("0", "A").replace("1", "B")
    runs = [(cell == "B", int(n or 1)) for cell, n in re.findall(r"([AB])(\d*)", terrain)]
    if (found := sum(length for _, length in runs)) != cells:
        raise InputError(f"its terrain has {found} cells, where width and height make {cells}")
    return "".join("01"[wall] * length for wall, length in runs)


def _unit(element: ElementTree.Element, side: int) -> dict[str, Any]:
    owners = {-1: "neutral", side: "self", 1 - side: "enemy"}
    return {
        "id": _whole(element, "ID"),
        "type": _attribute(element, "type"),
        "owner": owners[_whole(element, "player", -1, 1)],
        "x": _whole(element, "x"),
        "y": _whole(element, "y"),
        "hp": _whole(element, "hitpoints", 1),
        "resources": _whole(element, "resources"),
    }


def only_child(root: ElementTree.Element, tag: str) -> ElementTree.Element:
    if len(found := root.findall(tag)) != 1:
        raise ValueError(f"<{root.tag}> needs one <{tag}>, and has {len(found)}")
    return found[0]


def _attribute(element: ElementTree.Element, name: str) -> str:
    if name not in element.attrib:
        raise InputError(f"{_named(element)} has no {name}")
    return element.attrib[name]


def _whole(element: ElementTree.Element, name: str, low: int = 0, high: int = 2**31 - 1) -> int:
    return whole(_attribute(element, name), f"{name} in {_named(element)}", (), low, high)


def _named(element: ElementTree.Element) -> str:
    return f"<{element.tag} ID={element.get('ID')!r}>" if element.get("ID") else f"<{element.tag}>"


def _unloadable(problem: str) -> InputError:
    return InputError(
        f"the map does not load: {problem}; compare it with one of microRTS's own", ("map",)
    )

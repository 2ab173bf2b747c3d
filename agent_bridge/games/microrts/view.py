"""The engine's own account of a game, as the entities of the protocol. It needs no JVM."""

from collections.abc import Mapping
from typing import Final

from msgspec import Struct

from drillmaster.agent_bridge.games.microrts.maps import STEPS
from drillmaster.agent_bridge.games.microrts.replay_files import Action, ActionType, Board, Unit
from drillmaster.kb.relations import Value
from drillmaster.kb.state import Entity

WAIT: Final = 0  # the engine's numbers
STEP: Final = 1
MINE: Final = 2
DELIVER: Final = 3
PRODUCE: Final = 4
STRIKE: Final = 5
PRIMITIVES: dict[str, ActionType] = {
    "step": STEP,
    "mine": MINE,
    "deliver": DELIVER,
    "produce": PRODUCE,
    "strike": STRIKE,
}
KINDS = ("floor", "wall")  # of cell, by the engine's digit
NONE = "none"
AT_REST: Entity = {"action": NONE, "aim_x": 0, "aim_y": 0, "product": NONE, "begun": 0, "paused": 0}

_NAMES = {number: name for name, number in PRIMITIVES.items()}


class Assignment(Struct, rename={"unit": "ID"}):
    unit: int
    time: int
    action: Action


class Moment(Struct, rename={"board": "pgs"}):
    time: int
    board: Board
    actions: list[Assignment]


def entities_of(moment: Moment, side: int, extras: Mapping[str, Entity]) -> list[Entity]:
    """`extras` holds, by type, the values in which this table differs from the schema's."""
    owners = {-1: "neutral", side: "self", 1 - side: "enemy"}
    doing = {each.unit: each for each in moment.actions}
    return [
        {
            "id": unit.id,
            "type": unit.type,
            "owner": owners[unit.player],
            "x": unit.x,
            "y": unit.y,
            "hp": unit.hitpoints,
            **extras.get(unit.type, {}),
            **(_activity(unit, doing.get(unit.id)) if unit.player >= 0 else {}),
            "load" if unit.player >= 0 else "resources": unit.resources,
        }
        for unit in moment.board.units
    ]


def _activity(unit: Unit, assignment: Assignment | None) -> dict[str, Value]:
    if assignment is None:
        return AT_REST
    action = assignment.action
    if action.type == WAIT:
        return AT_REST | {"paused": assignment.time + action.parameter}
    dx, dy = STEPS[action.parameter % len(STEPS)]
    x, y = (action.x, action.y) if action.type == STRIKE else (unit.x + dx, unit.y + dy)
    return AT_REST | {
        "action": _NAMES[action.type],
        "aim_x": x or 0,
        "aim_y": y or 0,
        "product": action.unit_type or NONE,
        "begun": assignment.time,
    }


def funds(moment: Moment, player: int, prices: Mapping[str, int]) -> int:
    """The engine takes a price when the work is done; a player cannot spend it meanwhile."""
    making = {each.unit: each.action.unit_type for each in moment.actions if each.action.unit_type}
    owed = (
        prices[making[u.id]] for u in moment.board.units if u.player == player and u.id in making
    )
    return sum(p.resources for p in moment.board.players if p.id == player) - sum(owed)


def action_for(name: str, here: tuple[int, int], cell: tuple[int, int], kind: str | None) -> Action:
    """The engine's form of a primitive command. Its direction is -1 if the cell is not adjacent."""
    if PRIMITIVES[name] == STRIKE:
        return Action(STRIKE, x=cell[0], y=cell[1])
    step = (cell[0] - here[0], cell[1] - here[1])
    return Action(PRIMITIVES[name], STEPS.index(step) if step in STEPS else -1, unit_type=kind)


def terrain_of(walls: str, width: int) -> list[list[str | None]]:
    return [[KINDS[int(c)] for c in walls[at : at + width]] for at in range(0, len(walls), width)]

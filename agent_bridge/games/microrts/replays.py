"""microRTS replays as traces, one for each action of either player. It needs no JVM.

Many units act at once, so each trace keeps only the changes to its own actor, its target and what
it made. An action is left out when another that ended with it touched the same target or stock. The
unit table at the head of a replay is not read: that is what there is to learn.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from drillmaster.agent_bridge.games.microrts.maps import STEPS, walls_of
from drillmaster.agent_bridge.games.microrts.replay_files import (
    Entry,
    Order,
    Unit,
    is_replay,
    read_entries,
)
from drillmaster.agent_bridge.games.microrts.view import KINDS, PRIMITIVES
from drillmaster.kb.errors import InputError, pick, prefixed
from drillmaster.kb.schema import TERRAIN, Attribute, EntityType, Parameter, Schema, Signature
from drillmaster.kb.state import Entity, Trace, changes_between

__all__ = ["SCHEMA", "is_replay", "read_replay"]

NAMES = {1: "move", 2: "harvest", 3: "return", 4: "produce", 5: "attack"}
TYPES = ("Resource", "Base", "Barracks", "Worker", "Light", "Heavy", "Ranged")

_ACTOR, _TARGET = Parameter("unit", "actor"), Parameter("target", "entity")
SCHEMA = Schema(
    game="microrts-replay",
    types=tuple(map(EntityType, TYPES)),
    attributes=(
        Attribute("x", role="x"),
        Attribute("y", role="y"),
        Attribute("owner", "name", "owner"),
        Attribute("alive", "flag", "existence"),
        Attribute("hp"),
        Attribute("load"),
        Attribute("resources", role="stock"),
    ),
    commands=(
        Signature("move", (_ACTOR, Parameter("x", "x"), Parameter("y", "y"))),
        *(Signature(name, (_ACTOR, _TARGET)) for name in ("harvest", "return", "attack")),
        Signature("produce", (_ACTOR, Parameter("type", "type"))),
    ),
)


@dataclass
class Moment:
    time: int
    size: tuple[float, ...]
    stocks: dict[int, int]
    units: dict[int, Unit]
    terrain: str


@dataclass
class Act:
    name: str
    actor: int
    cell: tuple[int, int]
    kind: str | None
    start: Moment

    @property
    def player(self) -> int:
        return self.start.units[self.actor].player

    @property
    def pays(self) -> bool:
        return self.name in ("produce", "return")

    def occupant(self, moment: Moment) -> int | None:
        return next((key for key, u in moment.units.items() if (u.x, u.y) == self.cell), None)


def read_replay(path: Path, as_played: bool = False) -> Iterator[tuple[str, Trace]]:
    """`as_played`, the traces are of the live game's primitive commands, and not of SCHEMA's."""
    pending: dict[int, Act] = {}
    previous = None
    for entry in read_entries(path):
        place = f"{path}, time {entry.time}"
        with prefixed(f"{place}: "):
            moment = _moment(entry, previous)
            issued = {order.unit: _act(order, moment) for order in entry.orders}
        ended = [act for key, act in pending.items() if key in issued or key not in moment.units]
        pending = {key: act for key, act in pending.items() if act not in ended}
        if previous and ended:
            for act, trace in _traces(ended, previous, moment):
                yield place, _as_played(act, trace, place) if as_played else trace
        pending |= {key: act for key, act in issued.items() if act}
        previous = moment if not previous or moment.time > previous.time or ended else previous


def _moment(entry: Entry, previous: Moment | None) -> Moment:
    board = entry.board
    if previous and entry.time < previous.time:
        raise InputError(f"this entry comes after time {previous.time}; give one game, in order")
    if sorted(player.id for player in board.players) != [0, 1]:
        raise InputError("the board needs players 0 and 1, once each; record it again")
    units = {unit.id: unit for unit in board.units}
    if len(units) < len(board.units):
        raise InputError("two units have the same ID; record it again")
    if len({order.unit for order in entry.orders}) < len(entry.orders):
        raise InputError("a unit has two actions; record it again")
    for unit in board.units:
        unit.type = pick(unit.type, TYPES, "unit type")
        if unit.x >= board.width or unit.y >= board.height:
            raise InputError(f"unit {unit.id} lies outside the board; record it again")
    stocks: dict[int, int] = {player.id: player.resources for player in board.players}
    return Moment(entry.time, (board.width, board.height), stocks, units, board.terrain)


def _act(order: Order, moment: Moment) -> Act | None:
    """None for a wait."""
    action, unit = order.action, moment.units.get(order.unit)
    if unit is None:
        raise InputError(
            f"an action names unit {order.unit}, which is not on the board; record it again"
        )
    if (name := NAMES.get(action.type)) is None:
        return None
    if unit.player < 0:
        raise InputError(f"an action names unit {unit.id}, which is no player's; record it again")
    if name == "attack":
        if action.x is None or action.y is None:
            raise InputError(f"unit {unit.id}'s attack has no x and y; record it again")
        return Act(name, unit.id, (action.x, action.y), None, moment)
    if action.parameter not in range(len(STEPS)):
        raise InputError(f"unit {unit.id}'s {name} has no direction from 0 to 3; record it again")
    dx, dy = STEPS[action.parameter]
    kind = pick(action.unit_type or "", TYPES, "unitType") if name == "produce" else None
    return Act(name, unit.id, (unit.x + dx, unit.y + dy), kind, moment)


def _traces(ended: list[Act], before: Moment, after: Moment) -> Iterator[tuple[Act, Trace]]:
    """`before` is the last moment before these actions took effect."""
    paying = Counter(act.player for act in ended if act.pays)
    touched = Counter(act.cell for act in ended)
    for act in ended:
        is_blurred = touched[act.cell] > 1 or (act.pays and paying[act.player] > 1)
        if act.actor in after.units and not is_blurred and (trace := _trace(act, before, after)):
            yield act, trace


def _trace(act: Act, before: Moment, after: Moment) -> Trace | None:
    """None if its target has gone or the engine cancelled it, for a reason outside the trace."""
    target = None
    if act.name not in ("move", "produce"):
        target = act.occupant(before)
        if target is None or target != act.occupant(act.start):
            return None
    old = _entities(act, target, before, before.stocks[act.player])
    new = _entities(act, target, after, (after if act.pays else before).stocks[act.player])
    new[act.actor]["hp"] = old[act.actor]["hp"]  # its wounds are others' doing
    made = act.occupant(after) if act.name == "produce" else None
    if made is not None and made not in before.units:
        new[made] = _entity(after.units[made], act.player)
    if target is not None:
        own = ("hp", "alive") if act.name == "attack" else ("load",)
        now = new.get(target) or ({"alive": 0} if act.name == "attack" else {})
        new[target] = old[target] | {name: value for name, value in now.items() if name in own}
    if not (changes := changes_between(old, new, after.time)):
        return None
    command = (act.name, act.actor, *(act.cell if act.name == "move" else (act.kind or target,)))
    took = after.time - act.start.time
    return Trace(command, list(old.values()), after.size, act.start.time, changes, took, took)


def _as_played(act: Act, trace: Trace, place: str) -> Trace:
    """There, what is in a patch is its `resources`, and a product is given its cell."""
    name = next(name for name, number in PRIMITIVES.items() if NAMES[number] == act.name)
    patches = {entity["id"] for entity in trace.entities if entity.get("owner") == "neutral"}

    def called(entity: object, attribute: str) -> str:
        return "resources" if attribute == "load" and entity in patches else attribute

    (width, height), actor = map(int, trace.size), act.start.units[act.actor]
    try:
        walls = _walls(act.start.terrain, width * height)
    except InputError as fault:
        raise InputError(f"{place}: {fault}; record it again") from None
    cells = [
        (x, y) for x, y in ((actor.x, actor.y), act.cell) if 0 <= x < width and 0 <= y < height
    ]
    return replace(
        trace,
        command=(name, *trace.command[1:], *(act.cell if act.kind else ())),
        entities=[{called(e["id"], key): v for key, v in e.items()} for e in trace.entities],
        changes=[(frame, e, called(e, key), v) for frame, e, key, v in trace.changes],
        facts=[(TERRAIN, x, y, KINDS[int(walls[y * width + x])]) for x, y in cells],
    )


_walls = lru_cache(maxsize=1)(walls_of)


def _entities(act: Act, target: int | None, moment: Moment, stock: int) -> dict[Any, Entity]:
    units = {
        key: _entity(moment.units[key], act.player)
        for key in (act.actor, target)
        if key in moment.units
    }
    return {**units, "self": {"id": "self", "resources": stock}}


def _entity(unit: Unit, player: int) -> Entity:
    owner = {-1: "neutral", player: "self"}.get(unit.player, "enemy")
    values = {"x": unit.x, "y": unit.y, "hp": unit.hitpoints, "load": unit.resources}
    return {"id": unit.id, "type": unit.type, "owner": owner, "alive": 1, **values}

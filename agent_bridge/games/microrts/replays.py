"""microRTS replays as traces, one for each action of either player. It needs no JVM.

Many units act at once, so each trace keeps only the changes to its own actor, its target and what
it made. An action is left out when another that ended with it touched the same target or stock. The
unit table at the head of a replay is not read: that is what there is to learn.
"""

import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree

from drillmaster.agent_bridge.games.microrts.maps import STEPS
from drillmaster.kb.errors import InputError
from drillmaster.kb.schema import Attribute, EntityType, Parameter, Schema, Signature
from drillmaster.kb.state import Change, Entity, Trace

MAX_BYTES = 2**30  # of XML in one replay
MAX_ENTRY = 4 * 2**20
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
    units: dict[int, dict[str, Any]]


@dataclass
class Act:
    name: str
    actor: int
    cell: tuple[int, int]
    kind: str | None
    start: Moment

    @property
    def player(self) -> int:
        return int(self.start.units[self.actor]["player"])

    def occupant(self, moment: Moment) -> int | None:
        return next((key for key, u in moment.units.items() if (u["x"], u["y"]) == self.cell), None)


def read_replay(path: Path) -> Iterator[tuple[str, Trace]]:
    time = 0
    try:
        with ExitStack() as stack:
            pending: dict[int, Act] = {}
            previous = None
            for moment, issued in _entries(_xml(path, stack)):
                time = moment.time
                ended = [
                    act for key, act in pending.items() if key in issued or key not in moment.units
                ]
                pending = {key: act for key, act in pending.items() if act not in ended}
                if previous and ended:
                    yield from (
                        (f"{path}, time {time}", t) for t in _traces(ended, previous, moment)
                    )
                pending |= {key: act for key, act in issued.items() if act}
                previous = moment if not previous or time > previous.time or ended else previous
            if previous is None:
                raise InputError(f"{path}: it has no rts.TraceEntry; give a microRTS replay")
    except ElementTree.ParseError as fault:
        raise InputError(
            f"{path}:{fault.position[0]}: broken XML ({fault}); record it again"
        ) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as fault:
        raise InputError(f"{path}: not a whole zip file ({fault}); copy it again") from None
    except (KeyError, ValueError, IndexError) as fault:
        raise InputError(
            f"{path}: the entry after time {time} is malformed ({fault}); record it again"
        ) from None


def _xml(path: Path, stack: ExitStack) -> IO[bytes]:
    file = stack.enter_context(path.open("rb"))
    if file.peek(2)[:2] != b"PK":
        return file
    archive = stack.enter_context(zipfile.ZipFile(file))
    members = [
        m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX")
    ]
    if len(members) != 1 or members[0].file_size > MAX_BYTES:
        raise InputError(
            f"{path}: a replay holds one file of at most {MAX_BYTES >> 30} GB; unpack it"
        )
    return stack.enter_context(archive.open(members[0]))


def _elements(file: IO[bytes]) -> Iterator[ElementTree.Element]:
    """Each entry. A file that goes on and on without one is refused before it fills the memory."""
    parser: Any = ElementTree.XMLPullParser()
    unused = 0
    while chunk := file.read(2**16):
        parser.feed(chunk)
        if (unused := unused + len(chunk)) > MAX_ENTRY:
            raise ValueError(f"it is larger than {MAX_ENTRY >> 20} MB")
        for _, element in parser.read_events():
            if element.tag == "rts.TraceEntry":
                unused = 0
                yield element
    parser.close()


def _entries(file: IO[bytes]) -> Iterator[tuple[Moment, dict[int, Act | None]]]:
    for entry in _elements(file):
        [board] = entry.iterfind("rts.PhysicalGameState")
        units = [
            {k: v if k == "type" else int(v) for k, v in u.attrib.items()}
            for u in board.iterfind("units/*")
        ]
        moment = Moment(
            int(entry.attrib["time"]),
            (int(board.attrib["width"]), int(board.attrib["height"])),
            {int(p.attrib["ID"]): int(p.attrib["resources"]) for p in board.iterfind("players/*")},
            {int(unit["ID"]): unit for unit in units},
        )
        actions = {int(a.attrib["unitID"]): a[0].attrib for a in entry.iterfind("actions/action")}
        yield moment, {key: _act(key, action, moment) for key, action in actions.items()}
        entry.clear()


def _act(actor: int, action: dict[str, str], moment: Moment) -> Act | None:
    name, unit = NAMES.get(int(action["type"])), moment.units.get(actor)
    if name is None or unit is None:
        return None
    if name == "attack":
        return Act(name, actor, (int(action["x"]), int(action["y"])), None, moment)
    dx, dy = STEPS[int(action["parameter"])]
    return Act(name, actor, (unit["x"] + dx, unit["y"] + dy), action.get("unitType"), moment)


def _traces(ended: list[Act], before: Moment, after: Moment) -> Iterator[Trace]:
    """`before` is the last moment before these actions took effect."""
    paying = Counter(act.player for act in ended if act.name in ("produce", "return"))
    touched = Counter(act.cell for act in ended)
    for act in ended:
        pays = act.name in ("produce", "return")
        if (
            act.actor not in after.units
            or touched[act.cell] > 1
            or (pays and paying[act.player] > 1)
        ):
            continue
        target = None if act.name in ("move", "produce") else act.occupant(before)
        if act.name not in ("move", "produce") and (
            target is None or target != act.occupant(act.start)
        ):
            continue
        old = _entities(act, target, before, before.stocks[act.player])
        new = _entities(act, target, after, (after if pays else before).stocks[act.player])
        new[act.actor]["hp"] = old[act.actor]["hp"]  # its wounds are others' doing
        if (
            act.name == "produce"
            and (made := act.occupant(after)) is not None
            and made not in before.units
        ):
            new[made] = _entity(after.units[made], act.player)
        if target is not None:
            own = ("hp", "alive") if act.name == "attack" else ("load",)
            now = new.get(target) or ({"alive": 0} if act.name == "attack" else {})
            new[target] = old[target] | {name: value for name, value in now.items() if name in own}
        changes: list[Change] = [
            (after.time, key, name, value)
            for key, entity in new.items()
            for name, value in entity.items()
            if value != old.get(key, {}).get(name) and name != "id"
        ]
        arguments = act.cell if act.name == "move" else (act.kind or target,)
        took = after.time - act.start.time
        if changes:  # else the engine cancelled it, for a reason that lies outside this trace
            yield Trace(
                (act.name, act.actor, *arguments),
                list(old.values()),
                after.size,
                act.start.time,
                changes,
                took,
                took,
            )


def _entities(act: Act, target: int | None, moment: Moment, stock: int) -> dict[Any, Entity]:
    units = {
        key: _entity(moment.units[key], act.player)
        for key in (act.actor, target)
        if key in moment.units
    }
    return {**units, "self": {"id": "self", "resources": stock}}


def _entity(unit: dict[str, Any], player: int) -> Entity:
    owner = {-1: "neutral", player: "self"}.get(unit["player"], "enemy")
    values = {"x": unit["x"], "y": unit["y"], "hp": unit["hitpoints"], "load": unit["resources"]}
    return {"id": unit["ID"], "type": unit["type"], "owner": owner, "alive": 1, **values}

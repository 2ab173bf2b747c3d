"""The entries of a microRTS replay, from the engine's XML or JSON, zipped or not."""

import re
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Annotated, Any, Literal
from xml.etree import ElementTree

import msgspec
from msgspec import Meta, Struct

from drillmaster.agent_bridge.games.microrts.maps import only_child
from drillmaster.kb.errors import InputError

MAX_BYTES = 2**30  # of XML in one replay
MAX_JSON = 2**28  # which is held whole
MAX_ENTRY = 4 * 2**20
HEAD = 4096

_ZIP = re.compile(rb"PK(\x03\x04|\x05\x06)")
_XML = re.compile(rb"\s*(<.*)?<rts\.Trace[\s/>]", re.S)
_JSON = re.compile(rb'\s*\{\s*"(utt|entries)"\s*:')

Count = Annotated[int, Meta(ge=0, lt=2**62)]


class Unit(Struct, rename={"id": "ID"}):
    type: str
    id: Count
    player: Literal[-1, 0, 1]
    x: Count
    y: Count
    resources: int
    hitpoints: int


class Player(Struct, rename={"id": "ID"}):
    id: Literal[0, 1]
    resources: int


class Board(Struct):
    width: Count
    height: Count
    players: list[Player]
    units: list[Unit]
    terrain: str = ""


ActionType = Literal[0, 1, 2, 3, 4, 5]


class Action(Struct, rename="camel"):
    type: ActionType
    parameter: int = -1  # a direction, or the frames to wait
    x: int | None = None
    y: int | None = None
    unit_type: str | None = None


class Order(Struct, rename={"unit": "unitID"}):
    unit: int
    action: Action


class Entry(Struct, rename={"board": "pgs", "orders": "actions"}):
    time: Count
    board: Board
    orders: list[Order]


class _Replay(Struct):
    entries: list[msgspec.Raw]


def is_replay(head: bytes) -> bool:
    """Whether a file that starts with these bytes is a replay, or a zip that may hold one."""
    return any(form.match(head.removeprefix(BOM_UTF8)) for form in (_ZIP, _XML, _JSON))


def read_entries(path: Path) -> Iterator[Entry]:
    done = 0
    try:
        with ExitStack() as stack:
            file = _opened(path, stack)
            head = file.read(HEAD).removeprefix(BOM_UTF8)
            if not (_JSON.match(head) or head.lstrip().startswith(b"<")):
                raise InputError(f"{path}: it holds no microRTS replay; give one, in XML or JSON")
            for entry in (_json_entries if _JSON.match(head) else _xml_entries)(head, file):
                yield entry
                done += 1
    except ElementTree.ParseError as fault:
        raise InputError(
            f"{path}:{fault.position[0]}: broken XML ({fault}); record it again"
        ) from None
    except msgspec.ValidationError as fault:
        raise InputError(
            f"{path}: entry {done + 1} is malformed ({fault}); record it again"
        ) from None
    except (msgspec.DecodeError, RecursionError) as fault:
        raise InputError(f"{path}: broken JSON ({fault}); record it again") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as fault:
        raise InputError(f"{path}: not a whole zip file ({fault}); copy it again") from None
    except (ValueError, LookupError) as fault:
        raise InputError(f"{path}: at entry {done + 1}, {fault}; record it again") from None
    if not done:
        raise InputError(f"{path}: it has no entries; give a microRTS replay of a game")


def _opened(path: Path, stack: ExitStack) -> IO[bytes]:
    file = stack.enter_context(path.open("rb"))
    if not _ZIP.match(file.peek(4)):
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


def _json_entries(head: bytes, file: IO[bytes]) -> Iterator[Entry]:
    if len(source := head + file.read(MAX_JSON)) > MAX_JSON:
        raise ValueError(f"the JSON is larger than {MAX_JSON >> 20} MB, which needs the XML form")
    for raw in msgspec.json.decode(source, type=_Replay).entries:
        yield msgspec.json.decode(raw, type=Entry, strict=False)


def _xml_entries(head: bytes, file: IO[bytes]) -> Iterator[Entry]:
    """A file that goes on and on without an entry is refused before it fills the memory."""
    parser: Any = ElementTree.XMLPullParser()
    chunk, unused = head.lstrip(), 0
    while chunk:
        parser.feed(chunk)
        if (unused := unused + len(chunk)) > MAX_ENTRY:
            raise ValueError(f"an entry is larger than {MAX_ENTRY >> 20} MB")
        for _, element in parser.read_events():
            if element.tag == "rts.TraceEntry":
                unused = 0
                yield msgspec.convert(_as_json(element), Entry, strict=False)
                element.clear()
            elif element.tag == "entries" and any(e.tag != "rts.TraceEntry" for e in element):
                raise ValueError("<entries> holds something other than <rts.TraceEntry>")
        chunk = file.read(2**16)
    parser.close()


def board_as_json(parent: ElementTree.Element) -> dict[str, Any]:
    board = only_child(parent, "rts.PhysicalGameState")
    lists = {tag: [each.attrib for each in only_child(board, tag)] for tag in ("players", "units")}
    return board.attrib | lists | {"terrain": board.findtext("terrain", "")}


def _as_json(entry: ElementTree.Element) -> dict[str, Any]:
    orders = [
        order.attrib | {"action": only_child(order, "UnitAction").attrib}
        for order in only_child(entry, "actions")
    ]
    return entry.attrib | {"pgs": board_as_json(entry), "actions": orders}

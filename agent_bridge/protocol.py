"""The messages between Drillmaster and a game's agent: one JSON object a line, over TCP."""

import socket
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, Literal

import msgspec
from msgspec import Struct

from drillmaster.kb.relations import Id, Value
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import Change, Entity, Fact

VERSION = 1
TIMEOUT = 15.0  # seconds to wait for a reply
MAX_LINE = 16 * 2**20

Capability = Literal["snapshot", "edit", "fog", "chat"]


class Message(Struct, tag_field="op", tag=str.lower, omit_defaults=True):
    """`op` is the class's name in lower case."""


class Hello(Message):
    version: int


class Load(Message):
    scenario: dict[str, Any]
    seed: int = 0


class Observe(Message):
    pass


class Query(Message):
    entity: Id
    attribute: str


class Order(Message):
    commands: list[list[Value]]


class Say(Message):
    """Goes to the players of the same team."""

    text: str


class Run(Message):
    frames: int


class Snapshot(Message):
    pass


class Restore(Message):
    snapshot: int


class Edit(Message):
    """Removes units, then places others; one with a known id replaces the old unit."""

    remove: list[Id] = []
    place: list[Entity] = []
    resources: dict[str, float] = {}


class Welcome(Message):
    version: int
    schema: Schema
    capabilities: list[Capability] = []


class View(Message):
    frame: int
    entities: list[Entity]
    size: tuple[float, ...] = ()
    fog: bool = False
    facts: list[Fact] = []  # a predicate, its arguments, and its value, which is 1 if left out
    terrain: list[list[str | None]] = []  # rows of kinds, from y = 0; None for a cell not seen


class Answer(Message):
    value: Value | None


class Ordered(Message):
    pass


class Frames(Message):
    """A chunk of a run, up to `frame`. The run goes on in a further chunk if `more` is set."""

    frame: int
    changes: list[Change] = []
    ended: list[Id] = []  # actors whose order ended at `frame`
    more: bool = False
    heard: list[str] = []  # what teammates have said since the last run
    facts: list[Fact] = []  # those that changed, in order; one that ended has the value 0
    terrain: list[tuple[int, int, str]] = []  # the x, y and kind of each cell changed or first seen


class Saved(Message):
    snapshot: int


class Error(Message):
    message: str
    kind: Literal["input", "game"] = "game"
    place: tuple[str | int, ...] = ()


Request = Hello | Load | Observe | Query | Order | Say | Run | Snapshot | Restore | Edit
Reply = Welcome | View | Answer | Ordered | Frames | Saved | Error


def json_schema() -> str:
    (request, reply), parts = msgspec.json.schema_components([Request, Reply])
    whole = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "anyOf": [request, reply],
        "$defs": parts,
    }
    return msgspec.json.format(msgspec.json.encode(whole)).decode()


def _builtin(value: Any) -> Any:
    """For what a game may well hand over: numpy's numbers and arrays, and a dict's values."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Iterable):
        return str(value) if isinstance(value, str) else list(value)
    raise TypeError(f"a {type(value).__name__} cannot be sent; give dicts, numbers and text")


class Channel:
    """One end of a connection. Raises OSError for the transport, ValueError for bad messages."""

    def __init__(self, link: socket.socket, incoming: Any, timeout: float | None = None) -> None:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._link = link
        self._timeout = timeout
        self._incoming, self._decoder = incoming, msgspec.json.Decoder(incoming)
        self._buffer = bytearray()

    def send(self, message: Message) -> None:
        self._link.settimeout(self._timeout)
        self._link.sendall(msgspec.json.encode(message, enc_hook=_builtin) + b"\n")

    def receive(self, standardise: Callable[[Any], Any] = lambda data: data) -> Any:
        """JSON that is no message as it stands is tried again after `standardise`."""
        line = self._line()
        try:
            with suppress(msgspec.ValidationError):
                return self._decoder.decode(line)
            return msgspec.convert(standardise(msgspec.json.decode(line)), self._incoming)
        except (msgspec.DecodeError, RecursionError) as fault:
            raise ValueError(str(fault)) from None

    def close(self) -> None:
        self._link.close()

    def _line(self) -> bytearray:
        # The timeout covers the whole line, so a trickle of bytes cannot stretch it.
        started, searched = time.monotonic(), 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            searched = len(self._buffer)
            if searched > MAX_LINE:
                raise ValueError(f"a line is longer than {MAX_LINE >> 20} MB")
            if self._timeout is not None:
                self._link.settimeout(max(1e-6, started + self._timeout - time.monotonic()))
            if not (data := self._link.recv(1 << 16)):
                raise ConnectionError("the connection was closed")
            self._buffer += data
        line = self._buffer[:end]
        del self._buffer[: end + 1]
        return line

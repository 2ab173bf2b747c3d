"""The knowledge base file: one SQLite database with the event bank and the events.

The event bank (raw traces, compressed) is the truth. Observations and events are derived from it;
they are kept, under the stamp of the learner that made them, only to save time.
"""

from __future__ import annotations

import sqlite3
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import msgspec

from drillmaster.kb.errors import InputError
from drillmaster.kb.events import Event, Knowledge
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import Recording, Trace

T = TypeVar("T")

APPLICATION_ID = 0x4452494C  # "DRIL"
FORMAT_VERSION = 1
TABLES = (
    "CREATE TABLE game (schema BLOB NOT NULL)",
    """CREATE TABLE executions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, stage TEXT NOT NULL, purpose TEXT NOT NULL,
        command TEXT NOT NULL, achieved INTEGER, trace BLOB NOT NULL)""",
    """CREATE TABLE recordings (
        id INTEGER PRIMARY KEY AUTOINCREMENT, stage TEXT NOT NULL, counts BLOB NOT NULL,
        body BLOB NOT NULL)""",
    "CREATE TABLE sources (digest TEXT PRIMARY KEY, stage TEXT NOT NULL)",
    "CREATE INDEX executions_by_command ON executions (command)",
    """CREATE TABLE observations (
        id INTEGER PRIMARY KEY REFERENCES executions, stamp TEXT NOT NULL, body BLOB NOT NULL)""",
    """CREATE TABLE events (
        command TEXT PRIMARY KEY, stamp TEXT NOT NULL, executions INTEGER NOT NULL,
        body BLOB NOT NULL)""",
)
MAX_BODY = 2**29  # bytes of one trace or recording, unpacked


class Entry(NamedTuple):
    """An execution, or a recording, in the event bank."""

    number: int
    stage: str
    command: str
    achieved: bool | None  # for a trial, whether it achieved its stage's goal


class Store:
    """An open knowledge base. With a schema it is open for writing, and made if it is missing."""

    def __init__(self, path: Path | None, schema: Schema | None = None) -> None:
        self.path = path
        self.on_add: Callable[[int], None] = lambda _: None  # called in the execution's transaction
        if path and schema is None and not (path.exists() and path.stat().st_size):
            raise InputError(f"{path}: no such knowledge base; make one with `drillmaster learn`")
        with self._explained():
            self._db = sqlite3.connect(path or ":memory:", timeout=60, isolation_level=None)
        try:
            self.schema = self._open(schema)
        except BaseException:
            self._db.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def add(
        self,
        trace: Trace,
        stage: str,
        purpose: str,
        stamp: str,
        observation: object,
        achieved: bool | None = None,
    ) -> int:
        """Stores one execution, in one transaction, and returns its number."""
        with self.transaction():
            row = (stage, purpose, trace.command[0], achieved, packed(trace))
            number = self._db.execute(
                "INSERT INTO executions VALUES (NULL,?,?,?,?,?)", row
            ).lastrowid
            derived = (number, stamp, packed(observation))
            self._db.execute("INSERT INTO observations VALUES (?,?,?)", derived)
            self.on_add(number or 0)
        return number or 0

    def executions(self) -> dict[str, int]:
        counts = Counter(
            dict(self.rows("SELECT command, count(*) FROM executions GROUP BY command"))
        )
        for (body,) in self.rows("SELECT counts FROM recordings"):
            counts.update(self.unpacked(body, dict[str, int]))
        return dict(counts)

    @contextmanager
    def source(self, stage: str, digest: str) -> Iterator[bool]:
        """One transaction for all that a file adds. Says whether the file is new."""
        with self.transaction():
            added = self._db.execute("INSERT OR IGNORE INTO sources VALUES (?,?)", (digest, stage))
            yield added.rowcount == 1

    def add_recording(self, recording: Recording, stage: str) -> None:
        counts = Counter(command[0] for command, _ in recording.steps)
        with self.transaction():
            row = (stage, packed(dict(counts)), packed(recording))
            self._db.execute("INSERT INTO recordings VALUES (NULL,?,?,?)", row)

    def recordings(self) -> Iterator[tuple[int, Recording]]:
        for (number,) in self.rows("SELECT id FROM recordings ORDER BY id"):
            [(body,)] = self.rows("SELECT body FROM recordings WHERE id = ?", number)
            yield number, self.unpacked(body, Recording)

    def entries(self) -> list[Entry]:
        query = """SELECT id, stage, command, achieved FROM executions
            UNION ALL SELECT id, stage, '', NULL FROM recordings ORDER BY 1"""
        return [Entry(*row) for row in self.rows(query)]

    def forget(self, stage: str) -> None:
        with self.transaction():
            self._db.execute(
                "DELETE FROM observations WHERE id IN (SELECT id FROM executions WHERE stage = ?)",
                (stage,),
            )
            for table in ("executions", "recordings", "sources"):
                self._db.execute(f"DELETE FROM {table} WHERE stage = ?", (stage,))
            self._db.execute("DELETE FROM events")

    def trace(self, number: int) -> Trace:
        [(body,)] = self.rows("SELECT trace FROM executions WHERE id = ?", number)
        return self.unpacked(body, Trace)

    def observations(self, stamp: str, kind: type[T], after: int = 0) -> dict[int, T | None]:
        """Each execution's observation; None where it has none under this stamp."""
        query = """SELECT e.id, o.body FROM executions e
            LEFT JOIN observations o ON o.id = e.id AND o.stamp = ? WHERE e.id > ? ORDER BY e.id"""
        rows = self.rows(query, stamp, after)
        return {number: body and self.unpacked(body, kind) for number, body in rows}

    def save_knowledge(self, stamp: str, knowledge: Knowledge) -> None:
        with self.transaction():
            self._db.execute("DELETE FROM events")
            for name, count in knowledge.executions.items():
                row = (name, stamp, count, packed(knowledge.by_command[name]))
                self._db.execute("INSERT INTO events VALUES (?,?,?,?)", row)

    def knowledge(self, stamp: str) -> Knowledge:
        """The events stored under this stamp, with the number of executions behind them."""
        query = "SELECT command, executions, body FROM events WHERE stamp = ?"
        rows = {name: (count, body) for name, count, body in self.rows(query, stamp)}
        names = [name for name in self.schema.command if name in rows]
        events = [event for name in names for event in self.unpacked(rows[name][1], list[Event])]
        return Knowledge(self.schema, tuple(events), {name: rows[name][0] for name in names})

    def _open(self, schema: Schema | None) -> Schema:
        if schema and not self.rows("SELECT 1 FROM sqlite_master"):
            self._create(schema)
        if self.rows("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise self._foreign()
        [(version,)] = self.rows("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format {version}, and this Drillmaster reads up to "
                f"{FORMAT_VERSION}; upgrade Drillmaster"
            )
        stored = self.unpacked(self.rows("SELECT schema FROM game")[0][0], Schema)
        if schema is None or schema == stored:
            return stored
        check_same_game(self.path, stored, schema)
        with self.transaction():
            self._db.execute("UPDATE game SET schema = ?", (packed(schema),))
        return schema

    def _create(self, schema: Schema) -> None:
        with self.transaction():
            if self.rows("SELECT 1 FROM sqlite_master"):
                return  # another process was first
            for table in TABLES:
                self._db.execute(table)
            self._db.execute("INSERT INTO game VALUES (?)", (packed(schema),))
            self._db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._explained():
            return self._db.execute(query, values).fetchall()

    def unpacked(self, body: bytes, kind: type[T]) -> T:
        with self._explained():
            return msgspec.json.decode(zlib.decompressobj().decompress(body, MAX_BODY), type=kind)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        with self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as fault:
            remedy = "check that its folder exists, can be written and has room"
            if fault.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                remedy = "run this again when the program that is writing to it has finished"
            raise InputError(f"{self.path}: {fault}; {remedy}") from None
        except (sqlite3.DatabaseError, zlib.error, msgspec.DecodeError) as fault:
            if getattr(fault, "sqlite_errorname", "") == "SQLITE_NOTADB":
                raise self._foreign() from None
            raise InputError(f"{self.path} is damaged ({fault}); restore it from a copy") from None

    def _foreign(self) -> InputError:
        return InputError(
            f"{self.path} is not a Drillmaster knowledge base; "
            "give --kb a file that `drillmaster learn` made, or a new name to learn into"
        )


def check_same_game(path: object, stored: Schema, schema: Schema) -> None:
    """A game may gain types, attributes and commands, but old traces must keep their meaning."""
    if stored.game != schema.game:
        raise InputError(f"{path} knows {stored.game}, not {schema.game}; use a file for each game")
    if not set(stored.commands) <= set(schema.commands):
        raise InputError(f"{path} knows commands that {schema.game} has lost; use a new file")


def packed(data: object) -> bytes:
    return zlib.compress(msgspec.json.encode(data), 3)

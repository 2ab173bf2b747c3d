"""The knowledge base file: one SQLite database with the event bank and the events.

The event bank (raw traces, compressed) is the truth. Observations and events are derived from it;
they are kept, under the stamp of the learner that made them, only to save time.

Each entry of the bank has a source, an `id` that never changes, and a `number`: its place in the
bank, by which events cite it. An entry whose number is 0 is not in use.
"""

from __future__ import annotations

import os
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import msgspec

from drillmaster.kb.errors import InputError
from drillmaster.kb.events import WORLD, Event, Knowledge, Law
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import Recording, Trace
from drillmaster.kb.tables import APPLICATION_ID, FORMAT_VERSION, create, packed, unpacked, upgrade

T = TypeVar("T")

WAIT = 60  # seconds, for another program that is writing
LAWS = "(laws)"  # their row among the events; no command can have this name


class StoreError(InputError):
    """The file cannot be reached, written or read."""


class Entry(NamedTuple):
    """An execution, or a recording, in the event bank."""

    number: int
    stage: str
    command: str
    achieved: bool | None  # for a trial, whether it achieved its stage's goal
    purpose: str
    source: int
    id: int


class Store:
    """An open knowledge base. Only a transaction changes the file.

    With a schema it may be missing. The first transaction then makes it, as it upgrades an old one.
    """

    def __init__(self, path: Path | None, schema: Schema | None = None) -> None:
        self.path, self._first_schema, self._packed_schema = path, schema, b""
        self._file: sqlite3.Connection | None = None
        self._unwanted = False
        with ExitStack() as self._closing, self._explained():
            self._db = self._readable()
            self._read_schema()
            self._closing = self._closing.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def discard_if_new(self) -> None:
        """If this store made the file, and nobody else uses it, it is gone once it is closed."""
        self._unwanted = not self.rows("SELECT 1 FROM sources")

    def set_schema(self, schema: Schema) -> None:
        with self.transaction():
            if schema != self.schema:
                self.rows("UPDATE game SET schema = ?", packed(schema))
                self._read_schema()

    def executions(self) -> dict[str, int]:
        query = "SELECT command, count(*) FROM executions WHERE number > 0 GROUP BY command"
        counts = Counter(dict(self.rows(query)))
        for (body,) in self.rows("SELECT counts FROM recordings"):
            counts.update(self.unpacked(body, dict[str, int]))
        return dict(counts)

    def experience(self, ids: list[int] | None = None) -> Iterator[tuple[int, Trace | Recording]]:
        """The entries in use, in order; or those with these `ids`, numbered from 1."""
        entries = self.entries(unused=ids is not None)
        if ids is not None:
            by_id = {entry.id: entry for entry in entries if entry.command}
            entries = [by_id[key] for key in ids if key in by_id]
        for place, entry in enumerate(entries, 1):
            source = "trace FROM executions" if entry.command else "body FROM recordings"
            kind: Any = Trace if entry.command else Recording
            for (body,) in self.rows(f"SELECT {source} WHERE id = ?", entry.id):
                yield entry.number if ids is None else place, self.unpacked(body, kind)

    def entries(self, unused: bool = False) -> list[Entry]:
        """Those in use, in order. With `unused`, the others come first."""
        query = """SELECT number, stage, command, achieved, purpose, source, id FROM executions
            UNION ALL SELECT number, stage, '', NULL, 'watch', source, id FROM recordings
            ORDER BY number, id"""
        return [Entry(*row) for row in self.rows(query) if row[0] or unused]

    def trace(self, number: int) -> Trace:
        [(body,)] = self.rows("SELECT trace FROM executions WHERE number = ?", number)
        return self.unpacked(body, Trace)

    def played(
        self, entries: list[Entry], kind: type[T]
    ) -> Iterator[tuple[Entry, Trace, T | None]]:
        """The executions among these, each with its trace and any script."""
        query = "SELECT trace, script FROM executions WHERE id = ?"
        for entry in entries:
            for trace, script in self.rows(query, entry.id) if entry.command else ():
                yield entry, self.unpacked(trace, Trace), script and self.unpacked(script, kind)

    def observations(
        self, stamp: str, kind: type[T], ids: list[int] | None = None
    ) -> Iterator[tuple[int, T | Trace]]:
        """Each execution in use: its observation or, if it has none under this stamp, its trace.

        With `ids`, those executions instead, numbered from 1.
        """
        query = """SELECT e.id, e.number, o.body IS NULL, coalesce(o.body, e.trace)
            FROM executions e LEFT JOIN observations o ON o.id = e.id AND o.stamp = ?"""
        rows = {key: row for key, *row in self.rows(query, stamp)}
        numbers = sorted((row[0], key) for key, row in rows.items() if row[0])
        for number, key in numbers if ids is None else enumerate((k for k in ids if k in rows), 1):
            _, missing, body = rows[key]
            yield number, self.unpacked(body, Trace) if missing else self.unpacked(body, kind)

    def save_knowledge(self, stamp: str, knowledge: Knowledge) -> None:
        with self.transaction():
            self._db.execute("DELETE FROM events")
            for name, count in (knowledge.executions | {WORLD: 0}).items():
                events = [event for event in knowledge.events if event.command == name]
                row = (name, stamp, count, packed((events, knowledge.predicted.get(name))))
                self._db.execute("INSERT INTO events VALUES (?,?,?,?)", row)
            if knowledge.laws:
                row = (LAWS, stamp, 0, packed(knowledge.laws))
                self._db.execute("INSERT INTO events VALUES (?,?,?,?)", row)

    def knowledge(self, stamp: str) -> Knowledge:
        """The events stored under this stamp, with the number of executions behind them."""
        query = "SELECT command, executions, body FROM events WHERE stamp = ?"
        rows = {name: (count, body) for name, count, body in self.rows(query, stamp)}
        events, executions, predicted = list[Event](), dict[str, int](), dict[str, int]()
        for name in (name for name in (*self.schema.command, WORLD) if name in rows):
            own, count = self.unpacked(rows[name][1], tuple[list[Event], int | None])
            events += own
            executions |= {name: rows[name][0]} if name != WORLD else {}
            predicted |= {} if count is None else {name: count}
        laws = self.unpacked(rows[LAWS][1], tuple[Law, ...]) if LAWS in rows else ()
        return Knowledge(self.schema, tuple(events), executions, predicted, laws)

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._explained():
            return self._db.execute(query, values).fetchall()

    def unpacked(self, body: bytes, kind: type[T]) -> T:
        with self._explained():
            return unpacked(body, kind)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All that is done inside is stored, or none of it. An inner one joins the outer."""
        if self._db.in_transaction:
            yield
            return
        with self._explained():
            self._db = self._file or self._connected()
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                self._prepare(self._db)
                self._read_schema()
                yield

    def _readable(self) -> sqlite3.Connection:
        """The file or, while it is missing or of an older format, a temporary stand-in."""
        if self.path and os.path.isfile(self.path) and self.path.stat().st_size == 1:
            raise self._foreign()  # SQLite would take it for empty
        file = self._connected() if self.path is None or os.path.exists(self.path) else None
        if file and self._format(file) == FORMAT_VERSION:
            return file
        copy = self._closing.enter_context(closing(sqlite3.connect("", isolation_level=None)))
        if file and self._format(file):
            file.backup(copy)
        self._prepare(copy)
        return copy

    def _connected(self) -> sqlite3.Connection:
        if self.path and not os.path.lexists(self.path):
            self._closing.callback(self._remove_if_empty, self.path)  # runs once it is closed
        self._file = sqlite3.connect(self.path or ":memory:", timeout=WAIT, isolation_level=None)
        return self._closing.enter_context(closing(self._file))

    def _remove_if_empty(self, path: Path) -> None:
        with suppress(OSError):
            if self._unwanted or not path.stat().st_size:
                path.unlink()

    def _format(self, db: sqlite3.Connection) -> int:
        """0 if there is nothing in it yet."""
        [(tables, application, version)] = db.execute(
            """SELECT (SELECT count(*) FROM sqlite_master), application_id, user_version
            FROM pragma_application_id, pragma_user_version"""
        )
        if tables and (application != APPLICATION_ID or version < 1):
            raise self._foreign()
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format {version}, and this Drillmaster reads up to "
                f"{FORMAT_VERSION}; upgrade Drillmaster"
            )
        return int(version) if tables else 0

    def _prepare(self, db: sqlite3.Connection) -> None:
        if (version := self._format(db)) == 1:
            upgrade(db)
        elif not version and self._first_schema:
            create(db, self._first_schema)
        elif not version:
            raise InputError(
                f"{self.path}: no such knowledge base; make one with `learn`, `explore` or `watch`"
            )

    def _read_schema(self) -> None:
        [(body,)] = self.rows("SELECT schema FROM game")
        if body != self._packed_schema:
            self.schema, self._packed_schema = self.unpacked(body, Schema), body

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as fault:
            remedy = "check that its folder exists, can be written and has room"
            if fault.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                remedy = "run this again when the program that is writing to it has finished"
            raise StoreError(f"{self.path}: {fault}; {remedy}") from None
        except (sqlite3.DatabaseError, zlib.error, msgspec.DecodeError) as fault:
            if getattr(fault, "sqlite_errorname", "") == "SQLITE_NOTADB":
                raise self._foreign() from None
            raise StoreError(f"{self.path} is damaged ({fault}); restore it from a copy") from None

    def _foreign(self) -> InputError:
        return InputError(
            f"{self.path} is not a Drillmaster knowledge base; "
            "give --kb a file that `drillmaster learn` made, or a new name to learn into"
        )

"""The tables of a knowledge base, and the upgrade of a file of format 1."""

import sqlite3
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any, TypeVar

import msgspec

from drillmaster.kb.schema import Schema

T = TypeVar("T")

APPLICATION_ID = 0x4452494C  # "DRIL"
FORMAT_VERSION = 2
MAX_BODY = 2**29  # bytes of one trace or recording, unpacked

TABLES = (
    "CREATE TABLE game (schema BLOB NOT NULL)",
    """CREATE TABLE executions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, source INTEGER, number INTEGER, stage TEXT NOT NULL,
        purpose TEXT NOT NULL, command TEXT NOT NULL, achieved INTEGER, trace BLOB NOT NULL,
        script BLOB)""",
    """CREATE TABLE recordings (
        id INTEGER PRIMARY KEY AUTOINCREMENT, source INTEGER, number INTEGER, stage TEXT NOT NULL,
        counts BLOB NOT NULL, body BLOB NOT NULL)""",
    """CREATE TABLE observations (
        id INTEGER PRIMARY KEY REFERENCES executions, stamp TEXT NOT NULL, body BLOB NOT NULL)""",
    """CREATE TABLE events (
        command TEXT PRIMARY KEY, stamp TEXT NOT NULL, executions INTEGER NOT NULL,
        body BLOB NOT NULL)""",
)
SINCE_FORMAT_2 = (
    """CREATE TABLE sources (
        id INTEGER PRIMARY KEY AUTOINCREMENT, position INTEGER NOT NULL, kind TEXT NOT NULL,
        name TEXT NOT NULL, path TEXT DEFAULT '', options TEXT DEFAULT '', edition TEXT DEFAULT '',
        digest TEXT DEFAULT '', draft INTEGER DEFAULT 0, owner TEXT DEFAULT '', bookmark BLOB,
        bookmarked INTEGER)""",
    "CREATE INDEX executions_by_number ON executions (number, command)",
    "CREATE INDEX executions_by_source ON executions (source)",
    "CREATE INDEX recordings_by_number ON recordings (number)",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


def packed(data: object) -> bytes:
    return zlib.compress(msgspec.json.encode(data), 3)


def unpacked(body: bytes, kind: type[T]) -> T:
    return msgspec.json.decode(zlib.decompressobj().decompress(body, MAX_BODY), type=kind)


def create(db: sqlite3.Connection, schema: Schema) -> None:
    for statement in (*TABLES, *SINCE_FORMAT_2, f"PRAGMA application_id = {APPLICATION_ID}"):
        db.execute(statement)
    db.execute("INSERT INTO game VALUES (?)", (packed(schema),))


def upgrade(db: sqlite3.Connection) -> None:
    """Format 1 does not say where an entry came from, so that is worked out from its stage."""
    found = sorted(_old_sources(db), key=lambda source: min(source[-1], default=0))
    for table in ("sources", "runs", "since_bookmark"):
        db.execute(f"DROP TABLE IF EXISTS {table}")
    db.execute("DROP INDEX IF EXISTS executions_by_command")
    db.execute("ALTER TABLE executions ADD script BLOB")
    for table in ("executions", "recordings"):
        db.execute(f"ALTER TABLE {table} ADD source INTEGER")
        db.execute(f"ALTER TABLE {table} ADD number INTEGER")
    for statement in SINCE_FORMAT_2:
        db.execute(statement)
    for key, (kind, name, options, digest, ids) in enumerate(found, 1):
        db.execute(
            "INSERT INTO sources (id, position, kind, name, options, digest) VALUES (?,?,?,?,?,?)",
            (key, key, kind, name, options, digest),
        )
        db.executemany(
            "UPDATE executions SET source = ?, number = id WHERE id = ?", [(key, n) for n in ids]
        )
    db.execute(
        "UPDATE recordings SET number = id, source = (SELECT min(id) FROM sources WHERE name = stage)"
    )


def _old_sources(db: sqlite3.Connection) -> Iterator[tuple[str, str, str, str, list[int]]]:
    """Each source's kind, name, options, digest and executions."""
    watched, played = defaultdict[str, list[int]](list), dict[int, tuple[str, str]]()
    for key, stage, purpose in db.execute("SELECT id, stage, purpose FROM executions ORDER BY id"):
        if purpose == "watch":
            watched[stage].append(key)
        else:
            played[key] = stage, purpose
    for digest, name in db.execute("SELECT digest, stage FROM sources ORDER BY rowid").fetchall():
        yield "file", name, "", digest, watched.pop(name, [])
    yield from (("file", name, "", "", ids) for name, ids in watched.items())
    has_runs = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'runs'").fetchall()
    query = "SELECT key, bookmark FROM runs WHERE bookmark NOT NULL ORDER BY rowid DESC"
    for run, body in db.execute(query).fetchall() if has_runs else ():
        results = unpacked(body, dict[str, Any])["results"]
        since = [n for (n,) in db.execute("SELECT id FROM since_bookmark WHERE key = ?", (run,))]
        ids = [n for n in since if played.pop(n, None)]
        for result in reversed(results):
            ids += _taken(played, result["name"], result["executions"])
        first = str(results[0]["seed"]) if results else ""
        yield from [("old run", "an earlier run", first, run, ids)] if ids else ()
    for stage, keys in groupby(played, key=lambda key: played[key][0]):
        yield "old stage" if has_runs else "unknown", stage, "", "", list(keys)


def _taken(played: dict[int, tuple[str, str]], stage: str, most: int) -> list[int]:
    """Takes out the stage's last executions. A test stores fewer than it counts, all in a row."""
    ids: list[int] = []
    for key in [key for key in reversed(played) if played[key][0] == stage][:most]:
        if ids and played[key][1] == "play" and key != ids[-1] - 1:
            break
        ids.append(key)
        del played[key]
    return ids

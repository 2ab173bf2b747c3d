"""Where the entries of the event bank came from, and taking them out again.

The bank is in the order of its sources' positions, so what is learned again keeps its place.
Whatever changes the store here is for use inside a transaction.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from drillmaster.kb.store import Entry, Store

# The last three come from files of format 1: a run, a stage whose run is not known, and one that
# was stored before there were runs.
Kind = Literal["run", "file", "play", "old run", "old stage", "unknown"]


class Source(NamedTuple):
    kind: Kind
    name: str  # a shipped curriculum's, or a path from the knowledge base's folder
    path: str = ""  # absolute
    options: str = ""  # a run's seed and settings; of an old run, its first stage's seed
    edition: str = ""  # stands for a curriculum's content
    digest: str = ""  # a file's SHA-256; for a run, all that it rests on, while it is whole
    draft: bool = False  # its entries are not in use until it has ended
    owner: str = ""  # who is adding to it
    position: int = 0
    id: int = 0

    def __str__(self) -> str:
        return f"{self.name} ({self.options})" if self.kind == "run" else self.name


def storable(name: object) -> str:
    """A file's name may hold bytes that are not UTF-8. They are written as in `\\xff`."""
    return str(name).encode(errors="surrogateescape").decode(errors="backslashreplace")


def located(kind: Kind, file: Path, kb: Path | None) -> Source:
    """By both paths, so that it is known again after its folder, or the knowledge base, has moved."""
    name = path = os.path.realpath(file)
    with suppress(ValueError):  # on another drive
        name = os.path.relpath(path, os.path.dirname(os.path.realpath(kb or "kb")))
    return Source(kind, storable(Path(name).as_posix()), storable(path))


def sources(store: Store) -> list[Source]:
    query = f"SELECT {', '.join(Source._fields)} FROM sources ORDER BY position, id"
    return [Source(*row) for row in store.rows(query)]


def saved(store: Store, source: Source) -> Source:
    """Updates a source or, if it has no id, adds it. Without a position it comes last."""
    [(last,)] = store.rows("SELECT coalesce(max(position), 0) FROM sources")
    source = source._replace(position=source.position or last + 1)
    if not source.id:
        store.rows("INSERT INTO sources (position, kind, name) VALUES (0, '', '')")
        source = source._replace(id=store.rows("SELECT last_insert_rowid()")[0][0])
    columns = ", ".join(f"{name} = ?" for name in Source._fields[:-1])
    store.rows(f"UPDATE sources SET {columns} WHERE id = ?", *source)
    return source


def remove(store: Store, source: int, stage: str | None = None) -> None:
    """Deletes a source, or one stage of it."""
    where = "source = ? AND stage = coalesce(?, stage)"
    chosen = f"SELECT id FROM executions WHERE {where}"
    store.rows(f"DELETE FROM observations WHERE id IN ({chosen})", source, stage)
    for table in ("executions", "recordings"):
        store.rows(f"DELETE FROM {table} WHERE {where}", source, stage)
    _broken(store, source)
    if not store.rows("SELECT 1 FROM executions WHERE source = ? LIMIT 1", source):
        store.rows("DELETE FROM sources WHERE id = ?", source)


def set_aside(store: Store, entries: Iterable[Entry]) -> None:
    """Keeps these executions in the file, but out of use."""
    for entry in entries:
        store.rows("UPDATE executions SET number = 0 WHERE id = ?", entry.id)
        _broken(store, entry.source)


def put_to_use(store: Store, entries: Iterable[Entry]) -> None:
    """They get their numbers from `renumber`."""
    for entry in entries:
        store.rows("UPDATE executions SET number = -1 WHERE id = ?", entry.id)


def renumber(store: Store) -> None:
    """Numbers the entries in use from 1, as a new file would have them."""
    for table in ("executions", "recordings"):
        query = f"""SELECT e.id, e.number FROM {table} e JOIN sources s ON s.id = e.source
            WHERE e.number != 0 ORDER BY s.position, e.id"""
        for number, (key, old) in enumerate(store.rows(query), 1):
            if number != old:
                store.rows(f"UPDATE {table} SET number = ? WHERE id = ?", number, key)
                store.rows("DELETE FROM events")


def _broken(store: Store, source: int) -> None:
    store.rows("UPDATE sources SET digest = '' WHERE id = ? AND kind != 'file'", source)
    if store.rows("SELECT 1 FROM sources WHERE id = ? AND NOT draft", source):
        store.rows("DELETE FROM events")

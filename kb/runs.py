"""How far each run of a curriculum has come, kept in the knowledge base beside its executions."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

import psutil

from drillmaster.kb.errors import InputError
from drillmaster.kb.store import Store, packed

T = TypeVar("T")

# A file of format 1 may lack these.
TABLES = (
    "CREATE TABLE IF NOT EXISTS runs (key TEXT PRIMARY KEY, owner TEXT, bookmark BLOB)",
    "CREATE TABLE IF NOT EXISTS since_bookmark (id INTEGER PRIMARY KEY, key TEXT NOT NULL)",
)


@dataclass(frozen=True)
class Run:
    store: Store
    key: str

    def bookmark(self, kind: type[T]) -> tuple[T, list[int]] | None:
        """The last bookmark, and the executions that the run has added since."""
        [(body,)] = self.store.rows("SELECT bookmark FROM runs WHERE key = ?", self.key)
        since = self.store.rows("SELECT id FROM since_bookmark WHERE key = ? ORDER BY id", self.key)
        return (self.store.unpacked(body, kind), [number for (number,) in since]) if body else None

    def set_bookmark(self, bookmark: object) -> None:
        with self.store.transaction():
            self.store.rows(
                "UPDATE runs SET bookmark = ? WHERE key = ?", packed(bookmark), self.key
            )
            self.store.rows("DELETE FROM since_bookmark WHERE key = ?", self.key)

    def note(self, execution: int) -> None:
        self.store.rows("INSERT INTO since_bookmark VALUES (?,?)", execution, self.key)


@contextmanager
def claimed(store: Store, key: str) -> Iterator[Run]:
    """Waits while another process is at work on the same run. What the store adds belongs to it."""
    while not _claim(store, key, _name(psutil.Process())):
        time.sleep(0.2)
    store.on_add = (run := Run(store, key)).note
    try:
        yield run
    finally:
        with suppress(InputError):  # such as a full disk, which is being reported
            store.rows("UPDATE runs SET owner = NULL WHERE key = ?", key)


def forget_runs(store: Store) -> None:
    with store.transaction():
        for statement in (*TABLES, "DELETE FROM runs", "DELETE FROM since_bookmark"):
            store.rows(statement)


def _claim(store: Store, key: str, owner: str) -> bool:
    with store.transaction():
        for table in TABLES:
            store.rows(table)
        store.rows("INSERT OR IGNORE INTO runs VALUES (?, NULL, NULL)", key)
        [(other,)] = store.rows("SELECT owner FROM runs WHERE key = ?", key)
        if other and other != owner and _is_at_work(other):
            return False
        store.rows("UPDATE runs SET owner = ? WHERE key = ?", owner, key)
    return True


def _name(process: psutil.Process) -> str:
    return f"{process.pid} {process.create_time():.0f}"


def _is_at_work(owner: str) -> bool:
    try:
        process = psutil.Process(int(owner.split()[0]))
        return _name(process) == owner and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False

"""A source while it is being written: who is at work on it, its entries, and how far it has come."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

from drillmaster.kb.errors import InputError
from drillmaster.kb.sources import Source, saved, storable
from drillmaster.kb.state import Recording, Trace
from drillmaster.kb.store import Store
from drillmaster.kb.tables import packed

T = TypeVar("T")


@dataclass(frozen=True)
class Writer:
    store: Store
    source: Source
    script: Callable[[], object] | None = None  # how the game came to where it is now

    def add(
        self,
        trace: Trace,
        stage: str,
        purpose: str,
        stamp: str,
        observation: object | None,
        achieved: bool | None = None,
    ) -> None:
        """Stores one execution, in one transaction."""
        script = packed(self.script()) if self.script else None
        with self.store.transaction():
            self.store.rows(
                """INSERT INTO executions (source, number, stage, purpose, command, achieved,
                trace, script) VALUES (?,?,?,?,?,?,?,?)""",
                *self._place("executions", stage),
                *(purpose, trace.command[0], achieved, packed(trace), script),
            )
            if observation is not None:
                query = "INSERT INTO observations VALUES (last_insert_rowid(),?,?)"
                self.store.rows(query, stamp, packed(observation))

    def add_recording(self, recording: Recording, stage: str) -> None:
        counts = Counter(command[0] for command, _ in recording.steps)
        with self.store.transaction():
            self.store.rows(
                "INSERT INTO recordings (source, number, stage, counts, body) VALUES (?,?,?,?,?)",
                *self._place("recordings", stage),
                *(packed(dict(counts)), packed(recording)),
            )

    def bookmark(self, kind: type[T]) -> tuple[T, int] | None:
        """The last bookmark, and how many executions have been added since."""
        query = """SELECT bookmark, (SELECT count(*) FROM executions WHERE source = s.id) - bookmarked
            FROM sources s WHERE id = ? AND bookmark NOT NULL"""
        rows = self.store.rows(query, self.source.id)
        return next(((self.store.unpacked(body, kind), since) for body, since in rows), None)

    def set_bookmark(self, bookmark: object) -> None:
        query = """UPDATE sources SET bookmark = ?,
            bookmarked = (SELECT count(*) FROM executions WHERE source = sources.id) WHERE id = ?"""
        self.store.rows(query, packed(bookmark), self.source.id)

    def drop_scripts(self) -> None:
        self.store.rows("UPDATE executions SET script = NULL WHERE source = ?", self.source.id)

    def _place(self, table: str, stage: str) -> tuple[int, int, str]:
        [(last,)] = self.store.rows(f"SELECT coalesce(max(number), 0) FROM {table}")
        return self.source.id, 0 if self.source.draft else last + 1, storable(stage)


def claimed(store: Store, source: Source) -> Source:
    """Saves the source as one that this thread is at work on."""
    return saved(store, source._replace(owner=_this_thread()))


@contextmanager
def releasing(store: Store, source: Source) -> Iterator[None]:
    try:
        yield
    finally:
        with suppress(InputError):  # such as a full disk, which is being reported
            store.rows("UPDATE sources SET owner = '' WHERE id = ?", source.id)


def is_busy(source: Source) -> bool:
    """Whether another thread or process is adding to it."""
    import psutil

    if source.owner in ("", _this_thread()):
        return False
    pid, born, _ = source.owner.split()
    try:
        process = psutil.Process(int(pid))
        return f"{process.create_time():.0f}" == born and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def busy_error(store: Store, source: Source) -> InputError:
    return InputError(
        f"{store.path}: process {source.owner.split()[0]} is still learning {source} into it; "
        "run this again when that has finished"
    )


def _this_thread() -> str:
    import psutil

    process = psutil.Process()
    return f"{process.pid} {process.create_time():.0f} {threading.get_ident()}"

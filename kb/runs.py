"""A source while it is being written: who is at work on it, its entries, and how far it has come."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Self, TypeVar

from drillmaster.kb.errors import InputError
from drillmaster.kb.sources import Source, saved, storable
from drillmaster.kb.state import Recording, Trace
from drillmaster.kb.store import Store
from drillmaster.kb.tables import packed

T = TypeVar("T")

# A transaction waits for the disk, which takes longer than a step of a small game.
SINGLY, PAUSE = 200, 0.5  # executions of a stage with a transaction each; then seconds between two


class _Row(NamedTuple):
    stage: str
    values: tuple[object, ...]
    stamp: str
    observation: bytes | None


@dataclass
class Writer:
    store: Store
    source: Source
    script: Callable[[], object] | None = None  # how the game came to where it is now
    _waiting: list[_Row] = field(default_factory=list)
    _counts: Counter[str] = field(default_factory=Counter)  # by stage
    _flushed: float = 0.0

    def add(
        self,
        trace: Trace,
        stage: str,
        purpose: str,
        stamp: str,
        observation: object | None,
        achieved: bool | None = None,
    ) -> None:
        """Stores one execution. In a long run of quick ones, it may wait for the next few."""
        script = packed(self.script()) if self.script else None
        values = (purpose, trace.command[0], achieved, packed(trace), script)
        self._waiting.append(
            _Row(stage, values, stamp, None if observation is None else packed(observation))
        )
        self._counts[stage] += 1
        may_wait = purpose == "explore" or (purpose != "watch" and self._counts[stage] > SINGLY)
        if not may_wait or time.monotonic() > self._flushed + PAUSE:
            self.flush()

    def flush(self) -> None:
        rows, self._waiting = self._waiting, []
        with self.store.transaction() if rows else nullcontext():
            for stage, values, stamp, observation in rows:
                self.store.rows(
                    """INSERT INTO executions (source, number, stage, purpose, command, achieved,
                    trace, script) VALUES (?,?,?,?,?,?,?,?)""",
                    *self._place("executions", stage),
                    *values,
                )
                if observation is not None:
                    query = "INSERT INTO observations VALUES (last_insert_rowid(),?,?)"
                    self.store.rows(query, stamp, observation)
        self._flushed = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.flush()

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
        self.flush()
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

"""Keeps the finished pieces of a long job in the user's cache, so that it can go on where it stopped.

A piece is used only if the game still gives every reply that it was made from.
"""

import pickle
import shutil
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from drillmaster.agent_bridge.client import Client
from drillmaster.api.jobs import Spread
from drillmaster.curricula.scripts import Recorder, go_the_same
from drillmaster.files.paths import write_whole
from drillmaster.kb.cache import cached
from drillmaster.kb.errors import InputError

T = TypeVar("T")
R = TypeVar("R")


class Shelf:
    def __init__(self, key: str, spread: Spread) -> None:
        """`key` must stand for all that the results depend on, but for the game's behaviour."""
        self._folder = (cache := cached("unfinished")) and cache / key
        self._spread = spread
        self._heard = 0  # a checksum of all replies so far, on which later rounds may depend

    def results(self, name: str, work: Callable[[Client, T], R], items: Sequence[T]) -> Iterator[R]:
        if not self._folder:
            yield from self._spread(work, items)
            return
        paths = [self._folder / f"{name}-{self._heard:08x}-{at}" for at in range(len(items))]
        jobs = ((item, _kept(path)) for item, path in zip(items, paths, strict=True))
        for at, (piece, is_new) in enumerate(self._spread(partial(_piece, work), jobs)):
            if is_new:
                with suppress(InputError):  # without a cache, the job still runs
                    write_whole(paths[at], piece)
            result, takes = pickle.loads(piece)
            self._heard = zlib.crc32(repr([take.checksum for take in takes]).encode(), self._heard)
            yield result

    def clear(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)


def _kept(path: Path) -> bytes | None:
    with suppress(OSError):
        return path.read_bytes()
    return None


def _piece(
    work: Callable[[Client, T], R], client: Client, job: tuple[T, bytes | None]
) -> tuple[bytes, bool]:
    """A result with its takes, and whether it is new."""
    item, kept = job
    if kept and go_the_same(client, pickle.loads(kept)[1]):
        return kept, False
    recorder = Recorder(client, keep=True)
    return pickle.dumps((work(recorder, item), recorder.takes)), True

"""Keeps the finished pieces of a long job in the user's cache, so that it can go on where it stopped.

A piece is used only if the game still gives every reply that it was made from.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from drillmaster.agent_bridge.client import Client
from drillmaster.api.jobs import Spread
from drillmaster.curricula.scripts import Recorder, Take, go_the_same
from drillmaster.files.cache import Cache

T = TypeVar("T")
R = TypeVar("R")


class Piece(NamedTuple, Generic[R]):
    result: R
    takes: list[Take]


class Resumable:
    def __init__(self, key: str, spread: Spread) -> None:
        """`key` must stand for all that the results depend on, but for the game's behaviour."""
        self.cache, self._spread = Cache(f"unfinished/{key}"), spread
        self._heard = 0  # a checksum of all replies so far, on which later rounds may depend

    def results(self, name: str, work: Callable[[Client, T], R], items: Sequence[T]) -> Iterator[R]:
        keys = [(name, self._heard, at) for at in range(len(items))]
        jobs = zip(items, map(self.cache.get, keys), strict=True)
        for at, (piece, is_new) in enumerate(self._spread(partial(_piece, work), jobs)):
            if is_new:
                self.cache.put(keys[at], piece)
            checksums = [take.checksum for take in piece.takes]
            self._heard = zlib.crc32(repr(checksums).encode(), self._heard)
            yield piece.result


def _piece(
    work: Callable[[Client, T], R], client: Client, job: tuple[T, Piece[R] | None]
) -> tuple[Piece[R], bool]:
    """With whether it is new."""
    item, kept = job
    if kept and go_the_same(client, kept.takes):
        return kept, False
    recorder = Recorder(client, keep=True)
    return Piece(work(recorder, item), recorder.takes), True

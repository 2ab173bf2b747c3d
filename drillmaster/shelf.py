"""Keeps the finished pieces of a long job in the user's cache, so that it can go on where it stopped."""

import pickle
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

import platformdirs

from drillmaster.agent_bridge.client import Client
from drillmaster.files import write_whole
from drillmaster.jobs import Spread
from drillmaster.kb.errors import InputError

T = TypeVar("T")
R = TypeVar("R")


class Shelf:
    def __init__(self, key: str, spread: Spread) -> None:
        """`key` must stand for all that the results depend on."""
        self.folder = platformdirs.user_cache_path("drillmaster") / "unfinished" / key
        self._spread = spread

    def results(self, name: str, work: Callable[[Client, T], R], items: Sequence[T]) -> Iterator[R]:
        paths = [self.folder / f"{name}-{at}" for at in range(len(items))]
        kept = {}
        for path in paths:
            with suppress(OSError):
                kept[path] = path.read_bytes()
        fresh = self._spread(
            work, [i for i, path in zip(items, paths, strict=True) if path not in kept]
        )
        for path in paths:
            if path in kept:
                yield pickle.loads(kept.pop(path))
                continue
            result = next(fresh)
            with suppress(InputError):  # without a cache, the job still runs
                write_whole(path, pickle.dumps(result))
            yield result
        next(fresh, None)  # lets the workers know that this round is over

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

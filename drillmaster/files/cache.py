"""Values kept between runs, in the user's cache folder. Without one, nothing is kept."""

import shutil
import warnings
from contextlib import suppress
from typing import Any

from drillmaster.kb.cache import cached


class Cache:
    """joblib's Memory by key. Past `most` values, those go that were read longest ago."""

    def __init__(self, name: str, most: int | None = None) -> None:
        from joblib import Memory

        self._folder, self._most = cached(name), most
        try:
            self._memory = Memory(self._folder, verbose=0)
        except OSError:
            self._memory = Memory(None, verbose=0)
        self._slot = self._memory.cache(_value, ignore=["value"])

    def get(self, key: object) -> Any:
        with suppress(OSError), warnings.catch_warnings(action="ignore"):
            return self._slot(key) if self._slot.check_call_in_cache(key) else None
        return None

    def put(self, key: object, value: object) -> None:
        with suppress(OSError), warnings.catch_warnings(action="ignore"):
            self._slot.call(key, value)
            self._memory.reduce_size(items_limit=self._most)

    def clear(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)


def _value(key: object, value: object = None) -> object:
    return value

"""Where compiled code and fetched engines are kept between runs."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

F = TypeVar("F", bound=Callable[..., Any])


def cached(name: str) -> Path | None:
    """The place for this entry: in the user's cache or, without a home, in a temporary folder.

    None if nothing can be written.
    """
    with suppress(OSError, RuntimeError):
        folder = platformdirs.user_cache_path("drillmaster")
        # Without a home, the path may still start with `~`.
        if folder.is_absolute() and (_can_write(folder) or (folder / name).exists()):
            return folder / name
    with suppress(OSError):
        user = os.getuid() if hasattr(os, "getuid") else 0  # Windows has a folder for each
        folder = Path(tempfile.gettempdir(), f"drillmaster-cache-{user}")
        folder.mkdir(mode=0o700, exist_ok=True)
        if folder.lstat().st_uid == user:  # its content is run, so it must not be another's
            return folder / name
    return None


def compiled(function: F, **options: Any) -> F:
    """`numba.njit`, with its result kept beside the source or, in a read-only install, cached."""
    import numba

    usual = numba.config.CACHE_DIR
    if not (usual or _can_write(Path(function.__code__.co_filename).with_name("__pycache__"))):
        numba.config.CACHE_DIR = str(cached("numba") or "")
    try:
        result: F = numba.njit(cache=True, **options)(function)
        _load_directly(getattr(result, "_cache", None), options.get("_nrt", True))
    except RuntimeError:  # it found no folder to write to
        result = numba.njit(**options)(function)
    finally:
        numba.config.CACHE_DIR = usual
    return result


class Kernels:
    """Decorators for functions that call each other across the `sources`, and never allocate."""

    def __init__(self, sources: Iterable[Path], **options: Any) -> None:
        self._options = {"_nrt": False, "no_cfunc_wrapper": True, **options}
        self._version = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(sources)))).hexdigest()

    def inner(self, function: F) -> F:
        """It becomes part of its callers, and compiles sooner without a way in from Python."""
        import numba

        result: F = numba.njit(no_cpython_wrapper=True, **self._options)(function)
        return result

    def entry(self, function: F) -> F:
        """For Python to call. numba's cache watches one file, so the name stands for them all."""
        function.__qualname__ += self._version[:8]
        return compiled(function, **self._options)


def _load_directly(cache: Any, counts_references: bool) -> None:
    """Before it loads cached code, numba imports its whole compiler and scipy, for 0.3 s.

    The code needs at most the runtime. A numba that keeps its cache otherwise is left as it is.
    """
    from numba.core.runtime import rtsys

    def load(signature: Any, context: Any) -> Any:
        if counts_references:
            rtsys.initialize(context)
        return cache._load_overload(signature, context)

    if hasattr(cache, "_load_overload"):
        cache.load_overload = load


def _can_write(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.path.isdir(folder) and os.access(folder, os.W_OK)

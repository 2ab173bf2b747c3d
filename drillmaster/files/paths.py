"""Paths as the API takes them, and writing a file whole. A user's outputs go through `outputs`."""

import errno
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import Any, TypeGuard, TypeVar, cast

from drillmaster.kb.errors import InputError

File = str | PathLike[str]
Data = File | Mapping[str, Any]  # a map or a curriculum: its file, or what that would hold

D = TypeVar("D", bound=Data)


def listed(files: D | Iterable[D]) -> list[D]:
    return [cast(D, files)] if isinstance(files, str | PathLike | Mapping) else list(files)


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def is_same(a: Path, b: Path) -> bool:
    return a.samefile(b) if os.path.exists(a) and os.path.exists(b) else real(a) == real(b)


def is_pddl(file: object) -> TypeGuard[File]:
    """By its suffix or its first word, since the competitions' problems often have no suffix."""
    if not isinstance(file, str | PathLike):
        return False
    path = Path(file)
    with suppress(OSError):
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as source:
                words = re.sub(r";.*|\s", "", source.read(100_000))
            if words.lower().startswith("(define"):
                return True
    return path.suffix.lower() == ".pddl"


def write_whole(path: Path, content: str | bytes, inputs: Iterable[Path] = ()) -> None:
    """Replaces the file in one step, so that a failure leaves the old one as it was."""
    with writing(path):
        check_writable(path, inputs)
        target = real(path)  # a link stays a link
        draft = target.with_name(f".{target.name[:50]}.{os.getpid()}")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as fault:
        raise InputError(f"cannot write {path}: {fault.strerror}; choose another place") from None


def check_writable(path: Path, inputs: Iterable[Path]) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a device; give the name of a file to write")
    if any(is_same(path, each) for each in inputs):
        raise InputError(f"{path} is an input of this call; choose another name to write to")
    target = real(path)
    folder = next(each for each in target.parents if each.exists())
    if not folder.is_dir():
        raise OSError(errno.ENOTDIR, f"{folder} is not a folder")
    if not all(os.access(each, os.W_OK) for each in (folder, target) if each.exists()):
        raise OSError(errno.EACCES, "it is read-only, or its folder is")

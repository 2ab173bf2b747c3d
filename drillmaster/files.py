"""Paths as the API takes them, and output files."""

import os
import shutil
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from drillmaster.kb.errors import InputError

File = str | PathLike[str]


def listed(files: File | Iterable[File]) -> list[File]:
    return [files] if isinstance(files, str | PathLike) else list(files)


def write_whole(path: Path, content: str | bytes, inputs: Iterable[Path] = ()) -> None:
    """Replaces the file in one step, so that a failure leaves the old one as it was."""
    try:
        check_output(path, inputs)
        target = Path(os.path.realpath(path))  # a link stays a link
        draft = target.with_name(f".{target.name}.{os.getpid()}")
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
    except OSError as fault:
        raise InputError(f"cannot write {path}: {fault.strerror}; choose another place") from None


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path} is a folder or a device; give the name of a file to write")
    with path.open("rb") as file:
        is_database = file.read(15) == b"SQLite format 3"
    if is_database or any(each.exists() and path.samefile(each) for each in inputs):
        raise InputError(f"{path} is an input or a knowledge base; choose another name to write to")

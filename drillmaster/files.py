"""Output files."""

import os
from collections.abc import Iterable
from pathlib import Path

from kb.errors import InputError


def write_whole(path: Path, content: str, inputs: Iterable[Path] = ()) -> None:
    """Replaces the file in one step, so that a failure leaves the old one as it was."""
    if path.is_file() and (any(map(path.samefile, inputs)) or _is_database(path)):
        raise InputError(f"{path} is an input or a knowledge base; choose another name to write to")
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_text(content, encoding="utf-8", newline="")
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as fault:
        raise InputError(f"cannot write {path}: {fault.strerror}; choose another place") from None


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(15) == b"SQLite format 3"

"""Output files."""

import os
from pathlib import Path

from kb.errors import InputError


def write_whole(path: Path, content: str) -> None:
    """Replaces the file in one step, so that a failure leaves the old one as it was."""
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

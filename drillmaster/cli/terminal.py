"""Writing to the terminal: results on standard output, progress and errors on standard error.

Names come from other people's files, so no control character in them gets through.
"""

import errno
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import msgspec

from drillmaster.render.escaping import CONTROLS, visible, visible_lines
from drillmaster.results import Progress


def emit(as_json: bool, data: object, lines: Iterable[str]) -> bool:
    """False if the reader has just left, as `head` does. What follows is then discarded."""
    shown = _json(data) if as_json else "\n".join(map(visible, lines)).rstrip()
    try:
        print(shown, flush=True)
    except OSError as fault:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), sys.stdout.fileno())
        # Windows reports a closed pipe as an invalid argument.
        if fault.errno in (errno.EPIPE, errno.EINVAL):
            return False
        raise
    return True


def _json(data: object) -> str:
    """msgspec refuses a file name that is not UTF-8, and `json` would write NaN for null."""
    plain = json.loads(json.dumps(msgspec.to_builtins(data)), parse_constant=lambda _: None)
    line = json.dumps(plain, ensure_ascii=False, separators=(",", ":"))
    return CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


class Escaped:
    """A stream that shows control characters as text, whoever writes them."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        self.stream.write(visible_lines(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def unescaped_stderr() -> TextIO:
    """For a progress bar, whose own codes must pass."""
    return getattr(sys.stderr, "stream", sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    from rich import progress as rich
    from rich.console import Console

    label = rich.TextColumn("{task.description}", markup=False)
    columns = (label, rich.BarColumn(), rich.TaskProgressColumn(), rich.TimeElapsedColumn())
    console = Console(file=unescaped_stderr())
    with rich.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("starting the game", total=None)
        yield lambda name, done, total: bar.update(
            task, description=visible(name), completed=done, total=total
        )

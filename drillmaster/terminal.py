"""Writing to the terminal: results on standard output, progress on standard error."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from drillmaster.results import Progress


def emit(as_json: bool, data: object, lines: Iterable[str]) -> None:
    print(msgspec.json.encode(data).decode() if as_json else "\n".join(lines).rstrip(), flush=True)


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress as rich
    from rich.console import Console

    label = rich.TextColumn("{task.description}", markup=False)
    columns = (label, rich.BarColumn(), rich.TaskProgressColumn(), rich.TimeElapsedColumn())
    console = Console(stderr=True)
    with rich.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("starting the game", total=None)
        yield lambda name, done, total: bar.update(
            task, description=name, completed=done, total=total
        )

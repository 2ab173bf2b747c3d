"""The files that a scenario names, whose text goes to the game's agent.

A scenario may come from a stranger, and so must not pick any file that it likes. Where the form of
a game's maps is known, only a file of that form is sent. Else only one that lies with the scenario.
"""

import os
from pathlib import Path

from drillmaster.agent_bridge.games.microrts import maps as microrts
from drillmaster.kb.errors import InputError
from drillmaster.kb.syntax import read_text

MAX_FILE = 1_000_000
MAP_FORMS = {"microrts": (microrts.is_map, "UTF-8 XML that starts with <rts.PhysicalGameState>")}


def attached(name: str, folder: Path | None, game: str) -> str:
    """The text of the named file or, if there is none, the name for the game."""
    written = name.replace("\\", "/")
    if written.startswith("//"):  # on Windows, to look there is to log on to that host
        raise InputError(f"{name!r} is on a network; copy the file into the scenario's folder")
    paths = ((folder or Path()) / written, Path(written))
    path = next((path for path in paths if os.path.isfile(path)), None)
    if path is None:
        return name
    if game in MAP_FORMS:
        is_map, form = MAP_FORMS[game]
        if not is_map(text := read_text(path, MAX_FILE)):
            raise InputError(f"{name!r} is not a map for {game}; name a file of {form}")
        return text
    if folder is None:
        raise InputError(f"only a scenario file may name the file {name!r}; give one with --map")
    if not _lies_in(path.resolve(), folder.resolve()):
        raise InputError(
            f"{name!r} is hidden, or outside the scenario's folder; copy the file into that folder"
        )
    return read_text(path, MAX_FILE)


def _lies_in(path: Path, folder: Path) -> bool:
    return path.is_relative_to(folder) and not any(
        part.startswith(".") for part in path.relative_to(folder).parts
    )
